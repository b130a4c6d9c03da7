import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from stepweave import zones
from stepweave.errors import Fault
from stepweave.expr import evaluate, program, prune, reads, syntax_error, times

NOON = 1782907200  # 2026-07-01T12:00:00Z


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("2026-07-01T12:00:00Z", NOON),
        ("2026-07-01T12:00:00.250000Z", NOON + 0.25),  # The API's.
        ("2026-07-01T12:00:00.500+00:00", NOON + 0.5),  # A record's.
        ("2026-07-01T12:00:00.000Z", NOON),  # A form's.
        ("2026-07-01 14:00:00+02", NOON),  # Postgres'.
        ("2026-07-01t08:30:00-03:30", NOON),
        ("2026-07-01T11:30:00-0030", NOON),
        (" 2026-07-01T12:00z\r\n", NOON),
        ("1969-12-31T23:59:59Z", -1),
        ("1969-12-31T23:59:58.5Z", -1.5),
        ("0001-01-01T00:00:00Z", -62135596800),
        ("2016-12-31T23:59:60Z", 1483228800),
        ("2024-02-29T00:00:00Z", 1709164800),
    ],
)
def test_fromdate_reads_rfc_3339(text, seconds):
    assert evaluate('[fromdate, fromdateiso8601, fromdate("Asia/Tokyo")]', text) == [seconds] * 3


@pytest.mark.parametrize(
    ("text", "form", "utc"),
    [
        ("2026-07-01T12:00:00-0400", "%Y-%m-%dT%H:%M:%S%z", "2026-07-01T16:00:00Z"),
        ("2026-07-01T02:00:00+05:30", "%FT%T%z", "2026-06-30T20:30:00Z"),
        ("2026-07-01T12:00:00Z", "%FT%T%:z", "2026-07-01T12:00:00Z"),
        ("2026-07-01T12:00:00.123-01", "%FT%T.%f%z", "2026-07-01T13:00:00Z"),
        ("+0200 é 2026-07-01", "%z é %F", "2026-06-30T22:00:00Z"),
        ("Wed, 01 Jul 2026 12:00:00 GMT", "%a, %d %b %Y %T %Z", "2026-07-01T12:00:00Z"),
        ("Wed Jul  1 12:00:00 UTC 2026", "%a %b %e %T %Z %Y", "2026-07-01T12:00:00Z"),
        ("1 Jul 2026 12:00 +0200 (CEST)", "%d %b %Y %R %z (%Z)", "2026-07-01T10:00:00Z"),
        ("2026-07-01 12:00 +0200", "%F %R%z", "2026-07-01T10:00:00Z"),
        ("2026-07-01 12:00 -03", "%F %R %Z", "2026-07-01T15:00:00Z"),
        (f"{NOON} +0200", "%s %z", "2026-07-01T12:00:00Z"),
        ("2026-07-01 %z", "%F %%z", "2026-07-01T00:00:00Z"),
        ("2026-07-01 and more", "%F", "2026-07-01T00:00:00Z"),
        ("2026-07", "%Y-%m", "2026-07-01T00:00:00Z"),
        ("1970-01-01 00:59:59 +0100", "%F %T %z", "1969-12-31T23:59:59Z"),
    ],
)
def test_strptime_counts_the_offset(text, form, utc):
    assert evaluate("strptime($form) | [todate, (mktime | todate)]", text, {"form": form}) == [utc, utc]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[-1, -2, -1.25, 1.75 | gmtime | mktime]", [-1, -2, -2, 1]),
        ("[-0.25, -40000000000 | todate]", ["1969-12-31T23:59:59Z", "0702-06-15T00:53:20Z"]),
        ("0 | gmtime | .[2] += 31 | mktime | todateiso8601", "1970-02-01T00:00:00Z"),
        ('"02-29" | strptime("%m-%d")[1:3]', [1, 29]),
        ('"05.25" | strptime("%S.%f")[5]', 5.25),
        (f'{NOON} | todate("america/st_johns")', "2026-07-01T09:30:00-02:30"),
        (f'{NOON} | strftime("%a %R %Z %z %:z %s %%z"; "Europe/Paris")', f"Wed 14:00 CEST +0200 +02:00 {NOON} %z"),
        (f'{NOON} | [strftime("%H"; "Asia/" + "Tokyo"), strftime("%H"), localtime[3]]', ["21", "12", 12]),
        ('"2026-07-01" | fromdate("Europe/Paris") | todate', "2026-06-30T22:00:00Z"),
        ('"1.7.2026 14:00" | strptime("%d.%m.%Y %R"; "Europe/Paris") | mktime', NOON),
        (
            '["CEST", "CET" | "2026-10-25 02:30 " + . | strptime("%F %R %Z"; "Europe/Paris") | todate]',
            ["2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"],
        ),
        ('"2026-03-28T09:00:00+01:00" | fromdate | add_days(1; "Europe/Paris") | todate', "2026-03-29T07:00:00Z"),
        ('"2026-03-28T02:30:00+01:00" | fromdate | add_days(1; "Europe/Paris") | todate', "2026-03-29T01:30:00Z"),
        ('"2026-10-25T02:30:00+01:00" | fromdate | add_days(0; "Europe/Paris") | todate', "2026-10-25T01:30:00Z"),
        ("0.5 | add_days(-2)", -172799.5),
        ('try (0 | todate("Mars/" + "Base")) catch "caught"', "caught"),
        ("def add_days(n): n; def fromdate: 7; [add_days(1), fromdate]", [1, 7]),
        ('def mktime: 0; def gmtime: 0; 1 as $_zones | "1970-01-02" | fromdate("UTC")', 86400),
        ('"\\("\\("\\(0 | todate("Asia/Tokyo"))")")"', "1970-01-01T09:00:00+09:00"),
        ("0 | todate |\n$__loc__.line", 2),
    ],
)
def test_a_function_gives(text, expected):
    assert (syntax_error(text), evaluate(text, None)) == (None, expected)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *(
            (f'"{time}" | fromdate', "does not exist")
            for time in ("2026-02-29T00:00:00Z", "2026-13-01T00:00:00Z", "2026-01-01T24:00:00Z", "2026-01-01T00:00:61Z")
        ),
        ('"2026-07-01T12:00:00" | fromdate', "has no offset"),
        ('"2026-07-01T12:00:00+25:00" | fromdate', "not an offset"),
        ('"2026-07-01T12:00:00Z and more" | fromdate', "not an RFC 3339 time"),
        ("null | fromdate", "null is not an RFC 3339 time"),
        ('"31/04/2026" | strptime("%d/%m/%Y")', "does not exist"),
        ('"2026-07-01" | strptime("%F %z")', 'does not match format "%F %z"'),
        ('"12:00 GMT+0200" | strptime("%R %Z")', "does not match"),
        ('"12:00 +020" | strptime("%R %z")', "does not match"),
        ('"12:00 CST" | strptime("%R %Z")', '"CST" does not fix an offset'),
        ('"2026-07-01 EST" | strptime("%F %Z"; "Europe/Paris")', 'does not use "EST"'),
        ('"2026 10" | strptime("%G %V")', "ISO weeks"),
        ('1 | strptime("%F")', "requires string"),
        (f"{NOON}000 | todate", "milliseconds"),
        ("nan | todate", "not in the years"),
        ('"2026-07-01" | add_days(1)', "with fromdate first"),
        ("0 | add_days(1.5)", "whole number"),
        ('0 | todate("Paris")', '"Paris" is no IANA time zone'),
        ('0 | strftime("%F"; null)', "null is no IANA time zone"),
        ("0 | add_days", "line 1, column 5: add_days/0 is not defined"),
        ("0 | todate | _quoted", "_quoted/0 is not defined"),
    ],
)
def test_a_refusal_gives_its_reason(text, said):
    with pytest.raises(Fault, match=re.escape(said)) as caught:
        evaluate(text, None)
    assert caught.value.kind == "bad_input"


def test_every_zone_agrees_with_zoneinfo():
    chance, cases, expected = random.Random(14), [], []
    for name in zones.names().values():
        first, last = chance.choice([(1900, 2026), (2026, 2030), (2030, 9000)])
        # Clocks mostly change in the small hours of these months' weekends.
        day = datetime(chance.randrange(first, last), chance.choice([3, 4, 9, 10, 11]), chance.choice([1, 8, 25]))
        wall = day + timedelta(days=6 - day.weekday(), minutes=30 * chance.randrange(-2, 8))
        time = wall.replace(tzinfo=zones.load(name)).astimezone(UTC).astimezone(zones.load(name))
        days = chance.choice([-200, -1, 1, 200])
        cases.append({"wall": wall.isoformat(), "zone": name, "days": days})
        expected.append([time.timestamp(), f"{time:%F %T %Z}", (time + timedelta(days)).timestamp()])
    text = (
        'map(. as {$zone, $days} | .wall | fromdate($zone) | [., strftime("%F %T %Z"; $zone), add_days($days; $zone)])'
    )
    assert evaluate(text, cases) == expected


def test_a_program_gets_only_what_it_uses():
    assert "_zones" not in program.wrapped(".a | length", ())
    assert "def _clock" not in program.wrapped("fromdate | add_days(1) | todate", ())
    assert [times.needs(text).zones for text in ("todate", 'todate("UTC")', "todate(.z)")] == [set(), {"UTC"}, None]


def test_pruning_keeps_what_the_arguments_read():
    text, data = ". as $all | .at | add_days($all.n; $all.zone)", {"at": 0, "n": 1, "zone": "UTC", "other": 1}
    assert (evaluate(text, pruned := prune(data, reads(text))), "other" in pruned) == (86400, False)
