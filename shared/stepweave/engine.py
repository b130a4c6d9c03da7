"""The Python API: run flows from a program."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from stepweave import jsonio, paging
from stepweave.db.database import Database
from stepweave.db.migrate import migrate
from stepweave.errors import Invalid, Unavailable
from stepweave.flow.files import read_text
from stepweave.ids import new_id
from stepweave.jsonio import Json
from stepweave.postgres import Postgres, embedded_postgres
from stepweave.runner.backend import LocalBackend
from stepweave.runner.keeper import Keeper
from stepweave.runs import asks, control, facts, retry, start, views, waiting
from stepweave.runs.asks import Ask
from stepweave.runs.services import Services
from stepweave.runs.views import RunView
from stepweave.settings import Settings
from stepweave.states.client import States
from stepweave.store import defaults, importing, saving, templates
from stepweave.store.saving import Saved
from stepweave.tools.toolbox import Toolbox, load_tools, project_tools_file
from stepweave.workers.pool import in_workers

DATA = ".stepweave"
_CONNECTIONS = 16
_GRACE_SECONDS = 3


@dataclass(frozen=True, kw_only=True)
class Run(RunView):
    asks: list[Ask]
    """The open asks of the run and its sub-flows, oldest first."""


class Engine:
    """Safe to share between threads. Refusals are raised as `Invalid`, `NotFound` and `Conflict`."""

    def __init__(self, services: Services) -> None:
        self.services = services

    @property
    def states(self) -> States:
        return States(self.services)

    def upload(self, document: Mapping[str, Any] | str | os.PathLike[str], *, attach: bool = False) -> Saved:
        """Checks a flow, given as a document or a file's path, and saves it as a new version.

        With `attach`, its `state_bindings` become all of the flow's bindings, or nothing is saved.
        """
        if isinstance(document, str | os.PathLike):
            text = read_text(Path(document))
        else:
            text = jsonio.dumps_within_limits(document, "The flow")
        return saving.publish(self.services, text) if attach else saving.save(self.services, text)

    def import_baton(self, definition: Mapping[str, Any] | str | os.PathLike[str]) -> Saved:
        """Checks a Baton definition, given as a document or a file's path, and saves it as a flow."""
        if isinstance(definition, str | os.PathLike):
            return importing.import_baton(self.services, read_text(Path(definition)))
        return importing.import_baton(self.services, jsonio.dumps_within_limits(definition, "The definition"))

    def save_template(self, name: str, jq: str) -> None:
        templates.save(self.services, name, jq)

    def start(
        self, flow: str, input: Json = None, *, idempotency_key: str | None = None, step: bool = False, **options: Any
    ) -> str:
        """Returns the run's id as soon as the run is committed. `options` are those of `RunOptions`."""
        given = {} if input is None else input
        return start.start_run(self.services, flow, given, idempotency_key=idempotency_key, step=step, **options)

    def run(
        self, flow: str, input: Json = None, *, idempotency_key: str | None = None, step: bool = False, **options: Any
    ) -> Run:
        """Returns once the run has ended or is waiting."""
        id, given = new_id(), {} if input is None else input
        with waiting.listening(self.services, id) as heard:
            run = start.start_run(self.services, flow, given, id, idempotency_key=idempotency_key, step=step, **options)
            return self._settled(run, run == id and heard())

    def answer(self, ask: str, answer: Json, *, by: str = "python") -> Run:
        """Returns the root run once it has ended or is waiting again. `by` must be among an ask's `answerers`."""
        row = asks.row_of(self.services, ask)
        root = facts.run_facts(self.services, row.run).root
        with waiting.listening(self.services, root) as heard:
            asks.answer_row(self.services, row, answer, by)
            return self._settled(root, heard())

    def step(self, run: str, node: str | None = None) -> Run:
        control.step(self.services, run, node)
        return self.wait(run)

    def retry(self, run: str, version: int | None = None, *, only_failed: bool = False) -> Run:
        """Starts a run that reuses what this one finished, and returns it once it has ended or is waiting."""
        return self.wait(retry.retry(self.services, run, version, only_failed=only_failed))

    def abort(self, run: str) -> Run:
        control.abort(self.services, run)
        return self.get(run)

    def wait(self, run: str, *, timeout: float | None = None, ended: bool = False) -> Run:
        """Returns once the run has ended or, unless `ended`, is waiting; or after `timeout` seconds."""
        waiting.until_settled(self.services, run, timeout, ended=ended)
        return self.get(run)

    def get(self, run: str) -> Run:
        view = views.run_view(self.services, run, views.WHOLE, tracebacks=True)
        if view.ended_at:
            return Run(**vars(view), asks=[])
        found = paging.every(lambda at: asks.list_asks(self.services, run=run, status="open", cursor=at))
        return Run(**vars(view), asks=list(found))

    def _settled(self, run: str, likely: bool) -> Run:
        return found if likely and (found := self.get(run)).status != "running" else self.wait(run)


class LocalEngine(Engine):
    """Also holds the parts that a server looks after. `postgres` is None for an outside one."""

    def __init__(self, backend: LocalBackend, keeper: Keeper, postgres: Postgres | None) -> None:
        super().__init__(backend.services)
        self.backend, self.keeper, self.postgres = backend, keeper, postgres


@contextmanager
def local(
    database_url: str | None = None,
    tools: Iterable[Callable[..., Any]] | Toolbox | None = None,
    *,
    data: str | os.PathLike[str] = DATA,
    resume: bool | Literal["all"] = True,
    url: str | None = None,
    workers: bool = False,
) -> Iterator[LocalEngine]:
    """An engine on the local runner.

    Without `database_url` or `STEPWEAVE_DATABASE_URL` it uses the embedded Postgres in the folder `data`. Without
    `tools` it loads the file that the project's `pyproject.toml` names. With `resume` it takes over unfinished runs
    whose runner has gone, if it has their tools or waits for them. With "all", or with the project's own tools, it
    takes the rest too, and those fail once they need a tool that it lacks.
    `url` is where its API is served, unless `STEPWEAVE_PUBLIC_URL` says.
    With `workers`, the project's tools run in worker processes, as under `stepweave dev`.
    """
    with ExitStack() as stack:
        toolbox = stack.enter_context(_toolbox(tools, workers))
        settings = Settings.read(os.environ)
        settings = replace(settings, public_url=settings.public_url or url)
        own_url = database_url or os.environ.get("STEPWEAVE_DATABASE_URL")
        postgres = None if own_url else stack.enter_context(embedded_postgres(Path(data)))
        db = Database(postgres.url if postgres else str(own_url), connections=_CONNECTIONS)
        stack.callback(db.close)
        try:
            migrate(db)
        except Unavailable as error:
            if database_url or not own_url:
                raise
            remedy = "Check STEPWEAVE_DATABASE_URL, or unset it to use the embedded Postgres."
            raise Unavailable(f"{error}\n{remedy}") from error
        backend = LocalBackend(db, toolbox, settings=settings)
        defaults.apply(backend.services)
        keeper = Keeper(backend, adopt=bool(resume), every_tool=resume == "all" or tools is None)
        stack.callback(keeper.close, _GRACE_SECONDS)
        yield LocalEngine(backend, keeper, postgres)


def _toolbox(tools: Iterable[Callable[..., Any]] | Toolbox | None, workers: bool) -> AbstractContextManager[Toolbox]:
    if tools is None:
        file = project_tools_file(Path.cwd())
        return in_workers(file) if workers else nullcontext(Toolbox(load_tools(file)))
    if workers:
        raise Invalid("Workers load their tools from a file. Leave `tools` out, and name the file in pyproject.toml.")
    return nullcontext(tools if isinstance(tools, Toolbox) else Toolbox(tools))
