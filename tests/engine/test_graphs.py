"""Values, routes and run conditions."""

import pytest

from stepweave import Conflict, Invalid
from support.driver import statuses
from support.flows import ask_node, conditional, flow, tool_node, transform


def test_the_envelope_holds_input_upstream_and_ancestors(engine):
    nodes = [transform("a", "1"), transform("b", "2"), transform("beside", "3"), transform("c", ".")]
    run = engine.succeeded(flow(nodes, "a -> b -> c, a -> beside"), {"n": 5})
    assert run.result["c"] == {
        "flow_graph_kwargs": {"n": 5},
        "upstream_outputs": {"b": 2},
        "outputs": {"a": 1, "b": 2},
        "iterate": None,
        "states": {},
        "run": {"id": run.id, "epoch": None},
    }


def test_expr_is_merged_over_kwargs_and_return_expr_shapes_the_output(engine):
    nodes = [
        tool_node("sum", "add", {"a": 1, "b": 10}, expr="{a: .flow_graph_kwargs.a}", return_expr="{total: .result}"),
        tool_node("plain", "add", {"a": 1}, expr="null"),
    ]
    assert engine.succeeded(flow(nodes), {"a": 5}).result == {"sum": {"total": 15}, "plain": 2}


def test_inputs_add_producers_without_edges(engine):
    nodes = [transform("late", ".upstream_outputs", inputs=["early"]), transform("early", "1")]
    assert engine.succeeded(flow(nodes)).result == {"early": 1}


def test_the_flows_return_expr_sees_all_outputs_and_the_end_nodes(engine):
    nodes = [transform("a", "1"), transform("b", "2")]
    run = engine.succeeded(flow(nodes, "a -> b", return_expr="[.outputs, .upstream_outputs]"))
    assert run.result == [{"a": 1, "b": 2}, {"b": 2}]


def test_the_result_holds_only_end_nodes_that_have_an_output(engine):
    table = conditional("c", {"yes": "false", "no": None})
    assert engine.succeeded(flow([table, transform("a", "1")], "c.yes -> a")).result is None
    assert engine.succeeded(
        flow([table, transform("a", "1"), transform("b", "2")], "c.yes -> a, c.no -> b")
    ).result == {"b": 2}


def test_awkward_values_pass_through_tools_jq_and_storage(engine, probe):
    given = {"z": 2**80, "a": "\x00 \ud800 é 😀", "m": [-(2**53) - 1, 0.1], "big": "x" * 400_000}
    nodes = [probe.node("a", ".flow_graph_kwargs"), ask_node("pause"), transform("b", "[.outputs.a] | first")]
    run = engine.launch(flow(nodes, "a -> pause -> b"), given)
    engine.reply(engine.open_asks(run)["pause"], "")
    assert list(engine.result(run).items()) == list(given.items())


def test_no_users_value_reaches_the_definitions_data(engine, probe):
    nodes = [probe.map("m", ".flow_graph_kwargs.words"), transform("t", "error(.upstream_outputs.m[0])")]
    run = engine.failed(flow(nodes, "m -> t"), {"words": ["confidential"]})
    assert "confidential" in run.error.message
    assert "confidential" not in str(engine.deliveries.events)


def test_a_tool_that_changes_its_argument_changes_no_output(engine):
    nodes = [transform("a", "[1]"), tool_node("g", "grow", expr="{items: .outputs.a}"), transform("z", ".outputs")]
    assert engine.succeeded(flow(nodes, "a -> g -> z")).result == {"a": [1], "g": [1, "more"]}


def test_a_branch_that_is_not_taken_invokes_no_handler(engine, probe):
    nodes = [
        conditional("c", {"yes": "false", "no": None}),
        *map(probe.node, ["a", "left", "right", "join", "other"]),
        conditional("inner", {"on": "true"}),
        probe.node("deep"),
    ]
    wiring = "c.yes -> a -> left -> join -> inner.on -> deep, a -> right -> join, c.no -> other"
    run = engine.succeeded(flow(nodes, wiring))
    assert engine.invoked(run.id) == {"c", "other"}
    assert set(statuses(run).values()) == {"succeeded", "not_taken"}


@pytest.mark.parametrize(("n", "ran"), [(1, 1), (2, 1), (3, 0)])
def test_several_routes_to_one_node_need_only_one_to_fire(engine, probe, n, ran):
    table = conditional("c", {"one": ".flow_graph_kwargs.n == 1", "few": ".flow_graph_kwargs.n < 3"})
    engine.succeeded(flow([table, probe.node("a")], "c.one -> a, c.few -> a"), {"n": n})
    assert len(probe.a.calls) == ran


@pytest.mark.parametrize(
    ("routes", "match", "fired"),
    [
        ({"rest": None, "b": "1 == 1", "a": "2 == 2"}, "every", ["b", "a"]),
        ({"b": "1 == 1", "a": 'error("never")'}, "first", ["b"]),
        ({"rest": None, "a": "false"}, "first", ["rest"]),
        ({"a": "false"}, "every", []),
    ],
)
def test_a_conditional_gives_the_keys_that_fired(engine, routes, match, fired):
    assert engine.succeeded(flow([conditional("c", routes, match=match)])).result == fired


def test_a_skipped_node_still_applies_return_expr_and_arrives(engine, probe):
    nodes = [probe.node("a", "1", condition="false", return_expr="[.result]"), transform("b", ".upstream_outputs")]
    run = engine.succeeded(flow(nodes, "a -> b"))
    assert (run.result, run.nodes["a"].status, probe.a.calls) == ({"a": [None]}, "skipped", [])


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (transform("a", "1", condition=".flow_graph_kwargs.x"), "`condition` gave null, and must give true or false"),
        (transform("a", "1, 2"), 'Node "a": `expr` failed'),
        (tool_node("a", "add", expr=".flow_graph_kwargs | keys"), "must give an object of arguments"),
        (tool_node("a", "add", expr='{a: 1} + {"bb": 2} | with_entries(.)'), 'no parameter "bb". Did you mean "b"?'),
        (tool_node("a", "add", expr="{a: .run.id}"), "as `a`: Input should be a valid integer"),
    ],
)
def test_a_fault_names_its_place_and_stops_the_run(engine, probe, node, words):
    run = engine.failed(flow([node, probe.node("after")], "a -> after"))
    assert (run.error.node, run.error.kind) == ("a", "bad_input")
    assert words in run.error.message
    assert (statuses(run), probe.after.calls) == ({"a": "failed", "after": "cancelled"}, [])


def test_input_is_refused_before_a_run_exists_and_a_bad_result_fails_it(engine):
    schemas = {"input_schema": {"required": ["n"]}, "output_schema": {"type": "integer"}}
    name = engine.upload(flow([transform("a", ".flow_graph_kwargs.n")], **schemas)).name
    with pytest.raises(Invalid, match='"n" is a required property'):
        engine.start(name, {})
    error = engine.failed(name, {"n": "x"}).error
    assert (error.node, error.kind) == (None, "bad_input")


def test_an_input_s_defaults_apply_to_a_run_and_to_a_sub_flow(engine):
    def echo(word):
        schema = {"properties": {"word": {"default": word}}, "required": ["word"]}
        return flow([transform("a", ".flow_graph_kwargs.word")], input_schema=schema)

    name = engine.upload(echo("hello")).name
    assert engine.succeeded(name, {}).result == "hello"
    assert engine.succeeded(flow([tool_node("call", name)])).result == "hello"
    first = engine.start(name, {}, idempotency_key="k")
    engine.upload(echo("changed") | {"name": name})
    assert engine.start(name, {}, idempotency_key="k") == first
    with pytest.raises(Conflict):
        engine.start(name, {"word": "changed"}, idempotency_key="k")


def test_an_idempotency_key_gives_one_run_whatever_the_key_order(engine, probe):
    name = engine.upload(flow([probe.node("a")])).name
    run = engine.start(name, {"a": 1, "b": 2}, idempotency_key="k\x00")
    assert engine.start(name, {"b": 2, "a": 1}, idempotency_key="k\x00") == run
    with pytest.raises(Conflict, match=run):
        engine.start(name, {"a": True, "b": 2}, idempotency_key="k\x00")
    engine.result(run)
    assert len(probe.a.calls) == 1


def test_a_parked_run_keeps_its_version(engine):
    document = flow([ask_node("q"), transform("out", "1")], "q -> out")
    run = engine.launch(document)
    question = engine.open_asks(run)["q"]
    engine.upload(document | {"nodes": [transform("out", "2")], "edges": []})
    engine.reply(question, "go")
    assert (engine.result(run), engine.succeeded(document["name"]).result) == (1, 2)


def test_an_async_tool_runs(engine):
    assert engine.succeeded(flow([tool_node("a", "nap", {"seconds": 0})])).result == "rested"
