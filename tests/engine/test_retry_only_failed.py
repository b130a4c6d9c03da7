"""`only_failed` keeps all that finished, and redoes what failed and what depends on it."""

import pytest

from stepweave import ToolError
from stepweave.errors import Conflict
from stepweave.runs import lists
from support.agents import agent, items, kind, router
from support.flows import conditional, flow, fresh_name, loop, tool_node, transform
from support.models import Call
from support.states import State

NO = ToolError("no", kind="conflict")
RECOVER = {"expr": "null"}


def test_a_recovered_item_is_redone_with_what_reads_it_and_the_rest_is_kept(engine, probe):
    def version(mark):
        nodes = [
            probe.node("first", f'"first{mark}"'),
            probe.map("m", '["a", "bad", "c"]', f'.iterate.item + "{mark}"', on_item_error=RECOVER),
            probe.node("reads", f'.outputs.m + ["{mark}"]'),
            probe.node("blind", f'.outputs.first + "{mark}"'),
        ]
        return flow(nodes, "first -> m -> reads -> blind", name=name, return_expr=".outputs")

    name = fresh_name()
    probe.m.raises(None, NO)
    first = engine.succeeded(version(""))
    listed = lists.list_iterations(engine.services, first.id, "m", status="recovered").items
    assert [(one.item, one.status, one.nodes["m"].error.path) for one in listed] == [("bad", "recovered", "m:1")]
    engine.upload(version("!"))
    with pytest.raises(Conflict, match="only_failed"):
        engine.retry(first.id, 2)
    second = engine.retry(first.id, 2, only_failed=True)
    assert second.result == {
        "first": "first",
        "m": ["a", "bad!", "c"],
        "reads": ["a", "bad!", "c", "!"],
        "blind": "first",
    }
    assert probe.counts("first m reads blind") == {"first": 1, "m": 4, "reads": 2, "blind": 1}
    for run, said in [(first, second.id), (second, "nothing in it failed")]:
        with pytest.raises(Conflict, match=said):
            engine.retry(run.id, only_failed=True)


def test_it_goes_on_until_the_last_item_is_mended_and_repeats_no_handler(local_engine, probe):
    probe.m.raises(NO, None, NO, None, NO)
    told = probe.handler("told", ".inputs.value")
    first = local_engine.succeeded(flow([probe.map("m", "[1, 2, 3]", on_item_error=told)]))
    second = local_engine.retry(first.id, only_failed=True)
    third = local_engine.retry(second.id, only_failed=True)
    assert (third.result, probe.m.values, probe.told.values) == ([1, 2, 3], [1, 2, 3, 1, 3, 3], [1, 3])


def test_a_failure_is_still_found_after_an_ordinary_retry_took_its_map_whole(local_engine, probe):
    probe.m.raises(NO)
    probe.z.raises(NO)
    nodes = [probe.map("m", "[1, 2]", on_item_error=RECOVER), probe.node("z", ".outputs.m")]
    second = local_engine.retry(local_engine.failed(flow(nodes, "m -> z")).id)
    assert (second.result, local_engine.retry(second.id, only_failed=True).result) == ([None, 2], [1, 2])
    assert probe.m.values == [1, 2, 1]


def test_a_new_node_upstream_changes_only_what_is_redone(local_engine, probe):
    name = fresh_name()
    probe.m.raises(None, NO)
    failed = local_engine.failed(flow([probe.map("m", "[1, 2]")], name=name))
    nodes = [transform("more", "10"), probe.map("m", "[1, 2]", ".iterate.item + .upstream_outputs.more")]
    local_engine.upload(flow(nodes, "more -> m", name=name))
    assert local_engine.retry(failed.id, 2, only_failed=True).result == [1, 12]


def test_an_item_that_replaces_another_does_not_get_its_result(local_engine, probe):
    name = fresh_name()
    probe.m.raises(None, None, NO)
    failed = local_engine.failed(flow([probe.map("m", "[1, 2, 3]")], name=name))
    local_engine.upload(flow([probe.map("m", "[7, 3, 2]", ".iterate | .item * 10 + .iteration")], name=name))
    assert local_engine.retry(failed.id, 2, only_failed=True).result == [70, 31, 2]


def test_the_items_are_those_of_the_first_run_though_their_queue_is_empty_now(local_engine, probe):
    state = State(local_engine, {"type": "object"})
    state.put({"queue": [1, 2]})
    probe.m.raises(NO)
    name = local_engine.upload(flow([probe.map("m", f".states.{state.name}.queue", on_item_error=RECOVER)])).name
    state.bind(name, "m", {"jq": '[{op: "set", path: ["queue"], value: []}]'})
    assert local_engine.retry(local_engine.succeeded(name).id, only_failed=True).result == [1, 2]


def test_a_round_that_reads_the_mended_one_is_redone(local_engine, probe):
    probe.add.raises(None, NO)
    body = probe.node("add", ".iterate | .item + .prior_outputs[-1]", on_error={"expr": "0"})
    first = local_engine.succeeded(flow([loop("each", "[1, 2, 3]"), body], "each.body -> add"))
    assert (first.result, local_engine.retry(first.id, only_failed=True).result) == ([1, 0, 3], [1, 3, 6])


def test_a_failure_inside_a_sub_flow_is_redone(engine, probe):
    probe.m.raises(NO)
    child = engine.upload(flow([probe.map("m", "[1, 2]", on_item_error=RECOVER)])).name
    first = engine.succeeded(flow([tool_node("sub", child)]))
    assert (engine.retry(first.id, only_failed=True).result, probe.m.values) == ([1, 2], [1, 2, 1])


def test_a_sub_flow_that_failed_under_an_agent_is_redone_and_the_agent_goes_on_from_there(engine, models, probe):
    probe.ship.raises(NO)
    child = engine.upload(flow([probe.node("pay", "1"), probe.node("ship", "2")], "pay -> ship")).name
    before, after = (Call("probe", {"label": probe.label(name)}) for name in ("before", "after"))
    model = models.script(before, Call(child, {}), after, "sorry", after, "shipped")
    first = engine.succeeded(flow([agent("a", model, tools=["probe", child])]))
    second = engine.retry(first.id, only_failed=True)
    assert (first.result, second.result, len(models.seen(model))) == ("sorry", "shipped", 6)
    assert probe.counts("before pay ship after") == {"before": 1, "pay": 1, "ship": 2, "after": 1}
    with pytest.raises(Conflict, match="nothing in it failed"):
        engine.retry(second.id, only_failed=True)


def test_a_looping_routers_result_follows_its_mended_body(engine, models, probe):
    probe.fix.raises(NO)
    model = models.script({"bug": items("x")})
    nodes = [router(model, [kind("bug")], loop={}), probe.node("fix", ".iterate.item.text", on_error=RECOVER)]
    document = flow([*nodes, transform("z", ".upstream_outputs[].bug")], "r.bug -> fix, r__result -> z")
    first = engine.succeeded(document)
    assert (first.result, engine.retry(first.id, only_failed=True).result) == ([None], ["x"])
    assert len(models.seen(model)) == 1


def test_a_sub_flow_that_succeeded_at_its_second_attempt_is_no_failure(local_engine, probe):
    probe.a.raises(NO)
    child = local_engine.upload(flow([probe.node("a")])).name
    run = local_engine.succeeded(flow([tool_node("sub", child, retry={"max_attempts": 2, "backoff_seconds": 0.1})]))
    with pytest.raises(Conflict, match="nothing in it failed"):
        local_engine.retry(run.id, only_failed=True)


def test_three_attempts_mend_a_nested_map_and_then_take_the_other_route(local_engine, probe):
    probe.m.raises(None, None, NO, None, NO)
    inner = probe.map("m", "[1, 2]", ".iterate | .parent.item * 10 + .item", on_item_error=RECOVER)
    check = conditional("c", {"bad": ".outputs.o | flatten | any(. == null)", "ok": None})
    nodes = [loop("o", "[1, 2]"), inner, check, probe.node("bad"), probe.node("ok", ".outputs.o")]
    first = local_engine.succeeded(flow(nodes, "o.body -> m, o -> c, c.bad -> bad, c.ok -> ok"))
    local_engine.retry(local_engine.retry(first.id, only_failed=True).id, only_failed=True)
    assert probe.m.values == [11, 12, 21, 22, 21, 21]
    assert (len(probe.bad.calls), probe.ok.values) == (1, [[[11, 12], [21, 22]]])


def test_a_maps_updates_add_only_what_its_mended_items_bring(local_engine, probe):
    state = State(local_engine)
    state.put({"n": 10, "added": 10, "passes": 10, "joined": [0]})
    probe.m.raises(None, NO, NO, None, NO)
    name = local_engine.upload(flow([probe.map("m", "[1, 2, 3]", on_item_error=RECOVER)])).name
    reading = """(.output | map(values)) as $done | [
        {op: "set", path: ["n"], value: (.record.n + ($done | length))},
        {op: "set", path: ["passes"], value: (.record.passes + 1)},
        {op: "set", path: ["joined"], value: (.record.joined + $done)}]"""
    blind = """(.output | map(values)) as $done | [
        {op: "add", path: ["added"], value: ($done | length)},
        {op: "set", path: ["latest"], value: ($done | length)},
        {op: "set", path: ["log", "-"], value: $done[]}]"""
    state.bind(name, "m", {"jq": reading}, {"jq": blind})
    run = local_engine.succeeded(name)
    for _ in range(2):
        run = local_engine.retry(run.id, only_failed=True)
    assert state.data() == {"n": 13, "added": 13, "passes": 11, "joined": [0, 1, 2, 3], "latest": 3, "log": [1, 2, 3]}
