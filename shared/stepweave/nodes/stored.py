"""Reads a run's values. A finished value never changes, so each is fetched and parsed once per process."""

from collections.abc import Callable, Hashable
from itertools import groupby

from stepweave import jsonio, limits
from stepweave.flow.graph import Graph
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.memo import MISSING
from stepweave.runs import journal, tally
from stepweave.runs.journal import Release
from stepweave.runs.place import Place
from stepweave.runs.services import Services

_FEW = 100
"""More results than this, from the first on, are kept as one list that the next iteration extends."""


def run_input(services: Services, run: str) -> Json:
    return _cached(services, ("input", run), lambda: services.db.one("runs.input", run=run).input)


def item(services: Services, loop: Place, index: int, text: str | None = None) -> Json:
    """Pass `text` if it is already at hand."""
    at = {"run": loop.run, "loop": loop.key, "index": index}
    return _cached(services, ("item", loop, index), lambda: text or services.db.one("items.value", **at).value)


def outputs(services: Services, run: str, path: str, nodes: list[str]) -> Object:
    """Those of `nodes` that have an output, in the same order."""
    found = {node: services.values.get(Place(run, path, node)) for node in nodes}
    if unread := [node for node, value in found.items() if value is MISSING]:
        for row in services.db.all("journal.outputs", run=run, path=path, nodes=unread):
            found[row.node] = jsonio.loads(row.output)
            services.values.put(Place(run, path, row.node), found[row.node], len(row.output))
    return {node: value for node, value in found.items() if value is not MISSING}


def release_of(services: Services, loop: Place) -> Release:
    found: Release = services.values.get(("release", loop))
    if found is MISSING:
        row = services.db.one("journal.entries", run=loop.run, path=loop.path, nodes=[loop.node])
        found = journal.entry_of(row).release or Release([], [])
        services.values.put(("release", loop), found, len(row.release))
    return found


def end_result(ends: list[str], found: Object) -> Json:
    """The end-node rule: one end node's output, or an object of several."""
    return found.get(ends[0]) if len(ends) == 1 else {node: found[node] for node in ends if node in found}


def results(services: Services, graph: Graph, loop: Place, count: int) -> list[Json]:
    """The results of a loop's first `count` iterations, which have ended."""
    ends = graph.ends[loop.node]
    if not count:
        return []
    if (known := services.values.get(("results", loop, count))) is not MISSING:
        return list(known[0])
    if (earlier := services.values.get(("results", loop, count - 1))) is not MISSING:
        last = end_result(ends, outputs(services, loop.run, loop.iteration(count - 1), ends))
        found, size = [*earlier[0], last], earlier[1] + len(jsonio.encode(last))
    else:
        found, size = _all_results(services, ends, loop, count)
    if size > limits.RESULTS_BYTES:
        raise tally.too_large(loop).fault()
    services.values.put(("results", loop, count), (found, size), size + 8 * count)
    return found


def some_results(services: Services, graph: Graph, loop: Place, indices: range) -> list[Json]:
    """Returns the results of a range of iterations that have ended, and reads no others."""
    if indices.start == 0 and len(indices) > _FEW:
        return results(services, graph, loop, len(indices))
    ends = graph.ends[loop.node]
    found = {index: services.values.get(("result", loop, index)) for index in indices}
    if unread := [index for index, value in found.items() if value is MISSING]:
        rows = services.db.all("results.of_iterations", run=loop.run, loop=loop.key, indices=unread, nodes=ends)
        for index, own in groupby(rows, lambda row: row.index):
            texts = {row.node: row.output for row in own if row.node}
            found[index] = end_result(ends, {node: jsonio.loads(text) for node, text in texts.items()})
            services.values.put(("result", loop, index), found[index], sum(map(len, texts.values())))
    return list(found.values())


def _all_results(services: Services, ends: list[str], loop: Place, count: int) -> tuple[list[Json], int]:
    rows = services.db.all(
        "journal.iteration_outputs", run=loop.run, under=loop.under, nodes=ends, most=limits.RESULTS_BYTES
    )
    if rows and rows[0].output is None:
        raise tally.too_large(loop).fault()
    by_path: dict[str, Object] = {}
    for row in rows:
        by_path.setdefault(row.path, {})[row.node] = jsonio.loads(row.output)
    found = [end_result(ends, by_path.get(loop.iteration(index), {})) for index in range(count)]
    return found, sum(len(row.output) for row in rows)


def _cached(services: Services, key: Hashable, fetch: Callable[[], str]) -> Json:
    if (value := services.values.get(key)) is MISSING:
        text = fetch()
        services.values.put(key, value := jsonio.loads(text), len(text))
    return value
