"""The steps of one agent call, as far as the journal has them."""

from datetime import datetime
from itertools import takewhile
from typing import Literal

from stepweave import jsonio
from stepweave.db.session import Queries
from stepweave.ids import derived_id
from stepweave.llm import messages
from stepweave.llm.messages import Message, Reply, Response, ToolCall, ToolResult
from stepweave.nodes.agent import earlier_steps
from stepweave.nodes.attempt import Attempt
from stepweave.nodes.envelope import storable
from stepweave.nodes.visit import Moved
from stepweave.runs import facts


def unanswered(said: list[Message]) -> list[ToolCall]:
    """Gives those of the last reply's calls that have no result yet. Results follow in the order of the calls."""
    for answered, message in enumerate(reversed(said)):
        if isinstance(message, Reply):
            return message.calls[answered:]
        if not isinstance(message, ToolResult):
            break
    return []


class Thread:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._visit = attempt, attempt.visit
        self.id = derived_id(attempt.context.idempotency_key, jsonio.dumps(attempt.arguments))
        db, where = self._visit.services.db, {"run": self._visit.place.run, "thread": self.id}
        if not (rows := db.all("agents.steps", **where)) and self._visit.facts.reuses:
            earlier_steps.copy_thread(self._visit, self.id)
            rows = db.all("agents.steps", **where)
        self.messages: list[Message] = [messages.read(jsonio.loads(row.message)) for row in rows]
        self.began: datetime | None = rows[0].started_at if rows else None
        self.corrections = sum(row.kind == "correction" and row.attempt == attempt.progress.attempt for row in rows)
        """Those of this attempt."""

    def count(self, kind: type[Message]) -> int:
        return sum(isinstance(message, kind) for message in self.messages)

    @staticmethod
    def read(db: Queries, run: str, thread: str) -> list[Message]:
        return [messages.read(jsonio.loads(row.message)) for row in db.all("agents.steps", run=run, thread=thread)]

    def unanswered(self) -> list[ToolCall]:
        return unanswered(self.messages)

    def last_turn(self) -> list[Reply]:
        """Gives the replies that end the thread: the last, and those before it that paused. Empty if more is due."""
        said = [one for one in self.messages if not (isinstance(one, Reply) and one.unfinished)]
        if not said or not isinstance(last := said[-1], Reply) or last.finish_reason == "paused":
            return []
        turn = [last]
        for message in reversed(said[:-1]):
            if not isinstance(message, Reply):
                break
            turn.insert(0, message)
        return turn

    def last_results(self) -> list[ToolResult]:
        """Gives the results that the last reply's calls have so far."""
        after = takewhile(lambda message: not isinstance(message, Reply), reversed(self.messages))
        return [message for message in after if isinstance(message, ToolResult)][::-1]

    def add_reply(self, model: str, response: Response, started: float) -> None:
        usage = {key: value for key, value in vars(response).items() if key != "reply"}
        self.add("model", model, response.reply, started, None, **usage)

    def add(
        self,
        kind: Literal["model", "tool", "correction"],
        name: str | None,
        message: Message,
        started: float,
        key: str | None = None,
        **usage: float | None,
    ) -> None:
        """Kept even if the run has failed meanwhile, because it has been paid for."""
        visit = self._visit
        budgeted = kind == "model" and "budget_usd" in facts.pins(visit.services, visit.facts).options
        added = visit.services.db.one(
            "agents.add_step",
            **visit.place._asdict(),
            thread=self.id,
            number=len(self.messages),
            attempt=self._attempt.progress.attempt,
            kind=kind,
            name=name and ascii(name[:2100])[1:-1],
            message=storable(messages.written(message), f'A message of the agent "{visit.label}"'),
            key=key,
            started=started,
            root=visit.facts.root if budgeted else None,
            **({"input_tokens": 0, "output_tokens": 0, "cost_usd": 0} | usage),
        )
        step = visit.entry.step
        if visit.load().halted or not added or visit.entry.step != step:
            raise Moved
        visit.calls.clear()
        self.messages.append(message)
        self.corrections += kind == "correction"
