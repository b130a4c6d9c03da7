"""`stepweave chat`: a conversation with a flow, through an `api` channel."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from stepweave.cli.connect import api, route, served
from stepweave.cli.output import print_line, say
from stepweave.cli.prompts import AskClosed, Keyboard, NoAnswer, prompt
from stepweave.cli.publish import Publication
from stepweave.cli.remote import Remote
from stepweave.cli.remote_side import RemoteSide
from stepweave.cli.sources import FlowFile, gather_to_run, templates_beside, with_sub_flows
from stepweave.engine import local
from stepweave.errors import Conflict, Invalid
from stepweave.flow.model import Object
from stepweave.ids import new_id
from stepweave.tools.toolbox import project_tools_file

_POLL_SECONDS = 0.1


def chat_with(
    flow: str, address: str | None, failure_message: str | None, tools: Path | None, data: Path, url: str | None
) -> None:
    """Until Ctrl-D, Ctrl-C or the end of what is piped in."""
    with _published(flow, tools, data, url) as (remote, name):
        remote.call("GET", route("flows", name, "versions"), limit=1)
        channel = f"chat-{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
        apology = {} if failure_message is None else {"failure_message": failure_message or None}
        remote.call("PUT", route("channels", channel), {"provider": "api", "route": {"flow": name, **apology}})
        talk = _Talk(remote, channel, address or f"terminal-{new_id()[-8:]}")
        say(f'Talking to "{name}" as {talk.address}. Ctrl-D ends it.', "dim")
        with suppress(NoAnswer, KeyboardInterrupt):
            talk.go(Keyboard())
        say("")


@contextmanager
def _published(flow: str, tools: Path | None, data: Path, url: str | None) -> Iterator[tuple[Remote, str]]:
    """No flow's name holds a dot or a slash, so what does is a file."""
    if not any(mark in flow for mark in "./\\"):
        with api(url, data, None if url else tools or project_tools_file(Path.cwd()), resume=True) as remote:
            yield remote, flow
    elif url:
        with api(url, data) as remote:
            yield remote, _save(remote, with_sub_flows(FlowFile.read(Path(flow)), RemoteSide(remote).tool_names()))
    else:
        with (
            gather_to_run(Path(flow), tools) as sources,
            local(tools=sources.tools, data=data) as engine,
            served(engine) as remote,
        ):
            yield remote, _save(remote, sources.files)


def _save(remote: Remote, files: list[FlowFile]) -> str:
    publication = Publication(RemoteSide(remote), files, templates_beside(files))
    publication.save_to_run(publication.require())
    return str(files[0].name)


@dataclass
class _Talk:
    remote: Remote
    channel: str
    address: str
    seen: int = 0
    latest: Object | None = None
    """The last thing that the flow said."""

    def go(self, keyboard: Keyboard) -> None:
        while True:
            self._listen()
            with suppress(AskClosed):
                if self.latest and self.latest["ask_status"] == "open" and self.latest["link"]:
                    self._fill_in(self.latest["ask"], keyboard)
                    continue
                say("> ", end="")
                if typed := keyboard.line(lambda: not self._news()).strip():
                    self.remote.call("POST", self._path("messages"), {"sender": self.address, "text": typed})

    def _path(self, *parts: str) -> str:
        return route("channels", self.channel, *parts)

    def _news(self) -> list[Object]:
        page = self.remote.call("GET", self._path("conversations", self.address), cursor=self.seen or None)
        return list(page["items"])

    def _listen(self) -> None:
        """Shows what is said, until the turn is over."""
        while self.remote.call("GET", self._path("conversations"), address=self.address)["items"][0]["busy"]:
            time.sleep(_POLL_SECONDS)
        self.latest = None
        while news := self._news():
            for message in news:
                self.seen = message["number"]
                self._show(message)

    def _show(self, message: Object) -> None:
        if message["error"]:
            say(message["error"], "red")
        if message["direction"] == "in":
            return
        self.latest = message
        if not (message["ask_status"] == "open" and message["link"]):
            print_line(message["text"] or "")
        for medium in message["content"].get("media") or ():
            print_line(f"  {medium.get('caption') or medium['kind']}: {medium['url']}")
        if message["buttons"]:
            print_line("  " + " | ".join(button["label"] for button in message["buttons"]))
        if message["link"] and not message["ask"]:
            print_line(f"  {message['link']['url']}")

    def _fill_in(self, id: str, keyboard: Keyboard) -> None:
        """A form or a callback is answered here, since there may be no server to host its page."""
        side = RemoteSide(self.remote)
        while (ask := side.ask(id)).status == "open":
            try:
                side.answer(id, prompt(ask, lambda: keyboard.line(lambda: side.is_open(id))))
            except (Invalid, Conflict) as error:
                say(str(error), "yellow")
        self.remote.call("GET", route("runs", ask.run), wait_seconds=25)
