"""Calls a Python tool within its timeout, and turns whatever it gives or raises into JSON or a fault."""

import inspect
import json
import logging
import math
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial
from queue import Empty, SimpleQueue
from types import TracebackType
from typing import Any, TypeAlias

from pydantic_core import to_jsonable_python

from stepweave.errors import Fault, ToolError
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.tools.context import ToolContext
from stepweave.tools.define import Tool
from stepweave.tools.loop import Overran, awaited
from stepweave.tools.watch import THREADS, Watch

log = logging.getLogger(__name__)

_PAYLOAD_CHARACTERS = 2000
"""A handler reads an exception's bare text as `error`, beside its `error_type`."""

_Outcome: TypeAlias = tuple[Json, BaseException | None]


def invoke(
    tool: Tool[..., Any],
    arguments: Object,
    context: ToolContext | None,
    seconds: float,
    overran: Callable[[], None] | None = None,
) -> Json:
    """The tool gets `arguments` itself, so pass a copy of anything shared.

    Given `overran`, the tool runs on this thread if a `Watch` is over it.
    """
    call = partial(_call, tool, arguments, context, time.monotonic() + seconds)
    if overran and (watch := Watch.current()):
        return _value(watch.call(seconds, partial(_caught, call), overran), tool.name, seconds)
    return within(seconds, tool.name, call)


def invoke_here(tool: Tool[..., Any], arguments: Object, context: ToolContext) -> Json:
    """Calls the tool on this thread with no timeout, for a process that is killed when its time is up."""
    return _value(_caught(partial(_call, tool, arguments, context, math.inf)), tool.name, math.inf)


def _call(tool: Tool[..., Any], arguments: Object, context: ToolContext | None, deadline: float) -> Json:
    result = tool.function(**tool.bind(arguments, context))  # Binding runs the user's validators.
    if inspect.isawaitable(result):
        result = awaited(result, deadline)
    return _as_json(tool.name, result)


def within(seconds: float, tool: str, call: Callable[[], Json]) -> Json:
    """Python cannot stop a thread: a sync call that overruns is abandoned, and its result is dropped."""
    outcome: SimpleQueue[_Outcome] = SimpleQueue()
    THREADS.submit(lambda: outcome.put(_caught(call)))
    try:
        return _value(outcome.get(timeout=seconds), tool, seconds)
    except Empty:
        raise timed_out(tool, seconds) from None


def timed_out(tool: str, seconds: float) -> Fault:
    return Fault(f'The tool "{tool}" did not finish within its `timeout_seconds` ({seconds:g}).', "timed_out")


def unregistered(tool: str) -> Fault:
    return Fault(f'The Python tool "{tool}" is no longer registered.', "not_found")


def _caught(call: Callable[[], Json]) -> _Outcome:
    """Threads are used again, so each call has context variables of its own."""
    try:
        return Context().run(call), None
    except BaseException as error:  # Even `sys.exit` fails only its own node.
        return None, error


def _value(outcome: _Outcome, tool: str, seconds: float) -> Json:
    value, error = outcome
    if error is None:
        return value
    if isinstance(error, Overran):
        raise timed_out(tool, seconds)
    frames = _own_frames(error)
    if isinstance(error, Fault):
        if isinstance(error, ToolError):
            error.traceback = _formatted(error, frames)
        raise error
    log.warning('The tool "%s" raised an exception.', tool, exc_info=(type(error), error, frames))
    name, text = type(error).__name__, _message(error)
    fault = Fault(f"{name}: {text}" if text else name, payload=text[:_PAYLOAD_CHARACTERS] or None)
    fault.type, fault.traceback = name, _formatted(error, frames)
    raise fault from error


def _formatted(error: BaseException, frames: TracebackType | None) -> str:
    return "".join(traceback.format_exception(type(error), error, frames))


def _message(error: BaseException) -> str:
    with suppress(Exception):  # `__str__` is the user's code too.
        return str(error)
    return ""


def _own_frames(error: BaseException) -> TracebackType | None:
    """The traceback from the tool's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, awaited.__module__):
        frames = frames.tb_next
    return frames


def _as_json(tool: str, result: Any) -> Json:
    if result is None or type(result) in (int, bool, str):
        return result
    try:
        try:
            return json.loads(json.dumps(result, default=to_jsonable_python, allow_nan=False))
        except TypeError:  # `default` is not asked about keys, such as dates and enums.
            return json.loads(json.dumps(to_jsonable_python(result), allow_nan=False))
    except RecursionError:
        raise Fault(f'The result of the tool "{tool}" nests too deeply.', "limit") from None
    except (TypeError, ValueError) as error:
        raise Fault(f'The result of the tool "{tool}" is not JSON: {error}', "bad_input") from None
