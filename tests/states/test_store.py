"""Declarations, templates and records on Postgres."""

import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stepweave import Conflict, Invalid, NotFound
from stepweave.settings import Settings
from stepweave.states import declaring, indexing, reading, upkeep
from stepweave.states.model import Subject
from support.flows import flow, fresh_name, transform
from support.states import TALLY, State, declaration, subject

WRITER = """
import sys
from stepweave.db.database import Database
from stepweave.runs.services import Services
from stepweave.states.client import States
url, state, me = sys.argv[1:]
states = States(Services(db := Database(url, connections=1), None, None))
print("ready", flush=True)
sys.stdin.read()
for n in range(250):
    op = {"op": "set_by_key", "path": ["items"], "key_field": "id", "value": {"id": f"{me}.{n}"}}
    states.apply(state, ("app", "shop", "user", "k"), [op])
db.close()
"""


def put(path, value):
    return {"op": "set", "path": path, "value": value}


@pytest.fixture
def state(local_engine):
    return State(local_engine)


def trail(state, key="k"):
    return reading.writes(state.engine.services, state.name, Subject(**subject(key)), limit=5000).items


def test_eight_processes_lose_none_of_2000_keyed_writes(state):
    url, pipes = state.engine.services.db._url(), dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with ExitStack() as stack:
        commands = [[sys.executable, "-c", WRITER, url, state.name, str(n)] for n in range(8)]
        writers = [stack.enter_context(subprocess.Popen(command, text=True, **pipes)) for command in commands]
        assert [one.stdout.readline() for one in writers] == ["ready\n"] * 8
        for one in writers:
            one.stdin.close()
        assert [one.wait() for one in writers] == [0] * 8
    assert sorted(item["id"] for item in state.data()["items"]) == sorted(
        f"{p}.{n}" for p in range(8) for n in range(250)
    )
    assert [write.seq for write in trail(state)] == list(range(1, 2001))


GOOD = [put(["a"], 1), put(["log", "-"], 2), {"op": "remove", "path": ["n"]}]
BAD = [put(["n"], "text"), put(["log", 99], 1), {"op": "nothing"}, put(["deep"] * 127, [[1]])]


@settings(max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(GOOD), max_size=3), st.sampled_from(BAD))
def test_a_refused_batch_changes_nothing_and_keeps_its_op_id(state, good, bad):
    key = fresh_name()
    state.put({"n": 1}, key)
    with pytest.raises(Invalid):
        state.apply(*good, bad, key=key, op_id="once")
    assert (state.data(key), len(trail(state, key))) == ({"n": 1}, 1)
    assert [state.apply(put(["n"], n), key=key, op_id="once").data for n in (2, 3)] == [{"n": 2}] * 2


def test_a_batch_that_touches_nothing_is_no_write_but_uses_its_op_id(state):
    guarded = put(["n"], 1) | {"guard": {"path": ["w"], "expected": "me"}}
    answer = state.apply(guarded, op_id=1)
    assert (answer.applied, answer.seq, len(answer.skipped), state.data()) == (True, 0, 1, None)
    state.put({"w": "me"})
    assert [state.apply(guarded, op_id=id).applied for id in (1, "1")] == [False, True]


def test_values_are_kept_exactly_and_can_be_searched(state):
    odd = {"z": 10**40, "a": "\0 \ud800 \\u0000", "name": "Émile"}
    state.put(odd, "odd/key")
    for n in range(5):
        state.put({"n": n, "tags": ["all", f"mod{n % 2}"]}, f"key{n}")

    def keys(**filters):
        return [one.subject["key"] for one in state.engine.states.search(state.name, **filters)]

    assert list(state.data("odd/key").items()) == list(odd.items())
    assert keys(contains={"a": odd["a"]}) == keys(contains={"z": 10**40}) == keys(text="éMILE") == ["odd/key"]
    assert keys(contains={"tags": ["mod1"]}) == ["key1", "key3"]
    assert (keys(key_prefix="key", text="MOD0"), keys(kind="team"), keys(text="%")) == (
        ["key0", "key2", "key4"],
        [],
        [],
    )


def test_a_change_that_a_record_or_binding_would_not_survive_is_refused(state):
    states, template = state.engine.states, state.attach()
    state.put({"n": 1, "t": {"items": [{"id": 1}, {"id": 2}]}})
    name = state.engine.upload(flow([transform("a", "1")])).name
    state.bind(name, "a", {"template_jq": "add", "adapter": "{id: 1}"})
    without_add = TALLY | {"template_jq": {}}
    for change, words in [
        (lambda: states.declare(state.name, declaration({"required": ["m"]})), "app/shop/user/k"),
        (lambda: states.declare(state.name, declaration(subject_kinds=["x"], default_subject_kind="x")), "kind"),
        (
            lambda: states.attach(
                state.name, template, {"path": ["t"], "parameters": {"most": 1}, "declarations": {"cap": 1}}
            ),
            "more than 1 item",
        ),
        (lambda: states.save_template(template, without_add), 'binding of node "a"'),
        (lambda: declaring.detach(state.engine.services, state.name, template), 'binding of node "a"'),
        (lambda: declaring.delete_template(state.engine.services, template), "attached"),
        (lambda: declaring.delete_state(state.engine.services, state.name), "bound"),
    ]:
        with pytest.raises(Conflict, match=words):
            change()
    assert state.apply(put(["t", "items", "-"], {"id": 3})).seq == 2


def test_a_write_made_while_a_new_schema_is_checked_counts(state, monkeypatch):
    check = declaring._require_fitting_records

    def then_write(db, definition, since):
        check(db, definition, since)
        monkeypatch.undo()
        state.put({"n": 99})

    monkeypatch.setattr(declaring, "_require_fitting_records", then_write)
    with pytest.raises(Conflict, match="99"):
        state.engine.states.declare(state.name, declaration({"properties": {"n": {"maximum": 5}}}))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"schema": {"maxItems": {"$parameter": "other"}}}, '"other"'),
        ({"template_jq": {"a": {"purpose": "input", "jq": "tjq_b({})"}}}, 'input program "b"'),
        ({"template_jq": {"a": {"purpose": "input", "jq": "$input"}}}, "not valid jq"),
        ({"template_jq": {"a": {"purpose": "input", "jq": "1); def x: (2"}}}, "not valid jq"),
        ({"template_jq": {"a": {"purpose": "input", "jq": "tjq_a({})"}}}, "call each other"),
        ({"regime": []}, 'Did you mean "regimes"'),
    ],
)
def test_a_bad_template_is_refused(local_engine, change, words):
    with pytest.raises(Invalid, match=words):
        local_engine.states.save_template(fresh_name(), TALLY | change)


def test_attachments_compose_into_a_closed_schema_and_may_not_overlap(local_engine):
    state = State(local_engine, {"type": "object", "additionalProperties": False})
    state.attach()
    with pytest.raises(Invalid, match="overlap"):
        state.attach()
    (item,) = state.apply(put(["t", "items", "-"], {"id": 1})).data["t"]["items"]
    assert list(item["_trace"]) == ["meta", "run", "turn", "inbound", "at"]
    for op in (put(["t", "items", "-"], {"other": 1}), put(["n"], 1)):
        with pytest.raises(Invalid, match="would not fit"):
            state.apply(op)


def test_folds_chain_and_pass_on_their_op_ids(state):
    def fold(key, into, mode="merge"):
        return state.engine.states.fold(state.name, subject(key), subject(into), mode)

    state.apply(put(["a"], 1), key="one", op_id="paid")
    state.put({"b": 2}, "two")
    state.put({"dropped": 1}, "four")
    assert [fold("one", "two").applied, fold("one", "two").applied, fold("two", "three").applied] == [True, False, True]
    fold("four", "one", "switch")
    assert not state.apply(put(["a"], 5), key="one", op_id="paid").applied
    assert [state.data(key) for key in ("one", "two", "three", "four")] == [{"b": 2, "a": 1}] * 4
    for key, into in (("three", "one"), ("one", "five")):
        with pytest.raises(Conflict):
            fold(key, into)
    state.engine.states.erase(state.name, subject("one"))
    assert state.apply(put(["a"], 5), key="one", op_id="paid").seq == 1
    assert state.data("three") is None


def test_a_prune_applies_each_states_retention_or_the_default(local_engine):
    short, default = State(local_engine, retention_days=10), State(local_engine)
    for state in (short, default):
        state.put({}, "old")
        state.put({}, "new")
        aged = "UPDATE stepweave.records SET updated_at = now() - interval '20 days' WHERE state = %s AND key = 'old'"
        local_engine.sql(aged, state.name)

    def left_after(days):
        upkeep.prune(replace(local_engine.services, settings=Settings(states_retention_days=days)), seconds=30)
        return [state.data(key) is not None for state in (short, default) for key in ("old", "new")]

    assert [left_after(None), left_after(30)] == [[False, True, True, True]] * 2
    assert left_after(15) == [False, True, False, True]


def test_deleting_a_state_takes_its_records(state):
    state.put({"n": 1})
    assert declaring.delete_state(state.engine.services, state.name).records == 1
    with pytest.raises(NotFound):
        state.put({})
    state.engine.states.declare(state.name, declaration())
    assert state.data() is None


def test_a_new_schema_is_checked_against_records_larger_than_a_batch(state, monkeypatch):
    monkeypatch.setitem(declaring._BATCH, "bytes", 5)
    for n in range(4):
        state.put({"n": n}, f"key{n}")
    with pytest.raises(Conflict, match="key3"):
        state.engine.states.declare(state.name, declaration({"properties": {"n": {"maximum": 2}}}))


def test_large_records_are_found_whether_or_not_they_are_indexed_yet(state):
    keys, pad = [f"k{n:02}" for n in range(indexing.MOST_POSTPONED + 3)], "x" * indexing.LARGE

    def found(**contains):
        return [one.subject["key"] for one in state.engine.states.search(state.name, contains=contains)]

    def postponed():
        query = "SELECT key FROM stepweave.records WHERE state = %s AND searchable = 'null' ORDER BY key"
        return [row.key for row in state.engine.sql(query, state.name)]

    for n, key in enumerate(keys):
        state.put({"n": n, "log": ["all", pad]}, key)
    state.put({"n": 99, "log": ["\0", pad]}, "odd")
    assert (found(log=["all"]), found(n=0), found(n=5), found(n=99)) == (keys, ["k00"], ["k05"], ["odd"])
    assert postponed() == keys[3:]

    state.apply(put(["n"], -1), key="k00")
    state.apply(put(["log"], []), key="k05")
    assert (found(n=0), found(n=-1), found(n=5)) == ([], ["k00"], ["k05"])
    assert postponed() == ["k00", "k04", *keys[6:]]

    name = state.engine.upload(flow([transform("a", "1")])).name
    for key in keys[:4]:
        state.bind(name, "a", {"jq": '[{op: "set", path: ["n"], value: 7000}]'}, key=key)
        state.engine.succeeded(name)
    assert (found(n=7000), len(postponed())) == (keys[:4], indexing.MOST_POSTPONED)


@pytest.mark.parametrize("op", ["set", "set_by_key", "set_by_key_each"])
def test_an_op_can_nest_a_record_to_the_limit_and_no_further(local_engine, op):
    state = State(local_engine, {"type": "object"})
    item = {"id": 1, "deep": [[]]}
    value, below = {"set": (item, 3), "set_by_key": (item, 4), "set_by_key_each": ({"a": [item]}, 5)}[op]
    given = {"op": op, "value": value} | ({} if op == "set" else {"key_field": "id"})
    assert state.apply(given | {"path": ["a"] * (128 - below)}).seq == 1
    with pytest.raises(Invalid, match="nests deeper"):
        state.apply(given | {"path": ["b"] * (129 - below)})
