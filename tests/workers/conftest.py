from contextlib import ExitStack
from pathlib import Path

import pytest

from stepweave import ToolContext
from stepweave.fairness import ANYONE
from stepweave.tools.toolbox import Request
from stepweave.workers.pool import in_workers
from support.driver import eventually
from support.probes import PATIENCE

SPECIMENS = Path(__file__).with_name("specimen_tools.py")


class Bench:
    """A pool, called without an engine, in a folder of its own."""

    def __init__(self, stack):
        self.stack = stack

    def open(self, file=SPECIMENS, **options):
        self.toolbox = self.stack.enter_context(in_workers(Path(file), **options))
        return self

    def start(self, tool, seconds=PATIENCE, share=ANYONE, **arguments):
        return self.toolbox.workers.start(Request(tool, arguments, ToolContext("key", 2, "run1"), seconds), share)

    def call(self, tool, **arguments):
        return self.start(tool, **arguments).result(PATIENCE)

    def fault(self, tool, **arguments):
        return self.start(tool, **arguments).exception(PATIENCE)

    def noted(self, name, count=1):
        """Waits for that many numbers in a file that tools write."""
        file = Path(name)
        eventually(lambda: file.exists() and len(file.read_text().split()) >= count)
        return [int(word) for word in file.read_text().split()]

    def await_ends(self, *pids):
        def running(pid):
            try:
                return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
            except OSError:
                return False

        eventually(lambda: not any(map(running, pids)))


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield Bench(stack)


@pytest.fixture
def specimens():
    return SPECIMENS
