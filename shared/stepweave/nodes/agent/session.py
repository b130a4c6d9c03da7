"""What calls under one `session_key` remember of each other.

A session belongs to its flow and its conversation. Off a channel it belongs to the API key that started the run, and to
the `sender` of the run's input and of its root's.
"""

import hashlib
import re
from functools import cached_property

from stepweave import jsonio
from stepweave.db.session import Row
from stepweave.errors import Fault
from stepweave.ids import derived_id
from stepweave.llm import messages
from stepweave.llm.messages import Message, Prompt, Reply, ToolResult
from stepweave.nodes import stored
from stepweave.nodes.agent import trimming
from stepweave.nodes.agent.thread import Thread, unanswered
from stepweave.nodes.visit import Visit
from stepweave.runs import facts

_EXCHANGES = 100
_READ_BYTES = 20_000_000
_STORED_BYTES = 100_000
"""Of one message. The whole of it stays with its run."""
_PLACEHOLDER = re.compile(r"\{\s*([A-Za-z_.$][\w.$-]*)\s*\}")
_PENDING = (
    "This call is still pending: it waits for a person or for other work. "
    "Do not make it again. Its outcome will be reported when it is known."
)
_INTERRUPTED = "This call was interrupted, and it is not known whether it took effect."


class Session:
    def __init__(self, visit: Visit, key: str, thread: Thread) -> None:
        self._visit, self._thread, self._db = visit, thread, visit.services.db
        self._conversation = (facts.pins(visit.services, visit.facts).turn or {}).get("conversation")
        self._written_key = key.replace("{node_id}", visit.label)
        self._key = self._key_of(visit.facts.origin)  # A retry goes on in the session of its run.

    @classmethod
    def open(cls, visit: Visit, key: str, thread: Thread) -> "Session | None":
        """Refuses a key with an unknown placeholder. A call that has already begun under one goes on alone."""
        session = cls(visit, key, thread)
        if not (unknown := _PLACEHOLDER.search(session._key)):
            return session
        if thread.messages:
            return None
        raise Fault(
            f'Node "{visit.label}": `session_key` holds {unknown[0][:80]}, which is no placeholder, so everyone would '
            "share one session. Use {flow_run_id} or {node_id}, or give the key from `expr`.",
            "bad_input",
        )

    @cached_property
    def exchanges(self) -> list[list[Message]]:
        """Those that began before this call did, so that each of its turns sees the same ones."""
        run = self._visit.facts
        names = self._db.all("renames.flow_names", run=run.id, version=run.version_id)
        keys = {self._key, self._key_of(run.id)}  # Stored exchanges may be under the run's own id.
        rows = self._db.all(
            "agents.session",
            sessions=[self._id_under(row.name, key) for row in names for key in keys],
            sender=self._sender,
            starter=run.starter,
            run=run.id,
            thread=self._thread.id,
            before=self._thread.began,
            limit=_EXCHANGES,
            most=_READ_BYTES,
        )
        return [self._exchange(row) for row in rows]

    def begin(self, prompt: Prompt) -> None:
        """Lets other calls see this one while its tools are under way, which can take days."""
        self._store([prompt], finished=False)

    def remember(self, exchange: list[Message]) -> None:
        self._store(exchange, finished=True)

    def _store(self, exchange: list[Message], *, finished: bool) -> None:
        text = jsonio.dumps([messages.written(trimming.shortened(one, _STORED_BYTES)) for one in exchange])
        where = {"session": self._id_under(self._visit.plan.flow.name, self._key), "thread": self._thread.id}
        self._db.all(
            "agents.remember", **where, sender=self._sender, run=self._visit.place.run, messages=text, finished=finished
        )

    def _exchange(self, row: Row) -> list[Message]:
        said = [messages.read(one) for one in jsonio.loads(row.messages)]
        if row.finished:
            return said
        steps = Thread.read(self._db, row.run, row.thread)
        said += [one for one in steps if not (isinstance(one, Reply) and one.unfinished)]
        outcome = _PENDING if row.under_way else _INTERRUPTED
        said += [ToolResult(call.id, call.name, outcome) for call in unanswered(said)]
        return said if isinstance(said[-1], Reply) else [*said, Reply("(no answer yet)")]

    def _key_of(self, run: str) -> str:
        return self._written_key.replace("{flow_run_id}", run)

    def _id_under(self, flow: str, key: str) -> str:
        return derived_id(jsonio.dumps([flow, self._conversation, f"flow:{key}"]))

    @cached_property
    def _sender(self) -> str:
        """Migration 0017 works out the same for the exchanges before it."""
        runs = () if self._conversation else (self._visit.facts.root, self._visit.place.run)
        senders = [stored.run_input(self._visit.services, run).get("sender") for run in runs]
        if all(sender is None for sender in senders):
            return ""
        return hashlib.md5(b",".join(map(jsonio.encode, senders)), usedforsecurity=False).hexdigest()
