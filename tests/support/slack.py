"""Slack's side of a channel. Its SDK signs what comes in, and checks what Stepweave posts."""

import inspect
import json
import time
from urllib.parse import urlencode

from slack_sdk import WebClient
from slack_sdk.models.blocks import Block, RichTextBlock, RichTextElementParts, RichTextSectionElement
from slack_sdk.signature import SignatureVerifier

SECRETS = {"signing": "a-signing-secret", "bot": "xoxb-a-token"}
SETTINGS = {"signing_secret": "signing", "bot_token": "bot"}
FORM = "application/x-www-form-urlencoded"


def signed(body, at, secret=SECRETS["signing"]):
    signature = SignatureVerifier(secret).generate_signature(timestamp=str(at), body=body.decode(errors="replace"))
    kind = FORM if body.startswith((b"payload=", b"ssl_check=", b"command=")) else "application/json"
    return {"x-slack-request-timestamp": str(at), "x-slack-signature": signature, "content-type": kind}


def event(text="hi", ts="1.1", event_id="Ev1", **more):
    inner = {"type": "message", "channel": "D1", "user": "U1", "text": text, "ts": ts, "event_ts": ts} | more
    if inner["type"] == "message":
        inner["channel_type"] = "im" if inner["channel"] == "D1" else "channel"
    if text:
        section = RichTextSectionElement(elements=[RichTextElementParts.Text(text=str(text))])
        inner["blocks"] = [RichTextBlock(elements=[section]).to_dict()]
    own = [{"team_id": "T1", "user_id": "UBOT", "is_bot": True}]
    return json.dumps({"type": "event_callback", "event_id": event_id, "event": inner, "authorizations": own}).encode()


def tap(message=None, channel="D1", user="U1", **action):
    payload = {
        "type": "block_actions",
        "user": {"id": user},
        "channel": {"id": channel},
        "message": {"ts": "2.2", "bot_id": "B1"} | (message or {}),
        "actions": [{"type": "button", "action_id": "button-0", "block_id": "x", "action_ts": "3.3"} | action],
    }
    return urlencode({"payload": json.dumps(payload)}).encode()


def checked(arguments):
    """Gives the arguments of `chat.postMessage`, once the SDK knows them all and finds the blocks valid."""
    assert arguments.keys() <= inspect.signature(WebClient.chat_postMessage).parameters.keys()
    for block in arguments.get("blocks", ()):
        assert Block.parse(json.loads(json.dumps(block))).to_dict() == block
    return arguments


class Workspace:
    """A channel on a loopback Slack. `shown` holds the messages that Slack took."""

    def __init__(self, door, site, document=None):
        for name, value in SECRETS.items():
            door.secret(name, value)
        self.door, self.shown = door, []
        site.pages["/chat.postMessage"] = self._answer
        self.path = door.channel("slack", SETTINGS | {"api_url": site.url}, document)

    def _answer(self, request):
        message = checked(json.loads(request.body))
        if any(block["type"] == "image" and "missing" in block["image_url"] for block in message.get("blocks", ())):
            return 200, {}, {"ok": False, "error": "invalid_blocks", "errors": ["downloading image failed"]}
        channel = {"U1": "D1", "#help": "C1"}.get(message["channel"], message["channel"])
        self.shown.append(message := message | {"channel": channel, "ts": _now(), "type": "message", "bot_id": "B1"})
        return 200, {}, {"ok": True, "channel": channel, "ts": message["ts"], "message": message}

    def deliver(self, body):
        self.door.ok("POST", f"{self.path}/webhook", body, headers=signed(body, int(time.time())), key=False)
        self.door.settle(self.path)

    def say(self, text, **more):
        """Gives the message's `ts`. A mention comes as two events."""
        ts = more.pop("ts", None) or _now()
        self.deliver(event(text, ts, **more))
        if "<@UBOT>" in text:
            self.deliver(event(text, ts, "Ev2", type="app_mention", **more))
        return ts

    def tap(self, message, label, user="U1"):
        block = Block.parse(json.loads(json.dumps(message["blocks"][-1])))
        (button,) = (one for one in block.elements if one.text.text == label)
        self.deliver(
            tap(message, message["channel"], user, block_id=block.block_id, action_ts=_now(), **button.to_dict())
        )

    def texts(self, channel, thread=None):
        return [one["text"] for one in self.shown if (one["channel"], one.get("thread_ts")) == (channel, thread)]


def _now():
    return f"{time.time():.6f}"
