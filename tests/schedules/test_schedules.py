"""Schedules on both back ends. Their ticks are on leap days, so that hardly any comes by itself."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from botocore.exceptions import EndpointConnectionError

from stepweave import jsonio, limits
from stepweave.access.principal import Principal
from stepweave.aws.scheduler import companion
from stepweave.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge, Unavailable
from stepweave.runs import lists, start
from stepweave.schedules import store, ticks
from stepweave.schedules.cron import Cron
from stepweave.store import flows, renaming
from support.driver import eventually
from support.flows import flow, fresh_name, transform

LEAP_DAY = "0 9 29 2 *"


def echo(engine, **fields):
    return engine.upload(flow([transform("a", ".flow_graph_kwargs")], **fields)).name


def scheduled(engine, **fields):
    return store.save(engine.services, fresh_name(), {"flow": echo(engine), "cron": LEAP_DAY, **fields})


def runs_of(engine, schedule):
    return lists.list_runs(engine.services, label=[f"schedule:{schedule.name}"]).items


def ringer(engine, schedule, tick):
    """Delivers a tick as the back end would. Locally that is a runner which has found the schedule due."""
    if stack := engine.stack:
        timer = stack.timer(schedule.name)
        return lambda: stack.ring(timer, f"{tick:%Y-%m-%dT%H:%M:%SZ}")

    def ring():
        engine.sql("UPDATE stepweave.schedules SET due_at = %s WHERE name = %s", tick.timestamp(), schedule.name)
        ticks.fire_due(replace(engine.services, clock=lambda: tick.timestamp() + 1))

    return ring


@pytest.fixture(autouse=True)
def _cleared(request):
    """A runner whose clock is ahead would fire other tests' schedules too."""
    engines = [request.getfixturevalue(name) for name in request.fixturenames if name.endswith("engine")]
    yield
    for engine in engines:
        engine.sql("DELETE FROM stepweave.schedules")


def test_a_tick_delivered_many_times_starts_one_run(engine):
    input = {"text": "\0\ud800", "big": 10**30}
    schedule = scheduled(engine, input=input, timezone="Asia/Tokyo")
    first, second = schedule.next_ticks[:2]
    assert (first.hour, first.day, schedule.last_tick) == (0, 29, None)
    ring = ringer(engine, schedule, first)
    with ThreadPoolExecutor(3) as pool:
        for done in [pool.submit(ring) for _ in range(3)]:
            done.result()
    (run,) = runs_of(engine, schedule)
    assert engine.until(run.id, "succeeded").input == input
    assert store.find(engine.services, schedule.name).last_tick == store.LastTick(first, run.id, "succeeded", None)

    store.save(engine.services, schedule.name, {"flow": echo(engine), "cron": LEAP_DAY, "timezone": "Asia/Tokyo"})
    ring()
    assert len(runs_of(engine, schedule)) == 1
    ringer(engine, schedule, second)()
    assert len(runs_of(engine, schedule)) == 2


def test_a_delivery_that_dies_after_starting_its_run_is_finished_by_the_next(engine, monkeypatch):
    schedule, real = scheduled(engine), start.start_run
    ring = ringer(engine, schedule, schedule.next_ticks[0])

    def dying(*given, **options):
        real(*given, **options)
        raise Unavailable("lost")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(start, "start_run", dying)
        ring()
    store.save(engine.services, schedule.name, {"flow": echo(engine), "cron": LEAP_DAY, "input": {"other": 1}})
    ring()
    assert [run.id for run in runs_of(engine, schedule)] == [store.find(engine.services, schedule.name).last_tick.run]


def test_a_refused_tick_says_why_and_the_schedule_can_be_paused(engine):
    schedule = scheduled(engine)
    echo(engine, name=schedule.flow, input_schema={"type": "object", "required": ["order"]})
    ringer(engine, schedule, schedule.next_ticks[0])()
    last = store.find(engine.services, schedule.name).last_tick
    assert (last.run, runs_of(engine, schedule)) == (None, [])
    assert "input_schema" in last.refused
    document = {"flow": schedule.flow, "cron": LEAP_DAY}
    with pytest.raises(Invalid, match="order"):
        store.save(engine.services, schedule.name, document)
    assert store.save(engine.services, schedule.name, document | {"enabled": False}).next_ticks == []
    assert engine.services.backend.timers().count(schedule.name) == 0


def test_schedules_follow_their_flow(engine):
    schedule, name = scheduled(engine), fresh_name()
    renaming.rename(engine.services, schedule.flow, name)
    ringer(engine, schedule, schedule.next_ticks[0])()
    assert [run.flow for run in runs_of(engine, schedule)] == [name]
    assert [one.flow for one in store.list_schedules(engine.services, flow=name).items] == [name]
    flows.delete(engine.services, name)
    with pytest.raises(NotFound):
        store.find(engine.services, schedule.name)
    ringer(engine, schedule, schedule.next_ticks[1])()
    assert len(runs_of(engine, schedule)) == 1
    assert schedule.name not in engine.services.backend.timers()


def test_the_keeper_runs_the_latest_missed_tick_unless_that_is_too_old(local_engine):
    engine, now = local_engine, datetime.now(UTC)
    recent, old = now - timedelta(minutes=10), now - timedelta(hours=3)
    made = [scheduled(engine, cron=f"{tick.minute} {tick.hour} * * *") for tick in (recent, old)]
    engine.sql(
        "UPDATE stepweave.schedules SET due_at = due_at - 5 * 86400 WHERE name = ANY(%s)", [s.name for s in made]
    )
    ran, missed = (eventually(lambda s=one: store.find(engine.services, s.name).last_tick) for one in made)
    assert ([run.id for run in runs_of(engine, made[0])], ran.at) == (
        [ran.run],
        recent.replace(second=0, microsecond=0),
    )
    assert (runs_of(engine, made[1]), "No runner" in missed.refused) == ([], True)


def test_aws_is_kept_in_step(moto_engine):
    engine, stack = moto_engine, moto_engine.stack
    schedule = scheduled(engine, cron="0 9 * * 1-5", timezone="europe/paris", input={"word": "private"})
    timer, path = stack.timer(schedule.name), f"/api/schedules/{schedule.name}"
    assert (timer["ScheduleExpression"], timer["ScheduleExpressionTimezone"]) == ("cron(0 9 ? * 2-6 *)", "Europe/Paris")
    assert "private" not in str(timer)

    def unreachable(operation, _):
        if operation in ("UpdateSchedule", "DeleteSchedule"):
            raise EndpointConnectionError(endpoint_url="scheduler")

    stack.tamper = unreachable
    assert stack.request("PUT", path, {"flow": schedule.flow, "cron": "@hourly"})[0] == 503
    assert stack.request("DELETE", path)[0] == 503
    assert stack.ok("GET", path)["cron"] == "0 9 * * 1-5"
    stack.tamper = None

    # As after a commit that failed once AWS had been told: a stray tick starts nothing, and mends the timer.
    wrong = store.Timing("cron(* * * * ? *)", "UTC")
    engine.services.backend.set_timer(schedule.name, wrong)
    ringer(engine, schedule, schedule.next_ticks[0] + timedelta(minutes=1))()
    assert (runs_of(engine, schedule), stack.timer(schedule.name)["ScheduleExpression"]) == ([], "cron(0 9 ? * 2-6 *)")

    engine.services.backend.set_timer("orphan", wrong)
    insert = "INSERT INTO stepweave.schedules (name, flow, document) VALUES ('restored', %s, %s)"
    engine.sql(insert, schedule.flow, jsonio.dumps({"flow": schedule.flow, "cron": "@daily"}))
    stack.calls.clear()
    stack.tick()
    assert set(engine.services.backend.timers()) == {schedule.name, "restored"}
    assert ("MaintenanceFunction", "UpdateSchedule") not in stack.calls
    stack.ok("DELETE", path)
    assert stack.timer(schedule.name) is None


def test_a_skipped_time_runs_once_after_the_gap(engine):
    schedule = scheduled(engine, cron="30 2 * 3 0L", timezone="Europe/Paris")
    tick = schedule.next_ticks[0]
    assert (len(schedule.next_ticks), tick.month, tick.hour, tick.minute) == (5, 3, 1, 0)
    ring = ringer(engine, schedule, tick)
    ring()
    ring()
    assert len(runs_of(engine, schedule)) == 1


def test_a_companion_fires_what_scheduler_leaves_out(moto_engine):
    engine, stack, year = moto_engine, moto_engine.stack, datetime.now(UTC).year + 1
    document = {"flow": echo(engine), "cron": "*/30 2 * 3,10 0L", "timezone": "Europe/Paris"}
    schedule = store.save(engine.services, fresh_name().ljust(64, "x"), document)
    name, winter = companion(schedule.name), datetime(year, 1, 1, tzinfo=UTC)
    spring, _, _, repeated, last = islice(Cron.read(document["cron"], "Europe/Paris").after(winter.timestamp()), 5)

    def after_upkeep(moment):
        store.reconcile(replace(engine.services, clock=moment.timestamp))
        return stack.timer(name)["ScheduleExpression"], stack.timer(name)["ScheduleExpressionTimezone"]

    # As for a schedule that was made without one.
    engine.services.backend.set_timer(schedule.name, store.Timing("cron(0,30 2 ? 3,10 1L *)", "Europe/Paris"))
    assert (stack.timer(name), len(name)) == (None, 64)
    assert after_upkeep(winter) == after_upkeep(spring) == (f"cron(0 1 {spring.day} 3 ? *)", "UTC")
    stack.ring(stack.timer(name), f"{spring:%Y-%m-%dT%H:%M:%SZ}")
    assert after_upkeep(spring + timedelta(days=1)) == (f"cron(0,30 1 {last.day} 10 ? *)", "UTC")
    for tick in (repeated, last, last):
        stack.ring(stack.timer(name), f"{tick:%Y-%m-%dT%H:%M:%SZ}")
    assert len(runs_of(engine, schedule)) == 3
    stack.ok("DELETE", f"/api/schedules/{schedule.name}")
    assert (stack.timer(name), stack.timer(schedule.name)) == (None, None)


def test_a_due_time_that_passes_over_a_tick_is_brought_forward(local_engine):
    schedule = scheduled(local_engine, cron="30 2 * 3 0L", timezone="Europe/Paris")
    first, second = (tick.timestamp() for tick in schedule.next_ticks[:2])
    local_engine.sql("UPDATE stepweave.schedules SET due_at = %s WHERE name = %s", second, schedule.name)
    ticks.mend_due(local_engine.services)
    ticks.fire_due(replace(local_engine.services, clock=lambda: first))
    assert len(runs_of(local_engine, schedule)) == 1


def test_refusals_store_nothing(local_engine, monkeypatch):
    services, schedule = local_engine.services, scheduled(local_engine)
    document, other = {"flow": schedule.flow, "cron": "@yearly"}, echo(local_engine)
    limited = Principal("ci", "ci", "author", frozenset([other]))
    monkeypatch.setattr(limits, "SCHEDULES", 1)
    for kind, said, name, changes, options in [
        (Invalid, "cannot name", "a b", {}, {}),
        (Invalid, "no flow", schedule.name, {"flow": "\0"}, {}),
        (Invalid, "timezone", schedule.name, {"time_zone": "UTC"}, {}),
        (TooLarge, "64,000", schedule.name, {"input": {"a": "x" * 64_000}}, {}),
        (Conflict, "already", schedule.name, {}, {"new": True}),
        (Conflict, "the limit", "another", {}, {}),
        (Forbidden, "limited", "another", {}, {"who": limited}),
        (Forbidden, "limited", schedule.name, {"flow": other}, {"who": limited}),
    ]:
        with pytest.raises(kind, match=said):
            store.save(services, name, document | changes, **options)
    for act in (store.find, store.delete):
        with pytest.raises(Forbidden):
            act(services, schedule.name, limited)
    assert store.list_schedules(services, who=limited).items == []
    assert store.list_schedules(services, flow=schedule.flow).items == [schedule]
