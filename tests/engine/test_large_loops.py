"""Loops whose results are large, and loops that read a part of a large value."""

import pytest

from stepweave import jsonio, limits
from stepweave.db.session import Session
from stepweave.expr import sandbox
from stepweave.memo import MISSING, Memo
from support.flows import flow, loop, transform

BULK = '"x" * 1000'


@pytest.fixture
def small_limit(monkeypatch):
    """The fifth result of `BULK` passes it."""
    monkeypatch.setattr(limits, "RESULTS_BYTES", 4500)


def stopped(engine, document):
    error = engine.failed(document).error
    return error.kind == "limit" and "results together pass the limit" in error.message


@pytest.mark.usefixtures("small_limit")
class TestResultsPastTheirLimit:
    def test_stop_a_map_at_that_item(self, engine, probe):
        assert stopped(engine, flow([probe.map("m", "[range(40)]", BULK)]))
        assert len(probe.m.calls) == 5

    def test_stop_the_lanes_of_a_parallel_map(self, engine, probe):
        assert stopped(engine, flow([probe.map("m", "[range(60)]", BULK, parallel=True, max_concurrency=3)]))
        assert 5 <= len(probe.m.calls) <= 5 + 2 * 3

    @pytest.mark.parametrize(
        ("node", "most"),
        [
            (loop("l", "[range(40)]"), 5),
            (loop("l", repeat_while="true", max_runs=40), 5),
            (loop("l", "[range(40)]", parallel=True, max_concurrency=3), 7),
        ],
        ids=["sequential", "while", "parallel"],
    )
    def test_stop_a_loop(self, engine, probe, node, most):
        assert stopped(engine, flow([node, probe.node("a", BULK)], "l.body -> a"))
        assert 5 <= len(probe.a.calls) <= most

    def test_are_the_loops_own_failure(self, engine, probe):
        node = probe.map("m", "[range(40)]", BULK, on_error={"expr": ".upstream_outputs.error_kind"})
        assert engine.succeeded(flow([node])).result == "limit"

    def test_count_each_result_once_and_only_the_ends(self, engine, probe):
        engine.deliveries.tamper = lambda event, invoke: (
            (invoke(), invoke())[1] if "m__item" in str(event) else invoke()
        )
        nodes = [probe.map("m", "[range(4)]", BULK, collect="length"), loop("l", "[range(6)]")]
        nodes += [transform("a", BULK), transform("b", "1")]
        assert engine.succeeded(flow(nodes, "l.body -> a -> b")).result == {"m": 4, "l": [1] * 6}


def test_small_results_are_not_counted(local_engine, probe):
    run = local_engine.succeeded(flow([probe.map("m", "[range(20)]")]))
    assert local_engine.sql("SELECT FROM stepweave.result_bytes WHERE run = %s", run.id) == []


@pytest.fixture
def moved(monkeypatch):
    """Collects the bytes of outputs that come from Postgres, and of inputs that go to jq. No value stays cached."""
    sizes, query, run, get = [], Session.all, sandbox.run, Memo.get

    def querying(self, name, /, **values):
        rows = query(self, name, **values)
        sizes.extend(len(getattr(row, "output", None) or "") for row in rows)
        return rows

    def running(alone, wrapped, packed):
        sizes.append(len(packed))
        return run(alone, wrapped, packed)

    def forgetting(self, key):
        is_output = isinstance(key, tuple) and (key[0] in ("result", "results") or getattr(key, "path", ""))
        return MISSING if is_output else get(self, key)

    monkeypatch.setattr(Session, "all", querying)
    monkeypatch.setattr(sandbox, "run", running)
    monkeypatch.setattr(Memo, "get", forgetting)
    return sizes


def test_a_loop_reads_only_the_earlier_results_that_it_names(engine, moved):
    rounds = 6 if engine.stack else 40
    body = """.iterate.prior_outputs as $all | {
        n: (($all[-1].n // 0) + 1), first: $all[0].n, two: ($all[-2:] | map(.n)), count: ($all | length),
        pad: ("x" * 999)
    }"""
    more = f"(.iterate.prior_outputs | last | .n) < {rounds} and (.iterate.prior_outputs | length) < 99"
    nodes = [loop("l", repeat_while=more, max_runs=99, collect="last | del(.pad)"), transform("a", body)]
    result = engine.succeeded(flow(nodes, "l.body -> a")).result
    assert result == {"n": rounds, "first": 1, "two": [rounds - 2, rounds - 1], "count": rounds - 1}
    assert sum(moved) < rounds * 12_000


def test_a_map_gives_jq_only_the_row_that_it_reads(engine, probe, moved):
    rows = [{"name": f"row {n}"} for n in range(5000)]
    input = {"rows": rows, "table": {f"k{n}": row for n, row in enumerate(rows)}}
    read = ".flow_graph_kwargs.rows[.iterate.item.at].name + .flow_graph_kwargs.table[.iterate.item.key].name"
    node = probe.map("m", '[range(3) | {at: (4000 + .), key: "k\\(.)"}]', read)
    assert engine.succeeded(flow([node]), input).result == [f"row {4000 + n}row {n}" for n in range(3)]
    assert sum(moved) < len(jsonio.dumps(rows)) / 20
