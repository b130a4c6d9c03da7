"""The `http` tool in a run."""

import base64
import json
import logging
import time
from functools import cache

import boto3
import pytest
from psycopg import sql

from support.flows import flow, fresh_name, tool_node
from support.web import Site

TOKEN = "s3cr3t/tok+en=41"


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("STEPWEAVE_HTTP_ALLOW", "127.0.0.1")
    with Site() as server:
        yield server


@pytest.fixture
def secret(engine, monkeypatch):
    name = fresh_name()
    if engine.backend == "moto":
        stored = json.dumps({"value": TOKEN, "hosts": ["127.0.0.1"]})
        boto3.client("secretsmanager").create_secret(Name=engine.services.secrets.prefix + name, SecretString=stored)
    else:
        monkeypatch.setenv(f"STEPWEAVE_SECRET_{name.upper()}", TOKEN)
        monkeypatch.setenv(f"STEPWEAVE_SECRET_{name.upper()}_HOSTS", "example.com, 127.0.0.1")
    return name


def everything_stored(engine):
    with engine.services.db.connect() as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'stepweave'").fetchall()
        query = sql.SQL("SELECT stored::text FROM stepweave.{} AS stored")
        return str([connection.execute(query.format(sql.Identifier(table))).fetchall() for (table,) in tables])


def test_an_outage_is_retried_under_one_idempotency_key(engine, site):
    answers = [(503, {}, b""), (201, {"X-Made": "yes"}, {"id": 2**70})]
    site.pages["/orders"] = lambda _: answers.pop(0)
    request = {"url": f"{site.url}/orders", "method": "post", "json": {"n": 1}}
    result = engine.succeeded(flow([tool_node("a", "http", request)])).result
    assert (result["status"], result["headers"]["x-made"], result["body"]) == (201, "yes", {"id": 2**70})
    assert [seen.body for seen in site.seen] == [b'{"n":1}'] * 2
    assert len({seen.headers["Idempotency-Key"] for seen in site.seen} - {None}) == 1


def test_a_server_is_left_alone_for_as_long_as_it_asks(engine, site):
    opens = cache(lambda: time.time() + 1)
    site.pages["/"] = lambda _: (429, {"Retry-After": "1"}, b"") if time.time() < opens() else (200, {}, b"ok")
    node = tool_node("a", "http", {"url": site.url}, retry={"max_attempts": 2, "backoff_seconds": 0})
    assert engine.succeeded(flow([node])).result["body"] == "ok"
    assert len(site.seen) == 2


@pytest.mark.parametrize("status", [200, 401])
def test_an_echoed_secret_reaches_no_record_or_log(engine, site, secret, status, caplog, capfd):
    def echo(seen):
        header = seen.headers["Authorization"]
        return status, {"X-Echo": header}, {header: [seen.target, base64.b64encode(header.encode()).decode()]}

    caplog.set_level(logging.INFO)
    site.pages["/echo"] = echo
    use = {"secret": secret, "prefix": "Bearer "}
    request = {"url": f"{site.url}/echo", "headers": {"Authorization": use}, "query": {"key": {"secret": secret}}}
    run = engine.succeeded(flow([tool_node("a", "http", request, on_error={"expr": ".upstream_outputs.error"})]))

    assert site.seen[0].headers["Authorization"] == f"Bearer {TOKEN}"
    assert run.result["body"] == {"Bearer [secret]": ["/echo?key=[secret]", "[secret]="]}
    traces = everything_stored(engine) + caplog.text + "".join(capfd.readouterr()) + str(engine.deliveries.events)
    assert "s3cr3t" not in traces


def test_a_missing_secret_says_how_to_provide_it(engine, site):
    request = {"url": site.url, "headers": {"X-Key": {"secret": "absent"}}}
    error = engine.failed(flow([tool_node("a", "http", request)])).error
    assert (error.kind, site.seen) == ("not_found", [])
    assert ("STEPWEAVE_SECRET_ABSENT" if engine.backend == "local" else "Secrets Manager") in error.message


def test_loopback_is_refused_unless_the_operator_allows_it(engine, site, monkeypatch):
    monkeypatch.delenv("STEPWEAVE_HTTP_ALLOW")
    error = engine.failed(flow([tool_node("a", "http", {"url": site.url})])).error
    assert (error.kind, site.seen) == ("bad_input", [])
