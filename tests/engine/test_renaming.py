"""A renamed flow keeps its records, runs and sessions, and a new flow of the old name gets none of them."""

import pytest

from stepweave import Conflict, ToolError
from stepweave.runs import lists
from stepweave.states import reading
from stepweave.states.model import Subject
from stepweave.store import renaming
from support.agents import agent
from support.flows import ask_node, flow, fresh_name, tool_node, transform
from support.states import State

COUNT = {"jq": '[{op: "set", path: ["n"], value: (.record.n + 1)}]'}


def counter(engine, state, *before, name=None, subject='"k"', **fields):
    nodes = [*before, transform("a", f".states.{state.name}.n", **fields)]
    name = engine.upload(flow(nodes, " -> ".join(node["id"] for node in nodes), name=name or fresh_name())).name
    state.bind(name, "a", COUNT, subject_expr=subject)
    return name


def renamed(engine, name):
    return renaming.rename(engine.services, name, fresh_name()).name


def runs_of(engine, name):
    return [one.id for one in lists.list_runs(engine.services, flow=name).items]


def test_records_and_runs_go_along(engine):
    state = State(engine)
    old = counter(engine, state)
    first = engine.run(old, idempotency_key="once")
    new = renamed(engine, old)
    second, stranger = engine.succeeded(new), engine.run(counter(engine, state, name=old), idempotency_key="once")
    assert (second.result, stranger.result, engine.get(first.id).flow) == (1, None, new)
    assert (runs_of(engine, new), runs_of(engine, old)) == ([second.id, first.id], [stranger.id])
    assert engine.start(new, idempotency_key="once") == first.id
    writes = reading.writes(engine.services, state.name, Subject("tool", new, "user", "k")).items
    assert [write.run for write in writes] == [first.id, second.id]


def test_a_parked_run_its_sub_flow_and_a_retry_follow_the_records(engine, probe):
    state = State(engine)
    child = counter(engine, state)
    probe.once.raises(ToolError("no", kind="conflict"))
    old = counter(engine, state, ask_node("q"), tool_node("sub", child), probe.node("once"), refresh_states=True)
    engine.states.put(state.name, ("tool", old, "user", "k"), {"n": 10})
    parked = engine.run(old)
    new = renamed(engine, renamed(engine, old))
    engine.succeeded(counter(engine, state, name=old))
    retry = engine.retry(engine.answer(parked.asks[0].id, "go").id)
    assert (retry.flow, retry.nodes["sub"].output, retry.result) == (new, 10, 11)
    assert [engine.states.get(state.name, ("tool", name, "user", "k")).data["n"] for name in (new, old)] == [12, 1]


def test_aliases_used_ids_and_bindings_that_spell_the_target_go_along(local_engine):
    engine, state = local_engine, State(local_engine)
    old = counter(engine, state, subject='"alias"')
    add = [{"op": "add", "path": ["n"], "value": 5}]
    engine.states.apply(state.name, ("tool", old, "user", "k"), add, op_id="paid")
    engine.states.fold(state.name, ("tool", old, "user", "alias"), ("tool", old, "user", "k"), "switch")
    sharer = counter(engine, state, subject=f'{{target_kind: "tool", target_name: "{old}", kind: "user", key: "k"}}')
    new = renamed(engine, old)
    assert not engine.states.apply(state.name, ("tool", new, "user", "k"), add, op_id="paid").applied
    assert [engine.succeeded(name).result for name in (new, sharer)] == [5, 6]


def test_a_record_under_the_new_name_is_never_overwritten(local_engine):
    engine, state, taken = local_engine, State(local_engine), fresh_name()
    old = counter(engine, state)
    engine.succeeded(old)
    engine.states.put(state.name, ("tool", taken, "user", "k"), {"n": 50})
    with pytest.raises(Conflict, match=f"already has tool/{taken}/user/k"):
        renaming.rename(engine.services, old, taken)
    assert engine.succeeded(old).result == 1


def test_sessions_go_along(engine, models):
    model = models.script("hi")
    document = flow([agent("a", model, session_key="chat")])
    engine.succeeded(document)
    engine.succeeded(renamed(engine, document["name"]))
    engine.succeeded(document)
    assert [len(request["messages"]) for request in models.seen(model)] == [1, 3, 1]
