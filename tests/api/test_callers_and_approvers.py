"""A caller has its own runs and approves nothing, and an approver has the inbox and nothing else."""

import re

import pytest

from stepweave.api.policy import LEAST_ROLE
from stepweave.runs import facts
from support.access import operations, over_mcp
from support.flows import ask_node, flow, fresh_name, tool_node, transform

CONFIRM = {"format": "confirm", "max_attempts": 1}
FORM = {"format": "form", "schema": {}}


@pytest.fixture
def customer(api):
    """The arguments that put an ask or a message to someone on a channel."""
    api.call("PUT", f"channels/{(name := fresh_name())}", {"provider": "web"})
    return {"channel": name, "recipient": "ann"}


def talking(api, arguments=None):
    """A flow whose sub-flow sends and then asks."""
    to = {key: value for key, value in (arguments or {}).items() if key in ("channel", "recipient")}
    inner = api.upload(flow([tool_node("s", "send", to | {"message": "hi"}), ask_node("q", arguments)], "s -> q"))
    return api.upload(flow([tool_node("c", inner)]))


def ask_of(api, run):
    (ask,) = api.items("asks", run=run["id"])
    return ask


def listed_runs(client):
    """The runs that each list of asks and messages tells of."""
    lists = [("asks", {}), ("asks", {"status": "open"}), ("messages", {}), ("messages", {"inbox": True})]
    return [
        [one["run"] for one in client.items(path, limit=1, newest=newest, **filters)][:: -1 if newest else 1]
        for path, filters in lists
        for newest in (False, True)
    ]


def test_every_route_answers_for_anothers_run_or_ask_as_for_none(api, holder):
    shop, other, name = holder("caller"), holder("caller"), talking(api)
    run, nothing = shop.run(name), "0" * 32
    walked = set()
    for method, path, route, keyed in operations(api):
        if not keyed or LEAST_ROLE[route] != "caller" or "{id}" not in path:
            continue
        walked.add(route)
        for id in [ask_of(api, run)["id"]] if "/asks/" in path else [run["id"], *run["children"]]:
            said = [
                other.call(method, re.sub(r"\{\w+\}", "1", path.replace("{id}", one)), {"answer": "x"}, code=404)
                for one in (id, nothing)
            ]
            assert said[0]["detail"].replace(id, nothing) == said[1]["detail"], route
    assert {"get_run", "list_events", "get_snapshot", "get_node_value", "get_ask", "answer_ask"} <= walked
    for path, parameter in [("asks", "run"), ("messages", "run"), ("runs", "parent")]:
        other.read(path, code=404, **{parameter: run["id"]})
        assert len(shop.items(path, **{parameter: run["id"]})) == 1
    assert "There is no run" in over_mcp(other, "stepweave_read_run", run=run["id"])
    assert "There is no ask" in over_mcp(other, "stepweave_answer", ask=ask_of(api, run)["id"], answer="x")
    assert shop.submit(f"asks/{ask_of(shop, run)['id']}/answer", {"answer": "x"})["attempts_left"] == 3


def test_a_callers_lists_hold_its_own_runs_and_their_sub_flows(api, holder, local_engine):
    shop, other, name = holder("caller"), holder("caller"), talking(api)
    first, _, theirs = shop.run(name), other.run(name), api.run(name)
    second = shop.read(f"runs/{over_mcp(shop, name)['run']}")
    children = [*first["children"], *second["children"]]
    found = shop.items("runs", limit=1)
    assert [one["id"] for one in found] == sorted([first["id"], second["id"], *children], reverse=True)
    assert {one["started_by"] for one in [*found, shop.read(f"runs/{children[0]}")]} == {shop.name}
    assert listed_runs(shop) == [children] * 8
    assert (theirs["started_by"], local_engine.run(name).started_by) == ("admin", None)
    assert len({facts.run_facts(local_engine.services, id).starter for id in (first["id"], *children)}) == 1


def test_the_next_key_of_a_name_inherits_nothing(api, holder):
    shop, name = holder("caller"), talking(api)
    run = shop.run(name, idempotency_key="k")
    api.call("DELETE", f"keys/{shop.name}")
    heir = holder("caller", name=shop.name)
    heir.read(f"runs/{run['id']}", code=404)
    assert (heir.items("runs"), listed_runs(heir)) == ([], [[]] * 8)
    assert heir.run(name, idempotency_key="k")["id"] != run["id"]
    assert api.read(f"runs/{run['id']}")["started_by"] == shop.name


def test_a_retry_belongs_to_the_starter_of_the_run_that_it_retries(api, holder):
    shop = holder("caller")
    run = shop.run(api.upload(flow([transform("a", "error")])))
    again = api.submit(f"runs/{run['id']}/retry", {"wait_seconds": 25})
    assert shop.read(f"runs/{again['id']}")["started_by"] == shop.name


def test_each_caller_has_idempotency_keys_of_its_own(api, holder):
    name, clients = api.upload(flow([transform("a", "1")])), [api, holder("caller"), holder("caller")]
    runs = [client.run(name, {"n": n}, idempotency_key="k")["id"] for n, client in enumerate(clients)]
    assert len(set(runs)) == 3
    for n, client in enumerate(clients):
        assert over_mcp(client, "stepweave_run", flow=name, input={"n": n}, idempotency_key="k")["run"] == runs[n]
    assert holder("operator").run(name, {"n": 0}, idempotency_key="k")["id"] == runs[0]


def test_a_run_without_a_recorded_starter_is_neither_shown_to_a_caller_nor_repeated(api, holder, local_engine):
    name, shop, other = api.upload(flow([transform("a", "1")])), holder("caller"), holder("caller")
    old, from_python = (local_engine.run(name, {"n": 1}, idempotency_key=key).id for key in ("old", "python"))
    local_engine.sql(f"UPDATE stepweave.runs SET starter_recorded = DEFAULT WHERE id = '{old}' RETURNING id")
    shop.read(f"runs/{old}", code=404)
    refusal = shop.submit(f"flows/{name}/runs", {"input": {"n": 1}, "idempotency_key": "old"}, code=409)
    assert old not in refusal["detail"]
    assert len(api.items("runs", flow=name)) == 2
    assert api.run(name, {"n": 1}, idempotency_key="old")["id"] == old
    # None of these can be a repeat.
    for client, n, key in [(other, 2, "old"), (holder("caller"), 1, "old"), (shop, 1, "python")]:
        assert client.run(name, {"n": n}, idempotency_key=key)["id"] not in (old, from_python)


@pytest.mark.parametrize("answer", [True, False, "invalid"])
def test_a_caller_answers_no_confirm_and_uses_no_attempt(api, holder, answer):
    shop = holder("caller")
    ask = ask_of(shop, shop.run(talking(api, CONFIRM)))
    assert "A person must" in shop.submit(f"asks/{ask['id']}/answer", {"answer": answer}, code=403)["detail"]
    assert api.read(f"asks/{ask['id']}") == ask
    assert holder("operator").submit(f"asks/{ask['id']}/answer", {"answer": True})["status"] == "answered"


def test_a_caller_answers_a_confirm_that_names_it(api, holder):
    shop = holder("caller")
    ask = ask_of(shop, shop.run(talking(api, CONFIRM | {"answerers": [shop.name]})))
    assert shop.submit(f"asks/{ask['id']}/answer", {"answer": True})["answered_by"] == shop.name


@pytest.mark.parametrize("role", ["caller", "operator", "author", "admin"])
def test_over_mcp_only_a_named_key_answers_a_confirm(api, holder, role):
    client = api if role == "admin" else holder(role)
    (ask,) = over_mcp(client, talking(api, CONFIRM))["asks"]
    assert "A person must" in ask["needs_approval"]
    assert "A person must" in over_mcp(client, "stepweave_answer", ask=ask["id"], answer=True)
    assert api.read(f"asks/{ask['id']}")["status"] == "open"
    (ask,) = over_mcp(client, talking(api, CONFIRM | {"answerers": [client.read("me")["name"]]}))["asks"]
    assert "needs_approval" not in ask
    assert over_mcp(client, "stepweave_answer", ask=ask["id"], answer=True)["status"] == "succeeded"


@pytest.mark.parametrize("arguments", [FORM, {"format": "external", "link": "{callback_url}"}])
def test_a_caller_reads_no_ticket_of_an_ask_that_was_put_to_others(api, holder, customer, local_engine, arguments):
    shop = holder("caller")
    assert ask_of(shop, shop.run(talking(api, arguments)))["link"]
    for others in (customer, {"answerers": ["boss", "form", "callback"]}):
        run = shop.run(talking(api, arguments | others))
        ask, child = ask_of(shop, run), f"runs/{run['children'][0]}"
        paths = ["asks", f"asks/{ask['id']}", "messages", child, f"{child}/events", f"{child}/nodes/q/input"]
        seen = str([*map(shop.read, paths), over_mcp(shop, "stepweave_read_run", run=run["id"])])
        assert local_engine.get(run["id"]).asks[0].link[-48:] not in seen


def test_an_approver_has_the_inbox_of_its_flows_and_nothing_from_a_channel(api, holder, customer):
    names = [talking(api, CONFIRM | more) for more in ({}, {"answerers": ["boss"]}, customer)]
    own, anothers, on_channel, beyond = runs = [api.run(name) for name in (*names, talking(api, CONFIRM))]
    approver = holder("approver", names)
    assert listed_runs(approver) == [[*own["children"], *anothers["children"]]] * 8
    for client in (approver, holder("approver")):
        assert client.items("asks", run=on_channel["id"]) == client.items("messages", run=on_channel["id"]) == []
        client.read(f"asks/{ask_of(api, on_channel)['id']}", code=404)
    approver.read(f"asks/{ask_of(api, beyond)['id']}", code=403)
    for run, code in zip(runs, (200, 403, 404, 403), strict=True):
        approver.submit(f"asks/{ask_of(api, run)['id']}/answer", {"answer": True}, code=code)
    assert [ask_of(api, run)["answered_by"] for run in runs] == [approver.name, None, None, None]


def test_an_approver_is_refused_on_every_other_route(api, holder):
    run, approver = api.run(talking(api)), holder("approver")
    admitted = set()
    for method, path, route, keyed in operations(api):
        url = re.sub(r"\{\w+\}", "1", path.replace("{name}", run["flow"]).replace("{id}", run["id"]))
        if keyed and approver.request(method, url, content=b"{").status_code != 403:
            admitted.add(route)
    assert admitted == {"get_me", "list_asks", "get_ask", "answer_ask", "list_messages"}
