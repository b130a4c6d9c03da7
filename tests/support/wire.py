"""A provider that a test scripts: its ids, clock and addresses, and whatever its webhooks bring.

It stands in for the `webhook` provider, and posts to a real socket. A message is one request, and each image another.
"""

import itertools
import json

import pytest

from stepweave.channels.content import Accepted, Inbound
from stepweave.channels.provider import Post, Received
from stepweave.channels.providers.webhook import StandardWebhooks
from support.flows import ask_node, flow, tool_node


class Wire:
    def __init__(self, door, server):
        self.door, self.server = door, server
        self.now, self.addresses = None, {}
        """The provider's clock, and its own forms of addresses."""
        self.ids = {}
        """The id that it last gave to each text or image."""
        self._numbers, self._received = itertools.count(), None

    def open(self, document=None, **route):
        self.path = self.door.channel("webhook", {"secret": "unused", "url": self.server.url}, document, **route)
        self.name = self.path.rpartition("/")[2]
        return self

    def render(self, url, message):
        parts = [message.text, *(one["url"] for one in message.media)]
        bodies = (json.dumps({"to": message.address, "text": part}) for part in parts)
        return [Post(url, {"Content-Type": "application/json"}, body) for body in bodies]

    def accepted(self, answer, post):
        body = json.loads(post.body)
        self.ids[body["text"]] = id = answer.body.get("id") or f"out-{next(self._numbers)}"
        return Accepted(id, self.addresses.get(body["to"]), self.now)

    def receive(self, *_):
        return self._received

    @property
    def posted(self):
        return [one.json["text"] for one in self.server.requests]

    def bring(self, *turns, undelivered=()):
        self._received = Received(list(turns), undelivered=list(undelivered))
        self.door.ok("POST", f"{self.path}/webhook", b"", key=False)

    def say(self, text="", address="ann", sender=None, **more):
        self.bring(Inbound(f"in-{next(self._numbers)}", address, sender or address, text, **more))
        self.door.settle(self.path)

    def ask(self, question, recipient="ann", **more):
        """Starts a run whose result is the answer, and waits until its ask is delivered or has failed."""
        arguments = {"question": question, "format": "confirm", "channel": self.name, "recipient": recipient, **more}
        run = self.door.engine.launch(flow([ask_node("q", arguments, return_expr=".result.answer")]))
        self.door.until(lambda: self.message(question, recipient).get("status") in ("sent", "failed"))
        return run

    def send(self, message, recipient="ann", **more):
        arguments = {"message": message, "channel": self.name, "recipient": recipient, **more}
        return self.door.engine.succeeded(flow([tool_node("s", "send", arguments)])).result

    def message(self, text, address="ann"):
        return next((one for one in self.door.transcript(self.path, address) if one["text"] == text), {})

    def ask_of(self, run):
        return self.door.ok("GET", "/api/asks", run=run)["items"][0]

    def answers(self, *runs):
        """The answer of each run's ask, or its status if it has none."""
        return [ask["answer"] if ask["status"] == "answered" else ask["status"] for ask in map(self.ask_of, runs)]


@pytest.fixture
def wire(door, stand_in, monkeypatch):
    scripted = Wire(door, stand_in)
    # Each channel posts to its own address, so an earlier test's late message does not reach this one's server.
    monkeypatch.setattr(
        StandardWebhooks, "render", lambda settings, message, *_: scripted.render(settings.url, message)
    )
    for name in ("accepted", "receive"):
        monkeypatch.setattr(StandardWebhooks, name, getattr(scripted, name))
    return scripted
