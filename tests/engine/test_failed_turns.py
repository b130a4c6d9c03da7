"""What the person hears when a turn fails, and when it is retried."""

from urllib.parse import urlsplit

import pytest

from stepweave import ToolError
from stepweave.conversations.channels import APOLOGY
from support.channels import ADDRESS, asking
from support.flows import flow, tool_node, transform

BROKEN = transform("bad", 'error("secret")')
TELL = {"tool": "send", "kwargs": {"message": "Our fault."}, "expr": ADDRESS}


@pytest.mark.parametrize(
    ("document", "route", "heard"),
    [
        ({}, {}, [APOLOGY]),
        ({}, {"failure_message": "Oops."}, ["Oops."]),
        ({}, {"failure_message": None}, []),
        ({"on_error": TELL}, {}, ["Our fault."]),
        ({"on_error": TELL | {"expr": "{}"}}, {}, [APOLOGY]),
    ],
    ids=["default", "own", "silent", "handler", "handler_tells_staff"],
)
def test_a_failed_run_apologises_unless_its_handler_did(door, document, route, heard):
    nodes = [tool_node("s", "send", {"message": "One moment."}, expr=ADDRESS), BROKEN]
    path = door.channel(document=flow(nodes, "s -> bad", **document), **route)
    door.say(path, "hi")
    assert door.replies(path) == ["One moment.", *heard]


def test_an_event_an_abort_and_a_takeover_bring_no_apology(door):
    nodes = [asking("q", condition=".flow_graph_kwargs.event == null"), BROKEN]
    path = door.channel(document=flow(nodes, "q -> bad"))
    door.ok("POST", f"{path}/events", {"address": "eve", "event": {"kind": "paid"}})
    for sender in ("ann", "bob"):
        door.say(path, "hi", sender)
    door.settle(path)
    door.ok("POST", f"/api/runs/{door.transcript(path)[0]['run']}/abort")
    door.ok("POST", f"{path}/takeover", {"address": "bob"})
    door.ok("POST", f"/api/asks/{door.transcript(path, 'bob')[1]['ask']}/answer", {"answer": "go"})
    assert [door.replies(path, address) for address in ("eve", "ann", "bob")] == [[], ["q"], ["q"]]
    assert ["secret" in door.transcript(path, address)[0]["error"] for address in ("eve", "bob")] == [True, True]


def test_a_retry_asks_and_replies_in_the_conversation(door, probe):
    def retry():
        door.ok("POST", f"/api/runs/{door.transcript(path)[0]['run']}/retry", {})
        door.settle(path)

    probe.a.raises(ToolError("no"), ToolError("no"))
    path = door.channel(document=flow([probe.node("a"), asking("q", return_expr=".result.answer")], "a -> q"))
    door.say(path, "hi")
    door.settle(path)
    retry()
    retry()
    door.say(path, "there")
    assert (door.replies(path), door.transcript(path)[0]["error"]) == ([APOLOGY, "q", "there"], None)
    assert len(door.ok("GET", "/api/runs", channel=path.rpartition("/")[2], address="ann")["items"]) == 3


def test_a_run_that_was_answered_apologises_once_however_often_it_is_retried(door):
    path = door.channel(document=flow([asking("q"), BROKEN], "q -> bad"))
    for text in ("hi", "there"):
        door.say(path, text)
        door.settle(path)
    door.ok("POST", f"/api/runs/{door.transcript(path)[0]['run']}/retry", {})
    assert door.replies(path) == ["q", APOLOGY]


def test_a_dead_letter_that_is_retried_in_a_takeover_runs_after_the_hand_back(door):
    document = flow([transform("echo", ".flow_graph_kwargs.message")])
    path = door.channel(document=document, payload_expr='error("no")', failure_message=None)
    turn = door.say(path, "first")
    door.settle(path)
    door.ok("PUT", path, {"provider": "api", "route": {"flow": document["name"]}})
    door.ok("POST", f"{path}/takeover", {"address": "ann"})
    door.ok("POST", f"{path}/dead-letters/{turn}/retry")
    door.say(path, "for the operator")
    assert door.replies(path) == []
    door.ok("POST", f"{path}/handback", {"address": "ann"})
    assert door.replies(path) == ["first"]


def test_a_form_is_held_in_a_takeover(door):
    path = door.channel(document=flow([asking("q", {"format": "form", "schema": {}}, return_expr=".result.answer.n")]))
    door.say(path, "hi")
    door.settle(path)
    form = f"/api{urlsplit(door.transcript(path)[1]['link']['url']).path}"
    door.ok("POST", f"{path}/takeover", {"address": "ann"})
    door.ok("POST", form, {"answer": {"n": "early"}}, key=False)
    held = door.transcript(path)[-1]
    assert (held["status"], held["content"]["form"]) == ("held", {"n": "early"})
    door.ok("POST", f"{path}/handback", {"address": "ann"})
    door.ok("POST", form, {"answer": {"n": "late"}}, key=False)
    assert door.replies(path) == ["q", "late"]


def test_a_backup_keeps_the_failure_message(door):
    paths = [door.channel(document=flow([BROKEN]), failure_message=text) for text in ("Oops.", None)]
    lines, cursor = "", {}
    while cursor is not None:
        page = door.ok("GET", "/api/backup", **cursor)
        lines, cursor = lines + page["text"], page["next_cursor"] and {"cursor": page["next_cursor"]}
    for path in paths:
        door.ok("DELETE", path)
    header, *entries = lines.splitlines()
    for path in paths:
        own = next(line for line in entries if path.rpartition("/")[2] in line)
        door.ok("POST", "/api/restore", {"lines": [header, own], "write": True})
    assert [door.ok("GET", path)["route"]["failure_message"] for path in paths] == ["Oops.", None]
