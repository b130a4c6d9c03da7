"""What an agent takes over from the earlier attempts at its work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stepweave import jsonio
from stepweave.db.session import Row
from stepweave.errors import Invalid
from stepweave.ids import derived_id
from stepweave.llm import messages
from stepweave.llm.messages import Message, Reply, ToolCall, ToolResult
from stepweave.nodes import earlier
from stepweave.nodes.visit import Visit
from stepweave.runs import flaws


@dataclass(frozen=True)
class EarlierCall:
    call: ToolCall
    key: str
    result: str | None
    """None if it is to be made again."""


def copy_thread(visit: Visit, thread: str) -> None:
    """Copies the same conversation as far as it got or, under `only_failed`, up to a sub-flow that failed."""
    db = visit.services.db
    if not (rows := db.all("agents.earlier_steps", thread=thread, origin=visit.facts.origin, run=visit.place.run)):
        return
    calls = (row for row in rows if row.kind == "tool")
    flawed = next((row.number for row in calls if flaws.in_sub_flow(db, _key(thread, row))), None)
    until = flawed if earlier.only_failed(visit) else None
    db.all(
        "agents.take_over",
        **visit.place._asdict(),
        thread=thread,
        source=rows[0].run,
        until=until,
        flawed=flawed is not None and until is None,
    )


def tool_calls(visit: Visit) -> list[EarlierCall]:
    """Gives the calls that the node's agent made in the latest attempt that has any, whatever its prompt was."""
    db, only_failed = visit.services.db, earlier.only_failed(visit)
    for one in earlier.forerunners(visit):
        thread = derived_id(one.key, one.row.input or "")
        rows = db.all("agents.steps", run=one.visit.place.run, thread=thread)
        found = []
        for number, call, result in answered([messages.read(jsonio.loads(row.message)) for row in rows]):
            key = _key(thread, rows[number])
            redone = result.failed or (only_failed and flaws.in_sub_flow(db, key))
            found.append(EarlierCall(call, key, None if redone else result.content))
        if found and earlier.claim(visit, one.key):
            return sorted(found, key=lambda call: call.result is None)
    return []


def matching(calls: Sequence[EarlierCall], call: ToolCall, said: Sequence[Message]) -> EarlierCall | None:
    """Gives the earlier call that `call` repeats. Each serves once, so a call that was made twice is found twice."""
    repeats = sum(_same(call, made) for _, made, _ in answered(said))
    same = [one for one in calls if _same(call, one.call)]
    return same[repeats] if repeats < len(same) else None


def answered(said: Sequence[Message]) -> Iterator[tuple[int, ToolCall, ToolResult]]:
    """Gives each tool result with its position and its call. Results follow in the order of the calls."""
    waiting: list[ToolCall] = []
    for number, message in enumerate(said):
        if isinstance(message, Reply):
            waiting = list(message.calls)
        elif isinstance(message, ToolResult) and waiting:
            yield number, waiting.pop(0), message


def _same(one: ToolCall, other: ToolCall) -> bool:
    try:
        return one.name == other.name and jsonio.same(
            *(jsonio.parse(call.arguments or "{}", "The arguments") for call in (one, other))
        )
    except Invalid:
        return False


def _key(thread: str, row: Row) -> str:
    return str(row.key or derived_id(thread, str(row.number)))
