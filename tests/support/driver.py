"""Drives runs in tests, the same way on either back end."""

import time

from stepweave.calls import blocking
from stepweave.engine import Engine
from stepweave.runs import asks
from support.probes import PATIENCE


def eventually(check, what="a condition", seconds=PATIENCE):
    """For changes that send no signal to this process."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.02)
    return found


def statuses(run):
    return {id: node.status for id, node in run.nodes.items()}


class Deliveries:
    """Stands between a back end and the handlers. A test sets `tamper(event, invoke)` to repeat or lose invocations."""

    def __init__(self):
        self.events, self.tamper = [], None

    def __call__(self, event, invoke):
        self.events.append(event)
        return self.tamper(event, lambda: blocking(invoke)) if self.tamper else invoke()


class Driver(Engine):
    """An engine, with `backend` ("local" or "moto") and the `deliveries` of its handlers."""

    def __init__(self, services, backend, deliveries, stack=None):
        super().__init__(services)
        self.backend, self.deliveries, self.stack = backend, deliveries, stack

    @property
    def worker(self):
        """The services of a function that has the tools loaded."""
        return self.stack.functions["ToolFunction"].runtime.services if self.stack else self.services

    def sql(self, text, *values):
        with self.services.db.connect() as connection:
            cursor = connection.execute(text, values or None)
            return cursor.fetchall() if cursor.description is not None else None

    def age(self, run, days):
        """Moves all that a run's tree has recorded into the past."""
        back = f"interval '{days} days'"
        self.sql(
            f"UPDATE stepweave.runs SET created_at = created_at - {back}, ended_at = ended_at - {back} WHERE root = %s",
            run,
        )
        tree = "SELECT id FROM stepweave.runs WHERE root = %s"
        self.sql(f"UPDATE stepweave.events SET at = at - {back} WHERE run IN ({tree})", run)

    def launch(self, document, input=None, **options):
        """Saves a document, unless it is a name, and gives the id of a run of it."""
        return self.start(document if isinstance(document, str) else self.upload(document).name, input, **options)

    def until(self, run, status):
        found = eventually(lambda: (now := self.get(run)) and (now.status == status or now.ended_at) and now, status)
        assert found.status == status, found
        return found

    def succeeded(self, document, input=None):
        return self.until(self.launch(document, input), "succeeded")

    def failed(self, document, input=None):
        return self.until(self.launch(document, input), "failed")

    def result(self, run):
        return self.until(run, "succeeded").result

    def open_asks(self, run, count=1):
        """The open asks by question, once there are exactly `count`."""
        found = eventually(lambda: len(now := self.get(run).asks) == count and now, f"{count} open asks")
        return {ask.question: ask for ask in found}

    def reply(self, ask, answer):
        """Answers without waiting for what follows."""
        return asks.answer(self.services, ask.id, answer)

    def node_reaches(self, run, node, status):
        eventually(lambda: self.get(run).nodes[node].status == status, f"{node} to be {status}")

    def invoked(self, run):
        """The nodes whose handlers were invoked for a run."""
        events = [event for event in list(self.deliveries.events) if event["cursor"]["run"] == run and "node" in event]
        return {node for event in events for node in (event["node"], *event.get("then", ()))}
