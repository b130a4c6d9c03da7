import random
from datetime import UTC, datetime, timedelta
from itertools import islice, product, takewhile

import pytest

from stepweave import zones
from stepweave.errors import Invalid
from stepweave.schedules.cron import Cron


def at(text):
    return datetime.fromisoformat(f"{text}Z").timestamp()


def ticks(cron, after, count):
    return [f"{tick:%m-%dT%H:%M}" for tick in islice(cron.after(at(after)), count)]


@pytest.mark.parametrize(
    ("text", "aws"),
    [
        ("* * * * *", "* * * * ?"),
        ("\t0  9 * * mon-fri\r\n", "0 9 ? * 2-6"),
        ("0 0 * * 0", "0 0 ? * 1"),
        ("0 0 ? * 5-7", "0 0 ? * 1,6-7"),
        ("0 0 * * */2", "0 0 ? * 1,3,5,7"),
        ("5/20 8-17/4 */10 jan,DEC *", "5,25,45 8,12,16 1,11,21,31 1,12 ?"),
        ("0 0 L * *", "0 0 L * ?"),
        ("15 10 * * 5L", "15 10 ? * 6L"),
        ("0 0 * * 7#2", "0 0 ? * 1#2"),
        ("@Weekly", "0 0 ? * 1"),
    ],
)
def test_the_expression_for_aws(text, aws):
    cron = Cron.read(text, "UTC")
    assert cron.for_aws() == f"cron({aws} *)"
    assert cron.in_words()


@pytest.mark.parametrize(
    ("text", "zone", "said"),
    [
        ("0 0 9 * * *", "UTC", "has 6"),
        ("", "UTC", "has 0"),
        ("60 * * * *", "UTC", "minute field"),
        ("\0 * * * *", "UTC", "minute field"),
        ("0 0 30 2 *", "UTC", "a day that the month has"),
        ("0 0 * * \N{SUPERSCRIPT TWO}L", "UTC", "day-of-week field"),
        ("0 0 1 * MON", "UTC", "limits both"),
        ("0 0 */2 * MON", "UTC", "limits both"),
        ("0 0 1,L * *", "UTC", "alone"),
        ("0 0 LW * *", "UTC", "alone"),
        ("0 0 * * 1#1,5#3", "UTC", "alone"),
        ("0," * 200 + "0 * * * *", "UTC", "at most 256"),
        ("@daily", "Paris", "Europe/Paris"),
        ("@daily", "Asia/Tokio", "Asia/Tokyo"),
        ("@daily", "+01:00", "no IANA time zone"),
    ],
)
def test_a_refusal_gives_its_reason(text, zone, said):
    with pytest.raises(Invalid, match=said):
        Cron.read(text, zone)


@pytest.mark.parametrize(
    ("text", "zone", "after", "expected"),
    [
        ("30 2 * * *", "america/new york", "2026-03-07T00:00", "03-07T07:30 03-08T07:00 03-09T06:30"),
        ("30 1 * * *", "America/New_York", "2026-11-01T00:00", "11-01T05:30 11-02T06:30"),
        ("30 * * * *", "America/New_York", "2026-11-01T04:00", "11-01T04:30 11-01T05:30 11-01T06:30 11-01T07:30"),
        ("30 * * * *", "America/New_York", "2026-03-08T06:00", "03-08T06:30 03-08T07:30"),
        ("*/15 2 * * *", "Europe/Paris", "2026-03-29T00:00", "03-29T01:00 03-30T00:00"),
        ("0 2,3 * * *", "Europe/Paris", "2026-03-29T00:00", "03-29T01:00 03-30T00:00"),
        ("30 2 * 3 0L", "Europe/Paris", "2026-01-01T00:00", "03-29T01:00 03-28T01:00 03-26T01:00"),
        ("15 2 * * *", "Australia/Lord_Howe", "2026-10-03T00:00", "10-03T15:30 10-04T15:15"),
        ("@daily", "America/Havana", "2026-03-07T12:00", "03-08T05:00 03-09T04:00"),
        ("0 12 * * *", "Pacific/Apia", "2011-12-29T00:00", "12-29T22:00 12-30T10:00 12-30T22:00"),
    ],
)
def test_ticks_across_a_clock_change(text, zone, after, expected):
    assert ticks(Cron.read(text, zone), after, len(expected.split())) == expected.split()


CHANGES = {
    "Europe/Paris": ("2025-03-30T01:00", "2025-10-26T01:00"),
    "Australia/Lord_Howe": ("2025-04-05T15:00", "2025-10-04T15:30"),
    "Australia/Adelaide": ("2025-04-05T16:30", "2025-10-04T16:30"),
    "Pacific/Chatham": ("2025-04-05T14:00", "2025-09-27T14:00"),
    "America/Havana": ("2025-03-09T05:00", "2025-11-02T05:00"),
    "America/Santiago": ("2025-04-06T03:00", "2025-09-07T04:00"),
    "America/Nuuk": ("2025-03-30T01:00", "2025-10-26T01:00"),
    "Antarctica/Troll": ("2025-03-30T01:00", "2025-10-26T01:00"),
}
MINUTES = {"*": range(60), "*/20": [0, 20, 40], "0": [0], "30": [30], "15,50": [15, 50]}
FIXED_HOURS = {"0": [0], "1": [1], "2": [2], "23": [23], "2,3": [2, 3], "*/2": range(0, 24, 2)}
HOURLY = {"*": range(24), "0-2": [0, 1, 2], "21-23": [21, 22, 23], "1-5": range(1, 6)}
WEEKDAYS = {"*": range(7), "SUN": [6], "SAT": [5]}
MINUTE = timedelta(minutes=1)


def watched(fields, zone, moments):
    """Watches the zone's clock a minute at a time. Gives the ticks, and those that Scheduler documents."""
    minute, hour, weekday = fields
    hours, paced = (FIXED_HOURS | HOURLY)[hour], "*" in minute or hour in HOURLY

    def named(wall):
        return wall.minute in MINUTES[minute] and wall.hour in hours and wall.weekday() in WEEKDAYS[weekday]

    walls = [datetime.fromtimestamp(one, zones.load(zone)).replace(tzinfo=None) for one in moments]
    fired, by_scheduler, furthest = [], set(), walls[0] - MINUTE
    for moment, wall in zip(moments, walls, strict=True):
        skipped = [furthest + MINUTE * n for n in range(1, (wall - furthest) // MINUTE)]
        lost = [one for one in skipped if named(one) and not (paced and named(one + MINUTE * len(skipped)))]
        if lost or (named(wall) and (paced or wall > furthest)):
            fired.append(moment)
        if named(wall) and wall > furthest:
            by_scheduler.add(moment)
        furthest = max(furthest, wall)
    return fired, by_scheduler


def fired_in_utc(expression):
    def values(field):
        spans = [span.split("-") for span in field.replace("*", "0-59").split(",")]
        return [n for span in spans for n in range(int(span[0]), int(span[-1]) + 1)]

    fields = map(values, reversed(expression.removeprefix("cron(").split()[:4]))
    return {datetime(2025, *parts, tzinfo=UTC).timestamp() for parts in product(*fields)}


@pytest.mark.parametrize(("zone", "change"), [(zone, one) for zone, both in CHANGES.items() for one in both])
def test_both_back_ends_tick_as_one_who_watches_the_clock_would(zone, change):
    chance, moments = random.Random(zone + change), range(int(at(change)) - 4 * 3600, int(at(change)) + 4 * 3600, 60)
    for _ in range(25):
        fields = [chance.choice(list(one)) for one in (MINUTES, FIXED_HOURS | HOURLY, WEEKDAYS)]
        cron = Cron.read("{} {} * * {}".format(*fields), zone)
        expected, by_scheduler = watched(fields, zone, moments)
        for now in (moments[0] - 0.5, at(change), *chance.sample(moments, 3)):
            found = takewhile(lambda tick: tick <= moments[-1], (tick.timestamp() for tick in cron.after(now)))
            assert list(found) == [tick for tick in expected if tick > now], (cron, now)
            latest = cron.latest(now).timestamp()
            assert latest == max((tick for tick in expected if tick <= now), default=min(latest, moments[0] - 1))

        left_out = set(expected) - by_scheduler
        for now in (moments[0] - 30 * 86_400, max(left_out, default=moments[0]) + 60):
            companion = cron.for_aws_at_clock_change(now)
            extra = fired_in_utc(companion).intersection(moments) if companion else set()
            assert left_out <= extra and bool(left_out) == bool(extra), (cron, now)
