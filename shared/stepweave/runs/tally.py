"""Stops a loop whose results have passed their limit.

The statement that marks an item as done also adds its result to the loop's bytes, so each is counted once. Results
that are too small to matter are left out, and meet the limit only when the loop collects them.
"""

from stepweave import limits
from stepweave.runs import ending
from stepweave.runs.commit import Commit
from stepweave.runs.failure import Failure
from stepweave.runs.place import Place

COUNTING = {"small": 100, "shards": 32}
"""Results of up to `small` bytes are not counted. A whole loop of them is a fiftieth of the limit."""


def is_over(total: int | None) -> bool:
    return total is not None and total > limits.RESULTS_BYTES


def stop(commit: Commit, loop: Place) -> None:
    """Fails the loop, unless something has stopped it already."""
    if not commit.halted(loop) and commit.entry(loop).park == "loop":
        ending.fail_loop(commit, loop, too_large(loop))


def too_large(loop: Place) -> Failure:
    most = limits.RESULTS_BYTES // 1_000_000
    return Failure("limit", f'Node "{loop.node}": its iterations\' results together pass the limit of {most} MB.')
