"""Hands a loop's items to lanes.

A lane is one iteration of a `Map` state. It holds one item at a time and claims the next in the commit that
finishes the last, so items start in order and as soon as a slot is free, whatever parks. A lane that has used up its
share of its execution's history hands its next item to a new execution.
"""

from collections.abc import Sequence

from stepweave.compiler import cursor
from stepweave.compiler.budget import MAP_WIDTH
from stepweave.compiler.plan import Plan
from stepweave.db.session import Row
from stepweave.flow.model import Iterating
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.runs import parks, tally
from stepweave.runs.backend import Start
from stepweave.runs.commit import Commit
from stepweave.runs.place import Place


def begin(commit: Commit, loop: Place, values: list[str], labels: Sequence[str | None]) -> None:
    add(commit, loop, 0, values, labels)
    node = _node(commit, loop)
    _open(commit, loop, (node.max_concurrency or MAP_WIDTH) if node.parallel else 1)


def add(commit: Commit, loop: Place, first: int, values: list[str], labels: Sequence[str | None]) -> None:
    commit.db.all("items.add", run=loop.run, loop=loop.key, first=first, values=values, labels=list(labels))


def finish_item(commit: Commit, loop: Place, index: int, *, retire: bool) -> int | None:
    """Returns the item that the lane holds afterwards. Repeating the call gives the same answer, or a later one."""
    at = {"run": loop.run, "loop": loop.key}
    item = commit.db.one("items.get", **at, index=index)
    ends = commit.plan(loop.run).graph.ends[loop.node]
    done = commit.db.one(
        "results.finish_item", **at, index=index, path=loop.iteration(index), nodes=ends, **tally.COUNTING
    )
    if not done:
        held = commit.db.one("items.held_by", **at, lane=item.lane)
        return int(held.index) if held else None
    if tally.is_over(done.total):
        tally.stop(commit, loop)
        return None

    following = commit.db.one("items.next_todo", **at, most=1)
    left = None if following else standing(commit, loop)
    if not left or left.resting or item.state == "resting":
        commit.touched.add((loop.run, loop.iteration(index)))
    if left:
        if not left.running and not left.resting:
            parks.unpark(commit, loop)
    elif retire:
        _open(commit, loop, 1)
    else:
        commit.db.all("items.claim", **at, indices=[following.index], lane=item.lane, execution=item.execution)
        return int(following.index)
    return None


def standing(commit: Commit, loop: Place) -> Row:
    return commit.db.one("items.standing", run=loop.run, loop=loop.key, most=MAP_WIDTH)


def widen(commit: Commit, loop: Place, now: Row) -> bool:
    """Without a cap, parked iterations hold up no others: once half the lanes rest, new ones take their place."""
    node = _node(commit, loop)
    if not now.todo or not node.parallel or node.max_concurrency or now.running > MAP_WIDTH // 2:
        return False
    _open(commit, loop, MAP_WIDTH - now.running)
    return True


def execution_input(plan: Plan, loop: Place, indices: Sequence[int]) -> Json:
    turns = plan.allowances[loop.node].iterations // len(indices)
    return {
        "run": loop.run,
        "entry": plan.lane_entry(loop.node),
        "lanes": [cursor.at(loop.run, loop.iteration(index)) | {"turns": turns} for index in indices],
    }


def _open(commit: Commit, loop: Place, count: int) -> None:
    plan, at = commit.plan(loop.run), {"run": loop.run, "loop": loop.key}
    indices = [row.index for row in commit.db.all("items.next_todo", **at, most=min(count, 2**31))]
    width = plan.allowances[loop.node].lanes
    for offset in range(0, len(indices), width):
        share = indices[offset : offset + width]
        execution = f"{loop.run}-{derived_id(loop.iteration(share[0]))}"
        commit.db.all("items.claim", **at, indices=share, lane=None, execution=execution)
        commit.send(loop.run, Start(commit.facts(loop.run).machine, execution, execution_input(plan, loop, share)))


def _node(commit: Commit, loop: Place) -> Iterating:
    node = commit.plan(loop.run).graph.nodes[loop.node]
    assert isinstance(node, Iterating)
    return node
