"""`stepweave key`, `stepweave schedule` and `stepweave runs`, in this process and against a served engine."""

import io
import json
from contextlib import nullcontext
from unittest.mock import ANY

import pytest
from click.testing import CliRunner

from stepweave.access import keys
from stepweave.access.principal import Principal
from stepweave.cli import connect, output
from stepweave.cli.keys import key
from stepweave.cli.remote import Remote
from stepweave.cli.runs import runs
from stepweave.cli.schedules import schedule
from stepweave.errors import Invalid
from stepweave.schedules import store
from support.flows import ask_node, flow, fresh_name, transform


@pytest.fixture
def say(local_engine, monkeypatch):
    with connect.served(local_engine) as remote:
        monkeypatch.setattr(connect, "api", lambda *_: nullcontext(remote))

        def invoke(group, *words, code=0):
            printed = io.BytesIO()
            monkeypatch.setattr(output, "reserve_stdout", lambda: printed)
            assert CliRunner().invoke(group, words, catch_exceptions=False).exit_code == code
            return json.loads(printed.getvalue())

        yield invoke


def test_set_list_and_delete_a_schedule(say, local_engine, tmp_path):
    saved, name = local_engine.upload(flow([transform("a", "1")])).name, fresh_name()
    (file := tmp_path / "input.json").write_bytes(b'\xef\xbb\xbf{"a": 1}\r\n')
    with pytest.raises(Invalid, match="give --flow and --cron"):
        say(schedule, "set", name, "--disable")
    made = say(schedule, "set", name, "--flow", saved, "--cron", "@yearly", "--input", f"@{file}")
    assert (made["input"], len(made["next_ticks"])) == ({"a": 1}, 5)
    paused = say(schedule, "set", name, "--disable")
    assert (
        say(schedule, "list", "--flow", saved) == [paused] == [made | {"enabled": False, "next_ticks": [], "etag": ANY}]
    )
    say(schedule, "delete", name)
    assert say(schedule, "list", "--flow", saved) == []


@pytest.mark.parametrize("exists", [True, False])
def test_setting_a_schedule_keeps_a_change_made_meanwhile(say, local_engine, monkeypatch, exists):
    saved, name, call = local_engine.upload(flow([transform("a", "1")])).name, fresh_name(), Remote.call
    words = ["set", name, "--flow", saved, "--cron", "0 9 29 2 *"]
    if exists:
        say(schedule, *words)

    def overtaken(remote, method, *args, **options):
        if method == "PUT":
            store.save(local_engine.services, name, {"flow": saved, "cron": "@yearly", "enabled": False})
        return call(remote, method, *args, **options)

    monkeypatch.setattr(Remote, "call", overtaken)
    changed = say(schedule, *words)
    assert (changed["cron"], changed["enabled"]) == ("0 9 29 2 *", False)
    say(schedule, "delete", name)


def test_list_show_abort_and_retry_runs(say, local_engine):
    name = local_engine.upload(flow([transform("a", 'error("no")')])).name
    failed = local_engine.run(name, labels={"batch": name, "n": "1"}).id
    waiting = local_engine.launch(flow([ask_node("q")]), labels={"batch": name})
    assert [run["id"] for run in say(runs, "list", "--label", f"batch:{name}")] == [waiting, failed]
    assert [run["id"] for run in say(runs, "list", "--label", f"batch:{name}", "--label", "n:1")] == [failed]
    assert say(runs, "show", failed)["error"]["node"] == "a"
    assert say(runs, "abort", waiting)["status"] == "aborted"
    local_engine.upload(flow([transform("a", "7")], name=name))
    retried = say(runs, "retry", failed, "--version", "2")
    assert (retried["result"], retried["labels"]) == (7, {"batch": name, "n": "1"})


def test_create_list_and_revoke_a_key(say, local_engine):
    def listed(*options):
        return [one for one in say(key, "list", *options) if one["name"] == name]

    name, flows = fresh_name(), sorted(local_engine.upload(flow([transform("a", "1")])).name for _ in range(2))
    with pytest.raises(Invalid, match="There is no flow"):
        say(key, "create", name, "--role", "caller", "--flow", "never_saved")
    made = say(key, "create", name, "--role", "Approver", "--flow", flows[0], "--flow", flows[1])
    secret = made.pop("key")
    assert listed() == [made]
    assert keys.holder(local_engine.services, secret) == Principal(ANY, name, "approver", frozenset(flows))
    revoked = say(key, "revoke", name)
    assert (listed(), listed("--revoked"), keys.holder(local_engine.services, secret)) == ([], [revoked], None)
