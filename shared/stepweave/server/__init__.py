"""The HTTP server of `stepweave dev` and `stepweave serve`: the API and the local runner in one process.

`running` starts and stops it. A request comes in through `connections`, which holds clients to deadlines and a cap,
then `proxies`, then `front`, which answers health and metrics itself and passes the rest to the API. Beside them,
`monitor` watches Postgres and the runner, and `pruning` deletes what is past its retention.
"""
