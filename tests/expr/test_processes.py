"""The life of the children. Tests watch only the processes that they caused to start."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from stepweave import limits
from stepweave.errors import Fault, Unavailable
from stepweave.expr import evaluate, pool, sandbox, syntax_error
from stepweave.expr.child import Child
from stepweave.expr.lanes import Lane

ENDLESS = "def f: f; f"


class Watched(Child):
    def __init__(self):
        super().__init__()
        self.pid = self._process.pid
        self.signal = None

    def _receive(self, deadline):
        self.asked.set()
        if self.signal:
            os.kill(self.pid, self.signal)
        return super()._receive(deadline)


class Children(list):
    """Every child of a pool of the test's own. Each gets `signal`, if set, once it has its request."""

    def __init__(self):
        self.asked = threading.Event()
        self.signal = None

    def __call__(self):
        child = Watched()
        child.asked, child.signal = self.asked, self.signal
        self.append(child)
        return child


@pytest.fixture
def children(monkeypatch):
    started, own = Children(), pool.Pool()
    monkeypatch.setattr(pool, "Child", started)
    monkeypatch.setattr(sandbox, "POOL", own)
    yield started
    own.stop_idle()


def kind(text):
    with pytest.raises(Fault) as caught:
        evaluate(text, None)
    return caught.value.kind


def test_plain_expressions_start_no_child(children):
    text = '{n: .outputs.s1.answer.n, m: [1, "a", $v[0]]}'
    assert syntax_error(text, ["v"]) is None
    assert evaluate(text, {}, {"v": [2]}) == {"n": None, "m": [1, "a", 2]}
    assert children == []


def test_one_child_serves_values_and_errors(children):
    assert [evaluate("$n + 1", None, {"n": n}) for n in range(3)] == [1, 2, 3]
    assert [kind(text) for text in ("error", "1, 2", "(")] == ["bad_input"] * 3
    assert len(children) == 1


def test_values_of_variables_do_not_change_the_program(monkeypatch):
    programs = set()

    def run(alone, wrapped, data, run=sandbox.run):
        programs.add((alone, wrapped))
        return run(alone, wrapped, data)

    monkeypatch.setattr(sandbox, "run", run)
    assert [evaluate("$a + $b", None, given) for given in ({"a": 1, "b": 2}, {"b": 4, "a": 3, "c": 0})] == [3, 7]
    assert len(programs) == 1


def test_definitions_in_the_home_folder_are_not_loaded(children, monkeypatch, tmp_path):
    (tmp_path / ".jq").write_text("def private: 1;")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert kind("private") == "bad_input"


def test_an_endless_expression_meets_the_time_limit(children, monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_SECONDS", 0.2)
    with pytest.raises(Fault, match=r"limit of 0\.2 seconds"):
        evaluate(ENDLESS, None)
    assert len(children) == 1
    assert evaluate("1 + 1", None) == 2


def test_a_stopped_child_meets_the_deadline(children, monkeypatch):
    monkeypatch.setattr(sandbox, "_CLOCK_FACTOR", 0.02)
    children.signal = signal.SIGSTOP
    assert kind(ENDLESS) == "limit"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_endless_expressions_give_way_and_hold_up_no_other(children, monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_SECONDS", 120)
    monkeypatch.setattr(pool, "_SLOW_SLOTS", 4)
    sandbox.POOL.disown()

    def alive():
        return [child for child in children if child._process.returncode is None]

    with ThreadPoolExecutor(5) as threads:
        endless = [threads.submit(kind, ENDLESS) for _ in range(5)]
        try:
            until(lambda: len(children) == 5 and [child.lowered for child in alive()] == [True] * 3)
            ours = os.getpriority(os.PRIO_PROCESS, 0)
            until(lambda: {os.getpriority(os.PRIO_PROCESS, child.pid) for child in alive()} == {min(ours + 10, 19)})
            assert evaluate("1 + 1", None) == 2
            assert not children[-1].lowered
            assert evaluate("reduce range(400000) as $n (0; . + 1)", None) == 400_000
            assert not any(future.done() for future in endless)
        finally:
            children.signal = signal.SIGPROF
            for child in alive():
                os.kill(child.pid, signal.SIGPROF)
        assert [future.result() for future in endless] == ["limit"] * 5


def test_a_slow_expression_that_had_to_queue_starts_again_with_its_whole_time(children, monkeypatch):
    monkeypatch.setattr(sandbox.POOL, "_slow", lane := Lane(1))
    with ThreadPoolExecutor(1) as threads:
        with lane.joined("another"):
            slow = threads.submit(evaluate, "reduce range(1000000) as $n (0; . + 1)", None)
            until(lambda: children and children[0]._process.returncode is not None)
            # For that module alone: an event loop on another thread would set its next timer an hour late.
            monkeypatch.setattr("stepweave.expr.child.time", SimpleNamespace(monotonic=lambda: time.monotonic() + 3600))
        assert (slow.result(), [child.lowered for child in children]) == (1_000_000, [False, True])


def test_programs_known_to_be_quick_have_slots_that_new_ones_cannot_take():
    lane = Lane(2, kept=1)
    with lane.joined("a") as first, lane.joined("b") as second, lane.joined("c", favoured=True) as known:
        assert [turn.is_set() for turn in (first, second, known)] == [True, False, True]
    with lane.joined("d") as later:
        assert later.is_set()


def test_many_threads_share_few_children(children):
    together = threading.Barrier(200)

    def double(n):
        together.wait()
        return [evaluate(". * 2", n) for _ in range(5)]

    with ThreadPoolExecutor(200) as threads:
        assert list(threads.map(double, range(200))) == [[n * 2] * 5 for n in range(200)]
    assert len(children) <= pool.MAX_CHILDREN


def test_a_child_outlives_the_thread_that_started_it(children):
    with ThreadPoolExecutor(1) as threads:
        threads.submit(evaluate, "1 + 1", None).result()
    assert (evaluate("1 + 1", None), len(children)) == (2, 1)


def test_a_child_killed_from_outside_is_replaced(children):
    evaluate("1 + 1", None)
    os.kill(children[0].pid, signal.SIGKILL)
    assert (evaluate("length", "x" * 500_000), len(children)) == (500_000, 2)


@pytest.mark.parametrize(
    ("number", "expected"), [(signal.SIGKILL, "unavailable"), (signal.SIGSEGV, "limit"), (signal.SIGABRT, "bad_input")]
)
def test_only_a_repeated_crash_is_the_expressions_fault(children, number, expected):
    children.signal = number
    assert (kind(ENDLESS), len(children)) == (expected, 2)


def test_a_child_that_cannot_start_is_nobodys_syntax_error(children, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "missing"))
        assert kind("40 + 2") == "unavailable"
        with pytest.raises(Unavailable):
            syntax_error("40 + 2")
    assert syntax_error("40 + 2") is None


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_child_that_keeps_much_memory_retires(children):
    assert evaluate('"x" * 150000000 | utf8bytelength', None) == 150_000_000
    assert (evaluate("1 + 1", None), len(children)) == (2, 2)


PARENT = """
from stepweave import limits
from stepweave.expr import evaluate
from stepweave.expr.child import Child

def announce(self, deadline, receive=Child._receive):
    print(self._process.pid, flush=True)
    return receive(self, deadline)

limits.EXPRESSION_SECONDS = 120
evaluate("1 + 1", None)
Child._receive = announce
evaluate("def f: f; f", None)
"""


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="elsewhere, the time limit ends an orphan")
def test_a_busy_child_ends_with_its_parent():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        child = os.pidfd_open(int(parent.stdout.readline()))
        parent.kill()
    ended, _, _ = select.select([child], [], [], 60)
    os.close(child)
    assert ended


FORKED = """
import os
from stepweave.expr import evaluate

evaluate("1 + 1", None)
pid = os.fork()
assert all(evaluate(". + 0", n) == n for n in range(pid, pid + 200))
if pid:
    assert os.waitpid(pid, 0)[1] == 0
"""


def test_a_fork_gets_children_of_its_own():
    subprocess.run([sys.executable, "-c", FORKED], check=True)


def test_importing_loads_nothing_heavy():
    heavy = "{'jq', 'purejq', 'psycopg', 'boto3', 'fastapi', 'pydantic', 'multiprocessing'}"
    subprocess.run(
        [sys.executable, "-c", f"import sys, stepweave.expr; assert not {heavy} & {{*sys.modules}}"], check=True
    )
