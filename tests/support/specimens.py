"""For each operation of the API, a request that names things which exist."""

import itertools
import json
import re
from functools import cached_property
from unittest.mock import patch

from stepweave.mcp import client
from stepweave.mcp.protocol import STATELESS
from support import baton
from support.channels import asking
from support.driver import eventually
from support.flows import ask_node, conditional, flow, loop, tool_node, transform
from support.states import APPEND_OUTPUT, TALLY, declaration, subject

SECRET = "signing"
URL = "https://nowhere.invalid/hook"
VISITOR = "0" * 64
_numbers = itertools.count()


class Embedded(list):
    """Holds one value, which is sent as a string of JSON."""


def _name():
    return f"specimen{next(_numbers)}"


def _document(name):
    nodes = [
        tool_node("a", "add", {"a": 1}, retry={"max_attempts": 2}, on_error={"expr": "1"}, timeout_seconds=9),
        conditional("b", {"yes": "true", "no": None}),
        loop("each", "[1]"),
        transform("body", "1"),
    ]
    wiring = "a -> b, b.yes -> each, each.body -> body"
    return flow(nodes, wiring, name=name, folder="shop", description="d", input_schema={"type": "object"})


class Specimens:
    """Each thing is made when a request first names it."""

    def __init__(self, engine, api):
        self.engine, self.api = engine, api

    def request(self, id, path):
        """The path's parameters, the query, and the body, which is `...` if there is none."""
        things = _THINGS | _OTHER_THINGS.get(id, {})
        parameters = {
            name: _FIXED[name] if name in _FIXED else getattr(self, things[before])
            for before, name in re.findall(r"([^/]+)(?=/\{(\w+)\})", path)
        }
        return parameters, _QUERIES.get(id, lambda _: {})(self), _BODIES.get(id, lambda _: ...)(self)

    def _put(self, collection, body):
        self.api.call("PUT", f"{collection}/{(name := _name())}", body)
        return name

    def _channel(self, provider, node, **settings):
        route = {"flow": self.api.upload(flow([node], name=_name()))}
        return self._put("channels", {"provider": provider, "settings": settings, "route": route})

    def _run(self, status, nodes, **options):
        return self.engine.until(self.engine.launch(flow(nodes, name=_name()), **options), status)

    def _ticket(self, question):
        channel = self._channel("api", asking("q", question))
        self.api.submit(f"channels/{channel}/messages", {"sender": "ann", "text": "hi"})
        said = f"channels/{channel}/conversations/ann"
        return eventually(lambda: re.search(r"/(?:callbacks|forms)/([\w-]+)", json.dumps(self.api.read(said))))[1]

    @cached_property
    def flow(self):
        return self.api.upload(_document(_name()))

    @cached_property
    def run(self):
        return self.engine.succeeded(self.flow, {"n": 1}).id

    @cached_property
    def failed_run(self):
        return self._run("failed", [transform("a", 'error("no")')]).id

    @cached_property
    def stepped_run(self):
        return self._run("waiting", [transform("a", "1")], step=True).id

    @cached_property
    def ask(self):
        return self._run("waiting", [ask_node("q", {"max_attempts": 100})]).asks[0].id

    @cached_property
    def callback(self):
        return self._ticket({"format": "external", "link": "{callback_url}"})

    @cached_property
    def form(self):
        return self._ticket({"format": "form", "schema": {"type": "object", "properties": {"n": {"type": "integer"}}}})

    @cached_property
    def folder(self):
        return self.api.submit("folders", {"path": _name()})["path"]

    @cached_property
    def jq_template(self):
        return self._put("jq-templates", {"jq": ". + $n"})

    @cached_property
    def state(self):
        name = self._put("states", declaration())
        self.engine.states.put(name, subject(), {"n": 1})
        return name

    @cached_property
    def state_template(self):
        return self._put("state-templates", TALLY)

    @cached_property
    def attached_template(self):
        self.api.call("PUT", f"states/{self.state}/attachments/{self.state_template}", _ATTACHMENT)
        return self.state_template

    @cached_property
    def binding(self):
        return {"states": [{"state": self.state, "subject_expr": json.dumps(subject()), "updates": [APPEND_OUTPUT]}]}

    @cached_property
    def bound_flow(self):
        self.api.call("PUT", f"babelfish/bindings/{self.flow}/each", self.binding)
        return self.flow

    @cached_property
    def channel(self):
        name = self._channel("api", transform("a", '"Hello"'))
        self.api.submit(f"channels/{name}/messages", {"sender": "ann", "text": "hi"})
        return name

    @cached_property
    def chat(self):
        return self._channel("web", transform("a", '"Hello"'))

    @cached_property
    def signed_channel(self):
        return self._channel("webhook", transform("a", '"Hello"'), secret=SECRET, url=URL)

    @cached_property
    def undelivered(self):
        greeting = {"message": "Hello", "channel": self.deaf_channel, "recipient": "ann"}
        self.engine.succeeded(flow([tool_node("s", "send", greeting)], name=_name()))
        return self.api.items(f"channels/{self.deaf_channel}/conversations/ann")[0]["id"]

    @cached_property
    def deaf_channel(self):
        return self._put("channels", {"provider": "webhook", "settings": {"secret": SECRET}})

    @cached_property
    def key(self):
        return self.api.submit("keys", {"name": _name(), "role": "caller"})["name"]

    @cached_property
    def schedule(self):
        return self._put("schedules", _BODIES["put_schedule"](self))

    @cached_property
    def webhook(self):
        return self._put("webhooks", _BODIES["put_webhook"](self))

    @cached_property
    def delivery(self):
        path = f"webhooks/{self.webhook}/deliveries"
        self.engine.succeeded(self.flow)
        return eventually(lambda: self.api.items(path))[0]["id"]

    @cached_property
    def mcp_server(self):
        with patch.object(client, "list_tools", return_value=(STATELESS, [])):
            return self._put("mcp/servers", {"url": URL})

    @cached_property
    def backup(self):
        """The header, and the last line of each section."""
        assert all([self.bound_flow, self.attached_template, self.jq_template, self.chat, self.schedule, self.webhook])
        header, *entries = map(json.loads, self.api.read("backup")["text"].splitlines())
        latest = {entry["section"]: entry for entry in entries if "section" in entry}
        return [Embedded([line]) for line in (header, *latest.values())]

    @cached_property
    def unused_name(self):
        return _name()

    tool, provider = "http", "slack"


_ATTACHMENT = {"path": ["t"], "parameters": {"most": 2}, "declarations": {"cap": 10}}
_FIXED = subject() | {"node": "each", "index": 0, "value": "output", "address": "ann", "turn": "0" * 32}
_THINGS = {
    "asks": "ask",
    "attachments": "attached_template",
    "bindings": "bound_flow",
    "callbacks": "callback",
    "channels": "channel",
    "chat": "chat",
    "deliveries": "delivery",
    "flows": "flow",
    "forms": "form",
    "jq-templates": "jq_template",
    "keys": "key",
    "messages": "undelivered",
    "providers": "provider",
    "runs": "run",
    "schedules": "schedule",
    "servers": "mcp_server",
    "state-templates": "state_template",
    "states": "state",
    "tools": "tool",
    "webhooks": "webhook",
}
"""What a path's parameter names, by the segment before it."""
_OTHER_THINGS = {
    "abort_run": {"runs": "stepped_run"},
    "attach_template": {"attachments": "state_template"},
    "put_channel": {"channels": "unused_name"},
    "resend_message": {"channels": "deaf_channel"},
    "retry_run": {"runs": "failed_run"},
    "say": {"channels": "signed_channel"},
    "step_run": {"runs": "stepped_run"},
    "take_webhook": {"channels": "signed_channel"},
    "verify_webhook": {"channels": "signed_channel"},
}
_QUERIES = {
    "delete_folder": lambda the: {"path": the.folder},
    "get_run_envelope": lambda _: {"node": "body", "slot": "expr"},
    "list_asks": lambda the: {"run": the.run},
    "list_bindings": lambda the: {"flow": the.bound_flow, "state": the.state},
    "list_messages": lambda the: {"run": the.run},
    "list_records": lambda _: {"contains": '{"n": 1}', "kind": "user"},
    "list_runs": lambda the: {"channel": the.channel, "address": "ann", "since": "2020-01-01T00:00:00Z"},
    "preview_cron": lambda _: {"cron": "0 9 * * 1", "timezone": "Europe/Paris"},
}
_BODIES = {
    "answer_ask": lambda _: {"answer": "yes"},
    "apply_deltas": lambda _: {
        "ops": [
            {"op": "set", "path": ["n"], "value": 2, "guard": {"path": ["n"], "expected": 1}},
            {"op": "set_by_key", "path": ["items"], "key_field": "id", "value": {"id": 1}},
        ],
        "op_id": "once",
    },
    "attach_template": lambda _: _ATTACHMENT,
    "call_back": lambda _: {"paid": True},
    "create_key": lambda the: {"name": _name(), "role": "caller", "flows": [the.flow]},
    "declare_state": lambda _: declaration(description="d", retention_days=9),
    "erase_person": lambda the: {
        "person": {
            "conversations": [{"channel": the.channel, "address": "ann"}],
            "subjects": [subject() | {"state": the.state}],
            "labels": ["user:ann"],
        },
        "dry_run": False,
        "cursor": None,
    },
    "file_tool": lambda _: {"display_name": "Add", "folder": "sums", "tags": ["t"], "hidden": False},
    "fold_record": lambda _: {"into": subject("other"), "mode": "merge"},
    "get_envelope": lambda the: {"document": _document(the.unused_name), "node": "body", "slot": "expr"},
    "get_jq_syntax": lambda _: {"jq": "{a: .b | length}"},
    "hand_back": lambda _: {"address": "ann"},
    "import_baton": lambda _: baton.definition(baton.action("a", bindings={"a": 1}), key=_name()),
    "list_variables": lambda _: {"jq": ". + $n"},
    "make_folder": lambda _: {"path": _name()},
    "move_binding": lambda the: {"flow": the.bound_flow, "from_node": "each", "to_node": "a"},
    "move_folder": lambda the: {"path": the.folder, "to": _name()},
    "post_chat_message": lambda _: {"id": "1", "text": "hi"},
    "post_event": lambda _: {"address": "ann", "event": {"id": "1", "kind": "paid", "payload": {"n": 1}}},
    "post_message": lambda _: {"sender": "ann", "text": "hi", "id": "1", "button": None},
    "push_flows": lambda _: {
        "flows": [{"file": "a.json", "text": Embedded([_document(_name())])}],
        "templates": [{"file": "a.jq", "name": _name(), "jq": "."}],
        "along_with": [{"name": "other", "description": "d", "input_schema": {"type": "object"}}],
        "definitions": True,
    },
    "put_binding": lambda the: the.binding,
    "put_channel": lambda the: {
        "provider": "webhook",
        "settings": {"secret": SECRET, "url": URL},
        "route": {"flow": the.flow},
    },
    "put_record": lambda _: {"n": 2},
    "put_schedule": lambda the: {"flow": the.flow, "cron": "0 0 29 2 *", "timezone": "UTC", "input": {"n": 1}},
    "put_state_template": lambda _: TALLY,
    "put_template": lambda _: {"jq": "."},
    "put_webhook": lambda the: {"url": URL, "secret": SECRET, "flows": [the.flow], "statuses": ["succeeded"]},
    "rename_flow": lambda _: {"name": _name()},
    "restore_backup": lambda the: {"lines": the.backup, "cursor": None, "write": True, "overwrite": True},
    "retry_run": lambda _: {"version": 1, "wait_seconds": 0},
    "roll_back": lambda _: {"version": 1},
    "save_mcp_server": lambda _: {"url": URL, "headers": {"X-Shop": "1", "X-Key": {"secret": SECRET}}},
    "say": lambda _: {"address": "ann", "operator": "bob", "text": "hi"},
    "serve_mcp": lambda the: {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": the.flow, "arguments": {"n": 1}},
    },
    "start_run": lambda _: {"input": {"n": 1}, "idempotency_key": "k", "labels": {"user": "ann"}, "wait_seconds": 0},
    "step_run": lambda _: {"node": "a"},
    "submit_form": lambda _: {"answer": {"n": 1}},
    "take_over": lambda _: {"address": "ann", "operator": "bob"},
    "try_jq": lambda the: {"jq": ". + $n", "input": 1, "kwargs": {"n": 1}, "flow": the.bound_flow, "node": "each"},
    "try_tool": lambda _: {"input": {"url": URL, "method": "POST", "headers": {"X-Shop": "1"}}},
    "upload": lambda _: _document(_name()),
    "validate": lambda _: _document(_name()),
}
