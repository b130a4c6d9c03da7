"""Bindings in runs."""

import threading
from collections import Counter

import pytest

from stepweave import Conflict, Invalid, ToolError, Unavailable
from stepweave.compiler.cursor import Signal
from stepweave.runs import lists
from stepweave.states.records import Locked
from support.driver import eventually
from support.flows import ask_node, conditional, flow, loop, tool_node, transform
from support.states import APPEND_OUTPUT, TALLY, State


@pytest.fixture
def state(engine):
    return State(engine)


def saved(engine, nodes, wiring="", **fields):
    return engine.upload(flow(nodes, wiring, **fields)).name


def events(engine, run, type):
    return [one.data for one in lists.list_events(engine.services, run).items if one.type == type]


def test_the_order_within_a_node(engine, state, probe):
    name = saved(engine, [probe.node("a", "0", condition=".flow_graph_kwargs.go", return_expr=".result + 1")])
    update = {"jq": '[{op: "set", path: ["n"], value: .output}, {op: "set", path: ["given"], value: .input.value}]'}
    state.bind(name, "a", update, input_injections=[{"into": "value", "jq": "(.record.n // 10) + .input.value"}])
    assert [engine.succeeded(name, {"go": go}).result for go in (True, False, True)] == [11, 1, 12]
    assert state.data() == {"n": 12, "given": 11}


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_handler_that_dies_around_its_commit_appends_once(engine, state, probe, monkeypatch, moment):
    name, died, apply = saved(engine, [probe.node("a", '"x"')]), threading.Event(), Locked.apply
    state.bind(name, "a", APPEND_OUTPUT)

    def write_and_lose_the_connection(self, *arguments):
        done = apply(self, *arguments)
        if not died.is_set():
            died.set()
            engine.sql("SELECT pg_terminate_backend(%s, 5000)", self._db._libpq.backend_pid)
        return done

    answered = Counter()

    def lose_the_answer(event, invoke):
        answer, run = invoke(), event["cursor"]["run"]
        answered[run] += 1
        if answered[run] == 1:
            died.set()
            raise Unavailable("The answer was lost.")
        return answer

    if moment == "before":
        monkeypatch.setattr(Locked, "apply", write_and_lose_the_connection)
    else:
        engine.deliveries.tamper = lose_the_answer
    run = engine.succeeded(name)
    if moment == "after":  # The run has ended before its handler answers.
        eventually(lambda: answered[run.id] == 2, "the second delivery")
    assert (died.is_set(), len(probe.a.calls)) == (True, 1)
    assert (state.data(), len(events(engine, run.id, "state_changed"))) == ({"log": ["x"]}, 1)


def test_nodes_that_bind_two_states_in_opposite_orders_never_deadlock(engine, state):
    other, count, faults = State(engine), 30 if engine.backend == "local" else 6, []
    names = [saved(engine, [transform("a", "1")]) for _ in range(2)]
    for name, order in zip(names, ([state, other], [other, state]), strict=True):
        engine.states.bind(name, "a", {"states": [one.bound(APPEND_OUTPUT) for one in order]})

    def watch(event, invoke):
        try:
            return invoke()
        except Exception as error:  # Postgres would break a deadlock, and the handler would be delivered again.
            faults.append(error)
            raise

    engine.deliveries.tamper = watch
    for run in [engine.start(name) for _ in range(count) for name in names]:
        engine.result(run)
    assert [error for error in faults if not isinstance(error, Signal)] == []
    assert state.data() == other.data() == {"log": [1] * 2 * count}


def test_a_refused_update_writes_no_state_and_takes_the_error_path(engine, state):
    other = State(engine)
    first, second = sorted([state, other], key=lambda one: one.name)
    name = saved(engine, [transform("a", '"text"', on_error={"expr": ".upstream_outputs.error_kind"})])
    wrong = {"jq": '[{op: "set", path: ["n"], value: .output}]'}
    engine.states.bind(name, "a", {"states": [first.bound(APPEND_OUTPUT), second.bound(wrong)]})
    run = engine.succeeded(name)
    assert (run.result, state.data(), other.data()) == ("bad_input", None, None)
    assert second.name in run.nodes["a"].error.message


def test_a_refresh_happens_once_and_a_body_inherits_its_loops(engine, state):
    read = f".states.{state.name}.n"
    nodes = [
        ask_node("first"),
        ask_node("second", return_expr=read, refresh_states=True),
        loop("each", "[1, 2]", refresh_states=[state.name]),
        transform("body", read),
        transform("stale", read),
    ]
    name = saved(engine, nodes, "first -> second -> each, each.body -> body, each -> stale", return_expr=".outputs")
    state.bind(name, "second")
    state.bind(name, "each")
    state.bind(name, "body", {"jq": '[{op: "set", path: ["n"], value: 99}]'})
    state.put({"n": 1})
    run = engine.start(name)
    for n, question in ((2, "first"), (3, "second")):
        ask = engine.until(run, "waiting").asks[0]
        assert ask.question == question
        state.put({"n": n})
        engine.reply(ask, "go")
    result = engine.result(run)
    assert (result["second"], result["each"], result["stale"], state.data()) == (2, [3, 3], 1, {"n": 99})


def test_a_refresh_sees_no_deletion_and_may_name_only_bound_states(engine, state):
    name = saved(engine, [ask_node("q"), transform("a", f".states.{state.name}", refresh_states=True)], "q -> a")
    state.bind(name, "a")
    state.put({"n": 1})
    ask = engine.until(run := engine.start(name), "waiting").asks[0]
    engine.states.erase(state.name, ("app", "shop", "user", "k"))
    engine.reply(ask, "go")
    assert engine.result(run) == {"n": 1}

    drifted = saved(engine, [transform("a", ".run.epoch", refresh_states=["ghost"])])
    assert engine.succeeded(drifted).result is None
    state.bind(drifted, "a")
    assert (
        f'"ghost", which it does not bind. Its bound states are "{state.name}"' in engine.failed(drifted).error.message
    )


def test_each_node_sees_its_own_subject_and_the_rest_the_first(engine, state):
    name = saved(engine, [transform(id, f".states.{state.name}.n") for id in ("free", "off", "one", "two")])
    for n, key in enumerate(("off", "one", "two")):
        state.put({"n": n}, key)
        state.bind(name, key, key=key, **({"scope_expr": "false"} if key == "off" else {}))
    run = engine.succeeded(name)
    assert run.result == {"free": 1, "off": 1, "one": 1, "two": 2}
    assert events(engine, run.id, "binding_skipped") == [{"state": state.name}]


def test_a_map_injects_into_each_call_and_updates_once(engine, state, probe):
    name = saved(engine, [probe.map("m", "[1, 2]")])
    state.put({"n": 10})
    state.bind(name, "m", APPEND_OUTPUT, input_injections=[{"into": "value", "jq": ".record.n + .input.value"}])
    engine.succeeded(name)
    assert state.data()["log"] == [[11, 12]]


def test_a_conditional_and_a_wired_handler_have_bindings_too(engine, state, probe):
    probe.bad.raises(ToolError("no", kind="conflict"))
    nodes = [conditional("c", {"yes": "true"}), probe.node("bad", on_error={"node": "mend"}), probe.node("mend")]
    name = saved(engine, nodes, "c.yes -> bad")
    state.bind(name, "c", APPEND_OUTPUT)
    state.bind(name, "bad", APPEND_OUTPUT)
    state.bind(name, "mend", APPEND_OUTPUT, input_injections=[{"into": "value", "jq": '"mended"'}])
    engine.succeeded(name)
    assert state.data() == {"log": [["yes"], "mended"]}


def test_a_run_keeps_the_bindings_of_its_start_and_a_bare_key_targets_its_root(engine, state):
    child = saved(engine, [transform("a", ".run.epoch > 0")])
    name = saved(engine, [ask_node("q"), tool_node("sub", child, {"who": "ada"})], "q -> sub")
    state.bind(child, "a", APPEND_OUTPUT, subject_expr=".who")
    ask = engine.until(run := engine.start(name), "waiting").asks[0]
    state.bind(child, "a", subject_expr="null")
    engine.reply(ask, "go")
    engine.result(run)
    assert engine.states.get(state.name, ("tool", name, "user", "ada")).data == {"log": [True]}
    engine.reply(engine.until(run := engine.start(name), "waiting").asks[0], "go")
    assert f'`subject_expr` of the state "{state.name}" gave null' in engine.until(run, "failed").error.message


def test_a_fault_at_the_start_comes_before_any_node_and_reaches_the_flows_handler(engine, state, probe):
    name = saved(engine, [probe.node("a"), transform("b", "tjq_count({})")], "a -> b", on_error={"expr": '"seen"'})
    for _ in range(2):
        error = engine.failed(name).error
        assert (error.kind, error.node, error.handled, probe.a.calls) == ("bad_input", None, "seen", [])
        state.bind(name, "a")


def test_a_retried_sub_flow_makes_each_update_once(engine, state, probe):
    """One node had finished when the first attempt failed, and one finished too late."""
    probe.late.block()
    probe.bad.block().raises(ToolError("once", kind="conflict"))
    child = saved(engine, [probe.node("early", "1"), probe.node("late", "2"), probe.node("bad")], "early -> bad")
    for node in ("early", "late"):
        state.bind(child, node, APPEND_OUTPUT)
    run = engine.launch(flow([tool_node("sub", child, retry={"max_attempts": 2, "backoff_seconds": 2})]))
    probe.late.await_calls()
    probe.bad.release()
    engine.until(engine.get(run).children[0], "failed")
    probe.late.release()
    engine.result(run)
    assert sorted(state.data()["log"]) == [1, 2]


def test_template_programs_read_write_and_show_in_events(engine, state, probe):
    template = state.attach()
    located = f'attachment("{state.name}"; "{template}")'
    text = f'[tjq_room({{spare: 1}}), ({located}.data | tjq_{template.replace("-", "_")}__count({{}})), "tjq_no({{}})"]'
    name = saved(engine, [probe.node("a", return_expr=f"[.result] + {text}")])
    updates = [{"template_jq": "add", "adapter": "{id: .output[0]}"}, {"template_jq": "claim", "adapter": '{who: "a"}'}]
    state.bind(name, "a", *updates, input_injections=[{"into": "value", "template_jq": "count"}])
    runs = [engine.succeeded(name) for _ in range(2)]
    assert [run.result[:3] for run in runs] == [[0, 9, 0], [1, 8, 1]]
    trace = state.data()["t"]["items"][1]["_trace"]
    assert (trace["meta"], trace["run"], trace["turn"]) == ({"node": "a"}, runs[1].id, None)
    added, claimed = events(engine, runs[1].id, "state_changed")
    assert added["ops"] == [{"op": "set_by_key", "path": ["t", "items"], "key_field": "id", "keys": [1]}]
    assert (claimed["ops"], claimed["skipped"]) == ([], [{"op": "set", "path": ["t", "owner"]}])


def test_a_shared_name_is_never_picked_silently(local_engine):
    state = State(local_engine)
    one, other = state.attach("one", cap=1), state.attach("other", cap=2)
    qualified = [f"tjq_{name.replace('-', '_')}__room({{spare: 0}})" for name in (one, other)]
    names = [saved(local_engine, [transform("a", text)]) for text in (f"[{', '.join(qualified)}]", "tjq_count({})")]
    for name in names:
        state.bind(name, "a")
    assert local_engine.succeeded(names[0]).result == [1, 2]
    assert "several templates" in local_engine.failed(names[1]).error.message
    with pytest.raises(Invalid, match="several templates"):
        state.bind(names[0], "a", {"template_jq": "add", "adapter": "{}"})
    state.bind(names[0], "a", {"template_jq": "add", "adapter": "{id: 1, more: 2}"}, templates=[one])
    assert 'takes an object with the keys "id"' in local_engine.failed(names[0]).error.message


def test_a_single_path_has_one_writer(local_engine):
    state, claim = State(local_engine), {"template_jq": "claim", "adapter": '{who: "x"}'}
    sly = TALLY["template_jq"]["claim"] | {"writes": [["items"]]}
    state.attach(template=TALLY | {"template_jq": TALLY["template_jq"] | {"sly": sly}})
    name = saved(local_engine, [transform(id, "1") for id in "abc"])
    state.bind(name, "a", claim)
    state.bind(name, "b", claim)
    with pytest.raises(Conflict, match=r'/t/owner .* the update "claim" .* the custom update of node "c"'):
        state.bind(name, "c", APPEND_OUTPUT)
    for update in ({"jq": '[{op: "remove", path: ["t", "owner"]}]'}, claim | {"template_jq": "sly"}):
        state.bind(name, "c", update, **({"templates": []} if "jq" in update else {}))
        assert "has a single writer" in local_engine.failed(name).error.message


def test_an_op_id_holds_across_runs(engine, state):
    name = saved(engine, [transform("a", ".flow_graph_kwargs.order")])
    state.bind(name, "a", APPEND_OUTPUT | {"op_id": ".output"})
    for order in "AAB":
        engine.succeeded(name, {"order": order})
    assert state.data() == {"log": ["A", "B"]}


def test_a_program_may_be_named_by_a_number(local_engine):
    programs = {f"_{n}": {"purpose": "input", "jq": f"{n + 5}"} for n in range(2)}
    state, name = State(local_engine), saved(local_engine, [transform("a", "[tjq__1({}), tjq__0({})]")])
    state.attach(template=TALLY | {"template_jq": programs})
    state.bind(name, "a")
    assert local_engine.succeeded(name).result == [6, 5]
