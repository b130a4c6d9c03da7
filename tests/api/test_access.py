"""Keys, roles, and the limit to given flows."""

import json
import re

import pytest
from fastapi.routing import APIRoute

from stepweave.access.principal import ROLES
from stepweave.api.policy import INBOX, LEAST_ROLE, LIMITS_ITSELF
from support.access import operations, over_mcp
from support.baton import action, definition
from support.flows import ask_node, flow, fresh_name, tool_node, transform
from support.states import State

KEYLESS = {
    *("health", "post_chat_message", "list_chat_messages", "take_webhook", "verify_webhook"),
    *("get_callback", "call_back", "get_form", "submit_form"),
}
PAGES = ("/studio", "/pages/", "/forms/", "/chat/")
AUTOMATIC = ("/api/flows/{name}", "/api/runs/{id}")


def simple(**fields):
    return flow([transform("a", "1")], **fields)


def passes(client, method, path, name="x", run="x"):
    """A body that is no JSON is refused right behind the door, so no route is carried out."""
    url = re.sub(r"\{\w+\}", "1", path.replace("{name}", name).replace("{id}", run))
    status = client.request(method, url, content=b"{").status_code
    assert status in (403, 422), (method, path)
    return status == 422


def test_every_route_is_keyless_on_purpose_or_has_a_role(api):
    assert {name for _, _, name, keyed in operations(api) if not keyed} == KEYLESS
    assert {name for _, _, name, keyed in operations(api) if keyed} == LEAST_ROLE.keys() >= LIMITS_ITSELF


def test_only_pages_are_left_out_of_the_openapi_document(api):
    def flat(routes):
        for route in routes:
            inner = getattr(route, "original_router", None)
            yield from flat(inner.routes) if inner else [route]

    hidden = [one for one in flat(api.app.routes) if not (isinstance(one, APIRoute) and one.include_in_schema)]
    open_ones = {one.path for one in hidden if not getattr(one, "keyed", False) and not one.path.startswith(PAGES)}
    assert open_ones == {"/", "/openapi.json", "/docs", "/docs/oauth2-redirect", "/api/callbacks/{ticket}"}


@pytest.mark.parametrize("role", ROLES)
def test_a_role_gets_exactly_what_the_table_says(api, holder, role):
    client, ladder = holder(role), ["caller", "operator", "author", "admin"]
    own = holder("caller") if role == "approver" else client
    run = own.run(api.upload(simple()))["id"]
    for method, path, name, keyed in operations(api):
        if keyed:
            allowed = name in INBOX if role == "approver" else ladder.index(role) >= ladder.index(LEAST_ROLE[name])
            assert passes(client, method, path, run=run) == allowed, name


def test_a_limited_key_gets_its_own_flows_and_runs_and_nothing_shared(api, holder):
    own, other = api.run(simple()), api.run(simple())
    client = holder("author", [own["flow"]])
    for method, path, name, keyed in operations(api):
        if keyed:
            fits, automatic = LEAST_ROLE[name] != "admin", path.startswith(AUTOMATIC)
            assert passes(client, method, path, own["flow"], own["id"]) == (
                fits and (automatic or name in LIMITS_ITSELF)
            ), name
            assert not (automatic and passes(client, method, path, other["flow"], other["id"])), name


def test_a_caller_changes_nothing_but_runs_and_answers(api):
    writes = {name for method, _, name, keyed in operations(api) if keyed and method != "get"}
    assert {name for name in writes if LEAST_ROLE[name] == "caller" and "mcp" not in name} == {
        "start_run",
        "answer_ask",
    }


def test_a_key_is_shown_once_noted_when_used_and_can_be_replaced(api, holder, local_engine):
    def listed():
        return [one for one in api.items("keys") if one["name"] == client.name]

    client = holder("operator")
    assert api.read("me") == {"name": "admin", "role": "admin", "flows": None}
    assert listed()[0]["last_used_at"] is None
    assert client.read("me") == {"name": client.name, "role": "operator", "flows": None}
    assert listed()[0]["last_used_at"]
    assert client.key[4:] not in str(listed()) + str(local_engine.sql("SELECT * FROM stepweave.keys"))
    assert "needs the role admin" in client.read("keys", code=403)["detail"]
    api.submit("keys", {"name": client.name, "role": "caller"}, code=409)
    assert api.call("DELETE", f"keys/{client.name}")["revoked_at"]
    api.call("DELETE", f"keys/{client.name}", code=404)
    assert holder("caller", name=client.name).read("me")["role"] == "caller"
    assert "revoked" in client.read("me", code=401)["detail"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"name": "Admin"}, "reserved"),
        ({"name": "callback"}, "reserved"),
        ({"name": "slack:U1"}, "cannot name a key"),
        ({"role": "root"}, "caller"),
        ({"flows": []}, "1 to 500"),
        ({"flows": [f"f{at}" for at in range(501)]}, "1 to 500"),
        ({"flows": ["a\0"]}, "cannot name a flow"),
        ({"flows": ["never_saved"]}, "There is no flow"),
        ({"role": "admin", "flows": ["a"]}, "cannot be limited"),
    ],
)
def test_a_key_that_makes_no_sense_is_refused(api, given, said):
    assert said in api.submit("keys", {"name": fresh_name(), "role": "caller"} | given, code=422)["detail"]


def test_lists_hold_only_a_keys_own_and_page_in_full(api, holder):
    inner = api.upload(flow([tool_node("s", "send", {"message": "hi"}), ask_node("q")], "s -> q", folder="theirs"))
    own, other = (api.upload(flow([tool_node("c", inner)], folder=folder)) for folder in ("mine", "theirs"))
    runs = [api.run(name) for name in (own, other, inner, own, other)]
    client, mine = holder("operator", [own]), [runs[0], runs[3]]
    children = [run["children"][0] for run in mine]

    assert [one["name"] for one in client.items("flows")] == [own]
    assert [one["name"] for one in client.items("tools", flows=True) if one["source"] == "flow"] == [own]
    assert client.read("folders")["items"] == [{"path": "mine", "flows": 1}]
    assert {one["id"] for one in client.items("runs", limit=1)} == {*children, *(run["id"] for run in mine)}
    assert client.items("runs", parent=runs[1]["id"]) == []
    for path, filters in [("asks", {}), ("asks", {"status": "open"}), ("messages", {})]:
        for newest in (False, True):
            pages = client.pages(path, limit=1, newest=newest, **filters)
            assert [[one["run"] for one in page] for page in pages] == [[id] for id in sorted(children, reverse=newest)]
        client.read(path, run=runs[1]["id"], code=403)

    client.read(f"tools/{inner}", code=403)
    holder("caller", [own]).submit(f"flows/{own}/runs", {"step": True}, code=403)
    (theirs,), (ours,) = (api.items("asks", run=run["id"]) for run in (runs[1], runs[0]))
    client.read(f"asks/{theirs['id']}", code=403)
    client.submit(f"asks/{theirs['id']}/answer", {"answer": "x"}, code=403)
    assert client.submit(f"asks/{ours['id']}/answer", {"answer": "x"})["answered_by"] == client.name
    assert client.settled(runs[0])["status"] == "succeeded"
    # A run belongs to its root's flow, and not to the sub-flow's.
    assert [one["id"] for one in holder("operator", [inner]).items("runs")] == [runs[2]["id"]]


def test_a_limited_author_saves_and_calls_only_its_own(api, holder, stored):
    other, own, part = api.upload(simple()), fresh_name(), fresh_name()
    api.upload(flow([tool_node("c", other)], name=own))
    client = holder("author", [own, part])
    client.upload(simple(name=part))
    client.upload(flow([tool_node("c", part), tool_node("d", "add", {"a": 1})], name=own))
    before = stored()
    for document in [
        simple(name=other),
        simple(),
        flow([tool_node("c", other)], name=own),
        flow([tool_node("c", part, on_error={"tool": other})], name=own),
        flow([tool_node("c", "agent", {"model": "openai:m", "prompt": "p", "tools": [other]})], name=own),
    ]:
        client.submit("babelfish/upload", document, code=403)
        client.submit("flows/validate", document, code=403)
        client.submit("flows/envelope", {"document": document}, code=403)
        client.submit("flows/push", {"flows": [{"file": "f", "text": json.dumps(document)}]}, code=403)
    client.submit("flows/import/baton", definition(action("s", other, {}), key=own), code=403)
    client.submit("flows/import/baton", definition(action("s", part, {}), key=other), code=403)
    client.submit("flows/push", {"templates": [{"file": "t", "name": "t", "jq": "."}]}, code=403)
    client.submit(f"flows/{own}/rollback", {"version": 1}, code=403)
    client.submit(f"flows/{own}/rename", {"name": fresh_name()}, code=403)
    client.submit(f"tools/{other}/try", code=403)
    client.submit("jq/test", {"jq": ".", "flow": other}, code=403)
    client.submit("jq/test", {"jq": "tjq_count({})"}, code=403)
    for tool in (other, "add"):
        client.call("PATCH", f"tools/{tool}", {"hidden": True}, code=403)
    assert stored() == before


def test_a_limited_author_keeps_bindings_and_makes_none(api, holder, local_engine):
    own, state = api.upload(simple()), State(local_engine)
    state.bind(own, "a")
    client = holder("author", [own])
    exported = client.read(f"flows/{own}/export")
    client.submit("babelfish/upload", exported, draft=True)
    changed = exported | {"state_bindings": {"a": {"states": [state.bound(key="another")]}}}
    for how in ("draft", "attach"):
        assert "binding" in client.submit("babelfish/upload", changed, code=403, **{how: True})["detail"]
    assert [one["states"] for one in client.items("babelfish/bindings", flow=own)] == [
        exported["state_bindings"]["a"]["states"]
    ]
    for path in ("babelfish/bindings", "babelfish/bindings?flow=other", "babelfish/bindings/other/a"):
        client.read(path, code=403)


def test_a_key_follows_its_flow_and_never_the_next_holder_of_the_name(api, holder):
    run, new = api.run(simple(), idempotency_key="k"), fresh_name()
    client = holder("operator", [old := run["flow"]])
    api.submit(f"flows/{old}/rename", {"name": new})
    api.upload(simple(name=old))
    assert client.read("me")["flows"] == [new]
    assert client.read(f"runs/{run['id']}")["result"] == 1
    client.submit(f"flows/{old}/runs", code=403)
    heir = holder("operator", [old])
    heir.read(f"runs/{run['id']}", code=403)
    assert heir.run(old, idempotency_key="k")["id"] != run["id"]
    api.call("DELETE", f"flows/{new}")
    api.upload(simple(name=new))
    assert client.items("flows") == client.items("runs") == client.read("me")["flows"] == []


def renamed(api, run):
    """Renames the run's flow, and gives its name to another."""
    api.submit(f"flows/{run['flow']}/rename", {"name": (new := fresh_name())})
    api.upload(flow([transform("a", '"of the heir"')], name=run["flow"]))
    return new


def test_over_mcp_a_caller_starts_no_stepped_run(api, holder):
    name = api.upload(simple())
    assert "role operator" in over_mcp(holder("caller"), "stepweave_run", flow=name, step=True)
    assert api.items("runs", flow=name) == []


def test_over_mcp_only_a_named_key_answers(api, holder):
    boss = holder("caller")
    name = api.upload(flow([ask_node("q", {"answerers": [boss.name], "max_attempts": 1})]))
    (ask,) = over_mcp(boss, name)["asks"]
    assert "answerers" in over_mcp(api, "stepweave_answer", ask=ask["id"], answer="no")
    assert over_mcp(boss, "stepweave_answer", ask=ask["id"], answer="yes")["result"]["answer"] == "yes"


def test_over_mcp_runs_follow_a_renamed_flow(api, holder):
    run = api.run(flow([ask_node("q")]), idempotency_key="k")
    own, heir = holder("operator", [renamed(api, run)]), holder("operator", [run["flow"]])
    (ask,) = api.items("asks", run=run["id"])
    for tool in ("stepweave_read_run", "stepweave_step", "stepweave_abort"):
        assert "limited to" in over_mcp(heir, tool, run=run["id"])
    assert "limited to" in over_mcp(heir, "stepweave_answer", ask=ask["id"], answer="no")
    assert over_mcp(heir, "stepweave_run", flow=run["flow"], idempotency_key="k")["result"] == "of the heir"
    assert over_mcp(own, "stepweave_answer", ask=ask["id"], answer="yes")["status"] == "succeeded"


@pytest.mark.parametrize("part", ["trace", "test"])
def test_a_trace_and_a_test_go_with_the_run(api, holder, part):
    inner = api.upload(simple())
    run = api.run(flow([tool_node("c", inner)]))
    own = holder("operator", [renamed(api, run)])
    for id in (run["id"], *run["children"]):
        assert own.read(f"runs/{id}/{part}") == api.read(f"runs/{id}/{part}")
        holder("operator", [run["flow"], inner]).read(f"runs/{id}/{part}", code=403)


def test_a_retry_takes_a_version_of_its_own_flow_and_not_of_the_next_holder_of_the_name(api, holder):
    run = api.run(flow([transform("a", "error")]))
    own = holder("operator", [new := renamed(api, run)])
    assert "renamed" in own.submit(f"runs/{run['id']}/retry", {"version": 1}, code=409)["detail"]
    for body in ({}, {"version": 2}):
        assert own.submit(f"runs/{run['id']}/retry", body | {"wait_seconds": 25})["status"] == "failed"
    api.upload(simple(name=new))
    mended = own.submit(f"runs/{run['id']}/retry", {"version": 3, "wait_seconds": 25})
    assert (mended["flow"], mended["result"]) == (new, 1)


def test_a_limited_key_has_only_its_flows_schedules(api, holder):
    own, other = api.upload(simple()), api.upload(simple())
    client, paused = holder("author", [own]), {"cron": "@yearly", "enabled": False}
    api.call("PUT", f"schedules/{other}", paused | {"flow": other})
    client.call("PUT", f"schedules/{own}", paused | {"flow": own})
    client.call("PUT", f"schedules/{own}", paused | {"flow": other}, code=403)
    client.call("PUT", f"schedules/{other}", paused | {"flow": own}, code=403)
    for method in ("GET", "DELETE"):
        client.call(method, f"schedules/{other}", code=403)
    assert [one["name"] for one in client.items("schedules")] == [own]
    assert client.items("schedules", flow=other) == []
    for name in (own, other):
        api.call("DELETE", f"schedules/{name}")
