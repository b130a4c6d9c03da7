"""A failed run goes again, and pays for nothing twice."""

import pytest

from stepweave import ToolError
from stepweave.errors import Conflict, NotFound
from stepweave.nodes import outcome, reuse
from support.agents import agent
from support.driver import eventually
from support.flows import ask_node, conditional, flow, fresh_name, loop, tool_node, transform
from support.models import Call, Status
from support.states import APPEND_OUTPUT, State, subject

NO = ToolError("no", kind="conflict")


def test_only_what_failed_is_done_again_under_its_key(engine, probe):
    probe.m.raises(None, NO, NO)
    nodes = [
        probe.node("paid", "[now, .run.id]"),
        ask_node("q"),
        conditional("c", {"go": "now > 0"}),
        probe.map("m", '["a", "a", "b"]'),
    ]
    first = engine.launch(flow(nodes, "paid -> q -> c, c.go -> m"))
    engine.reply(engine.open_asks(first)["q"], "yes")
    second = engine.retry(engine.until(first, "failed").id)
    third = engine.retry(second.id)
    assert (second.status, third.result, third.retry_of) == ("failed", ["a", "a", "b"], second.id)
    assert (len(probe.paid.calls), third.nodes["paid"].output[1], probe.m.values) == (1, first, [*"aaaab"])
    keys = [call.key for call in probe.m.calls]
    assert (len(set(keys[1:4])), len(set(keys))) == (1, 3)
    for run, said in [(first, third.id), (third.id, "succeeded")]:
        with pytest.raises(Conflict, match=said):
            engine.retry(run)


def test_a_mended_version_redoes_what_changed_and_what_reads_it(engine, probe):
    def version(a, z, **more):
        nodes = [transform("a", a), probe.node("reads", ".outputs.a.x"), probe.node("same", ".outputs.a.x > 0")]
        nodes += [probe.node("blind", ".outputs.a.y", **more), transform("z", z)]
        return flow(nodes, "a -> reads -> same -> blind -> z", name=name)

    name = fresh_name()
    failed = engine.failed(version("{x: 1, y: 1}", "error"))
    engine.upload(version("{x: 2, y: 1}", ".outputs.reads", description="New", retry={"max_attempts": 2}))
    assert engine.retry(failed.id).status == "failed"
    with pytest.raises(NotFound):
        engine.retry(failed.id, 3)
    assert engine.retry(failed.id, 2).result == 2
    assert probe.counts("reads same blind") == {"reads": 2, "same": 1, "blind": 1}
    assert probe.reads.calls[0].key != probe.reads.calls[1].key


def test_items_are_known_wherever_they_now_stand(engine, probe):
    def version(items):
        body = [probe.node("pay", ".iterate.item"), probe.node("ship", ".outputs.pay")]
        return flow([loop("each", items), *body], "each.body -> pay -> ship", name=name)

    name = fresh_name()
    probe.ship.raises(None, None, NO)
    failed = engine.failed(version("[1, 2, 3]"))
    engine.upload(version("[9, 2, 2, 3, 1]"))
    assert engine.retry(failed.id, 2).result == [9, 2, 2, 3, 1]
    assert (probe.pay.values, probe.ship.values) == ([1, 2, 3, 9, 2], [1, 2, 3, 9, 2, 3])
    assert len({call.key for call in probe.pay.calls}) == len({call.key for call in probe.ship.calls}) == 5


def test_a_mended_sub_flow_or_template_is_taken_with_a_version(engine, probe):
    template = fresh_name()
    engine.save_template(template, '"old"')
    child = flow([probe.node("paid"), transform("z", "error")], "paid -> z")
    nodes = [transform("t", {"template": template}), tool_node("call", engine.upload(child).name)]
    failed = engine.failed(flow(nodes, "t -> call", return_expr=".outputs"))
    with pytest.raises(Conflict, match=failed.id):
        engine.retry(failed.children[0])
    engine.upload(child | {"nodes": [probe.node("paid"), transform("z", "1")]})
    engine.save_template(template, '"new"')
    assert (engine.retry(failed.id, 1).result, len(probe.paid.calls)) == ({"t": "new", "call": 1}, 1)


def test_updates_are_not_repeated_though_they_changed_what_their_node_read(engine, probe):
    state = State(engine, {"type": "object"})
    state.put({"queue": [1, 2], "log": []})
    probe.z.raises(NO)
    nodes = [probe.map("m", f".states.{state.name}.queue"), probe.node("z", ".outputs.m")]
    name = engine.upload(flow(nodes, "m -> z")).name
    drain = '[{op: "set", path: ["queue"], value: []}, {op: "set", path: ["log", "-"], value: .output}]'
    state.bind(name, "m", {"jq": drain})
    assert engine.retry(engine.failed(name).id).result == [1, 2]
    assert (probe.m.values, state.data()) == ([1, 2], {"queue": [], "log": [[1, 2]]})


def test_a_result_that_came_after_the_failure_is_kept(engine, probe):
    probe.slow.block()
    probe.bad.block().raises(NO)
    run = engine.launch(flow([probe.node("slow", "1"), probe.node("bad", "2")]))
    probe.slow.await_calls()
    probe.bad.release()
    engine.until(run, "failed")
    probe.slow.release()
    eventually(lambda: engine.sql("SELECT FROM stepweave.journal WHERE run = %s AND output = '1'", run))
    assert (engine.retry(run).result, len(probe.slow.calls)) == ({"slow": 1, "bad": 2}, 1)


def test_an_item_that_baton_discarded_is_tried_again(engine, probe):
    probe.m.raises(NO)
    probe.z.raises(NO)
    discard = {"on_item_error": {"expr": '{"$baton:discarded": {}}'}, "collect": "map(numbers)"}
    failed = engine.failed(flow([probe.map("m", "[1, 2]", **discard), probe.node("z", ".outputs.m")], "m -> z"))
    assert (engine.retry(failed.id).result, probe.m.values, probe.z.values) == ([1, 2], [1, 2, 1], [[2], [1, 2]])


def test_a_finished_call_is_not_made_again_however_its_expressions_are_rewritten(engine, probe):
    def version(value, returned, item):
        nodes = [probe.node("a", value, return_expr=returned), probe.map("m", '[{to: "a"}, {old: "c"}]', item)]
        return flow(nodes, "a -> m", name=name, return_expr=".outputs")

    name, state = fresh_name(), State(engine)
    probe.m.raises(lambda value: value is None and NO)
    engine.upload(version("{x: 1, y: 2}", ".result.x", ".iterate.item.to"))
    state.bind(name, "a", {"jq": '[{op: "add", path: ["n"], value: 1}]'})
    failed = engine.failed(name)
    engine.upload(version("{x: 1} + {y: 2}", ".result.y", ".iterate.item | .to // .old"))
    assert engine.retry(failed.id, 2).result == {"a": 2, "m": ["a", "c"]}
    assert (len(probe.a.calls), probe.m.values, state.data()) == (1, ["a", None, "c"], {"n": 1})


@pytest.mark.parametrize(
    ("returned", "calls"), [('.result + "x"', 1), ('error({"$raise": {kind: "upstream_error", message: "no"}})', 2)]
)
def test_a_call_stands_though_its_return_expr_broke_unless_that_declared_it_failed(
    local_engine, probe, returned, calls
):
    document, state = flow([probe.node("pay", "1", return_expr=returned)]), State(local_engine)
    state.bind(local_engine.upload(document).name, "pay", {"jq": '[{op: "set", path: ["n"], value: .output}]'})
    failed = local_engine.failed(document["name"])
    local_engine.upload(document | {"nodes": [probe.node("pay", "1", return_expr=".result + 1")]})
    assert (local_engine.retry(failed.id, 2).result, len(probe.pay.calls), state.data()) == (2, calls, {"n": 2})


def test_a_call_stands_though_its_update_was_refused(local_engine, probe):
    name, state = local_engine.upload(flow([probe.node("pay", '"1"')])).name, State(local_engine)
    state.bind(name, "pay", {"jq": '[{op: "set", path: ["n"], value: .output}]'})
    failed = local_engine.failed(name)
    state.bind(name, "pay", {"jq": '[{op: "set", path: ["n"], value: (.output | tonumber)}]'})
    assert (local_engine.retry(failed.id, 1).result, len(probe.pay.calls), state.data()) == ("1", 1, {"n": 1})


def test_items_that_have_another_shape_and_order_share_no_call_and_repeat_none(local_engine, probe):
    name = fresh_name()
    probe.m.raises(None, None, NO)
    failed = local_engine.failed(flow([probe.map("m", "[1, 2, 3]")], name=name))
    local_engine.upload(flow([probe.map("m", "[3, 2, 1, 1] | map({n: .})", ".iterate.item.n")], name=name))
    assert (local_engine.retry(failed.id, 2).result, probe.m.values) == ([3, 2, 1, 1], [1, 2, 3, 3, 1])
    keys = [call.key for call in probe.m.calls]
    assert (keys[2] == keys[3], len(set(keys))) == (True, 4)


def test_another_tool_with_the_same_arguments_is_another_call(local_engine):
    first, second = (local_engine.upload(flow([transform("a", text)])).name for text in ("1", "2"))
    document = flow([tool_node("sub", first), transform("z", "error")], "sub -> z")
    failed = local_engine.failed(document)
    local_engine.upload(document | {"nodes": [tool_node("sub", second), transform("z", ".outputs.sub")]})
    assert local_engine.retry(failed.id, 2).result == 2


def test_a_sub_flow_with_other_input_keeps_the_calls_that_are_the_same(local_engine, probe):
    child = flow(
        [probe.node("pay", ".flow_graph_kwargs.order"), transform("z", ".flow_graph_kwargs.to + 1")], "pay -> z"
    )
    called = local_engine.upload(child).name
    document = flow([tool_node("sub", called, {"order": "A1", "to": "x"})])
    failed = local_engine.failed(document)
    local_engine.upload(document | {"nodes": [tool_node("sub", called, {"order": "A1", "to": 1})]})
    assert (local_engine.retry(failed.id, 2).result, probe.pay.values) == (2, ["A1"])


def test_an_agent_with_another_prompt_repeats_no_tool_call(engine, models, probe):
    pay = Call("probe", {"label": probe.label("pay"), "value": 5})
    model = models.script(pay, Status(400), pay, pay, "done")
    document = flow([agent("a", model, tools=["probe"])])
    failed = engine.failed(document)
    engine.upload(document | {"nodes": [agent("a", model, {"system": "Be brief."}, tools=["probe"])]})
    assert engine.retry(failed.id, 2).result == "done"
    assert len({call.key for call in probe.pay.calls}) == len(probe.pay.calls) == 2  # The model asked for it twice.


def test_a_retry_keeps_step_mode(engine, probe):
    run = engine.until(engine.launch(flow([probe.node("pay", "1")]), step=True), "waiting")
    again = engine.retry(engine.abort(run.id).id)
    assert (again.nodes["pay"].waiting_for, probe.pay.calls) == ("step", [])
    assert engine.step(again.id).result == 1


def test_a_late_call_is_kept_though_its_return_expr_broke(local_engine, probe):
    def version(returned):
        nodes = [loop("each", "[1, 2]", parallel=True), probe.node("pay", ".iterate.item", return_expr=returned)]
        return flow(nodes, "each.body -> pay", name=name)

    name = fresh_name()
    probe.pay.block()
    run = local_engine.launch(version('.result + "x"'))
    probe.pay.await_calls(2)
    probe.pay.release(1)
    local_engine.until(run, "failed")
    probe.pay.release()
    eventually(lambda: local_engine.sql("SELECT FROM stepweave.journal WHERE run = %s AND result = '2'", run))
    local_engine.upload(version(".result"))
    assert (local_engine.retry(run, 2).result, sorted(probe.pay.values)) == ([1, 2], [1, 2])


def test_a_handlers_late_call_is_kept(local_engine, probe):
    probe.a.raises(NO, NO)
    probe.refund.block()
    probe.bad.block().raises(NO)
    run = local_engine.launch(flow([probe.node("a", on_error=probe.handler("refund", "7")), probe.node("bad", "2")]))
    probe.refund.await_calls()
    probe.bad.release()
    local_engine.until(run, "failed")
    probe.refund.release()
    eventually(lambda: local_engine.sql("SELECT FROM stepweave.journal WHERE run = %s AND handler_result = '7'", run))
    assert (local_engine.retry(run).result, probe.refund.values) == ({"a": 7, "bad": 2}, [7])


def test_a_new_item_does_not_take_the_sub_flow_of_one_that_has_moved(local_engine, probe):
    def version(items, item, last):
        each = {"id": "m", "type": "map", "tool": child, "input": items, "expr": f"{{n: {item}}}"}
        return flow([each, transform("z", last)], "m -> z", name=name)

    name, child = fresh_name(), local_engine.upload(flow([probe.node("pay", ".flow_graph_kwargs.n")])).name
    failed = local_engine.failed(version("[1, 2, 3]", ".iterate.item", "error"))
    local_engine.upload(version("[9, 1, 2, 3] | map({n: .})", ".iterate.item.n", ".outputs.m"))
    assert (local_engine.retry(failed.id, 2).result, probe.pay.values) == ([9, 1, 2, 3], [1, 2, 3, 9])


def test_a_map_repeats_no_call_that_another_of_its_items_had_made(engine, probe):
    probe.m.raises(None, None, NO)
    document = flow([probe.map("m", "[1, 2, 3]", ".iterate.item + 1")])
    failed = engine.failed(document)
    engine.upload(document | {"nodes": [probe.map("m", "[1, 2, 3]")]})
    assert (engine.retry(failed.id, 2).result, probe.m.values) == ([1, 2, 3], [2, 3, 4, 1])


def test_a_sub_flow_whose_input_names_another_subject_updates_that_one(local_engine, probe):
    state, count = State(local_engine), {"jq": '[{op: "add", path: ["n"], value: 1}]'}
    child = local_engine.upload(flow([probe.node("a", "1"), transform("b", "1")], "a -> b")).name
    state.bind(child, "a", count, subject_expr='{target_kind: "app", target_name: "shop", kind: "user", key: .who}')
    state.bind(child, "b", count)
    document = flow([tool_node("sub", child, {"who": "x"}), transform("z", "error")], "sub -> z")
    failed = local_engine.failed(document)
    local_engine.upload(document | {"nodes": [tool_node("sub", child, {"who": "y"}), transform("z", "1")]})
    local_engine.retry(failed.id, 2)
    assert ([state.data(key) for key in "xyk"], len(probe.a.calls)) == ([{"n": 1}] * 3, 1)


@pytest.mark.parametrize("mapped", [False, True])
def test_a_wired_handler_keeps_its_output_when_what_it_recovered_is_reused(engine, probe, mapped):
    probe.a.raises(NO)
    probe.z.raises(NO)
    wired = {"node": "h"}
    first = probe.map("a", "[1]", on_item_error=wired) if mapped else probe.node("a", on_error=wired)
    failed = engine.failed(flow([first, probe.node("h", "5"), probe.node("z")], "a -> z", return_expr=".outputs.h"))
    assert (failed.nodes["h"].output, engine.retry(failed.id).result, len(probe.h.calls)) == (5, 5, 1)


@pytest.mark.parametrize(("read", "after"), [(".outputs.a", None), (".states[].name", {"log": ["nobody"]})])
def test_an_erased_record_does_not_come_back_from_a_reused_node(local_engine, probe, read, after):
    state = State(local_engine)
    state.put({"name": "Ada"})
    probe.z.raises(NO)
    last = probe.node("z", f'({read})? // "nobody"')
    document = flow([last]) if after else flow([transform("a", ".states[].name"), last], "a -> z")
    state.bind(local_engine.upload(document).name, "z", APPEND_OUTPUT)
    failed = local_engine.failed(document["name"])
    local_engine.states.erase(state.name, subject())
    assert (local_engine.retry(failed.id).status, state.data()) == ("succeeded", after)


def test_a_reuse_that_came_after_the_failure_does_not_bring_its_update_back(local_engine, probe, monkeypatch):
    def standing_late(visit):
        found = standing(visit)
        if visit.label == "a":
            probe.bad.release()
            local_engine.until(visit.place.run, "failed")
        return found

    def record_and_tell(visit, given):
        try:
            record(visit, given)
        finally:
            recorded.append(visit.label)

    state, standing, record, recorded = State(local_engine), reuse.standing, outcome.record_under_lock, []
    name = local_engine.upload(flow([probe.node("a"), probe.node("bad")])).name
    state.bind(name, "a", {"jq": '[{op: "add", path: ["n"], value: 1}]'})
    probe.bad.block().raises(NO, NO)
    first = local_engine.start(name)
    eventually(state.data)
    probe.bad.release()
    local_engine.until(first, "failed")
    probe.bad.block()
    with monkeypatch.context() as patch:
        patch.setattr(reuse, "standing", standing_late)
        patch.setattr(outcome, "record_under_lock", record_and_tell)
        second = local_engine.retry(first)
        eventually(lambda: "a" in recorded)
    assert (local_engine.retry(second.id).status, state.data()) == ("succeeded", {"n": 1})
