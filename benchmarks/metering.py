"""Counts what AWS would bill for a run, while the local runner executes its definition on a fake clock."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stepweave.compiler.asl import State
from stepweave.db.database import Database
from stepweave.fairness import ANYONE, Share
from stepweave.jsonio import Json
from stepweave.nodes.dispatch import handle
from stepweave.runner.backend import LocalBackend
from stepweave.runner.interpreter import Interpreter
from stepweave.runner.timers import AlarmClock
from stepweave.testing.bench import Bench
from stepweave.testing.cases import Case
from stepweave.testing.expecting import faults
from stepweave.tools.toolbox import Toolbox

_START_AND_END = 2
_WORK = """
SELECT (SELECT count(*) FROM stepweave.runs) AS runs,
       (SELECT count(*) FROM stepweave.journal WHERE status NOT IN ('pending', 'not_taken')) AS nodes
"""


@dataclass(frozen=True)
class Bill:
    transitions: int
    """Each state entered, each retry, and each execution's start and end."""
    invocations: int
    executions: int
    runs: int
    nodes: int
    """The nodes and items that ran, in the run and its sub-flows."""

    @property
    def plain_transitions(self) -> int:
        """Those of a definition that has one task for each node and item, and nothing else."""
        return self.nodes + _START_AND_END * self.runs


class _Counting(Interpreter):
    """Its lists are appended to from many threads."""

    def __init__(self, backend: LocalBackend, timers: AlarmClock) -> None:
        super().__init__(lambda _, event: handle(backend.services, event), backend._died, timers)
        self.started: set[str] = set()
        self.entered: list[str] = []

    def start(self, name: str, definition: State, input: Json, share: Share = ANYONE) -> None:
        self.started.add(name)
        super().start(name, definition, input, share)

    def _enter(self, strand: Any) -> Any:
        """A retry enters its state again."""
        self.entered.append(strand.states[strand.at]["Type"])
        return super()._enter(strand)


class _Metered(LocalBackend):
    def __init__(self, db: Database, tools: Toolbox, timers: AlarmClock) -> None:
        super().__init__(db, tools, timers=timers)
        self.interpreter = self.counts = _Counting(self, timers)


def bill(bench: Bench, flow: Path, case: Case) -> Bill:
    """The case must pass."""
    made: list[_Metered] = []

    def runner(db: Database, tools: Toolbox, timers: AlarmClock) -> LocalBackend:
        made.append(_Metered(db, tools, timers))
        return made[0]

    outcome = bench.run(flow, case, flow.parent, patience=600, runner=runner)
    assert not (wrong := faults(case.expect, outcome)), wrong
    with made[0].services.db.connect() as connection:
        ((runs, nodes),) = connection.execute(_WORK).fetchall()
    entered, executions = made[0].counts.entered, len(made[0].counts.started)
    return Bill(len(entered) + _START_AND_END * executions, entered.count("Task"), executions, runs, nodes)


def workload_bill(bench: Bench, flow: dict[str, Any], seconds: float, items: int = 1) -> Bill:
    """Of a flow from `workloads`, if each call of its tool takes `seconds`."""
    case = {
        "name": flow["name"],
        "input": {"n": items},
        "tools": {"step": {"result": 1, "seconds": seconds}},
        "answers": {"answer": {"n": 41}},
        "expect": {"result": items},
    }
    with TemporaryDirectory() as folder:
        (path := Path(folder, "flow.babelfish-flow.json")).write_text(json.dumps(flow))
        return bill(bench, path, Case.read(case, "The case"))
