"""What calls under one `session_key` remember of each other."""

from stepweave import jsonio
from stepweave.ids import derived_id
from stepweave.llm import messages
from stepweave.llm.messages import Message
from stepweave.nodes.agent.thread import Thread
from stepweave.nodes.visit import Visit
from stepweave.runs import facts

_EXCHANGES = 100
_BYTES = 500_000


class Session:
    def __init__(self, visit: Visit, key: str, thread: Thread) -> None:
        filled = key.replace("{flow_run_id}", visit.place.run).replace("{node_id}", visit.label)
        conversation = (facts.pins(visit.services, visit.facts).turn or {}).get("conversation")
        self._visit, self._thread, self._parts = visit, thread, [conversation, f"flow:{filled}"]

    def _id_under(self, flow: str) -> str:
        return derived_id(jsonio.dumps([flow, *self._parts]))

    def recall(self) -> list[Message]:
        """What came before this call began, so that each of its turns sees the same."""
        bounds = {"before": self._thread.began, "limit": _EXCHANGES, "most": _BYTES}
        db, run = self._visit.services.db, self._visit.facts
        sessions = [
            self._id_under(row.name) for row in db.all("renames.flow_names", run=run.id, version=run.version_id)
        ]
        rows = db.all("agents.session", sessions=sessions, run=run.id, thread=self._thread.id, **bounds)
        return [messages.read(one) for row in rows for one in jsonio.loads(row.messages)]

    def remember(self, exchange: list[Message]) -> None:
        text = jsonio.dumps([messages.written(message) for message in exchange])
        where = {"session": self._id_under(self._visit.plan.flow.name), "thread": self._thread.id}
        self._visit.services.db.all("agents.remember", **where, run=self._visit.place.run, messages=text)
