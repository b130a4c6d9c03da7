"""The released commit's database, backup and exported flows open whole."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from stepweave.db.migrate import migrations
from upgrade import released
from upgrade.released import EXPORTS, FIXTURES, HISTORY, SAVED, differences
from upgrade.scenario import ACCOUNTS, AWKWARD, VISITS


@pytest.fixture(scope="module")
def migrated(new_database):
    """No run is taken over, so all stays as it was stored."""
    shift = released.load(database := new_database())
    with released.started(database, resume=False) as api:
        yield api, shift


@pytest.fixture(scope="module")
def restored(new_database, tmp_path_factory):
    command = [Path(sys.executable).with_name("stepweave"), "restore", FIXTURES / "backup.jsonl"]
    environment = os.environ | {"STEPWEAVE_DATABASE_URL": (database := new_database())}
    done = subprocess.run(command, env=environment, cwd=tmp_path_factory.mktemp("restore"), capture_output=True)
    assert done.returncode == 0, done.stderr
    with released.started(database, resume=False) as api:
        yield api


def changes(api, answers, **options):
    return differences(answers, {path: api.get(path) for path in answers}, **options)


def exported(api):
    """Keeps the order of the keys, and drops only the white space."""
    return {name: json.dumps(api.get(f"flows/{name}/export")) for name in EXPORTS}


AS_EXPORTED = {name: json.dumps(json.loads(text)) for name, text in EXPORTS.items()}


def test_the_database_goes_from_migration_12_to_the_last(migrated):
    api, _ = migrated
    with api.engine.services.db.connect() as connection:
        rows = connection.execute("SELECT number, at FROM stepweave.migrations ORDER BY number").fetchall()
    assert [row.number for row in rows] == [number for number, _ in migrations()]
    assert [row.number for row in rows if row.at == rows[0].at] == list(range(1, 13))


def test_the_database_gives_the_answers_that_it_gave(migrated):
    api, shift = migrated
    assert changes(api, SAVED | HISTORY, shift=shift, ignore=["next_ticks"]) == []
    assert exported(api) == AS_EXPORTED


def test_the_backup_gives_the_answers_that_its_source_gave(restored):
    """Whether a schedule runs on the target is the restorer's choice."""
    assert changes(restored, SAVED, ignore=["next_ticks", "enabled"]) == []
    assert exported(restored) == AS_EXPORTED


def test_what_was_restored_goes_on(restored):
    ops = [{"op": "set", "path": ["again"], "value": 1}]
    for key, id in (("guest", "first"), ("ada", 7)):
        repeated = restored.post(f"{ACCOUNTS}/{key}/deltas", {"ops": ops, "op_id": id})
        assert (repeated["applied"], repeated["data"]) == (False, AWKWARD | {"ada": 1, "guest": 1})

    restored.answer(run := restored.start("old_bound", {"user": "grace"}), "q", "hello")
    assert restored.result(run) == {"answer": "hello", "seen": None}
    assert restored.get(f"{VISITS}/grace")["data"]["notes"]["items"][0]["text"] == "hello"
    restored.answer(run := restored.start("old_nested"), "q", "hello")
    assert restored.result(run) == "hello"


def test_the_exported_flows_upload_with_their_bindings(new_database):
    with released.started(new_database()) as api:
        states, visits = api.engine.states, SAVED["states"]["items"][1]
        states.save_template("notes", SAVED["state-templates/notes"])
        states.declare("visits", {key: visits[key] for key in ("schema", "subject_kinds", "default_subject_kind")})
        states.attach("visits", "notes", visits["attachments"]["notes"])
        api.engine.save_template("old_wrap", SAVED["jq-templates/old_wrap"]["jq"])
        called_first = sorted(
            EXPORTS, key=lambda name: name not in ("old_child", "old_lookup", "old_paying", "old_failing")
        )
        for name in called_first:
            api.client.post("/api/babelfish/upload?attach=true", content=EXPORTS[name]).raise_for_status()
        assert exported(api) == AS_EXPORTED

        api.answer(run := api.start("old_ask"), "q", "hello")
        assert api.result(run) == {"t": "hello"}
