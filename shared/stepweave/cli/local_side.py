"""Saves and runs flows in this process."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stepweave.cli.sources import Sources
from stepweave.engine import DATA, Engine, Run, local
from stepweave.jsonio import Json
from stepweave.runs import asks, views
from stepweave.runs.asks import Ask
from stepweave.runs.start import checked_input
from stepweave.runs.views import RunView
from stepweave.store import pushing
from stepweave.store.pushing import Push, PushedFile
from stepweave.tools.toolbox import project_tools_file

_SECONDS = 0.05


class LocalSide:
    def __init__(self, engine: Engine, dev_command: str) -> None:
        self._engine, self._services, self._dev_command = engine, engine.services, dev_command

    def push(self, given: Push) -> list[PushedFile]:
        return pushing.push(self._services, given).files

    def start(self, flow: str, input: Json) -> str:
        return self._engine.start(flow, input)

    @contextmanager
    def watching(self, run: str) -> Iterator[Callable[[], None]]:
        with self._services.backend.watching(run) as changed:

            def pause() -> None:
                changed.wait(_SECONDS)
                changed.clear()

            yield pause

    def progress(self, run: str) -> RunView:
        return views.run_view(self._services, run, views.NO_VALUES)

    def first_ask(self, run: str) -> Ask | None:
        return next(iter(asks.list_asks(self._services, run=run, status="open", limit=1).items), None)

    def is_open(self, ask: str) -> bool:
        return asks.get(self._services, ask).status == "open"

    def answer(self, ask: str, answer: Json) -> None:
        asks.answer(self._services, ask, answer, "terminal")

    def get(self, run: str, *, whole: bool) -> Run:
        return self._engine.get(run)

    def sequel(self) -> str:
        return f"`{self._dev_command}` picks it up."


@contextmanager
def local_side(sources: Sources, input: Json, data: Path) -> Iterator[LocalSide]:
    _check_offline(sources, input, has_store=data.exists() or bool(os.environ.get("STEPWEAVE_DATABASE_URL")))
    with local(tools=sources.tools, data=data, resume=False) as engine:
        yield LocalSide(engine, _dev_command(sources, data))


def _check_offline(sources: Sources, input: Json, *, has_store: bool) -> None:
    """Refuses what it can before Postgres is started. A name that is unknown here may be a flow saved there."""
    for file, report in sources.check():
        if not has_store or any(finding.code != "unknown_tool" for finding in report.errors):
            report.require(str(file.path))
    assert sources.files[0].flow
    checked_input(sources.files[0].flow, input)


def _dev_command(sources: Sources, data: Path) -> str:
    """`dev` takes a run over only if it has the run's database and tools."""
    words = ["stepweave", "dev"]
    if data != Path(DATA):
        words += ["--data", str(data)]
    if sources.tools_file and sources.tools_file != project_tools_file(Path.cwd()):
        words += ["--tools", str(sources.tools_file)]
    return shlex.join(words)
