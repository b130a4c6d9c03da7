"""Conversations go on properly after their channel is mended."""

from support.flows import flow, transform


def test_retried_turns_go_one_at_a_time(door, probe):
    probe.a.block().release("fine", "second")
    document = flow([probe.node("a", ".flow_graph_kwargs.message")])
    path = door.channel(
        document=document, payload_expr='if .message != "fine" then error("no") end', failure_message=None
    )
    *dead, _ = [door.say(path, text) for text in ("first", "second", "fine")]
    assert door.replies(path) == ["fine"]
    door.ok("PUT", path, {"provider": "api", "route": {"flow": door.ok("GET", path)["route"]["flow"]}})
    for turn in dead:
        door.ok("POST", f"{path}/dead-letters/{turn}/retry")
    door.until(lambda: "first" in probe.a.values)
    door.say(path, "fine", "bob")
    door.until(lambda: len(door.transcript(path, "bob")) == 2)
    assert [one["status"] for one in door.transcript(path)[:2]] == ["started", "queued"]
    probe.a.release()
    assert door.replies(path) == ["fine", "first", "second"]


def test_a_message_that_waits_for_the_old_provider_does_not_block_the_new_one(door, stand_in):
    door.secret("key", "whsec_" + "A" * 32)
    stand_in.usual = (503, {}, {})
    document = flow([transform("echo", ".flow_graph_kwargs.message")])
    path = door.channel("webhook", {"secret": "key", "url": stand_in.url}, document)
    door.ok("POST", f"{path}/say", {"address": "ann", "text": "stuck"})
    door.until(lambda: stand_in.requests)
    door.ok("PUT", path, {"provider": "api", "route": door.ok("GET", path)["route"]})
    door.say(path, "hi")
    assert door.replies(path) == ["stuck", "hi"]
    assert door.transcript(path)[0]["status"] == "sent"
