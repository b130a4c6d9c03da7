"""The interpreter does what Step Functions does, and refuses what it refuses."""

import threading
from queue import SimpleQueue

import pytest

from stepweave.calls import Call, Suspended
from stepweave.compiler.asl import TOKEN_RESOURCE
from stepweave.runner.interpreter import PAYLOAD_BYTES, Interpreter
from support.driver import eventually
from support.probes import PATIENCE


class Flaky(Exception):
    pass


class Machine:
    """Runs states whose tasks call the given functions by name. The state `done` reports its input."""

    def __init__(self):
        self.ends = SimpleQueue()
        self.functions = {"done": lambda event: self.ends.put(event["data"])}
        self.interpreter = Interpreter(
            lambda name, event: self.functions[name](event), lambda _, error: self.ends.put(error.name)
        )

    def start(self, states, input=None, name="execution", **functions):
        self.functions |= functions
        self.interpreter.start(name, block(**states, done=task("done", End=True)), input or {})

    def end(self):
        """What reached `done`, or the error that the execution died of."""
        return self.ends.get(timeout=PATIENCE)

    def run(self, states, input=None, **functions):
        self.start(states, input, **functions)
        return self.end()


@pytest.fixture
def machine():
    made = Machine()
    yield made
    made.interpreter.close(PATIENCE)


def block(**states):
    return {"StartAt": next(iter(states)), "States": states}


def task(function, **fields):
    return {"Type": "Task", "Resource": function, "Parameters": {"data.$": "$"}, **fields}


def token_task(**fields):
    parameters = {"FunctionName": "hold", "Payload": {"token.$": "$$.Task.Token"}}
    return {"Type": "Task", "Resource": TOKEN_RESOURCE, "Parameters": parameters, "TimeoutSecondsPath": "$.s", **fields}


def flaky(_):
    raise Flaky("again")


CATCH_ALL = [{"ErrorEquals": ["States.ALL"], "Next": "done"}]


@pytest.mark.parametrize(("rounds", "end"), [(3500, {"more": False}), (3600, "States.Runtime")])
def test_an_execution_dies_past_the_history_limit_whatever_it_catches(machine, rounds, end):
    left = iter(range(rounds))
    again = {"Type": "Choice", "Choices": [{"Variable": "$.more", "BooleanEquals": True, "Next": "work"}]}
    states = {"work": task("work", Next="again", Catch=CATCH_ALL), "again": again | {"Default": "done"}}
    assert machine.run(states, work=lambda _: {"more": next(left) < rounds - 1}) == end


def test_a_map_runs_forty_iterations_at_once_and_keeps_their_order(machine):
    tokens = []
    each = block(wait=token_task(End=True))
    states = {"map": {"Type": "Map", "ItemsPath": "$.items", "ItemProcessor": each, "Next": "done"}}
    machine.start(states, {"items": [{"s": 9999}] * 41}, hold=lambda event: tokens.append(event["token"]))
    assert machine.interpreter.scheduler.drain(PATIENCE)
    assert len(tokens) == 40
    for token in tokens[:]:
        machine.interpreter.send_task_success(token, "early")
    eventually(lambda: len(tokens) == 41)
    machine.interpreter.send_task_success(tokens[40], "last")
    assert machine.end() == ["early"] * 40 + ["last"]


def test_a_large_result_escapes_a_catch_of_everything(machine):
    states = {"work": task("work", Next="done", Catch=CATCH_ALL)}
    assert machine.run(states, work=lambda _: "x" * PAYLOAD_BYTES) == "States.DataLimitExceeded"


@pytest.mark.parametrize(("fields", "end"), [({}, "States.DataLimitExceeded"), ({"OutputPath": "$.small"}, [1, 1])])
def test_the_results_of_branches_count_together(machine, fields, end):
    branches = [block(work=task("work", End=True, **fields))] * 2
    states = {"fork": {"Type": "Parallel", "Branches": branches, "Next": "done"}}
    assert machine.run(states, work=lambda _: {"small": 1, "large": "x" * (PAYLOAD_BYTES // 2)}) == end


def test_a_missing_path_cannot_be_caught(machine):
    assert machine.run({"wait": token_task(Next="done", Catch=CATCH_ALL)}) == "States.Runtime"


@pytest.mark.parametrize(("first_rule", "calls"), [("Other", 3), ("Flaky", 1)])
def test_the_first_matching_retrier_is_used_up_before_the_catch(machine, first_rule, calls):
    made = []
    retry = [
        {"ErrorEquals": [first_rule], "MaxAttempts": 0},
        {"ErrorEquals": ["States.ALL"], "MaxAttempts": 2, "IntervalSeconds": 0},
    ]
    catch = [{"ErrorEquals": ["Flaky"], "ResultPath": "$.error", "Next": "done"}]
    states = {"work": task("work", End=True, Retry=retry, Catch=catch)}
    end = machine.run(states, {"kept": 1}, work=lambda event: flaky(made.append(event)))
    assert (end, len(made)) == ({"kept": 1, "error": {"Error": "Flaky", "Cause": "again"}}, calls)


def test_a_token_times_out(machine):
    end = machine.run({"wait": token_task(End=True, Catch=CATCH_ALL)}, {"s": 0.01}, hold=lambda _: None)
    assert end["Error"] == "States.Timeout"


def test_a_token_is_good_once(machine):
    def hold(event):
        for output in ("first", "second"):
            machine.interpreter.send_task_success(event["token"], output)

    assert machine.run({"wait": token_task(Next="done")}, {"s": 9999}, hold=hold) == "first"
    assert machine.interpreter.scheduler.drain(PATIENCE)
    assert machine.ends.empty()


def test_a_failed_branch_stops_its_siblings_after_their_current_task(machine):
    began, failed, later = threading.Event(), threading.Event(), []
    slow = block(slow=task("slow", Next="later"), later=task("later", End=True))
    fork = {"Type": "Parallel", "Branches": [slow, block(bad=task("bad", End=True))], "Catch": CATCH_ALL, "End": True}
    functions = {"slow": lambda _: began.set() or failed.wait(PATIENCE), "bad": lambda _: flaky(began.wait(PATIENCE))}
    assert machine.run({"fork": fork}, later=later.append, **functions)["Error"] == "Flaky"
    failed.set()
    assert machine.interpreter.scheduler.drain(PATIENCE)
    assert later == []


def test_parked_executions_hold_no_thread(machine):
    tokens = []
    machine.functions["hold"] = lambda event: tokens.append(event["token"])
    for number in range(1000):
        machine.start({"wait": token_task(Next="done")}, {"s": 9999}, name=f"execution {number}")
    assert machine.interpreter.scheduler.drain(PATIENCE)
    for number, token in enumerate(tokens):
        machine.interpreter.send_task_success(token, number)
    assert sorted(machine.end() for _ in range(1000)) == list(range(1000))


def suspend(resume, call=None, seconds=0):
    suspended = Suspended(call, seconds)
    suspended.resume = resume
    raise suspended


def test_the_grace_covers_a_result_that_waits_for_its_commit(machine):
    committed = []
    machine.start({"work": task("work", End=True)}, work=lambda _: suspend(lambda: committed.append(1), seconds=0.3))
    assert machine.interpreter.scheduler.drain(PATIENCE)
    machine.interpreter.close(PATIENCE)
    assert committed == [1]


def test_an_abort_withdraws_queued_calls_before_running_ones_make_room(machine):
    running, queued, withdrawn = Call(), Call(), []
    running.set_running_or_notify_cancel()
    running.on_abort = lambda: (withdrawn.append(queued.cancelled()), running.set_result(None))
    for name, call in {"run-1": running, "run-2": queued}.items():
        machine.start({"work": task("work", End=True)}, name=name, work=lambda _, call=call: suspend(dict, call))
        assert machine.interpreter.scheduler.drain(PATIENCE)
    machine.interpreter.abort_calls("run")
    assert withdrawn == [True]
