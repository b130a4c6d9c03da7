"""The ops, and the laws that writers rely on."""

import copy
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepweave import Invalid, jsonio
from stepweave.states import ops
from stepweave.states.regimes import Regimes

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
keys = st.sampled_from(["a", "b", "1", 1, 2])
scalars = st.sampled_from([None, True, 1, 1.5, "x"])
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner))
items = st.fixed_dictionaries({"id": keys}, optional={"x": scalars, "y": values})
documents = st.fixed_dictionaries({}, optional={"items": st.lists(items | scalars, max_size=5), "a": values})
paths = st.lists(st.sampled_from(["a", "items", 0, 3, "-"]), min_size=1, max_size=3)


def keyed(op, value, path="items"):
    return {"op": op, "path": [path], "key_field": "id", "value": value}


def put(path, value, **more):
    return {"op": "set", "path": path, "value": value, **more}


def add(path, value):
    return {"op": "add", "path": path, "value": value}


def after(document, *batch):
    return ops.apply(document, ops.read(list(batch))).data


def on_key(key):
    return st.sampled_from(
        [
            keyed("set_by_key", {"id": key, "x": 7}),
            keyed("merge_by_key", [{"id": key, "y": 8}]),
            keyed("unset_by_key", [{"id": key, "fields": ["x"]}]),
            keyed("remove_by_key", key),
        ]
    )


any_op = st.one_of(
    keys.flatmap(on_key), st.builds(put, paths, values), paths.map(lambda path: {"op": "remove", "path": path})
)


@seeded
@given(documents, st.lists(keys, min_size=2, max_size=3, unique=True).flatmap(lambda ks: st.tuples(*map(on_key, ks))))
def test_distinct_keys_and_appends_commute_but_for_the_order_of_new_items(document, batch):
    orders = permutations([*batch, put(["items", "-"], "appended")])
    assert len({tuple(sorted(map(jsonio.dumps, after(document, *order)["items"]))) for order in orders}) == 1


@seeded
@given(documents, keys.flatmap(on_key))
def test_a_keyed_op_is_idempotent(document, op):
    assert jsonio.dumps(after(document, op, op)) == jsonio.dumps(after(document, op))


@seeded
@given(documents, st.lists(any_op, max_size=5))
def test_a_batch_is_its_ops_in_turn_and_changes_neither_its_input_nor_its_values(document, batch):
    untouched = copy.deepcopy((document, batch))

    def outcome(batches):
        now = document
        try:
            for one in batches:
                now = after(now, *one)
        except Invalid:
            return None
        return jsonio.dumps(now)

    assert outcome([batch]) == outcome([op] for op in batch)
    assert jsonio.dumps((document, batch)) == jsonio.dumps(untouched)


@pytest.mark.parametrize(
    ("document", "op", "expected"),
    [
        ({}, put(["a", "b", "-", "c"], 1), {"a": {"b": [{"c": 1}]}}),
        ({"a": None}, put(["a", "-"], 1), {"a": [1]}),
        ({"a": [1]}, put(["a", 0], 2), {"a": [2]}),
        ({}, add(["a", "n"], 2), {"a": {"n": 2}}),
        ({"n": 10**30}, add(["n"], -1), {"n": 10**30 - 1}),
        ({"n": 0.1}, add(["n"], 0.2), {"n": 0.3}),
        ({"n": 0.5}, add(["n"], 0.5), {"n": 1}),
        ({"n": 1}, add(["n"], None), {"n": 1}),
        ({"a": 1}, {"op": "remove", "path": ["a", "b"]}, {"a": 1}),
        ({"items": 5}, keyed("merge_by_key", []), {"items": 5}),
        ({"items": 5}, keyed("set_by_key_each", {"k": []}), {"items": 5}),
        ({}, keyed("remove_by_key", "a"), {}),
        ({"items": [{"id": True}, {"id": "1"}]}, keyed("remove_by_key", 1), {"items": [{"id": True}, {"id": "1"}]}),
        ({"items": [{"id": [1]}]}, keyed("set_by_key", {"id": 1}), {"items": [{"id": [1]}, {"id": 1}]}),
        (
            {"by": {"x": [{"id": 1, "old": 1}]}},
            keyed("set_by_key_each", {"x": [{"id": 1}], "y": [{"id": 1}], "z": []}, "by"),
            {"by": {"x": [{"id": 1}], "y": [{"id": 1}]}},
        ),
    ],
)
def test_an_op(document, op, expected):
    assert jsonio.dumps(after(document, op)) == jsonio.dumps(expected)


@pytest.mark.parametrize(
    ("op", "words"),
    [
        (put(["list", 1], 1), "past the end"),
        (put(["n", "a"], 1), "/n holds a number"),
        (put(["-"], 1), "not a list"),
        (put([], 1), "`path`"),
        (add(["n"], "1"), "takes a number"),
        (add(["n"], True), "takes a number"),
        (add(["list"], 1), "holds a list, not a number"),
        (put(["list", -1], 1), "from 0 up"),
        (put(["list", True], 1), "from 0 up"),
        ({"op": "sett", "path": ["n"]}, 'Did you mean "set"'),
        ({"op": ["set"], "path": ["n"]}, "`op` is"),
        ({"op": "set", "path": ["n"], "val": 1}, 'takes no "val"'),
        ({"op": "remove", "path": ["list", "-"]}, "`set` only"),
        (put(["n"], 1, guard={"path": ["n"]}), "exactly `path` and `expected`"),
        (keyed("merge_by_key", {"id": 1}), "must be a list"),
        (keyed("remove_by_key", [["a"]]), "cannot be a key"),
        (keyed("remove_by_key", "a", "n"), "not a list"),
        (keyed("unset_by_key", [{"id": 1, "fields": ["a", "a"]}]), "twice"),
        (keyed("unset_by_key", [{"id": 1, "fields": [], "more": 1}]), "exactly"),
        (keyed("set_by_key_each", {"k": [{"id": 1}]}, "list"), "not an object"),
    ],
)
def test_a_refusal_names_its_cause(op, words):
    with pytest.raises(Invalid, match=words):
        after({"n": 1, "list": [0]}, op)


@pytest.mark.parametrize(
    ("stored", "expected", "holds"),
    [(1, 1.0, True), (1, True, False), (None, None, True), (0, None, False), ({"a": 1, "_trace": 2}, {"a": 1}, True)],
)
def test_a_guard_reads_the_record_as_it_was_before_the_batch(stored, expected, holds):
    batch = [put(["w"], "changed"), put(["n"], 1, guard={"path": ["w"], "expected": expected})]
    assert ("n" in after({"w": stored}, *batch)) == holds


@pytest.mark.parametrize(
    ("op", "refused"),
    [
        (put(["t"], {}), True),
        (put(["t", "x", "items"], []), True),
        (put(["t", "x", "items", 0, "a"], 1), True),
        ({"op": "remove", "path": ["t", "x"]}, True),
        (put(["t", "x", "items", "-"], 1), False),
        (put(["t", "x", "items", 0, "note"], 1), False),
        (put(["t", "own", "items"], []), False),
        (put(["t", "x", "other"], 1), False),
        (put(["t"], None), False),
    ],
)
def test_the_longest_regime_governs(op, refused):
    rules = {("t", "*", "items"): "composing", ("t", "*", "items", "*", "note"): "free", ("t", "own", "items"): "free"}
    try:
        Regimes(rules).require_composing(ops.read([op]))
    except Invalid:
        assert refused
    else:
        assert not refused


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (put(["items", 0], 7), [7, {"id": 3, "alt": 1}]),
        (put(["items", 1, "id"], 1), [{"id": 2}, {"id": 1, "alt": 1, "x": 1}]),
        ({"op": "remove", "path": ["items", 0]}, [{"id": 3, "alt": 1}]),
        ({"op": "remove", "path": ["items", 2]}, [{"id": 2}, {"id": 3, "alt": 1}]),
        (put(["items", "-"], {"id": 1}), [{"id": 2}, {"id": 3, "alt": 1}, {"id": 1, "x": 1}]),
        (put(["items", "-", "id"], 1), [{"id": 2}, {"id": 3, "alt": 1}, {"id": 1, "x": 1}]),
        (keyed("set_by_key", {"alt": 1, "id": 1}) | {"key_field": "alt"}, [{"id": 2}, {"alt": 1, "id": 1, "x": 1}]),
    ],
)
def test_an_op_between_keyed_ones_sees_their_work_and_they_its(op, expected):
    document = {"items": [{"id": 1}, {"id": 2}, {"id": 1}, {"id": 3, "alt": 1}]}
    batch = [keyed("remove_by_key", 1), op, keyed("merge_by_key", [{"id": 1, "x": 1}])]
    assert after(document, *batch) == {"items": expected}


def test_a_full_batch_reads_a_long_list_once():
    reads = []

    class Counted(list):
        """Notes how many items each access reads, in its copies too."""

        def __getitem__(self, position):
            reads.append(len(range(len(self))[position]) if isinstance(position, slice) else 1)
            return super().__getitem__(position)

        def __iter__(self):
            reads.append(len(self))
            return super().__iter__()

        def copy(self):
            return Counted(self)

    document, batch = {"items": Counted({"id": n} for n in range(5_000))}, []
    for n in range(250):
        batch += [keyed("remove_by_key", n), keyed("set_by_key", {"id": f"new{n}"}), put(["items", "-"], n)]
        batch.append(put(["n"], 1, guard={"path": ["items"], "expected": []}))
    items = after(document, *batch)["items"]
    assert isinstance(items, Counted)
    assert sum(reads) <= 3 * (5_000 + 500)  # To copy the list, to index it, and to close its gaps.
    assert (len(items), items[0], items[-2:]) == (5_250, {"id": 250}, [{"id": "new249"}, 249])
