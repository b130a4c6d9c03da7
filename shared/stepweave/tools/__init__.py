"""Tools: how users define theirs (`define`), where they are found (`toolbox`), and how one is called (`invoke`).

`builtins` describes the built-ins, whose behaviour is in `stepweave.nodes.builtins`. `stepweave.workers` makes
calls in other processes.
"""
