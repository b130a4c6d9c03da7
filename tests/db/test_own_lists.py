"""A quiet caller's lists do not read the rows of a busy one, nor does a list of all."""

import re
from itertools import product

import stepweave
from stepweave.db.session import statement
from support.flows import flow, transform

BUSY = """
WITH runs AS (
    INSERT INTO stepweave.runs (
        id, flow, version_id, machine, input, root, depth, origin, reuses, stepped, pinned, tools, starter
    )
    SELECT 'a' || n, flow, version_id, machine, '{}', 'a' || n, 0, 'a' || n, false, false, '{}', '{}', 'busy'
    FROM stepweave.runs, generate_series(1000, 2999) AS n WHERE id = %s RETURNING id, starter
), asks AS (
    INSERT INTO stepweave.asks (id, run, path, node, arguments, starter) SELECT id, id, '', 'q', '{}', starter FROM runs
)
INSERT INTO stepweave.messages (id, kind, status, content, run, starter)
SELECT id, 'send', 'sent', '{}', id, starter FROM runs
"""
LISTS = {
    "views.runs": {"before": "~", "roots": False},
    "asks.list": {"after": ""},
    "asks.list_open": {"after": ""},
    "asks.list_newest": {"after": "~"},
    "transcripts.sent": {"after": 0},
    "transcripts.sent_newest": {"after": 2**62},
}
ROWS_READ = """
SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'stepweave'::regnamespace
"""


def test_a_list_reads_about_as_many_rows_as_it_gives(new_database):
    with stepweave.local(new_database(), []) as engine, engine.services.db.connect() as connection:
        run = engine.run(engine.upload(flow([transform("a", "1")])).name)
        with connection.transaction(force_rollback=True):
            connection.execute(BUSY, [run.id])
            connection.execute("ANALYZE stepweave.runs, stepweave.asks, stepweave.messages")
            connection.execute("SET enable_seqscan = off; SET jit = off")
            for plans, name, starter in product(("generic", "custom"), LISTS, ("quiet", "busy", None)):
                connection.execute(f"SET plan_cache_mode = force_{plans}_plan")
                unset = dict.fromkeys(re.findall(r"%\((\w+)\)s", statement(name).decode()))
                given = unset | LISTS[name] | {"inbox": False, "starter": starter, "limit": 5}
                before = connection.execute(ROWS_READ).fetchone()[0]
                assert len(connection.session.all(name, **given)) == (0 if starter == "quiet" else 5)
                assert connection.execute(ROWS_READ).fetchone()[0] - before < 100, (plans, name, starter)
