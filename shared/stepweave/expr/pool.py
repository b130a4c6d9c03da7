"""Shares children between threads, so that slow expressions neither delay quick ones nor take their processor.

Each request gets a short first try. If it turns out slow, its child is lowered in priority and goes on in the slow
lane. If that lane is full, the child is stopped and the request starts again in its turn, since evaluation is pure.
A program that was slow the last time has its first tries in a third lane, on children that are lowered already.
"""

import atexit
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from stepweave.expr.child import Child, Slow
from stepweave.expr.lanes import Lane

_FIRST_SLOTS = 4
_SUSPECT_SLOTS = 2
_SLOW_SLOTS = min(max(os.cpu_count() or 1, 4), 10)
MAX_CHILDREN = _FIRST_SLOTS + _SUSPECT_SLOTS + _SLOW_SLOTS
"""How many work at once."""
_MOST_IDLE = 4
"""Of each priority."""
_REMEMBERED = 10_000


class Pool:
    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._first = Lane(_FIRST_SLOTS, kept=_FIRST_SLOTS // 2)
        self._suspect, self._slow = Lane(_SUSPECT_SLOTS), Lane(_SLOW_SLOTS)
        self._lock = threading.Lock()
        self._idle: dict[bool, list[Child]] = {False: [], True: []}
        """By whether they are lowered."""
        self._busy: set[Child] = set()
        self._was_slow: OrderedDict[str, bool] = OrderedDict()
        """How each program's last request went."""

    def exchange(self, request: bytes, seconds: float, *, fresh: bool = False) -> tuple[bytes, bytes]:
        """Gives the reply of a free child, or a new one if `fresh`. Waiting for one is not counted in `seconds`."""
        program = str(hash(request[: request.index(b"\n")]))
        with ExitStack() as first_slot, ExitStack() as slow_slot:
            lowered = self._await_first_try(program, first_slot)
            with self._child(lowered=lowered, fresh=fresh) as child:
                try:
                    reply = child.exchange(request, seconds)
                except Slow:
                    self._remember(program, slow=True)
                else:
                    self._remember(program, slow=False)
                    return reply
                if (turn := slow_slot.enter_context(self._slow.joined(program))).is_set():
                    child.lower()
                    first_slot.close()
                    return child.reply(seconds)
            first_slot.close()
            turn.wait()
            with self._child(lowered=True, fresh=fresh) as child:
                try:
                    return child.exchange(request, seconds)
                except Slow:
                    return child.reply(seconds)

    def stop_idle(self) -> None:
        with self._lock:
            for idle in self._idle.values():
                while idle:
                    idle.pop().stop()

    def disown(self) -> None:
        """After a fork, the children and the locks are still the parent's."""
        for child in (*self._idle[False], *self._idle[True], *self._busy):
            child.disown()
        self._reset()

    def _await_first_try(self, program: str, slot: ExitStack) -> bool:
        """Waits for a slot, which `slot` then holds. Says whether it is for a lowered child."""
        if not (was_slow := self._was_slow.get(program)):
            slot.enter_context(self._first.joined(program, favoured=was_slow is False)).wait()
            if not self._was_slow.get(program):  # Another request may have found it slow meanwhile.
                return False
            slot.close()
        slot.enter_context(self._suspect.joined(program)).wait()
        return True

    def _remember(self, program: str, *, slow: bool) -> None:
        with self._lock:
            self._was_slow[program] = slow
            self._was_slow.move_to_end(program)
            if len(self._was_slow) > _REMEMBERED:
                self._was_slow.popitem(last=False)

    @contextmanager
    def _child(self, *, lowered: bool, fresh: bool) -> Iterator[Child]:
        with self._lock:
            child = self._idle[lowered].pop() if self._idle[lowered] and not fresh else None
        self._busy.add(child := child or Child())
        try:
            if lowered:
                child.lower()
            yield child
        finally:
            with self._lock:
                self._busy.discard(child)
                if keep := child.reusable and len(self._idle[child.lowered]) < _MOST_IDLE:
                    self._idle[child.lowered].append(child)
            if not keep:
                child.stop()


POOL = Pool()
atexit.register(POOL.stop_idle)
os.register_at_fork(after_in_child=POOL.disown)
