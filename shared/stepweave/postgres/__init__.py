"""A private Postgres in a folder, for a machine that has only Python.

`programs` finds the binaries, which `fetch` downloads once. `server` makes, starts and stops one cluster, under the
`account` that Postgres accepts. `sharing` lets several processes use it, and counts them with `locks`.
"""

from stepweave.postgres.sharing import Postgres, embedded, embedded_postgres

__all__ = ["Postgres", "embedded", "embedded_postgres"]
