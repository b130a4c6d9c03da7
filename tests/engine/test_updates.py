"""What an update reads when its record changes, or goes, while the run is under way."""

import pytest

from stepweave.runs import lists
from stepweave.states import upkeep
from support.flows import ask_node, flow, loop, transform
from support.states import APPEND_OUTPUT, TALLY, State, subject

COUNT = {"jq": '[{op: "set", path: ["n"], value: (.record.n + 1)}]'}
COMPARE_AND_SET = {"jq": '[{op: "set", path: ["n"], value: 7, guard: {path: ["n"], expected: .record.n}}]'}


@pytest.fixture
def state(engine):
    return State(engine)


def parked(engine, state, *updates, value="1"):
    """Starts a run that has read the record, and gives what lets it make its updates."""
    name = engine.upload(flow([ask_node("q"), transform("a", value)], "q -> a")).name
    state.bind(name, "a", *updates)
    run = engine.until(engine.start(name), "waiting")

    def finish(status="succeeded"):
        engine.reply(run.asks[0], "go")
        return engine.until(run.id, status)

    return finish


def changes(engine, run):
    return [one.data for one in lists.list_events(engine.services, run.id).items if one.type == "state_changed"]


def test_overlapping_runs_lose_no_count(engine, state, probe):
    probe.a.block()
    name, count = engine.upload(flow([probe.node("a")])).name, 10 if engine.backend == "local" else 3
    state.bind(name, "a", COUNT)
    runs = [engine.start(name) for _ in range(count)]
    probe.a.await_calls(count)
    probe.a.release()
    for run in runs:
        engine.result(run)
    assert state.data() == {"n": count}


@pytest.mark.parametrize("parallel", [False, True])
def test_each_iteration_and_each_update_reads_the_last_write_while_states_stays(engine, state, parallel):
    nodes = [loop("each", "[1, 2, 3]", parallel=parallel), transform("body", f".states.{state.name}.n")]
    name = engine.upload(flow(nodes, "each.body -> body")).name
    state.bind(name, "body", COUNT, COUNT)
    state.put({"n": 10})
    assert (engine.succeeded(name).result, state.data()) == ([10, 10, 10], {"n": 16})


def test_template_programs_read_the_record_at_the_commit(local_engine):
    state = State(local_engine)
    next_id = '[{op: "set_by_key", path: ["items"], key_field: "id", value: {id: (.items | length)}}]'
    own = {"next": {"purpose": "update", "writes": [["items"]], "jq": next_id}}
    state.attach(template=TALLY | {"template_jq": TALLY["template_jq"] | own})
    updates = [{"template_jq": "next", "adapter": "{}"}, {"template_jq": "add", "adapter": "{id: tjq_count({})}"}]
    finish = parked(local_engine, state, *updates)
    state.put({"t": {"items": [{"id": 0}]}})
    finish()
    assert [item["id"] for item in state.data()["t"]["items"]] == [0, 1, 2]


@pytest.mark.parametrize(
    ("before", "meanwhile", "status", "after"), [(0, 5, "succeeded", 4), (1, 0, "failed", 0), (0, 0, "failed", 0)]
)
def test_whether_an_update_fails_depends_on_the_record_at_the_commit(local_engine, before, meanwhile, status, after):
    state = State(local_engine)
    state.put({"n": before})
    spend = 'if .record.n > 0 then [{op: "add", path: ["n"], value: -1}] else error("no credit") end'
    finish = parked(local_engine, state, {"jq": spend})
    state.put({"n": meanwhile})
    assert (finish(status).status, state.data()) == (status, {"n": after})


@pytest.mark.parametrize(("before", "meanwhile", "after"), [(0, 1, 2), (1, 0, 0)])
def test_whether_there_is_a_batch_does_too(local_engine, before, meanwhile, after):
    state = State(local_engine)
    state.put({"n": before})
    finish = parked(local_engine, state, {"jq": f"if .record.n > 0 then {COUNT['jq']} else null end"})
    state.put({"n": meanwhile})
    finish()
    assert state.data() == {"n": after}


def test_a_guard_sees_the_race(engine, state):
    finish = parked(engine, state, COMPARE_AND_SET)
    state.put({"n": 100})
    assert (changes(engine, finish())[0]["skipped"], state.data()) == ([{"op": "set", "path": ["n"]}], {"n": 100})


KEEP_NAME = '{op: "set", path: ["name"], value: .record.name}'
CLAIM = '{op: "set", path: ["by"], value: "me", guard: {path: ["by"], expected: null}}'


@pytest.mark.parametrize("made_again", [False, True])
@pytest.mark.parametrize(
    ("update", "value", "written"),
    [
        (COUNT, "1", {"n": 1}),
        ({"jq": f"[{KEEP_NAME}, {CLAIM}]"}, "1", {"by": "me"}),
        (COMPARE_AND_SET, "1", None),
        (APPEND_OUTPUT, '"new"', {"log": ["new"]}),
        (APPEND_OUTPUT, ".states[].name", None),
    ],
    ids=["unguarded", "guard_holds", "guard_fails", "unrelated_output", "output_of_the_view"],
)
def test_an_erased_record_does_not_come_back(local_engine, update, value, written, made_again):
    state, rest = State(local_engine), {"fresh": True} if made_again else {}
    state.put({"n": 41, "name": "Ada"})
    finish = parked(local_engine, state, update, value=value)
    local_engine.states.erase(state.name, subject())
    if made_again:
        state.put(rest)
    (change,) = changes(local_engine, finish())
    assert (state.data() or {}, change.get("erased", False)) == (rest | (written or {}), written is None)


def test_a_fold_is_no_erasure(local_engine):
    state = State(local_engine)
    state.put({"name": "Ada"})
    finish = parked(local_engine, state, APPEND_OUTPUT, COUNT, value=".states[].name")
    state.put({"n": 5}, "known")
    local_engine.states.fold(state.name, subject(), subject("known"), "merge")
    finish()
    assert state.data("known") == {"n": 6, "name": "Ada", "log": ["Ada"]}


def test_a_record_is_not_pruned_under_a_run_that_read_it(local_engine):
    state = State(local_engine, retention_days=1)
    for key in ("k", "idle"):
        state.put({"n": 1}, key)
    finish = parked(local_engine, state, COUNT)
    local_engine.sql("UPDATE stepweave.records SET updated_at = now() - interval '2 days' WHERE state = %s", state.name)
    upkeep.prune(local_engine.services, seconds=10)
    finish()
    assert (state.data(), state.data("idle")) == ({"n": 2}, None)
