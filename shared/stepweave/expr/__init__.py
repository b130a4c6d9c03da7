"""jq expressions: check them, learn what they read, and evaluate them within limits.

`syntax` gives a text's tree, from which `demand` learns what it reads and `plain` answers simple forms in this process.
`narrowing` cuts the input down: it finds the `sites` that take a part of a list or an object, and computes their
`terms` here. `evaluation` hands what is not plain, wrapped by `program`, to a `pool` of processes that run `worker`,
because libjq holds the GIL, cannot be interrupted, and aborts when it runs out of memory. `times` adds the functions
for dates and zones to the programs that call them.
"""

from stepweave.expr.calls import state_calls
from stepweave.expr.demand import reads
from stepweave.expr.evaluation import evaluate, syntax_error
from stepweave.expr.narrowing import narrow
from stepweave.expr.pruning import LazyList, Reads, merge, prune
from stepweave.expr.syntax import Tree, parse

__all__ = [
    "LazyList",
    "Reads",
    "Tree",
    "evaluate",
    "merge",
    "narrow",
    "parse",
    "prune",
    "reads",
    "state_calls",
    "syntax_error",
]
