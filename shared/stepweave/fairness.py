"""Shares a number of slots, such as threads or worker processes, so that no run or flow can take them all."""

from collections import Counter, OrderedDict, deque
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Share(NamedTuple):
    """Whose work something is."""

    flow: str = ""
    """That of the root run."""
    run: str = ""
    """The root run."""
    urgent: bool = False
    """A person waits for it in a conversation."""


ANYONE = Share()


class FairQueue(Generic[T]):
    """Conversations go first. Flows take turns, and so do the runs of a flow. The caller holds a lock around it.

    The more slots a run and its flow hold, the more they must leave free: one run gets a little over half, and one flow
    four fifths. An eighth is kept for conversations.
    """

    def __init__(self, slots: int) -> None:
        self._free, self._kept = slots, slots // 8
        self._waiting: dict[bool, OrderedDict[str, OrderedDict[str, deque[T]]]] = {
            True: OrderedDict(),
            False: OrderedDict(),
        }
        self._flows: Counter[str] = Counter()
        self._runs: Counter[str] = Counter()
        self.queued = 0

    def put(self, share: Share, item: T) -> None:
        flows = self._waiting[share.urgent]
        flows.setdefault(share.flow, OrderedDict()).setdefault(share.run, deque()).append(item)
        self.queued += 1

    def take(self, *, urgent: bool = True, bulk: bool = True) -> tuple[Share, T] | None:
        """Gives the next item that may have a slot, of the classes asked for. `release` gives that slot back."""
        return (self._take(True) if urgent else None) or (self._take(False) if bulk else None)

    def release(self, share: Share) -> None:
        self._free += 1
        for held, name in ((self._flows, share.flow), (self._runs, share.run)):
            held[name] -= 1
            if not held[name]:
                del held[name]

    def _take(self, urgent: bool) -> tuple[Share, T] | None:
        flows, free = self._waiting[urgent], self._free - (0 if urgent else self._kept)
        for flow, runs in flows.items() if free > 0 else ():
            room = free - self._flows[flow] / 4
            if room > 0 and (run := next((run for run in runs if self._runs[run] / 2 < room), None)) is not None:
                break
        else:
            return None
        item = runs[run].popleft()
        runs.move_to_end(run) if runs[run] else runs.pop(run)
        flows.move_to_end(flow) if runs else flows.pop(flow)
        self._flows[flow] += 1
        self._runs[run] += 1
        self._free -= 1
        self.queued -= 1
        return Share(flow, run, urgent), item
