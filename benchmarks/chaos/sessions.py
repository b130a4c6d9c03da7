"""Judges the earlier exchanges that came with each request to the model."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.ledger import ModelCall
from benchmarks.chaos.timeline import Timeline

_MOST_EXCHANGES = 100
"""The model gets only this many."""


def sessions(evidence: Evidence) -> Iterator[str]:
    """A session holds each earlier exchange of its own conversation or sender once, whole and in order, and no other.

    Of two exchanges that overlapped, each may hold the other, as far as that had got.
    """
    exchanges = _Exchanges(evidence)
    for call in evidence.lines(ModelCall):
        if call.exchange in exchanges.session:  # `results` judges the others.
            yield from (f"{call.step}: its session {fault}" for fault in exchanges.faults(call))


class _Exchanges:
    def __init__(self, evidence: Evidence) -> None:
        timeline, calls = Timeline(evidence), evidence.lines(ModelCall)
        due = {name: exchange for one in evidence.watched for name, exchange in one.expected.exchanges.items()}
        self.session = {name: exchange.session for name, exchange in due.items()}
        self._turns = {name: exchange.turns for name, exchange in due.items()}
        self._step = {call.nonce: call.step for call in calls}
        self._members: dict[str | None, list[str]] = defaultdict(list)
        for name, session in self.session.items():
            self._members[session] += [name] if session else []
        self._began: dict[str, float] = defaultdict(lambda: math.inf)
        self._ended: dict[str, float] = defaultdict(lambda: math.inf)
        self._after: dict[str, set[str]] = defaultdict(set)
        """Those that are earlier whatever the clock says: its conversation's, and those that its prompt saw."""
        last_turns = {turns[-1] for turns in self._turns.values()}
        answers = {call.nonce: call.exchange for call in calls if call.step in last_turns}
        for call in calls:
            self._began[call.exchange] = min(self._began[call.exchange], timeline.since[call.nonce])
            if call.step in self._turns.get(call.exchange, [])[:1]:
                self._after[call.exchange] |= {answers[nonce] for nonce in call.saw if nonce in answers}
        for one in evidence.watched:
            self._ended |= dict.fromkeys(one.expected.exchanges, one.over_at or math.inf)
        for nonce, name in answers.items():
            self._ended[name] = min(self._ended[name], timeline.seen.get(nonce, math.inf))
        for talk in evidence.talks:
            for earlier, later in combinations(talk.expected.exchanges, 2):
                self._after[later].add(earlier)

    def faults(self, call: ModelCall) -> Iterator[str]:
        names, members = [name for name, _ in call.history], self._members[self.session[call.exchange]]
        if strangers := [name for name in names if name not in members]:
            yield f"holds {strangers[:4]}, which belong to someone else"
            return
        if twice := [name for name, times in Counter([*names, call.exchange]).items() if times > 1]:
            yield f"holds {twice[:4]} more than once"
        earlier = [name for name in members if self._precedes(name, call.exchange)]
        if (missing := [name for name in earlier if name not in names]) and len(names) < _MOST_EXCHANGES:
            yield f"lacks {missing[:4]}"
        if swapped := [pair for pair in combinations(names, 2) if self._precedes(pair[1], pair[0])]:
            yield f"holds {swapped[0]} out of order"
        for name, nonces in call.history:
            turns = [self._step.get(nonce) for nonce in nonces]
            if turns != self._turns[name][: None if name in earlier else len(turns)]:
                yield f"holds {name} with the replies {turns}"

    def _precedes(self, one: str, other: str) -> bool:
        return one in self._after[other] or self._ended[one] <= self._began[other] < math.inf
