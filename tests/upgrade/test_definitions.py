"""This commit's handlers run the definitions that the released commit compiled, on both back ends.

On AWS a parked execution stays in the state machine that it started in, and calls the functions that are deployed.
"""

import json
from contextlib import closing

import pytest

from stepweave.compiler.lower import Machine
from stepweave.db.database import Database
from stepweave.db.migrate import migrate
from stepweave.store import flows
from support.driver import eventually
from support.models import Call
from upgrade import released
from upgrade.released import SAVED, calls
from upgrade.scenario import MODEL

RESULTS = {
    "old_ask": {"t": "q"},
    "old_nested": "q",
    "old_map": ["q1", "q2", "q3", "q4"],
    "old_loop": ["q1", "q2", "q3"],
    "old_quorum": ["q1", "q2"],
    "old_sleep": 1,
    "old_agent": "done",
}
NAMES = [*RESULTS, "old_child", "old_lookup"]


@pytest.fixture(scope="module")
def rows(new_database):
    """The released flows with their versions and machines, as the migrations leave them."""
    released.load(database := new_database())
    chosen = "SELECT id FROM stepweave.flows WHERE name = ANY(%(names)s)"
    conditions = {
        "machines": f"hash IN (SELECT machine FROM stepweave.versions WHERE flow_id IN ({chosen}))",
        "flows": f"id IN ({chosen})",
        "versions": f"flow_id IN ({chosen})",
    }
    with closing(Database(database, connections=1)) as db:
        migrate(db)
        with db.connect() as connection:
            return {
                table: connection.execute(
                    f"SELECT json_agg(t)::text AS json FROM stepweave.{table} t WHERE {condition}", {"names": NAMES}
                ).fetchone()[0]
                for table, condition in conditions.items()
            }


def finish(engine, run):
    """Answers each ask with its own question, the first by name first, and gives the result."""

    def ended():
        found = engine.get(run)
        if found.status == "waiting" and found.asks:
            ask = min(found.asks, key=lambda ask: ask.question)
            engine.reply(ask, ask.question)
        return found.ended_at

    eventually(ended, "the run to end")
    return engine.result(run)


def test_the_released_definitions_run_from_start_to_end(engine, models, rows):
    for table, text in rows.items():
        given = f"json_populate_recordset(NULL::stepweave.{table}, %s)"
        engine.sql(f"INSERT INTO stepweave.{table} SELECT * FROM {given} ON CONFLICT DO NOTHING", text)
    machines = {row["hash"]: row["definition"] for row in json.loads(rows["machines"])}
    for hash, definition in machines.items():
        flows.install(engine.services, Machine(definition, hash))
    engine.save_template("old_wrap", SAVED["jq-templates/old_wrap"]["jq"])
    models.script([Call("probe", {"label": "old_agent/tool", "value": 1}), Call("old_lookup", {})], "done", id=MODEL)
    released.forget_calls()

    runs = {name: engine.start(name, {"seconds": 1, "prompt": "Hello"}) for name in RESULTS}
    assert {name: finish(engine, run) for name, run in runs.items()} == RESULTS
    assert [calls(label) for label in ("ask/untaken", "loop/call", "agent/tool")] == [[], [1, 2, 3], [1]]
    used = engine.sql(
        "SELECT hash, definition FROM stepweave.runs JOIN stepweave.machines ON hash = machine WHERE root = ANY(%s)",
        list(runs.values()),
    )
    assert len(used) == len(NAMES) and {(row.hash, row.definition) for row in used} <= machines.items()
