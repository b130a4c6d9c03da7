"""Runs Python tools in worker processes, one call in each at a time.

In the server, a `pool` queues the calls, and `processes` holds the two kinds of process that it starts. A `template`
imports the tools once, and forks each `worker`. They talk in `frames`. `reloading` replaces the template when the
project's `sources` change.
"""
