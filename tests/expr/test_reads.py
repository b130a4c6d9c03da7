import json
import random

import pytest

from stepweave.errors import Fault
from stepweave.expr import LazyList, evaluate, merge, narrow, parse, prune, reads
from stepweave.expr.evaluation import evaluate_in_child

A, B = {"a": None}, {"b": None}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".", None),
        ("1 + 2", {}),
        ("now", {}),
        ('error("x")', {}),
        ("error", None),
        ('"see .a" # .b', {}),
        (".a.b", {"a": B}),
        ('.["a"]."b"?', {"a": B}),
        (".a | .b", {"a": B}),
        (".a | map(.x)", A),
        (".a.b[3] | keys", {"a": B}),
        ("[range(.a.b)]", {"a": B}),
        ("[.a[]]", A),
        (".a[.b]", A | B),
        ('"x \\(.a["b"])"', {"a": B}),
        ("{a: {c: 2}} | .a.c", {}),
        ("{x: .a, y: .b} | .x.b", {"a": B, "b": {}}),
        (". as $all | 0 | $all.a.b", {"a": B}),
        (". as $all | .a | map(. + $all.b)", A | B),
        (". as {a: {b: $n}} | $n", {"a": B}),
        (".a // .c as $x | $x.b", {"a": B, "c": B}),
        ("if .c then .a else .b end", {"c": {}} | A | B),
        ("if .c then .a end", None),
        ("select(.b == 1) | .a", A | B),
        ("(.a // .c).b", {"a": B, "c": B}),
        ("try .a catch .b", A),
        ("reduce .a[] as $x (.b; . + $x)", A | B),
        ("[foreach .a as $x (0; $x.b; .c)]", {"a": B}),
        ("def f: .a; f.b + 1", {"a": B}),
        ("def f(g; $x): g.b + $x; f(.a; .b)", {"a": B} | B),
        ("def now: .a; now", A),
        (".a | def f: .[]? | f; f", A),
        ('getpath(["a", "b", 0, "c"])', {"a": B}),
        ('.a | has("b")', {"a": {"b": {}}}),
        ("tjq_plan(.a)", A),
        ("def _plus(a; b): .; 1 + 2", None),
        ("{n: ", None),
    ],
)
def test_what_is_read(text, expected):
    assert reads(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        " | ".join(["(.a, .b)"] * 60),
        "def f0: .a; " + "".join(f"def f{n + 1}: f{n}, f{n}; " for n in range(60)) + "f60",
        ".a" * 5000,
    ],
    ids=["demands", "calls", "depth"],
)
def test_too_much_work_reads_everything(text):
    assert reads(text) is None


def test_a_long_list_is_still_precise():
    assert reads("[" + ", ".join(f".a.k{n}" for n in range(2000)) + "]") == {"a": {f"k{n}": None for n in range(2000)}}


def test_prune_cuts_objects_and_lists():
    value = {"z": {"a": 1, "b": 2}, "list": [{"a": 1}], "whole": [1], "no": False, "gone": 1}
    pruned = prune(value, {"no": {}, "list": {}, "whole": None, "z": A, "absent": None})
    assert pruned == {"z": {"a": 1}, "list": [], "whole": [1], "no": False}


def test_merge_is_a_union():
    assert merge() == {}
    assert merge(A, None) is None
    assert merge({"x": A, "y": A}, {"x": B, "y": None}) == {"x": A | B, "y": None}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (".a // .b as $x | $x", "(.a // .b) as $x | $x"),
        ('"\\(.a // .b as $x | $x)"', '"\\((.a // .b) as $x | $x)"'),
        ("1 + 2 as $x | $x", "(1 + 2) as $x | $x"),
        ("1, 2 as $x | $x", "1, (2 as $x | $x)"),
        ("try 1 catch 2 + 3", "(try 1 catch 2) + 3"),
        ("1 # a \\\n + 2", "1"),
        ("1 # a \\\\\n + 2", "1 + 2"),
        ('"\\(1 # )"\n)"', '"\\(1)"'),
    ],
)
def test_the_tree_follows_jq(text, meaning):
    assert parse(text) == parse(meaning) is not None
    assert evaluate(f"[{text}\n]", {"a": 1}) == evaluate(f"[{meaning}]", {"a": 1})


@pytest.mark.parametrize(
    "text", ["", "(", "{a", "1.e2", '"\\("\\(")")")"', '"\0"', "[" * 500, "1 | " * 5000 + "1"], ids=len
)
def test_a_doubtful_text_has_no_tree(text):
    assert parse(text) is None


ATOMS = [".", ".a", ".b", ".c", ".a", ".b", ".a.b", ".b.a", ".a?", "$x", "$y", "$x.a", "$y.b", "f", "1", "null", '"a"']
ATOMS += [".[0]?", ".[]?", "empty", "not", "type", "length", "error", "values", "objects", 'has("a")', "{a, $x}"]
ATOMS += ['getpath(["a", "b"])', "@json", "keys"]
# Each `_` is a smaller expression. Half go without parentheses, to compare the two grammars.
FORMS = ["_ | _"] * 6 + ["_.a", "_.b"] * 3
FORMS += ["_, _", "_ // _", "_ + _", "_ == _", "_ and _", "_ or _", "-_", "_?", "_[_]", "_[_:]", "[_]", '"s\\(_)"']
FORMS += ["{a: (_), b: (_)}", "{(_): 1, a: (_)}", "if _ then _ else _ end", "if _ then _ elif _ then _ end", "try _"]
FORMS += ["try _ catch _", "error(_)", "select(_)", "first(_)", "last(_)", "limit(1; _)", "isempty(_)", "any(_; _)"]
FORMS += ["_ as $x | _", "_ as $y | _", "_ as {a: $x, $y} | _", "_ as {$x: {b: $y}} | _", "_ as {(_): $x} | _"]
FORMS += ["_ as [$x] ?// {a: $x} | _", "reduce (_) as $x (_; _)", "foreach (_) as {b: $y} (_; _; _)", "add(_)"]
FORMS += ["def f: _; _", "def g(f): _; g(_)", "def g($x): _, x; g(_)", "label $out | _, break $out", "map(_)"]
FORMS += ['def r(f): if type == "object" then (.a | r(_)), _ else f end; r(_)', "try path(_) catch .", "del(_)"]
FORMS += ["(_) = (_)", "(_) |= (_)", "try ((_) += 1) catch .", "IN(_; _)", "nth(0; _)", "paths(_)", "all(_; _)"]


def expression(rng, depth, atoms=ATOMS, forms=FORMS):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(atoms)
    text, *rest = rng.choice(forms).split("_")
    for piece in rest:
        part = expression(rng, depth - 1, atoms, forms)
        text += (f"({part})" if rng.random() < 0.5 else f" {part} ") + piece
    return text


def value(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([None, False, True, 1, "a", "b", [{"a": 1, "b": 2}]])
    return {key: value(rng, depth - 1) for key in rng.sample("abcy", rng.randrange(2, 5))}


def outcome(text, data, variables=None, by=evaluate):
    try:
        return json.dumps(by(text, data, variables or {}))
    except Fault as fault:
        return fault.kind, fault.message, fault.payload


@pytest.mark.parametrize("seed", range(3))
def test_pruning_changes_nothing(seed):
    rng, cut = random.Random(seed), 0
    for _ in range(400):
        text = f". as $x | .b as $y | def f: .c; [{expression(rng, rng.randrange(1, 4))}]"
        for _ in range(3):
            data = value(rng, 3)
            if (pruned := prune(data, reads(text))) != data:
                cut += 1
                assert outcome(text, pruned) == outcome(text, data), (text, data)
    assert cut > 300


PARTS = [".l[0]", ".l[-1]", ".l[.i]", ".l[.i].a", ".l[-2:]", ".l[.i:.j]", ".l[:.j]", ".t[.k]", "$x.l[$x.i]", "$y[$n]"]
PARTS += ["(.l | length)", "(.l | last)", "(.l | first)", "(.t | has($x.k))", ".l == []", ".l != []", ".l[.i]?"]
PARTS += [".l[.i + 1]", ".l[.i * .j]", ".l[.i % .j]", ".l[.j - .i]", ".t[.i | tostring]", '.t["\\(.i * .j)"]', "$y[0]"]
PARTS += ["(.l // [])[-1]", ".l", ".i", ".t", "last", "length", ".[$n]", ".[1:]", "$x[0]", '.t[.k + ""]', "(.k.a | $y)"]
TAKING = ["_[0]", "_[-1]", "_[_]", "_[_:_]", "_ | length", "_ | last", "_ == []", "_ | has(_)", "_ | tostring"] * 2
TAKING += ["def last: _; _", "def g(length): _; g(_)", "_ as {l: $y, i: $n} | _", "_ as $n | _", "_ # é[\n | _"]
TAKING += ['"é\\(_)\\("\\(_)")"', '{"\\(_)"}', "reduce (_) as $n (0, 1; _)", "reduce (_) as $n (0; _)", "_ | nothing"]


def tables(rng):
    def key():
        return rng.choice([0, 1, 2, -1, 0, 1, -2, -9, 9, 1.0, 0.5, 2**31, 10**20, "a", None, True])

    items = [rng.choice([value(rng, 1), [1, [2]], 10**20, "é\ud800"]) for _ in range(rng.randrange(5))]
    table = {name: value(rng, 1) for name in rng.sample(["a", "b", "0", "1", "-1", "-0"], 4)}
    lists = [items] * 6 + [None, "text", table]
    return value(rng, 2 + 1) if rng.random() < 0.05 else {
        "l": rng.choice(lists), "t": rng.choice([table] * 6 + [None, items]), "i": key(), "j": key(),
        "k": rng.choice(["a", "b", "z", 1, None]), "a": value(rng, 1),
    }  # fmt: skip


def lazily(data, wanted):
    """Gives the list as a loop gives its earlier results: lazily, wherever the expression names it."""
    if wanted is None or not isinstance(data, dict) or not isinstance(items := data.get("l"), list):
        return data
    return data | {"l": LazyList(len(items), lambda indices: [items[index] for index in indices])}


@pytest.mark.parametrize("seed", range(3))
def test_narrowing_changes_nothing(seed):
    rng, rewritten = random.Random(seed), 0
    for _ in range(150):
        body = expression(rng, rng.randrange(3), ATOMS + PARTS * 2, FORMS + TAKING)
        text = f". as $x | .l as $y | def f: .l; [{body}]"
        for _ in range(4):
            data, variables = tables(rng), {"n": rng.choice([0, -1, "a"])}
            narrowed = narrow(text, lazily(data, reads(text)), variables)
            rewritten += narrowed.text != text
            assert outcome(*narrowed) == outcome(text, data, variables, evaluate_in_child), (text, data, variables)
    assert rewritten > 120


@pytest.mark.parametrize(
    "text",
    [
        ".rows[.i]",
        "{name: (.rows[.i].name | ascii_upcase), next: .rows[.i + 1].name, of: (.rows | length)}",
        '"\\(.i): \\(.table[.key].name)" # why\n + "\\(.table["k\\(.i)"].name)"',
        ".i as $i | .rows | .[$i * 2:$i * 2 + 2] | map(.name)",
        ". as {$rows, $i} | [1, 2] | map($rows[$i].name)",
        ".pages[0] as $page | $page.rows[.i]",
        "if (.rows | length) > 0 then .rows[-1].name else null end",
        ".rows == [] or (.rows | last | .name) != (.rows | first).name",
        "(.rows // [])[-2:] | map(.name)",
        "reduce .rows[-3:][] as $row ({}; .[$row.name] = 1)",
        ".key as $key | .table | has($key)",
    ],
)
def test_jq_is_given_only_the_parts(text):
    rows = [{"name": f"n{n}"} for n in range(1000)]
    data = {"rows": rows, "table": {f"k{n}": row for n, row in enumerate(rows)}, "pages": [{"rows": rows}]}
    data |= {"i": 500, "key": "k7"}
    narrowed = narrow(text, data)
    assert len(json.dumps([narrowed.data, narrowed.variables])) < 200
    assert evaluate(*narrowed) == evaluate_in_child(text, data, {})


def test_a_path_still_steps_through_the_value_that_is_there():
    text, data = ".l[0] as $first | path(.l[0] | $first)", {"l": [{"a": 1}]}
    assert evaluate(*narrow(text, data)) == evaluate_in_child(text, data, {}) == ["l", 0]
