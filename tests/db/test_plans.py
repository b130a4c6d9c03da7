"""Just after a large map, before Postgres has analysed it, a statement reads about the rows that it is asked about."""

import re

import pytest

import stepweave
from stepweave.db.session import statement
from support import tools
from support.flows import flow, tool_node

ITEMS = 1000
NO_AUTOVACUUM = """
SELECT format('ALTER TABLE stepweave.%I SET (autovacuum_enabled = off)', tablename) FROM pg_tables
WHERE schemaname = 'stepweave'
"""
SUB_FLOWS = """
WITH children AS (
    INSERT INTO stepweave.runs (
        id, flow, version_id, machine, status, input, result, root, depth, parent, parent_path, parent_node, origin,
        reuses, stepped, pinned, tools, ended_at
    ) SELECT id || n, flow, version_id, machine, status, input, result, id, 1, id, 'm:' || n, 'm__item', md5(n::text),
             false, false, pinned, tools, ended_at
    FROM stepweave.runs, generate_series(1, %s) AS n WHERE id = %s RETURNING id
), entries AS (
    INSERT INTO stepweave.journal (run, path, node, scope, status, step, output)
    SELECT id, '', 'a', '', 'succeeded', 1, '1' FROM children
), steps AS (
    INSERT INTO stepweave.agent_steps (
        run, thread, number, path, node, attempt, kind, name, message, input_tokens, output_tokens, started_at
    ) SELECT id, 't', 0, '', 'a', 1, 'model', 'x', '{}', 1, 1, now() FROM children
), asks AS (
    INSERT INTO stepweave.asks (id, run, path, node, arguments) SELECT id, id, '', 'q', '{}' FROM children
)
INSERT INTO stepweave.messages (id, kind, status, content, run) SELECT id, 'send', 'sent', '{}', id FROM children
"""
ROWS_READ = """
SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'stepweave'::regnamespace
"""


def statements(large, small):
    """Gives each statement with its values, and the most rows that it may read."""
    under = {"path": "", "node": "m", "under": "m:"}
    yield "views.iterations", {"run": large, "loop": "m", "after": 499}, 100
    yield "views.iterations", {"run": large, "loop": "m", "after": -1, "status": "failed"}, 4 * ITEMS
    yield "views.events", {"run": large, "after": 0}, 100
    yield "traces.nodes", {"run": large, "path": "", "node": ""}, 100
    yield "outbox.unsent", {"after": "", "age": 0}, 100
    for run, most in ((small, 100), (large, 6 * ITEMS)):
        yield "views.run", {"run": run}, most
        yield "agents.usage", {"run": run}, most
        yield "asks.list_of_run", {"run": run, "after": ""}, most
        yield "transcripts.sent_by_run", {"run": run, "after": 0}, most
        yield "traces.tree", {"root": run, "first": ""}, most
        yield "erasing.runs", {"origin": run}, most
        yield "retries.flawed", {"run": run, **under}, most


@pytest.mark.parametrize("statistics", ["none", "stale"])
def test_no_plan_collapses_after_a_large_map(new_database, statistics):
    node = tool_node("m", "add", {"a": 1}, parallel=True) | {"type": "map", "input": "[range(.flow_graph_kwargs.n)]"}
    with stepweave.local(new_database(), [tools.add]) as engine, engine.services.db.connect() as connection:
        for (change,) in connection.execute(NO_AUTOVACUUM).fetchall():
            connection.execute(change)
        name = engine.upload(flow([node])).name
        small = engine.run(name, {"n": 2}).id
        if statistics == "stale":
            connection.execute("VACUUM ANALYZE")
        large = engine.run(name, {"n": ITEMS}).id
        connection.execute(SUB_FLOWS, [ITEMS, large])
        connection.execute("SET enable_seqscan = off; SET jit = off")
        excessive = []
        for plans in ("generic", "custom"):
            connection.execute(f"SET plan_cache_mode = force_{plans}_plan")
            for name, values, most in statements(large, small):
                unset = dict.fromkeys(re.findall(r"%\((\w+)\)s", statement(name).decode()))
                with connection.transaction():
                    before = connection.execute(ROWS_READ).fetchone()[0]
                    connection.session.all(name, **unset | {"limit": 10, "inbox": False} | values)
                    if (read := connection.execute(ROWS_READ).fetchone()[0] - before) > most:
                        excessive.append((plans, name, most, read))
    assert excessive == []
