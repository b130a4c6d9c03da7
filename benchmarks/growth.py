"""What ten times the nodes, items, input and stored runs cost, and 10,000 parked runs: `uv run -m benchmarks.growth`.

Each side of a comparison is a process with a database of its own, which is never analysed, and the two take turns.
Time is the median of the rounds. Memory is the most that Python had allocated during a round, beyond what it held
before: the median of three further rounds.
"""

import argparse
import gc
import itertools
import multiprocessing
import os
import subprocess
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from statistics import median
from typing import Any, TypeAlias

from benchmarks import checking, states, workloads
from stepweave import Engine, local, tool
from stepweave.runs.lists import list_iterations, list_runs

PARKED = 10_000
_SETTLE_SECONDS = 3
"""Longer than the runner keeps an idle thread."""

Work: TypeAlias = Callable[[], object]
Setup: TypeAlias = Callable[[Engine, int], Work]
Side: TypeAlias = Callable[..., Any]
"""Calls a function in that side's process."""


@tool
def count(n: int) -> checking.Count:
    """Stands for the tool of `checking`'s flows, whose sums would pass what jq holds exactly."""
    return checking.Count(n=n % 1000)


def running(engine: Engine, flow: dict[str, Any], input: Any = None, result: Any = None) -> Work:
    engine.upload(flow)

    def work() -> None:
        run = engine.run(flow["name"], input)
        assert run.status == "succeeded" and result in (None, run.result), run.error or run.result

    return work


def many(times: int, work: Work) -> None:
    with ThreadPoolExecutor(workloads.LANES) as pool:
        list(pool.map(lambda _: [bool(work()) for _ in range(times // workloads.LANES)], range(workloads.LANES)))


def nodes(shape: str, engine: Engine, size: int) -> Work:
    return running(engine, {"kind": "flow", "name": shape, "nodes": checking.SHAPES[shape](size)})


def map_items(engine: Engine, size: int) -> Work:
    return running(engine, workloads.fan(), {"n": size}, size * (size + 1) // 2)


def loop_items(engine: Engine, size: int) -> Work:
    loop = {"type": "loop", "input": "[range(.flow_graph_kwargs.n)]", "collect": "add"}
    loop_of_8 = loop | {"parallel": True, "max_concurrency": workloads.LANES}
    flow = workloads.line("loop", [loop_of_8, {"type": "tool", "tool": "step", "expr": "{n: .iterate.item}"}])
    flow["edges"][0]["route"] = "body"
    return running(engine, flow, {"n": size}, size * (size + 1) // 2)


def input_bytes(engine: Engine, size: int) -> Work:
    """The input passes through jq, is stored as an output, and is read again."""
    rows = [{"id": f"{n:08}", "text": "x" * 73} for n in range(size // 100)]
    expressions = [".flow_graph_kwargs.rows | reverse", ".upstream_outputs.s0", ".upstream_outputs.s1 | length"]
    flow = workloads.line("large", [{"type": "transform", "expr": expr} for expr in expressions])
    return running(engine, flow, {"rows": rows}, len(rows))


def stored_runs(engine: Engine, size: int) -> Work:
    """A new run, the oldest run, and two lists: a full page, and one that nothing matches."""
    run = running(engine, workloads.chain(5), result=5)
    oldest = engine.run("chain_5").id
    many(size, run)
    listed = partial(list_runs, engine.services)
    return lambda: (run(), engine.get(oldest), listed(flow="chain_5"), listed(status="failed"))


def iterations_page(engine: Engine, size: int) -> Work:
    """The first page after a map, and a page by a status that no item has."""
    engine.upload(workloads.fan())
    listed = partial(list_iterations, engine.services, engine.run("fan", {"n": size}).id, "s0")
    return lambda: (listed(), listed(status="failed"))


def last_result(engine: Engine, size: int) -> Work:
    """Each item reads the result before it, which has 1 KB."""
    loop = {"type": "loop", "input": "[range(.flow_graph_kwargs.n)]", "collect": "last.n"}
    body = {"type": "transform", "expr": '{n: (.iterate.prior_outputs[-1].n + 1), text: ("x" * 1000)}'}
    flow = workloads.line("last_result", [loop, body])
    flow["edges"][0]["route"] = "body"
    return running(engine, flow, {"n": size}, size)


def _rows(size: int) -> list[dict[str, Any]]:
    """Returns rows of 100 bytes."""
    return [{"id": f"{n:08}", "n": 1, "text": "x" * 66} for n in range(size)]


def row_of_list(read: str, engine: Engine, size: int) -> Work:
    """A map with an item for each row of its input."""
    flow = workloads.fan()
    flow["nodes"][0]["expr"] = f"{{n: (.iterate.item * .flow_graph_kwargs.{read})}}"
    return running(engine, flow, {"n": size, "one": 1, "rows": _rows(size)}, size * (size + 1) // 2)


def keyed_write(engine: Engine, size: int) -> Work:
    row = {"type": "object", "properties": {"id": {"type": "string"}, "n": {"type": "integer"}}, "required": ["id"]}
    schema = {"type": "object", "properties": {"rows": {"type": "array", "items": row}}}
    engine.states.declare("s", states.DECLARATION | {"schema": schema})
    engine.states.put("s", states.subject(0), {"rows": _rows(size)})
    op, numbers = {"op": "merge_by_key", "path": ["rows"], "key_field": "id"}, itertools.count()
    return lambda: engine.states.apply(
        "s", states.subject(0), [op | {"value": [{"id": "00000007", "n": next(numbers)}]}]
    )


CASES: dict[str, tuple[Setup, int, int]] = {
    **{f"nodes: {shape}": (partial(nodes, shape), 50, 9) for shape in checking.SHAPES},
    "items: map": (map_items, 1_000, 5),
    "items: loop": (loop_items, 200, 5),
    "input bytes": (input_bytes, 400_000, 9),
    "stored runs": (stored_runs, 1_000, 101),
    "iterations": (iterations_page, 1_000, 21),
    "read: last": (last_result, 200, 3),
    "read: row": (partial(row_of_list, "rows[.iterate.item].n"), 1_000, 3),
    "read: scalar": (partial(row_of_list, "one"), 1_000, 3),
    "keyed write": (keyed_write, 1_000, 41),
}
"""Each with its smaller size, and its number of rounds."""


class Bench:
    """What one side can be asked to do."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def set_up(self, setup: Setup, size: int) -> None:
        self.work = setup(self.engine, size)
        self.work()

    def seconds(self) -> float:
        start = time.perf_counter()
        self.work()
        return time.perf_counter() - start

    def peak_bytes(self) -> int:
        tracemalloc.start()
        self.work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    def park(self, runs: int) -> None:
        self.engine.upload(workloads.asking())
        many(runs, lambda: self.engine.run("asking").asks[0])

    def at_rest(self) -> tuple[int, int]:
        """Threads, and resident bytes."""
        time.sleep(_SETTLE_SECONDS)
        gc.collect()
        return threading.active_count(), 1024 * int(subprocess.check_output(["ps", "-o", "rss=", str(os.getpid())]))


def short_chain(engine: Engine, size: int) -> Work:
    return running(engine, workloads.chain(size), result=size)


def _serve(pipe: Connection) -> None:
    os.environ.pop("STEPWEAVE_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as folder, local(tools=[workloads.step, count], data=folder) as engine:
        with engine.services.db.connect() as connection:
            connection.execute("ALTER SYSTEM SET autovacuum = off")
            connection.execute("SELECT pg_reload_conf()")
        bench = Bench(engine)
        while request := pipe.recv():
            pipe.send(request[0](bench, *request[1:]))


@contextmanager
def side() -> Iterator[Side]:
    near, far = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(far,))
    process.start()
    far.close()

    def call(*request: Any) -> Any:
        near.send(request)
        return near.recv()

    try:
        yield call
        near.send(None)
    finally:
        near.close()
        process.join()


def timings(small: Side, large: Side, rounds: int) -> str:
    taken = [(small(Bench.seconds), large(Bench.seconds)) for _ in range(rounds)]
    few, more = (1000 * median(column) for column in zip(*taken, strict=True))
    return f"{few:8.1f} ms{more:9.1f} ms   ratio {more / few:5.2f}"


def compare(name: str) -> None:
    setup, size, rounds = CASES[name]
    with side() as small, side() as large:
        small(Bench.set_up, setup, size)
        large(Bench.set_up, setup, 10 * size)
        timing = timings(small, large, rounds)
        few, more = (median(one(Bench.peak_bytes) for _ in range(3)) / 1e6 for one in (small, large))
    print(f"{name:14}{size:>8,}{timing}{few:9.2f} MB{more:7.2f} MB   ratio {more / few:5.2f}", flush=True)


def parked() -> None:
    with side() as empty, side() as full:
        for one in (empty, full):
            one(Bench.set_up, short_chain, 5)
        threads, resident = full(Bench.at_rest)
        full(Bench.park, PARKED)
        threads_after, resident_after = full(Bench.at_rest)
        print(f"{PARKED:,} parked runs: {threads} threads before and {threads_after} after,", end=" ")
        print(f"{(resident_after - resident) / 1e6:.1f} MB more resident")
        print(f"a new run, beside none and beside them:{timings(empty, full, 501)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="the starts of comparisons' names, such as `items`")
    only = tuple(parser.parse_args().only)
    for name in CASES:
        if name.startswith(only):
            compare(name)
    if "parked".startswith(only):
        parked()


if __name__ == "__main__":
    main()
