"""What `scripts/released_fixtures.py` has the released commit store, through its HTTP API alone.

The tests read the fixtures, so a change here counts only once that script has run.
"""

import base64
from contextlib import contextmanager
from datetime import UTC, datetime

from support.agents import agent
from support.channels import asking
from support.driver import eventually
from support.flows import ask_node, conditional, flow, loop, tool_node, transform
from support.models import Call, Models
from support.web import Site
from upgrade.client import Api

HOUR, DAY = 3600, 86400
MODEL = "released"
RECEIVER = "https://receiver.invalid"
"""Stands for the webhook's host in the fixtures."""
SIGNING_KEY = b"made up for the upgrade tests..."
ENVIRONMENT = {
    "STEPWEAVE_PUBLIC_URL": "https://flows.example.com",
    "STEPWEAVE_HTTP_ALLOW": "127.0.0.1",
    "STEPWEAVE_SECRET_SIGNING": "whsec_" + base64.b64encode(SIGNING_KEY).decode(),
}
AWKWARD = {"z": "é 😀 \u0000 \ud800 'it''s' \\ 100%", "10": 2**70, "2": 0.1, "a": [None, {}]}
"""What is easily lost on the way: key order, a big integer, and text that SQL or `jsonb` would change."""
ACCOUNTS = "states/accounts/records/app/shop/user"
VISITS = "states/visits/records/tool/old_bound/user"


def probe(flow, id, value, **fields):
    """Calls the probe `old_FLOW/ID` with the value of a jq text."""
    return tool_node(id, "probe", {"label": f"old_{flow}/{id}"}, expr=f"{{value: ({value})}}", **fields)


def _flows():
    item, answer = ".iterate.item", ".result.answer"
    numbered = '{question: "q\\(.iterate.item)"}'
    documents = {
        "child": flow([probe("child", "before", "1"), ask_node("q", return_expr=answer)], "before -> q"),
        "ask": flow(
            [
                probe("ask", "before", "1"),
                conditional("pick", {"large": ".upstream_outputs.before == 1", "small": None}),
                ask_node("q", {"timeout_seconds": 30 * DAY}, return_expr=answer),
                probe("ask", "untaken", "0"),
                transform("merge", {"template": "old_wrap", "kwargs": {"tag": "t"}}, wait={"settled": True}),
            ],
            "before -> pick, pick.large -> q -> merge, pick.small -> untaken -> merge",
        ),
        "nested": flow([tool_node("sub", "old_child"), probe("nested", "after", ".outputs.sub")], "sub -> after"),
        "map": flow(
            [
                tool_node("each", "ask", expr=numbered, collect="map(.answer)")
                | {"type": "map", "input": "[1, 2, 3, 4]", "parallel": True, "max_concurrency": 2}
            ]
        ),
        "loop": flow(
            [loop("each", "[1, 2, 3]"), probe("loop", "call", item), ask_node("q", expr=numbered, return_expr=answer)],
            "each.body -> call -> q",
        ),
        "while": flow(
            [
                loop("rounds", repeat_while=".iterate.prior_outputs | length < 3"),
                ask_node("q", expr='{question: "q\\(.iterate.prior_outputs | length + 1)"}', return_expr=answer),
            ],
            "rounds.body -> q",
        ),
        "quorum": flow(
            [
                *map(ask_node, ("q1", "q2", "q3")),
                probe("quorum", "join", ".upstream_outputs | keys", wait={"quorum": 2, "cancel_rest": True}),
            ],
            "q1 -> join, q2 -> join, q3 -> join",
        ),
        "sleep": flow(
            [
                probe("sleep", "before", "1"),
                tool_node("nap", "sleep", expr="{seconds: .flow_graph_kwargs.seconds}"),
                probe("sleep", "after", ".flow_graph_kwargs.seconds"),
            ],
            "before -> nap -> after",
        ),
        "expiring": flow([ask_node("q", {"timeout_seconds": HOUR, "on_unanswered": "continue"})]),
        "backoff": flow([probe("backoff", "call", '"bad"', retry={"max_attempts": 2, "backoff_seconds": HOUR})]),
        "cut_off": flow(
            [probe("cut_off", "before", "1"), probe("cut_off", "call", '"slow"')],
            "before -> call",
        ),
        "stepped": flow([probe("stepped", id, f'"{id}"') for id in "abc"], "a -> b -> c"),
        "callback": flow([ask_node("q", {"format": "external", "link": "https://pay.example.com/?to={callback_url}"})]),
        "deleted": flow([ask_node("q", return_expr=answer)]),
        "lookup": flow([ask_node("q", return_expr=answer)]),
        "agent": flow(
            [
                agent("a", f"openai:{MODEL}", tools=["probe", "old_lookup"], session_key="ada")
                | {"expr": "{prompt: .flow_graph_kwargs.prompt}"}
            ]
        ),
        "talk": flow(
            [asking("sure", {"format": "confirm"}), transform("reply", '"Confirmed: \\(.outputs.sure.answer)"')],
            "sure -> reply",
        ),
        "bound": flow([ask_node("q", return_expr="{answer: .result.answer, seen: .states.visits.n}")]),
        "failed_map": flow(
            [
                tool_node("sub", "old_paying"),
                probe("failed_map", "each", item) | {"type": "map", "input": '["a", "b", "bad", "c"]'},
            ],
            "sub -> each",
        ),
        "failed_sub": flow([ask_node("q"), tool_node("sub", "old_failing")], "q -> sub"),
        "echo": flow([transform("a", ".flow_graph_kwargs")], description="Gives its input.", folder="shop/tools"),
        "announced": flow([ask_node("q", return_expr=answer)]),
        "preset": flow([transform("a", "1")], kind="node", ui={"b": 1, "a": 2}),
    }
    called = {
        "paying": flow([probe("paying", "pay", "1")]),
        "failing": flow([probe("failing", "pay", "1"), probe("failing", "ship", '"bad"')], "pay -> ship"),
    }
    return [document | {"name": f"old_{name}"} for name, document in (called | documents).items()]


@contextmanager
def surroundings():
    """Gives the servers that the released commit calls, and its environment."""
    with Models() as models, Site() as site:
        yield models, site, ENVIRONMENT | models.env


def play(client, models, site, call_log):
    """Stores everything, and gives the ids of the runs and the keys by name."""
    api = Api(client)
    api.put("jq-templates/old_wrap", {"jq": "{($tag): .upstream_outputs.q}"})
    for document in _flows():
        api.post("babelfish/upload", document)
    keys = _keys(api)
    runs = _parked(api, call_log) | _ended(api, keys) | _agent(api, models) | _states(api) | _webhook(api, site)
    _channels(api)
    _schedules(api)
    api.post("folders", {"path": "empty"})
    api.call("PATCH", "tools/old_echo", {"display_name": "Echo", "tags": ["demo"]})
    api.post("babelfish/upload", flow([transform("a", '"second"')], name="old_nested"))
    api.post("flows/old_nested/rollback", {"version": 1})
    api.post("babelfish/upload", flow([transform("a", '"second"')], name="old_announced"))
    api.call("DELETE", "flows/old_deleted")
    return {"runs": runs, "keys": keys}


def _keys(api):
    keys = {role: {"role": role} for role in ("caller", "operator", "author", "admin")}
    keys |= {"limited": {"role": "caller", "flows": ["old_echo"]}, "revoked": {"role": "admin"}}
    made = {name: api.post("keys", {"name": f"old_{name}", **key})["key"] for name, key in keys.items()}
    api.call("DELETE", "keys/old_revoked")
    return made


def _parked(api, call_log):
    names = ("ask", "nested", "map", "loop", "while", "quorum", "expiring", "callback", "deleted")
    runs = {name: api.start(f"old_{name}") for name in names}
    runs["sleep"] = api.start("old_sleep", {"seconds": HOUR})
    runs["long_sleep"] = api.start("old_sleep", {"seconds": 30 * DAY})
    runs["stepped"] = api.start("old_stepped", step=True)
    api.until(runs["stepped"], "waiting")
    api.post(f"runs/{runs['stepped']}/step", {})
    for name in ("map", "loop", "while", "quorum"):
        api.answer(runs[name], "q1", "before")
    for run in runs.values():
        api.until(run, "waiting")

    runs |= {name: api.start(f"old_{name}") for name in ("backoff", "cut_off")}
    eventually(lambda: any(one["type"] == "node_parked" for one in api.items(f"runs/{runs['backoff']}/events")))
    eventually(lambda: '"slow"' in call_log.read_text(encoding="utf-8"))
    return runs


def _ended(api, keys):
    runs = {name: api.start(f"old_{name}") for name in ("failed_map", "failed_sub")}
    api.answer(runs["failed_sub"], "q", "before")
    for run in runs.values():
        api.until(run, "failed")
    runs["keyed"] = api.start("old_echo", AWKWARD, idempotency_key="order-1", labels={"customer": "ada"})
    runs["callers"] = api.start("old_echo", {"n": 2}, keys["caller"], idempotency_key="order-2")
    for name in ("keyed", "callers"):
        api.until(runs[name], "succeeded")
    runs["aborted"] = api.start("old_lookup")
    api.until(runs["aborted"], "waiting")
    api.post(f"runs/{runs['aborted']}/abort")
    return runs


def _agent(api, models):
    calls = [Call("probe", {"label": "old_agent/tool", "value": "in stock"}), Call("old_lookup", {})]
    models.script("Hello, Ada.", calls, id=MODEL)
    api.until(greeted := api.start("old_agent", {"prompt": "I am Ada."}), "succeeded")
    api.until(parked := api.start("old_agent", {"prompt": "Where is my order?"}), "waiting")
    return {"greeted": greeted, "agent": parked}


def _states(api):
    kinds = {"subject_kinds": ["user"], "default_subject_kind": "user"}
    api.put("states/accounts", {"schema": {"type": "object"}, "retention_days": 30, **kinds})
    api.put(f"{ACCOUNTS}/ada", AWKWARD)
    for key, id in (("ada", "first"), ("guest", 7)):
        api.post(f"{ACCOUNTS}/{key}/deltas", {"ops": [{"op": "set", "path": [key], "value": 1}], "op_id": id})
    into = {"target_kind": "app", "target_name": "shop", "kind": "user", "key": "ada"}
    api.post(f"{ACCOUNTS}/guest/fold", {"into": into, "mode": "merge"})

    programs = {
        "count": {"purpose": "input", "jq": ".items // [] | length"},
        "note": {
            "purpose": "update",
            "params": ["text"],
            "writes": [["items"]],
            "jq": '[{op: "set", path: ["items", "-"], value: {text: $input.text}}]',
        },
    }
    template = {
        "kind": "state-template",
        "schema": {"type": "object", "properties": {"items": {"type": "array", "maxItems": {"$parameter": "most"}}}},
        "parameters": {"most": {"schema": {"type": "integer"}}},
        "regimes": [{"path": ["items"], "regime": "composing"}],
        "trace": {"enabled": True},
        "template_jq": programs,
    }
    api.put("state-templates/notes", template)
    api.put("states/visits", {"schema": {"type": "object", "properties": {"n": {"type": "integer"}}}, **kinds})
    api.put("states/visits/attachments/notes", {"path": ["notes"], "parameters": {"most": 5}})
    updates = [
        {"jq": '[{op: "set", path: ["n"], value: (.record.n + 1)}]'},
        {"template_jq": "note", "adapter": "{text: .output.answer}", "op_id": ".output.answer"},
    ]
    binding = {"state": "visits", "subject_expr": ".user", "updates": updates}
    api.put("babelfish/bindings/old_bound/q", {"states": [binding]})
    api.answer(counted := api.start("old_bound", {"user": "ada"}), "q", "before")
    api.until(counted, "succeeded")
    api.until(parked := api.start("old_bound", {"user": "ada"}), "waiting")
    return {"counted": counted, "bound": parked}


def _webhook(api, site):
    """Leaves a delivery whose next attempt is an hour away, and a parked run whose end is to be announced."""
    site.pages["/runs"] = (503, {"Retry-After": HOUR}, b"")
    webhook = {"secret": "signing", "flows": ["old_announced"], "statuses": ["succeeded"]}
    api.put("webhooks/billing", webhook | {"url": f"{site.url}/runs"})
    api.answer(undelivered := api.start("old_announced"), "q", "before")
    eventually(lambda: any(one["error"] for one in api.items("webhooks/billing/deliveries")))
    api.put("webhooks/billing", webhook | {"url": f"{RECEIVER}/runs"})
    api.until(parked := api.start("old_announced"), "waiting")
    return {"undelivered": undelivered, "announced": parked}


def _channels(api):
    route = {"route": {"flow": "old_talk"}}
    api.put("channels/help", {"provider": "api", **route})
    api.put("channels/page", {"provider": "web", **route})
    api.put("channels/bridge", {"provider": "webhook", "settings": {"secret": "signing"}, **route})
    for sender in ("ann", "bob"):
        api.post("channels/help/messages", {"sender": sender, "text": "Refund, please", "id": f"{sender}-1"})
        api.transcript("help", sender, 2)
    api.post("channels/help/takeover", {"address": "bob", "operator": "olga"})


def _schedules(api):
    """The next tick is half a day away, so that none comes by itself while the fixtures are written or read."""
    cron = f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"
    api.put("schedules/daily", {"flow": "old_echo", "cron": cron, "input": {"tick": True}})
    api.put("schedules/off", {"flow": "old_echo", "cron": "0 9 * * MON#1", "timezone": "Asia/Tokyo", "enabled": False})


def read(client):
    """Gives the API's answers by path: under `saved` what a backup holds, and under `history` the rest."""
    api = Api(client)
    flows = [one["name"] for one in api.items("flows") + api.items("presets") if one["name"].startswith("old_")]
    saved = [
        *("folders", "jq-templates/old_wrap", "flows/old_echo", "flows/old_nested/export?version=2"),
        *(f"flows/{name}/versions" for name in ("old_nested", "old_announced")),
        *("states", "state-templates/notes", "babelfish/bindings", "states/accounts/records", f"{ACCOUNTS}/guest"),
        *(f"{record}/ada{part}" for record in (ACCOUNTS, VISITS) for part in ("", "/writes")),
        *("channels", "webhooks", "schedules/daily", "schedules/off"),
    ]
    history = [
        *(f"runs/{run['id']}{part}" for run in api.items("runs?limit=100") for part in ("", "/events")),
        *(f"runs/{run['id']}/calls" for run in api.items("runs?flow=old_agent")),
        *(
            f"runs/{run['id']}/nodes/each/iterations"
            for name in ("map", "loop", "failed_map")
            for run in api.items(f"runs?flow=old_{name}")
        ),
        *("runs?label=customer:ada", "runs?channel=help&address=ann", "asks?limit=100", "keys"),
        *("channels/help/conversations", "channels/help/conversations/ann", "webhooks/billing/deliveries"),
    ]
    answers = {"saved": {path: api.get(path) for path in saved}, "history": {path: api.get(path) for path in history}}
    return answers, {name: api.request("GET", f"flows/{name}/export").raise_for_status().text for name in flows}
