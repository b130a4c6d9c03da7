"""Loads what the released commit stored, and compares it with what this one reads."""

import json
import re
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import psycopg
import pytest
from fastapi.testclient import TestClient
from psycopg import sql

from stepweave import local
from stepweave.api.app import create_app
from support import probes, tools
from upgrade.client import Api
from upgrade.scenario import ENVIRONMENT, RECEIVER

FIXTURES = Path(__file__).with_name("fixtures")
DUMP = (FIXTURES / "database.sql").read_text(encoding="utf-8")
FACTS, SAVED, HISTORY = (json.loads((FIXTURES / f"{name}.json").read_bytes()) for name in ("facts", "saved", "history"))
RUNS, KEYS = FACTS["runs"], FACTS["keys"]
EXPORTS = {file.name.partition(".")[0]: file.read_bytes() for file in sorted((FIXTURES / "flows").iterdir())}

_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
_USERS_JSON = ("input", "result", "output", "answer", "schema")


def load(database, stopped_seconds_ago=0, receiver=RECEIVER):
    """Loads the dump with its times moved, as if the server had stopped that long ago, and gives the shift."""
    shift = int(time.time()) - stopped_seconds_ago - FACTS["stopped_at"]
    with psycopg.connect(database) as connection:
        connection.execute(DUMP.replace(RECEIVER, receiver))
        times = connection.execute(
            """
            SELECT table_name, array_agg(column_name::text), array_agg(udt_name::text)
            FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
            WHERE table_schema = 'stepweave' AND table_type = 'BASE TABLE'
              AND (udt_name = 'timestamptz' OR udt_name = 'float8' AND column_name <> 'cost_usd')
            GROUP BY table_name
            """
        )
        amounts = {"timestamptz": sql.SQL("make_interval(secs => {})").format(shift), "float8": shift}
        for table, columns, types in times.fetchall():
            moves = (
                sql.SQL("{0} = {0} + {1}").format(sql.Identifier(column), amounts[type])
                for column, type in zip(columns, types, strict=True)
            )
            connection.execute(
                sql.SQL("UPDATE {} SET {}").format(sql.Identifier("stepweave", table), sql.SQL(", ").join(moves))
            )
    return timedelta(seconds=shift)


@contextmanager
def started(database, *, resume=True, **environment):
    """Starts this commit on a database, which migrates it, and gives its API with the engine as `engine`."""
    forget_calls()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (ENVIRONMENT | environment).items():
            patch.setenv(name, value)
        with (
            local(database, [tools.probe], resume=resume) as engine,
            TestClient(create_app(engine.services, lambda: "key"), headers={"Authorization": "Bearer key"}) as client,
        ):
            api = Api(client)
            api.engine = engine
            yield api


def forget_calls():
    for label in set(re.findall(r"old_\w+/\w+", DUMP)):
        probes.find(label).calls.clear()


def calls(label):
    """Gives the values with which a probe has been called since the upgrade."""
    return probes.find(f"old_{label}").values


def keeps_its_key(label, value):
    """Tells whether a call was made once on each side of the upgrade, under the same idempotency key."""
    before = [call["key"] for call in FACTS["calls"] if (call["label"], call["value"]) == (f"old_{label}", value)]
    return len(before) == 1 and before == [one.key for one in probes.find(f"old_{label}").calls if one.value == value]


def differences(old, new, shift=timedelta(), ignore=(), at=""):
    """Lists where `new` has lost or changed a part of `old`. An object of the API's own may have gained members."""
    name = at.rpartition(".")[2]
    if name in _USERS_JSON or (name == "data" and at.startswith(".states/")):
        return [] if json.dumps(old) == json.dumps(new) else [(at, old, new)]
    if isinstance(old, dict) and isinstance(new, dict):
        parts = [(key, old[key], new.get(key, ...)) for key in old if key not in ignore]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        parts = zip(range(len(old)), old, new, strict=True)
    elif all(isinstance(one, str) and _TIME.fullmatch(one) for one in (old, new)):
        error = datetime.fromisoformat(new) - datetime.fromisoformat(old) - shift
        return [] if abs(error) <= timedelta(microseconds=1) else [(at, old, new)]  # Deadlines are floats.
    else:
        return [] if (type(old), old) == (type(new), new) else [(at, old, new)]
    return [found for key, was, now in parts for found in differences(was, now, shift, ignore, f"{at}.{key}")]
