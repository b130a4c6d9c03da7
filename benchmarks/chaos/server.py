"""The server's process: `stepweave dev`, with unreliable deliveries."""

import multiprocessing
import os
import socket
import threading
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from random import Random
from unittest.mock import patch

import uvicorn

from benchmarks.chaos import work
from benchmarks.chaos.breaks import BREAKS
from benchmarks.chaos.deliveries import Deliveries
from benchmarks.chaos.ledger import Ledger
from stepweave import local
from stepweave.api.app import create_app
from stepweave.runner.backend import LocalBackend
from stepweave.workers.pool import in_workers

_SETTINGS = ("STEPWEAVE_", "OTEL_", "FLOW_", "STATES_", "PG", "OPENAI_")
_LIBRARIES = [
    "stepweave.api.app",
    "stepweave.llm.convert",
    "openai.resources",
    "pydantic_ai.direct",
    "pydantic_ai.models.openai",
    "genai_prices.data",
]
"""Each life is forked from a process that has imported these, which takes seconds."""


@dataclass(frozen=True)
class Launch:
    database_url: str
    model_url: str
    listener: socket.socket
    """The harness keeps it open, so that the port is never anyone else's."""
    key: str
    ledger: Path
    log: Path
    number: int
    seed: int
    breaks: list[str]


def start(launch: Launch) -> BaseProcess:
    """Returns once the server is ready, or has ended."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_LIBRARIES)
    heard, ready = context.Pipe(duplex=False)
    with heard:
        with ready:
            (process := context.Process(target=_serve, args=(launch, ready))).start()
        try:
            heard.recv()
        except EOFError:
            process.join()
    return process


def _serve(launch: Launch, ready: Connection) -> None:
    _detach(launch)
    deliveries = Deliveries(Ledger(launch.ledger), launch.number, Random(f"{launch.seed} server {launch.number}"))
    patch("stepweave.engine.LocalBackend", partial(LocalBackend, handler=deliveries)).start()
    deliveries.label_calls()
    for name in launch.breaks:
        BREAKS[name]()
    with in_workers(Path(work.__file__)) as tools, local(launch.database_url, tools, resume="all") as engine:
        config = uvicorn.Config(create_app(engine.services, lambda: launch.key), log_level="warning", lifespan="off")
        ready.send(True)
        uvicorn.Server(config).run([launch.listener])


def _detach(launch: Launch) -> None:
    """Gives the process its own session, log and settings. It still dies with the harness."""
    os.setsid()
    with launch.log.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        del os.environ[name]
    os.environ.update({"OPENAI_BASE_URL": launch.model_url, "no_proxy": "*", work.LEDGER: str(launch.ledger)})
    threading.Thread(target=_die_with_the_harness, daemon=True).start()


def _die_with_the_harness() -> None:
    if harness := multiprocessing.parent_process():
        harness.join()
        os._exit(1)
