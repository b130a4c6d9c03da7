"""Works out from the ledger what each handler could have known, and when."""

import math
from collections import defaultdict
from itertools import pairwise

from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.ledger import Began, Call, Ended, ModelCall, ToolCall


class Timeline:
    """Everything is by a call's nonce."""

    def __init__(self, evidence: Evidence) -> None:
        self.seen = _first_sightings(evidence)
        """When its result was first seen downstream. One that only a record or a session shows has no time."""
        self.since: dict[str, float] = {}
        """A moment before its handler last consulted the journal: the delivery's start, or its call before."""
        self.until: dict[str, float] = {}
        """A moment after its commit, if it had one: the delivery's next call, its end, or the server's death."""
        self.sequel: dict[str, Call | Ended] = {}
        """What its delivery did next, unless the server was killed first."""
        self.crashed: set[str] = set()
        """Those whose worker was killed, and which their delivery therefore tried again."""
        moments: dict[str, list[Began | Call | Ended]] = defaultdict(list)
        for line in evidence.ledger:
            if isinstance(line, Began | Call | Ended):
                moments[line.delivery].append(line)
        for lines in moments.values():
            began = lines[0]
            assert isinstance(began, Began), "A call was not told which delivery made it."
            for before, after in pairwise(lines):
                self._note(before, after, evidence.kills)
            if isinstance(last := lines[-1], Call):
                self.until[last.nonce] = evidence.deaths[began.server]

    def _note(self, before: Began | Call | Ended, after: Began | Call | Ended, kills: dict[int, float]) -> None:
        if isinstance(after, Call):
            self.since[after.nonce] = before.at
        if isinstance(before, Call) and isinstance(after, Call | Ended):
            self.until[before.nonce], self.sequel[before.nonce] = after.at, after
        if isinstance(before, ToolCall) and isinstance(after, ToolCall):
            same = (before.step, before.attempt) == (after.step, after.attempt)
            if same and kills.get(before.pid, math.inf) < after.at:
                self.crashed.add(before.nonce)
                self.since[after.nonce] = self.since[before.nonce]  # The pool tries again with no look at the journal.


def _first_sightings(evidence: Evidence) -> dict[str, float]:
    sightings = [(call.at, call.saw) for call in evidence.lines(Call)]
    sightings += [sighting for run in evidence.runs for sighting in run.sightings]
    sightings += [(math.inf, entry["saw"]) for entry in evidence.entries]
    sightings += [(math.inf, nonces) for call in evidence.lines(ModelCall) for _, nonces in call.history]
    return {nonce: at for at, nonces in sorted(sightings, reverse=True) for nonce in nonces}
