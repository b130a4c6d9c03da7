"""Evaluate an expression, or say why it does not compile."""

import json
from collections.abc import Collection, Mapping
from functools import lru_cache

from stepweave import jsonio
from stepweave.errors import KINDS, Fault, Unavailable
from stepweave.expr import program, sandbox, times, values, worker, zone_tables
from stepweave.expr.plain import NotPlain, compile_plain
from stepweave.expr.syntax import UNREADABLE
from stepweave.jsonio import Json

_MESSAGE_CHARACTERS = 500
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x20), *range(0x7F, 0xA0))} | {9: " ", 10: " ", 13: " "}


def evaluate(text: str, data: Json, variables: Mapping[str, Json] | None = None) -> Json:
    """The one output of a jq text, or None if it has none. The result may share parts with `data` and `variables`.

    Raises a `Fault` of kind `bad_input`, `limit` or what `$raise` chose, or `unavailable` if jq could not run.
    """
    variables = variables or {}
    plain = compile_plain(text)
    if plain is not None and plain.variables <= variables.keys():
        try:
            return values.within_limits(plain.answer(data, variables))
        except NotPlain:
            pass
    return evaluate_in_child(text, data, variables)


def evaluate_in_child(text: str, data: Json, variables: Mapping[str, Json]) -> Json:
    if found := UNREADABLE.search(text):
        raise Fault(program.unreadable(text, found.start()), "bad_input")
    names = program.used(text, variables)
    given = [data, *(variables[name] for name in names)]
    if needs := times.needs(text):
        given.append(zone_tables.table(needs.zones))
    packed, stand_ins = values.pack(given)
    outcome, body = sandbox.run(program.alone(text, names), program.wrapped(text, names), packed)
    match outcome:
        case worker.VALUE:
            return values.unpack(body, stand_ins)
        case worker.ERROR:
            raise _raised(values.unpack(body, stand_ins))
        case worker.SYNTAX:
            raise Fault(_complaint(text, body), "bad_input")
        case worker.MANY:
            raise Fault("The expression gave more than one output. Write `[...]` around it for a list.", "bad_input")
        case _:
            raise values.too_large()


def syntax_error(text: str, variables: Collection[str] = ()) -> str | None:
    """Why jq does not compile the text, on one line. Functions that state bindings define later pass.

    Raises `Unavailable` if no process could run jq.
    """
    return _syntax_error(text, program.used(text, variables))


@lru_cache(maxsize=4096)
def _syntax_error(text: str, names: tuple[str, ...]) -> str | None:
    if found := UNREADABLE.search(text):
        return program.unreadable(text, found.start())
    plain = compile_plain(text)
    if plain is not None and plain.variables.issubset(names):
        return None
    try:
        outcome, body = sandbox.run(program.alone(text, names, with_bindings=True), None, b"")
    except Fault as fault:
        if fault.kind == "unavailable":
            raise Unavailable(fault.message) from fault
        # jq computes constants while it compiles, so compiling alone can pass a limit.
        return fault.message
    return _complaint(text, body) if outcome == worker.SYNTAX else None


def _complaint(text: str, body: bytes) -> str:
    return _one_line(program.complaint(text, json.loads(body)))


def _raised(error: Json) -> Fault:
    match error:
        case str():
            return Fault(_one_line(error) or "The expression raised an error without a message.", "bad_input")
        case {"$raise": {"kind": kind, "message": str(message)}} if kind in KINDS:
            # Callers take `unavailable` for a lost jq process, and would try again without end.
            return Fault(_one_line(message), "upstream_error" if kind == "unavailable" else kind)
    return Fault(_one_line(f"The expression raised {jsonio.dumps(error)}"), "bad_input", error)


def _one_line(message: str) -> str:
    """Short, and safe for a terminal and for Postgres' `text`, though it quotes the user's data."""
    line = message[: _MESSAGE_CHARACTERS + 1].translate(_ESCAPES).encode("utf-8", "backslashreplace").decode()
    return line if len(line) <= _MESSAGE_CHARACTERS else line[: _MESSAGE_CHARACTERS - 3] + "..."
