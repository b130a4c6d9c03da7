"""The signed webhook when a run ends."""

import hmac
import json
import threading
from base64 import b64encode
from contextlib import nullcontext

import pytest

from stepweave.cli import connect, notices, output
from stepweave.db.session import Session
from stepweave.notices import webhooks, worker
from support.flows import ask_node, flow, fresh_name, tool_node, transform
from support.web import Site

KEY = b"k" * 32
locally = pytest.mark.parametrize("engine", ["local"], indirect=True)


@pytest.fixture
def subscribe(engine, door, stand_in):
    door.secret("signing", f"whsec_{b64encode(KEY).decode()}")
    names = []

    def make(*flows, **more):
        names.append(fresh_name())
        document = {"url": f"{stand_in.url}/hook", "secret": "signing", "flows": list(flows)} | more
        door.ok("PUT", path := f"/api/webhooks/{names[-1]}", document)
        return path

    yield make
    for name in names:
        webhooks.delete(engine.services, name)


def delivery(door, path, **wanted):
    def reached():
        found = door.ok("GET", f"{path}/deliveries")["items"]
        over = [one for one in found if one["status"] != "pending" or one["error"]]
        return next((one for one in over if wanted.items() <= one.items()), None)

    return door.until(reached, f"a delivery with {wanted}")


def hurry(engine, run, attempts=None):
    engine.sql(
        "UPDATE stepweave.notices SET due_at = 0, attempts = coalesce(%s, attempts) WHERE run = %s", attempts, run
    )


def test_it_is_signed_and_tried_again_under_one_id(engine, door, stand_in, subscribe):
    child = engine.upload(flow([transform("a", ".flow_graph_kwargs")])).name
    name = engine.upload(flow([tool_node("c", child, expr=".flow_graph_kwargs")])).name
    path, failures = subscribe(name, child), subscribe(name, statuses=["failed"])
    stand_in.answers = [(500, {}, "down")]
    run = engine.succeeded(name, {"odd": "é\0\ud800"})
    assert delivery(door, path, attempts=1)["error"] == "It answered 500: down"
    hurry(engine, run.id)
    sent = delivery(door, path, status="sent")
    assert (sent["attempts"], sent["error"], sent["run"]) == (2, None, run.id)
    door.ok("POST", f"{path}/deliveries/{sent['id']}/redeliver")
    delivery(door, path, status="sent", attempts=1)

    assert [(one.headers["webhook-id"], one.body) for one in stand_in.requests] == [
        (f"msg_{sent['id']}", stand_in.requests[0].body)
    ] * 3
    for one in stand_in.requests:
        signed = f"{one.headers['webhook-id']}.{one.headers['webhook-timestamp']}.".encode() + one.body
        assert one.headers["webhook-signature"] == f"v1,{b64encode(hmac.digest(KEY, signed, 'sha256')).decode()}"
    told = {"id": run.id, "flow": name, "status": "succeeded", "result": {"odd": "é\0\ud800"}, "error": None}
    assert (one.json["type"], one.json["data"].items() >= told.items()) == ("run.succeeded", True)
    assert door.ok("GET", f"{failures}/deliveries")["items"] == []
    engine.services.db.all("retention.delete", run=run.id)
    assert door.ok("GET", f"{path}/deliveries")["items"] == []


@locally
def test_a_run_is_pruned_only_once_it_has_been_told_of(engine, door, stand_in, subscribe):
    name = engine.upload(flow([transform("a", "1")])).name
    path, stand_in.answers = subscribe(name), [(500, {"Retry-After": "600"}, "down")]
    run = engine.succeeded(name)
    delivery(door, path, attempts=1)
    engine.age(run.id, 5000)

    def pruned():
        rows = engine.services.db.all("retention.delete_ended", before=engine.services.clock() - 4999 * 86400, limit=9)
        return run.id in [row.id for row in rows]

    assert not pruned()
    hurry(engine, run.id)
    delivery(door, path, status="sent")
    assert pruned()


@locally
def test_each_ending_and_a_large_result(engine, door, stand_in, subscribe):
    parked = engine.launch(flow([ask_node("q")]))
    large, bad = (engine.upload(flow([transform("a", jq)])).name for jq in ('"x" * 70000', 'error("no")'))
    subscribe(engine.get(parked).flow, large, bad)
    engine.abort(parked)
    run, _ = engine.succeeded(large), engine.failed(bad)
    door.until(lambda: len(stand_in.requests) == 3)
    told = {one.json["type"]: one.json["data"] for one in stand_in.requests}
    assert (told["run.aborted"]["id"], told["run.failed"]["error"]["node"]) == (parked, "a")
    assert "result" not in told["run.succeeded"]
    assert told["run.succeeded"]["result_url"] == f"http://127.0.0.1:8000/api/runs/{run.id}/result"


@locally
def test_what_stops_a_delivery_is_named(engine, door, stand_in, subscribe, monkeypatch):
    name = engine.upload(flow([transform("a", "1")])).name
    path = subscribe(name)
    monkeypatch.delenv("STEPWEAVE_HTTP_ALLOW")
    run = engine.succeeded(name).id
    assert ("not public" in delivery(door, path)["error"], stand_in.requests) == (True, [])
    monkeypatch.setenv("STEPWEAVE_HTTP_ALLOW", "127.0.0.1")
    stand_in.answers = [(302, {"Location": "/moved"}, ""), (410, {}, "gone")]
    hurry(engine, run, len(worker.PAUSES))
    last = delivery(door, path, status="failed")
    assert (last["attempts"], last["error"]) == (11, "It redirects to /moved. Give the final URL.")
    door.ok("POST", f"{path}/deliveries/msg_{last['id']}/redeliver")
    assert delivery(door, path, status="failed", attempts=1)["error"] == "It answered 410: gone"


@locally
def test_a_slow_receiver_holds_up_no_run_and_gets_no_second_attempt_meanwhile(engine, door, subscribe):
    name, go = engine.upload(flow([transform("a", "1")])).name, threading.Event()
    with Site() as site:
        site.pages["/"] = lambda _: (go.wait(10), (200, {}, b""))[1]
        path = subscribe(name, url=site.url)
        engine.succeeded(name)
        door.until(lambda: site.seen)
        (held,) = door.ok("GET", f"{path}/deliveries")["items"]
        assert worker.attempt(engine.services, held["id"]) > engine.services.clock()
        go.set()
        assert (delivery(door, path, status="sent")["attempts"], len(site.seen)) == (1, 1)


@pytest.mark.parametrize("engine", ["moto"], indirect=True)
def test_neither_a_lost_letter_nor_a_lost_message_loses_it(engine, door, stand_in, subscribe):
    name, stack, refused = engine.upload(flow([transform("a", "1")])).name, engine.stack, []
    path, queue = subscribe(name), stack.physical["NoticeQueue"]

    def refuse(_call, params):
        if params.get("QueueUrl") == queue:
            refused.append(params)
            raise ConnectionError

    stack.drain("NoticeQueue")
    stack.tamper = refuse
    run = engine.succeeded(name).id
    door.until(lambda: refused)
    stack.tamper = None
    engine.sql("UPDATE stepweave.outbox SET created_at = now() - interval '1 minute' WHERE run = %s", run)
    stack.functions["RelayFunction"]({"Records": []})
    (message,) = stack.receive("NoticeQueue")
    stack.sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["receiptHandle"])
    hurry(engine, run)
    stack.tick()
    assert (delivery(door, path, status="sent")["run"], len(stand_in.requests)) == (run, 1)


@locally
def test_a_run_that_nobody_wants_to_hear_of_costs_no_statement(engine, subscribe, monkeypatch):
    subscribe(fresh_name())
    ran, real = set(), Session.all
    monkeypatch.setattr(Session, "all", lambda self, name, /, **values: ran.add(name) or real(self, name, **values))
    engine.succeeded(flow([transform("a", "1")]))
    assert "runs.create" in ran
    assert {name for name in ran if name.startswith(("notices.", "webhooks.", "traces."))} <= {"notices.due"}


@locally
@pytest.mark.parametrize(
    "wrong",
    [{"url": "ftp://x"}, {"url": "http://u:p@x"}, {"url": "http://x/\0"}, {"secret": "whsec_a+b="}, {"flows": []}],
)
def test_a_wrong_webhook_is_refused(door, wrong):
    status, problem = door.request("PUT", "/api/webhooks/w", {"url": "http://127.0.0.1/", "secret": "s"} | wrong)
    assert (status, f"`{next(iter(wrong))}`" in json.dumps(problem)) == (422, True)
    assert door.request("GET", "/api/webhooks/w")[0] == 404


@locally
def test_the_commands(engine, door, stand_in, subscribe, monkeypatch):
    name = engine.upload(flow([transform("a", "1")])).name
    with connect.served(engine) as remote:
        monkeypatch.setattr(connect, "api", lambda *_: nullcontext(remote))
        monkeypatch.setattr(output, "print_json", (printed := []).append)

        def command(*words):
            group = {"webhook": notices.webhook, "trace": notices.trace}[words[0]]
            group.main(words[1:], standalone_mode=False)
            return printed.pop()

        made = command("webhook", "set", name, stand_in.url, "--secret", "signing", "--flow", name)
        assert made in command("webhook", "list")
        run = engine.succeeded(name).id
        delivery(door, f"/api/webhooks/{name}", status="sent")
        (sent,) = command("webhook", "deliveries", name, "--run", run)
        assert (command("webhook", "redeliver", name, sent["id"])["status"], len(stand_in.requests)) == ("sent", 2)
        assert command("webhook", "delete", name) == made
        assert command("trace", run, "--show") == {"trace_id": run, "url": None, "enabled": False, "export": None}


@locally
def test_it_follows_a_renamed_flow_also_for_a_run_under_way(engine, door, subscribe):
    path = subscribe(old := engine.upload(flow([ask_node("q")])).name, "another")
    earlier = engine.run(old)
    door.ok("POST", f"/api/flows/{old}/rename", {"name": (new := fresh_name())})
    engine.upload(flow([ask_node("q")], name=old))
    runs = [earlier, engine.run(new), engine.run(old)]
    for run in runs:
        engine.abort(run.id)
    assert door.ok("GET", path)["flows"] == [new, "another"]
    assert {one["run"] for one in door.ok("GET", f"{path}/deliveries")["items"]} == {run.id for run in runs[:2]}


@locally
def test_a_receiver_that_hangs_holds_up_no_other(engine, door, subscribe, monkeypatch):
    monkeypatch.setattr(webhooks, "_SECONDS", 120)
    busy, other = (engine.upload(flow([transform("a", "1")])).name for _ in range(2))
    go = threading.Event()
    with Site() as site:
        site.pages["/"] = lambda _: go.wait(120) and (200, {}, b"")
        subscribe(busy, url=site.url)
        path = subscribe(other)
        try:
            for _ in range(35):
                engine.succeeded(busy)
            engine.succeeded(other)
            assert delivery(door, path)["status"] == "sent"
        finally:
            go.set()
