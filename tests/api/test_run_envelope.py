"""The envelope that the API recalls is the one that the slot saw. Most slots here give their own `.` to prove it."""

import pytest

from stepweave import jsonio, limits
from support.agents import items, kind, router
from support.flows import ask_node, conditional, flow, loop, tool_node, transform
from support.states import State

GIVEN = {"big": 10**30 + 1}


@pytest.fixture
def seen(api, conforms):
    def read(run, node, slot="expr", *chosen, code=200):
        asked = {"slot": slot, "chosen": chosen} | ({"node": node} if node else {})
        found = api.read(f"runs/{run['id']}/envelope", **asked, code=code)
        conforms(found, "SeenEnvelope" if code == 200 else "Problem")
        return found if code == 200 else found["detail"]

    return read


def output(run, node):
    return run["nodes"][node]["output"]


def test_a_node_and_the_flow(api, seen, local_engine, stored):
    state = State(local_engine)
    state.put({"n": 1})
    name = api.upload(flow([transform("a", "1"), transform("b", ".")], "a -> b", return_expr="."))
    state.bind(name, "b")
    run = api.run(name, GIVEN)
    state.put({"n": 2})
    before = stored()
    assert seen(run, "b") == {"value": output(run, "b"), "gaps": [], "choices": [], "path": ""}
    assert output(run, "b")["states"] == {state.name: {"n": 1}}
    assert seen(run, None, "return_expr")["value"] == run["result"]
    assert stored() == before


def test_an_iteration_of_nested_loops(api, seen):
    nodes = [loop("outer", "[[1], [2, 3], []]"), loop("inner", ".iterate.item"), transform("a", ".")]
    run = api.run(flow(nodes, "outer.body -> inner, inner.body -> a"))
    found = seen(run, "a", "expr", 1, 9)
    assert found["value"] == run["result"][1][1]
    assert found["choices"] == [
        {"label": "Iteration of outer", "index": 1, "count": 3},
        {"label": "Iteration of inner", "index": 1, "count": 2},
    ]
    assert seen(run, "a")["value"] == run["result"][0][0]
    assert seen(run, "a", "expr", 2, code=404) == 'Node "inner" had no iteration in this run.'
    assert seen(run, "inner", "collect", 1)["value"] == run["result"][1]


def test_the_slots_of_a_map_and_of_a_repeating_loop(api, seen):
    each = {"id": "each", "type": "map", "tool": "grow", "input": "[5, 6]", "expr": "{items: [.]}"}
    again = loop("again", repeat_while=".iterate.iteration < 2", return_expr="0")
    run = api.run(flow([each, again, transform("a", ".iterate.iteration")], "again.body -> a"))
    assert seen(run, "each", "expr", 1)["value"] == output(run, "each")[1][0]
    assert seen(run, "each", "input")["value"]["iterate"] is None
    assert seen(run, "each", "item_id", 1)["value"]["iterate"]["item"] == 6
    last = seen(run, "again", "while", 1)["value"]["iterate"]
    assert (last["iteration"], last["prior_outputs"]) == (2, [0, 1])
    assert seen(run, "again", "return_expr")["value"]["result"] == [0, 1]


def test_a_raw_result_is_given_only_where_it_was_stored(api, seen):
    nodes = [tool_node("plain", "add", {"a": 1}), tool_node("shaped", "add", {"a": 1}, return_expr=".")]
    run = api.run(flow([*nodes, transform("worked_out", "2", return_expr=".")]))
    for call in ("plain", "shaped"):
        assert seen(run, call, "return_expr")["value"] == output(run, "shaped")
    found = seen(run, "worked_out", "return_expr")
    assert "result" not in found["value"]
    assert found["gaps"][0].startswith("`.result` is left out")


def test_handlers_see_their_failure(api, seen):
    def failing(id, **fields):
        return tool_node(id, "get_order", {"id": id}, **fields)

    lending = conditional("c", {"yes": "true"})
    lending["routes"][0]["on_error"] = {"expr": "."}
    each = {
        "id": "each",
        "type": "map",
        "tool": "get_order",
        "input": '["x", "A1", "y"]',
        "expr": "{id: .iterate.item}",
    }
    nodes = [
        failing("own", on_error={"expr": "."}),
        failing("wired", on_error={"node": "help"}),
        transform("help", "."),
        lending,
        failing("lent"),
        each | {"on_item_error": {"expr": "."}},
    ]
    run = api.run(flow(nodes, "c.yes -> lent"))
    assert seen(run, "own", "on_error.expr")["value"] == output(run, "own")
    assert seen(run, "help")["value"] == output(run, "wired")
    assert seen(run, "c", "routes.yes.on_error.expr")["value"] == output(run, "lent")
    assert seen(run, "each", "on_item_error.expr", 1)["value"] == output(run, "each")[2]
    assert seen(run, "c", "on_error.expr", code=404) == 'Node "c" did not fail in this run.'

    nodes = [transform("a", "1"), failing("b")]
    failed = api.run(flow(nodes, "a -> b", on_error={"expr": "."}))
    assert seen(failed, None, "on_error.expr")["value"] == failed["error"]["handled"]
    rescued = api.run(flow(nodes, "a -> b", on_error={"expr": ".", "rescue": True}))
    assert seen(rescued, None, "on_error.expr")["value"] == output(rescued, "b")
    unhandled = api.run(flow(nodes, "a -> b"))
    for node in ("b", None):
        assert seen(unhandled, node, "on_error.expr")["value"]["inputs"] == {"id": "b"}


@pytest.mark.parametrize("engine", ["local"], indirect=True)
def test_a_routers_routes_see_its_verdict(api, seen, models):
    node = router(models.script({"bug": items("x", "y")}), [kind("bug")], loop={})
    run = api.run(flow([node, transform("a", ".iterate.item.text")], "r.bug -> a"))
    value = seen(run, "r", "routes.bug.guard")["value"]
    assert value["outputs"]["r"] == value["upstream_outputs"]["r"] == output(run, "r")
    assert seen(run, "r")["value"]["outputs"] == {}
    assert seen(run, "a", "expr", 1)["value"]["iterate"]["item"] == {"text": "y"}


def test_what_came_late_or_never_is_said(api, seen):
    nodes = [
        transform("a", "1"),
        ask_node("q"),
        transform("first", "2", wait={"quorum": 1}),
        transform("last", ".outputs.q"),
    ]
    run = api.run(flow(nodes, "a -> first, q -> first, q -> last"))
    assert "did not finish" in seen(run, "last")["gaps"][0]
    api.submit(f"asks/{api.items('asks', run=run['id'])[0]['id']}/answer", {"answer": "x"})
    assert output(api.settled(run), "last")["answer"] == "x"
    found = seen(run, "first")
    assert found["value"]["outputs"] == found["value"]["upstream_outputs"] == {"a": 1}
    assert 'without "q"' in found["gaps"][0]


def test_the_largest_parts_are_left_out(api, seen):
    nodes = [transform("big", '"x" * 1100000'), transform("small", "1"), loop("each", "[1, 2, 3]", collect="length")]
    run = api.run(flow([*nodes, transform("a", '"x" * 400000')], "big -> each, small -> each, each.body -> a"))
    found = seen(run, "each", "input")
    assert found["value"]["outputs"] == {"small": 1}
    assert "`.outputs.big`" in found["gaps"][0]
    results = seen(run, "each", "collect")
    assert "first 2 of 3" in results["gaps"][0]
    assert len(jsonio.encode(results["value"])) <= limits.INLINE_BYTES


def test_a_run_a_node_and_a_slot_must_exist(api, seen):
    run = api.run(flow([transform("a", "1")]))
    assert "no run" in seen({"id": "0" * 32}, "a", code=404)
    assert 'no node "b"' in seen(run, "b", code=404)
    assert '"condition"' in seen(run, "a", "while", code=404)
    assert '"return_expr"' in seen(run, None, code=404)
    seen(run, "a", "expr", -1, code=422)
