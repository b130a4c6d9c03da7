"""What a provider says of a delivery: refusals, outages, later reports, addresses and opt-outs."""

from stepweave import limits
from stepweave.channels.content import OPT_IN, OPT_OUT, Event, Inbound, Undelivered
from stepweave.conversations import delivery, worker
from stepweave.ids import derived_id
from support.flows import flow, transform

ECHO = [transform("echo", ".flow_graph_kwargs.message")]
IMAGE = {"media": [{"kind": "image", "url": "https://example.com/a.png"}]}
OK, REFUSED = (200, {}, {}), (400, {}, {})


def failure(wire, run):
    wire.door.until(lambda: wire.door.engine.get(run).status == "failed")
    return wire.door.engine.get(run).error


def resend(wire, text):
    status, _ = wire.door.request("POST", f"{wire.path}/messages/{wire.message(text)['id']}/resend")
    wire.door.settle(wire.path)
    return status


def test_a_report_fails_the_ask_even_if_it_overtakes_the_answer(wire):
    late = wire.open().ask("Late?")
    wire.bring(undelivered=[Undelivered(wire.ids["Late?"], "No such phone."), Undelivered("next", "Blocked.")])
    wire.server.answers = [(200, {}, {"id": "next"})]
    early = wire.ask("Early?")
    assert [failure(wire, run).kind for run in (late, early)] == ["upstream_error"] * 2
    shown = [wire.message(text) for text in ("Late?", "Early?")]
    assert [(one["status"], one["error"].rpartition(". ")[2]) for one in shown] == [
        ("failed", "No such phone."),
        ("failed", "Blocked."),
    ]
    assert resend(wire, "Late?") == 409


def test_a_failed_message_is_sent_again_from_the_part_that_was_lost(wire):
    wire.open().send("Look", **IMAGE)
    report = Undelivered(wire.ids[image := IMAGE["media"][0]["url"]], "Lost.")
    wire.bring(undelivered=[report])
    assert [resend(wire, "Look"), resend(wire, "Look")] == [200, 409]
    wire.bring(undelivered=[report])
    assert (wire.posted, wire.message("Look")["status"]) == (["Look", image, image], "sent")


def test_an_ask_outlives_an_image_that_is_refused_or_lost(wire):
    wire.server.answers = [OK, REFUSED]
    refused, lost = wire.open().ask("One?", **IMAGE), wire.ask("Two?", "bob", **IMAGE)
    wire.bring(undelivered=[Undelivered(wire.ids[IMAGE["media"][0]["url"]], "Too large.")])
    for address in ("ann", "bob"):
        wire.say("yes", address)
    assert wire.answers(refused, lost) == [True, True]
    assert "400" in wire.message("One?")["error"]
    assert "Too large." in wire.message("Two?", "bob")["error"]


def test_a_redirect_is_no_delivery(wire):
    wire.open()
    for status in (301, 307):
        wire.server.answers = [(status, {"Location": "/login"}, {})]
        assert "redirect" in wire.send("Hello")["error"]
    assert len(wire.posted) == 2


def test_the_providers_form_of_an_address_is_the_same_conversation(wire):
    wire.addresses = {"+52": "521"}
    first = wire.open().ask("One?", "+52", answerers=[f"{wire.name}:+52"], **IMAGE)
    wire.say("yes", "521")
    second = wire.ask("Two?", "+52")
    wire.say("no", "521")
    assert (wire.answers(first, second), [one.json["to"] for one in wire.server.requests]) == (
        [True, False],
        ["+52"] * 3,
    )
    assert [one["address"] for one in wire.door.ok("GET", f"{wire.path}/conversations")["items"]] == ["521"]
    assert [one["text"] for one in wire.door.transcript(wire.path, "+52")] == ["One?", "yes", "Two?", "no"]


def test_erasing_either_address_finds_both(wire):
    wire.open().addresses = {"+1": "1", "+2": "2"}
    for given, erased in [("+1", "+1"), ("+2", "2")]:
        run = wire.ask("Sure?", given)
        wire.door.ok("POST", "/api/erase", {"person": {"conversations": [{"channel": wire.name, "address": erased}]}})
        assert wire.door.request("GET", f"/api/runs/{run}")[0] == 404
        assert wire.door.engine.services.db.all("addresses.all", id=derived_id(wire.name, given)) == []
    assert wire.door.ok("GET", f"{wire.path}/conversations")["items"] == []


def test_a_message_that_cannot_be_stored_does_not_lose_its_neighbours(wire):
    huge = Inbound("1", "ann", "ann", "x" * (limits.VALUE_BYTES + 1))
    wire.open(flow(ECHO)).bring(huge, Inbound("2", "a\0", "ann", "lost"), Inbound("3", "ann", "ann", "kept"))
    assert wire.door.replies(wire.path) == ["kept"]
    assert [one["status"] for one in wire.door.transcript(wire.path)] == ["ignored", "handled", "sent"]


def test_an_opt_out_stops_sending_until_an_opt_in(wire):
    before, stop = wire.open(flow(ECHO)).ask("Before?"), Event("1", "ann", OPT_OUT)
    wire.bring(stop)
    assert "opted out" in failure(wire, before).message
    assert "opted out" in failure(wire, wire.ask("After?")).message
    assert (wire.send("Offer")["outcome"], resend(wire, "Offer")) == ("failed", 409)
    wire.bring(Event("2", "ann", OPT_IN), stop)
    assert (wire.send("Welcome")["outcome"], wire.posted) == ("sent", ["Before?", "Welcome"])
    wire.door.settle(wire.path)
    assert wire.door.runs(wire.path) == []


def test_a_reply_outlasts_an_outage_of_an_hour_and_turns_go_on_meanwhile(wire, monkeypatch):
    """Each pause is added up in place of being waited for."""
    deliver, pauses = delivery.deliver, []

    def hurried(services, channel, id, **options):
        if (later := deliver(services, channel, id, **options)) is None:
            return None
        pauses.append(later - services.clock())
        row = services.db.one("conversations.message", id=id)
        services.db.all("conversations.set_progress", id=id, posted=0, attempts=row.attempts, not_before=None)
        if sum(pauses) > 3700 and wire.message("two")["status"] != "queued":
            wire.server.usual = OK
        return hurried(services, channel, id, **options) if row.attempts % 8 else services.clock()

    monkeypatch.setattr(delivery, "deliver", hurried)
    wire.server.usual = (503, {}, {})
    wire.open(flow(ECHO)).bring(Inbound("1", "ann", "ann", "one"), Inbound("2", "ann", "ann", "two"))
    wire.door.settle(wire.path)
    assert (wire.posted[-2:], set(wire.posted[:-1]), sum(pauses) > 3600) == (["one", "two"], {"one"}, True)


def test_a_delivery_is_given_up_in_the_end(wire, monkeypatch):
    monkeypatch.setattr(worker, "_DELIVERIES", 1)
    wire.server.answers = [(503, {}, {})]
    wire.open(flow(ECHO)).say("one")
    (reply,) = (one for one in wire.door.transcript(wire.path) if one["status"] == "failed")
    wire.door.ok("POST", f"{wire.path}/messages/{reply['id']}/resend")
    wire.door.settle(wire.path)
    assert [one["status"] for one in wire.door.transcript(wire.path)] == ["handled", "sent"]
