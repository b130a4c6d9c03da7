"""The released commit's runs, conversations, keys, schedules and webhooks go on. Each test has its own of these."""

import base64
import hmac
import json
from dataclasses import replace
from datetime import datetime
from urllib.parse import unquote

import pytest

from stepweave.schedules import ticks
from support import probes
from support.driver import eventually
from support.web import Site
from upgrade import released
from upgrade.released import HISTORY, KEYS, RUNS, calls, keeps_its_key
from upgrade.scenario import ACCOUNTS, AWKWARD, HOUR, MODEL, SIGNING_KEY, VISITS


@pytest.fixture(scope="module")
def site():
    with Site() as receiver:
        receiver.pages["/runs"] = (200, {}, b"")
        yield receiver


@pytest.fixture(scope="module")
def api(new_database, site, _models):
    """This commit, started two hours after the released one stopped. So what was an hour away is due."""
    released.load(database := new_database(), stopped_seconds_ago=2 * HOUR, receiver=site.url)
    with released.started(database, **_models.env) as api:
        yield api


def ask_statuses(api, run):
    return {ask["question"]: ask["status"] for ask in api.items(f"asks?run={run}")}


@pytest.mark.parametrize(
    ("name", "questions", "result", "called"),
    [
        ("ask", "q", {"t": "after"}, {"ask/before": [], "ask/untaken": []}),
        ("nested", "q", "after", {"child/before": [], "nested/after": ["after"]}),
        ("map", "q3 q4 q2", ["before", "after", "after", "after"], {}),
        ("loop", "q2 q3", ["before", "after", "after"], {"loop/call": [3]}),
        ("while", "q2 q3", ["before", "after", "after"], {}),
        ("deleted", "q", "after", {}),
    ],
)
def test_a_run_that_waits_for_answers(api, name, questions, result, called):
    for question in questions.split():
        api.answer(RUNS[name], question, "after")
    assert (api.result(RUNS[name]), {label: calls(label) for label in called}) == (result, called)


def test_a_quorum_counts_the_input_that_had_arrived(api):
    api.answer(run := RUNS["quorum"], "q3", "after")
    assert (api.result(run), calls("quorum/join")) == (["q1", "q3"], [["q1", "q3"]])
    assert ask_statuses(api, run) == {"q1": "answered", "q2": "withdrawn", "q3": "answered"}


def test_a_sleep_keeps_its_deadline(api):
    assert (api.result(RUNS["sleep"]), calls("sleep/before"), calls("sleep/after")) == (HOUR, [], [HOUR])
    assert api.until(RUNS["long_sleep"], "waiting")["nodes"]["nap"]["waiting_for"] == "sleep"
    assert api.post(f"runs/{RUNS['long_sleep']}/abort")["status"] == "aborted"


def test_an_ask_keeps_its_deadline(api):
    assert api.result(RUNS["expiring"]) == {"outcome": "expired"}


def test_a_pause_between_attempts_ends_in_the_next_attempt(api):
    assert api.result(RUNS["backoff"]) == "bad"
    assert keeps_its_key("backoff/call", "bad")
    assert [call.attempt for call in probes.find("old_backoff/call").calls] == [2]


def test_a_call_that_was_under_way_is_made_again_under_its_key(api):
    assert (api.result(RUNS["cut_off"]), calls("cut_off/before")) == ("slow", [])
    assert keeps_its_key("cut_off/call", "slow")


def test_step_mode_still_lets_one_node_go_at_a_time(api):
    run = RUNS["stepped"]
    for node in "bc":
        assert (api.until(run, "waiting")["nodes"][node]["waiting_for"], calls(f"stepped/{node}")) == ("step", [])
        api.post(f"runs/{run}/step", {})
        eventually(lambda node=node: api.get(f"runs/{run}")["nodes"][node]["status"] == "succeeded")
    assert (api.result(run), [calls(f"stepped/{node}") for node in "abc"]) == ("c", [[], ["b"], ["c"]])


def test_a_callback_that_was_handed_out_answers_its_ask(api):
    (ask,) = (one for one in HISTORY["asks?limit=100"]["items"] if one["run"] == RUNS["callback"])
    api.post(unquote(ask["link"]).partition("/api/")[2], {"paid": True}, key="none")
    assert api.result(RUNS["callback"]) == {"outcome": "answered", "answer": {"paid": True}}


def test_an_agent_goes_on_from_its_tool_call_with_its_session(api, _models):
    model = _models.script("It ships today.", "You are Ada.", id=MODEL)
    api.answer(RUNS["agent"], "q", "today")
    assert (api.result(RUNS["agent"]), calls("agent/tool")) == ("It ships today.", [])
    (request,) = _models.seen(model)
    said = [(message["role"], message["content"]) for message in request["messages"]]
    assert said[:3] == [("user", "I am Ada."), ("assistant", "Hello, Ada."), ("user", "Where is my order?")]
    asked, *results = request["messages"][3:]
    assert [call["function"]["name"] for call in asked["tool_calls"]] == ["probe", "old_lookup"]
    assert [one["tool_call_id"] for one in results] == [call["id"] for call in asked["tool_calls"]]
    assert [one["content"].strip('"') for one in results] == ["in stock", "today"]

    assert api.result(api.start("old_agent", {"prompt": "Who am I?"})) == "You are Ada."
    said += [("assistant", "It ships today."), ("user", "Who am I?")]
    assert [(message["role"], message["content"]) for message in _models.seen(model)[1]["messages"]] == said


def test_a_conversation_takes_its_confirmation_and_drops_a_repeated_message(api):
    api.post("channels/help/messages", {"sender": "ann", "text": "Refund, please", "id": "ann-1"})
    api.post("channels/help/messages", {"sender": "ann", "text": "Yes"})
    assert api.transcript("help", "ann", 4) == ["Refund, please", "sure", "Yes", "Confirmed: true"]


def test_a_conversation_stays_taken_over_and_its_buttons_work(api):
    api.post("channels/help/messages", {"sender": "bob", "text": "Yes"})
    api.transcript("help", "bob", 3)
    _, question, held = api.items("channels/help/conversations/bob")
    assert held["status"] == "held"
    api.post("channels/help/handback", {"address": "bob"})
    api.post("channels/help/messages", {"sender": "bob", "text": "No", "button": question["buttons"][1]["value"]})
    assert api.transcript("help", "bob", 5)[-1] == "Confirmed: false"


def test_a_parked_node_makes_its_updates_and_a_new_run_finds_the_record(api):
    def record():
        data = api.get(f"{VISITS}/ada")["data"]
        return data["n"], [item["text"] for item in data["notes"]["items"]]

    api.answer(RUNS["bound"], "q", "after")
    assert (api.result(RUNS["bound"]), record()) == ({"answer": "after", "seen": 1}, (2, ["before", "after"]))
    trail = [(write["seq"], write["run"]) for write in api.items(f"{VISITS}/ada/writes")]
    assert trail == [(1, RUNS["counted"]), (2, RUNS["counted"]), (3, RUNS["bound"]), (4, RUNS["bound"])]

    api.answer(run := api.start("old_bound", {"user": "ada"}), "q", "before")  # The answer is the note's op id.
    assert (api.result(run)["seen"], record()) == (2, (3, ["before", "after"]))


def test_an_alias_leads_to_its_record_and_op_ids_stay_used(api):
    ops = [{"op": "set", "path": ["again"], "value": 1}]
    answers = [api.post(f"{ACCOUNTS}/guest/deltas", {"ops": ops, "op_id": id}) for id in ("first", 7, "new")]
    assert [(one["applied"], one["seq"]) for one in answers] == [(False, 3), (False, 3), (True, 4)]
    assert json.dumps(api.get(f"{ACCOUNTS}/ada")["data"]) == json.dumps(AWKWARD | {"ada": 1, "guest": 1, "again": 1})


def test_a_retry_repeats_no_finished_item_or_sub_flow(api):
    assert api.result(api.post(f"runs/{RUNS['failed_map']}/retry", {})["id"]) == ["a", "b", "bad", "c"]
    assert (calls("paying/pay"), calls("failed_map/each")) == ([], ["bad", "c"])
    assert keeps_its_key("failed_map/each", "bad")


def test_a_retry_goes_on_inside_a_failed_sub_flow(api):
    run = api.post(f"runs/{RUNS['failed_sub']}/retry", {})["id"]
    assert (api.result(run), calls("failing/pay"), ask_statuses(api, run)) == ("bad", [], {})
    assert keeps_its_key("failing/ship", "bad")


def test_a_repeated_idempotency_key_gives_its_run(api):
    assert api.start("old_echo", AWKWARD, idempotency_key="order-1") == RUNS["keyed"]
    other = {"input": {"other": 1}, "idempotency_key": "order-1"}
    assert api.request("POST", "flows/old_echo/runs", other).status_code == 409


def test_a_callers_repeated_idempotency_key_starts_no_second_run(api):
    before = {run["id"] for run in api.items("runs?flow=old_echo")}
    api.request("POST", "flows/old_echo/runs", {"input": {"n": 2}, "idempotency_key": "order-2"}, KEYS["caller"])
    assert {run["id"] for run in api.items("runs?flow=old_echo")} == before


def test_a_run_without_a_recorded_starter_is_for_operators(api):
    route = f"runs/{RUNS['callers']}"
    assert api.get(route, KEYS["operator"])["result"] == {"n": 2}
    assert api.request("GET", route, None, KEYS["caller"]).status_code == 404


@pytest.mark.parametrize(
    ("name", "statuses"),
    [
        ("revoked", [401, 401, 401, 401, 401]),
        ("limited", [200, 403, 403, 403, 403]),
        ("caller", [200, 200, 403, 403, 403]),
        ("operator", [200, 200, 200, 403, 403]),
        ("author", [200, 200, 200, 200, 403]),
        ("admin", [200, 200, 200, 200, 200]),
    ],
)
def test_a_key_may_do_what_it_could(api, name, statuses):
    requests = [
        ("POST", "flows/old_echo/runs", {}),
        ("POST", "flows/old_preset/runs", {}),
        ("GET", "schedules", None),
        ("PUT", "jq-templates/new", {"jq": "1"}),
        ("GET", "keys", None),
    ]
    assert [api.request(*request, KEYS[name]).status_code for request in requests] == statuses


def test_a_schedule_fires_unless_it_was_disabled(api):
    tick = datetime.fromisoformat(api.get("schedules/daily")["next_ticks"][1])
    ticks.fire_due(replace(api.engine.services, clock=lambda: tick.timestamp() + 1))
    (run,) = api.items("runs?label=schedule:daily")
    assert (api.result(run["id"]), api.get("schedules/off")["last_tick"]) == ({"tick": True}, None)


def test_a_webhook_gets_its_pending_delivery_and_the_end_of_a_parked_run(api, site):
    api.answer(RUNS["announced"], "q", "after")
    eventually(lambda: [one["status"] for one in api.items("webhooks/billing/deliveries")] == ["sent", "sent"])
    told = {data["id"]: data["result"] for data in (json.loads(seen.body)["data"] for seen in site.seen)}
    assert told == {RUNS["undelivered"]: "before", RUNS["announced"]: "after"}
    (pending,) = HISTORY["webhooks/billing/deliveries"]["items"]
    assert any(pending["id"] in seen.headers["webhook-id"] for seen in site.seen)
    for seen in site.seen:
        signed = f"{seen.headers['webhook-id']}.{seen.headers['webhook-timestamp']}.".encode() + seen.body
        assert (
            seen.headers["webhook-signature"]
            == f"v1,{base64.b64encode(hmac.digest(SIGNING_KEY, signed, 'sha256')).decode()}"
        )
