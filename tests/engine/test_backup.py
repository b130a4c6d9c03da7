import json
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from types import SimpleNamespace

import pytest

import stepweave
from stepweave.api import backup as routes
from stepweave.backup.file import summed
from stepweave.cli.backup import bring_back, take
from stepweave.cli.connect import served
from stepweave.conversations import channels
from stepweave.errors import Conflict, Invalid
from stepweave.notices import webhooks
from stepweave.schedules import store as schedules
from stepweave.store import flows, overlay
from stepweave.tools.toolbox import load_tools
from support.channels import Door
from support.flows import flow, fresh_name, transform
from support.states import State, subject

EXAMPLES = Path(__file__).parents[2] / "examples"
ODD = {"z": "\0\ud800\u2028", "1": 10**30, "big": '"\\é' * 200_000}
SET = {"op": "set", "path": ["n"], "value": 1}


@contextmanager
def deployment(database):
    with stepweave.local(database, load_tools(EXAMPLES / "tools.py")) as engine, served(engine) as api:
        yield engine, api


@pytest.fixture(scope="module")
def source(new_database, tmp_path_factory):
    with deployment(new_database()) as (engine, api):
        engine.states.declare("visits", json.loads((EXAMPLES / "visits.state.json").read_text()))
        for name in ("greet", "refund", "refund_batch", "support"):
            engine.upload(EXAMPLES / f"{name}.babelfish-flow.json", attach=True)
        engine.run("greet", {"name": "Ada"})
        engine.save_template("twice", ". * 2")
        for number in "123":
            engine.upload(flow([transform("a", number)]) | {"name": "counted"})
        overlay.change(engine.services.db, "greet", overlay.Overlay(folder="a/b", tags=["x"]), ["folder", "tags"])
        engine.services.db.all("overlay.add_folders", paths=["empty"])
        channels.save(engine.services, "shop", channels.ChannelDocument(provider="api", route={"flow": "support"}))
        server = {"url": "https://mcp.invalid", "headers": {}, "tools": []}
        engine.services.db.all("mcp.save", name="crm", document=json.dumps(server, separators=(",", ":")))
        webhooks.save(engine.services, "ends", {"url": "https://hook.invalid", "secret": "S", "flows": ["nobody"]})
        schedules.save(
            engine.services, "yearly", {"flow": "counted", "cron": "0 0 1 1 *", "timezone": "UTC", "enabled": False}
        )
        (state := State(engine)).attach()
        state.put(ODD, "odd")
        state.apply(SET, key="guest", op_id="once")
        engine.states.fold(state.name, subject("guest"), subject("k"), mode="merge")
        take(api, whole := tmp_path_factory.mktemp("backup") / "whole.jsonl")  # For the stack that other tests share.
        flows.delete(engine.services, "send")
        take(api, file := whole.with_name("without-send.jsonl"))
    return SimpleNamespace(whole=whole, file=file, state=state.name)


def entries(file):
    return file.read_text().split("\n")[1:-2]


def test_a_backup_runs_the_examples_with_their_state(source, new_database, tmp_path, monkeypatch):
    lines, copy = source.file.read_text().split("\n"), tmp_path / "copy.jsonl"
    with deployment(new_database()) as (engine, api):
        for damaged, message in [
            (lines[:-2], "cut off after line"),
            ([*lines[:2], lines[2][:20]], "Line 3 is no JSON object"),
            (lines[:1] + lines[2:], "checksum"),
            (['{"stepweave_backup": 2}'], "format 2"),
            ([], "no Stepweave backup"),
        ]:
            copy.write_text("\n".join(damaged))
            with pytest.raises(Invalid, match=message):
                bring_back(api, copy)
        assert flows.names(engine.services) == ["ask", "send"]

        api.call("POST", "restore", {"lines": lines[:4], "write": True})  # An attempt that was interrupted.
        copy.write_text("\ufeff" + "\r\n\r\n".join(lines))
        bring_back(api, copy)
        take(api, copy)
        same = lambda file: [line.partition(',"created_at"')[0] for line in entries(file)]  # noqa: E731
        assert same(copy) == same(source.file)
        assert list(engine.states.get(source.state, subject("odd")).data.items()) == list(ODD.items())
        assert not engine.states.apply(source.state, subject("guest"), [SET], op_id="once").applied
        assert "This is visit 2" in str(engine.run("greet", {"name": "Ada"}).result)
        assert engine.run("support").asks[0].question == "Hello! What can I help with?"

        assert engine.upload(flow([transform("a", "4")]) | {"name": "counted"}).version == 4
        with pytest.raises(Conflict, match=r"(?s)differs in 2.*visits tool/greet/user/Ada.*counted, version 3"):
            bring_back(api, source.file)
        bring_back(api, source.file, overwrite=True)
        assert "This is visit 2" in str(engine.run("greet", {"name": "Ada"}).result)
        assert [one["version"] for one in api.items("flows/counted/versions")] == [3, 2, 1]

        monkeypatch.setattr(routes, "PRUNE_SECONDS", 0)
        assert api.call("POST", "restore", {"lines": lines[:3], "last": True})["taken"] == 1


def test_schedules_come_back_paused_unless_asked_for(engine, monkeypatch, tmp_path):
    door, services, file = Door(engine, monkeypatch), engine.services, tmp_path / "backup.jsonl"
    api = SimpleNamespace(call=lambda method, path, body, **_: door.ok(method, f"/api/{path}", body))
    yearly = {"flow": engine.upload(flow([transform("a", "1")])).name, "cron": "0 0 1 1 *", "timezone": "UTC"}
    on, off = fresh_name(), fresh_name()
    lines = [{"stepweave_backup": 1}] + [
        {"section": "schedules", "name": name, "document": json.dumps(document)}
        for name, document in ((on, yearly), (off, yearly | {"enabled": False}))
    ]
    file.write_text("\n".join(map(json.dumps, [*lines, {"end": reduce(summed, lines, "")}])))

    def restored(**options):
        """What it says that it paused, and what then runs."""
        paused = bring_back(api, file, **options)["paused_schedules"]
        running = [row.name for row in services.db.all("schedules.due", now=2.0**40) if row.name in (on, off)]
        if engine.stack:
            assert {*services.backend.timers()} & {on, off} == {*running}
        return paused, running

    assert restored(dry_run=True) == restored() == restored() == ([on], [])
    assert restored(start_schedules=True, dry_run=True) == ([], [])
    assert restored(start_schedules=True) == restored() == restored(overwrite=True) == ([], [on])

    schedules.save(services, on, yearly | {"cron": "0 0 2 1 *"})
    schedules.save(services, off, yearly)
    with pytest.raises(Conflict, match="differs in 2"):
        restored()
    assert restored(overwrite=True) == ([on], [])
    assert schedules.find(services, on).cron == yearly["cron"]
    for name in (on, off):
        schedules.delete(services, name)


def test_a_local_backup_runs_on_step_functions(source, moto_engine, monkeypatch):
    door = Door(moto_engine, monkeypatch)
    api = SimpleNamespace(call=lambda method, path, body, **_: door.ok(method, f"/api/{path}", body))
    bring_back(api, source.whole, overwrite=True)
    moto_engine.services.db.all("mcp.delete", name="crm")
    assert "This is visit 2" in str(moto_engine.succeeded("greet", {"name": "Ada"}).result)
