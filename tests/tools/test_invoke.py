import asyncio
import sys
import threading
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, getcontext
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field

from stepweave import ToolContext, ToolError, tool
from stepweave.errors import Fault
from stepweave.tools.invoke import invoke
from stepweave.tools.watch import watched
from support.driver import eventually


class Receipt(BaseModel):
    total: Decimal
    paid_on: date = Field(serialization_alias="paidOn")


@dataclass
class Point:
    x: float


def call(function, seconds=60, **arguments):
    return invoke(tool(name="t")(function), arguments, ToolContext("key"), seconds)


def fault(function, seconds=60, **arguments):
    with pytest.raises(Fault) as caught:
        call(function, seconds, **arguments)
    return caught.value


@pytest.fixture(params=["sync", "async"])
def styled(request):
    """Makes a tool of either style that does what a plain function does."""

    def make(work):
        async def later():
            await asyncio.sleep(0)
            return work()

        return work if request.param == "sync" else later

    return make


@pytest.mark.parametrize(
    ("result", "json"),
    [
        ({"z": 10**40, "a": "\0\ud83d"}, {"z": 10**40, "a": "\0\ud83d"}),
        ([Receipt(total=Decimal("1.10"), paid_on=date(2026, 1, 2))], [{"total": "1.10", "paidOn": "2026-01-02"}]),
        ((Point(1.5), {2}), [{"x": 1.5}, [2]]),
        ({date(2026, 1, 2): 1, 3: 4}, {"2026-01-02": 1, "3": 4}),
    ],
    ids=ascii,
)
def test_a_result_becomes_json(styled, result, json):
    assert repr(call(styled(lambda: result))) == repr(json)


def circular():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize("result", [object(), float("nan"), Point(float("inf")), b"\xff", {object(): 1}, circular()])
def test_a_result_that_is_not_json_is_bad_input(result):
    error = fault(lambda: result)
    assert error.kind == "bad_input"
    assert error.message.startswith('The result of the tool "t" is not JSON')


def test_a_tool_error_keeps_its_kind_and_payload(styled):
    def decline():
        raise ToolError("declined", kind="conflict", payload={"code": 51})

    error = fault(styled(decline))
    assert (error.message, error.kind, error.payload) == ("declined", "conflict", {"code": 51})


@pytest.mark.parametrize("raised", [KeyError("k"), TimeoutError(), SystemExit(3), asyncio.CancelledError()], ids=repr)
def test_any_other_exception_is_unknown_and_logged_from_the_tool_on(styled, caplog, raised):
    def fail():
        raise raised.with_traceback(None)

    error = fault(styled(fail))
    assert (error.kind, error.type) == ("unknown", type(raised).__name__)
    assert "in fail" in caplog.text
    assert sys.modules[invoke.__module__].__file__ not in caplog.text


def test_an_exception_in_a_validator_is_the_tools_own():
    def look_up(code: Annotated[str, AfterValidator(lambda code: {}[code])]): ...

    assert fault(look_up, code="x").type == "KeyError"


def test_a_sync_call_that_overruns_is_abandoned():
    release = threading.Event()
    error = fault(lambda: release.wait(), 0.01)
    release.set()
    assert error.kind == "timed_out"
    assert "`timeout_seconds` (0.01)" in error.message


def test_an_async_call_that_overruns_is_cancelled():
    cancelled = threading.Event()

    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    assert fault(hang, 0.01).kind == "timed_out"
    assert cancelled.wait(60)


def test_async_tools_share_one_loop():
    loops = []

    async def note():
        loops.append(asyncio.get_running_loop())

    call(note)
    call(note)
    assert loops[0] is loops[1]


@pytest.mark.parametrize("on_this_thread", [False, True])
def test_what_a_call_sets_in_its_context_ends_with_it(on_this_thread):
    tenant = ContextVar("tenant", default=None)

    @tool
    def swap() -> list:
        before = [tenant.get(), getcontext().prec]
        tenant.set("other")
        getcontext().prec = 3
        return before

    overran = (lambda: None) if on_this_thread else None
    assert watched(lambda: [invoke(swap, {}, None, 60, overran) for _ in range(5)]) == [[None, 28]] * 5


def test_an_exception_that_cannot_say_what_it_is_goes_by_its_name():
    class Mute(Exception):
        def __str__(self):
            return self.detail

    def failing():
        raise Mute

    assert str(fault(failing)) == "Mute"


def test_an_exit_in_a_child_task_fails_only_its_call():
    async def leave():
        sys.exit(3)

    async def parent():
        await asyncio.gather(leave())

    assert fault(parent).type == "SystemExit"
    assert call(lambda: asyncio.sleep(0, "awake")) == "awake"


def test_other_calls_go_round_a_loop_that_is_blocked_past_a_timeout():
    release, loops = threading.Event(), []

    async def note(block: bool = False):
        loops.append(asyncio.get_running_loop())
        if block:
            release.wait()

    try:
        assert fault(note, 0.5, block=True).kind == "timed_out"
        call(note)
    finally:
        release.set()
    assert loops[1] is not loops[0]
    eventually(lambda: call(note) or loops[-1] is loops[0])
