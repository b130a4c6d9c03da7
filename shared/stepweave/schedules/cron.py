"""Five-field cron in a time zone, cut down to what EventBridge Scheduler can do.

A "wall" is a time as the zone's clocks show it. They can skip one, or show it twice.
"""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby, takewhile

from cronsim import CronSim, CronSimError

from stepweave import jsonio, zones
from stepweave.errors import Invalid
from stepweave.spelling import did_you_mean

_MOST_CHARACTERS = 256
_SHORTHANDS = {
    "@HOURLY": "0 * * * *",
    "@DAILY": "0 0 * * *",
    "@MIDNIGHT": "0 0 * * *",
    "@WEEKLY": "0 0 * * 0",
    "@MONTHLY": "0 0 1 * *",
    "@YEARLY": "0 0 1 1 *",
    "@ANNUALLY": "0 0 1 1 *",
}
_RANGES = {
    "minute": "0-59",
    "hour": "0-23",
    "day-of-month": "1-31 or L, and a day that the month has",
    "month": "1-12 or JAN-DEC",
    "day-of-week": "0-7 or SUN-SAT, where 0 and 7 are Sunday",
}
_SOME_DAY = datetime(2026, 1, 1)
_DAY = 86_400
_DAYS_AHEAD = 360
"""Less than a year, so that a month and a day name one date."""


@dataclass(frozen=True)
class Cron:
    text: str
    timezone: str

    @classmethod
    def read(cls, text: str, timezone: str) -> "Cron":
        return cls(_checked(text), _zone_name(timezone))

    def after(self, moment: float) -> Iterator[datetime]:
        """Yields the ticks that follow a Unix time, soonest first."""
        for tick in self._ticks(_wall(moment, min(self._offset(moment), self._offset(moment + _DAY)))):
            if tick > moment:
                moment = tick
                yield datetime.fromtimestamp(tick, UTC)

    def latest(self, moment: float) -> datetime | None:
        """Finds the last tick up to and including a Unix time."""
        walls = CronSim(self.text, _wall(moment + 1, self._offset(moment)), reverse=True)
        passed = next((tick for wall in walls for tick in self._ticks_of(wall) if tick <= moment), None)
        if passed is None:
            return None
        # While the clocks repeat an hour, a later tick can have an earlier or a later time of day.
        return max(takewhile(lambda tick: tick.timestamp() <= moment, self.after(passed - 1)))

    def in_words(self) -> str:
        return CronSim(self.text, _SOME_DAY).explain()

    def for_aws(self) -> str:
        """Steps and names are spelled out, so that nothing rests on how AWS reads them. There Sunday is 1."""
        read, (_, _, day, _, weekday) = CronSim(self.text, _SOME_DAY), self.text.split()
        days, weekdays = "?", "?"
        if weekday == "*":
            days = "L" if day == "L" else _spans(read.days, 31)
        elif isinstance(only := next(iter(read.weekdays)), tuple):
            weekdays = f"{only[0] % 7 + 1}{'L' if only[1] == CronSim.LAST else f'#{only[1]}'}"
        else:
            weekdays = _spans((one % 7 + 1 for one in read.weekdays if isinstance(one, int)), 7)
        return (
            f"cron({_spans(read.minutes, 60)} {_spans(read.hours, 24)} {days} {_spans(read.months, 12)} {weekdays} *)"
        )

    def for_aws_at_clock_change(self, moment: float) -> str | None:
        """Writes an expression in UTC for the next ticks that Scheduler leaves out of `for_aws`, if within a year.

        Scheduler skips a time that does not exist, and fires a repeated one once. The expression names no year, since
        its ticks may just have passed: it is kept for an hour after them, so as not to be replaced while they fire.
        """
        since = moment - 3600
        for day in range(int(since) - _DAY, int(since) + _DAYS_AHEAD * _DAY, _DAY):
            if self._offset(day) == self._offset(day + _DAY):
                continue
            ticks = self._left_out_by_aws(self._clock_change(day, day + _DAY))
            if ticks and ticks[-1].timestamp() > since:
                minutes, hours, days, months = zip(*((t.minute, t.hour, t.day, t.month) for t in ticks), strict=True)
                return f"cron({_spans(minutes, 60)} {_spans(hours, 24)} {_spans(days, 31)} {_spans(months, 12)} ? *)"
        return None

    def _left_out_by_aws(self, change: int) -> list[datetime]:
        """Lists the ticks of a repeated hour's second pass, or the one that makes up for a gap."""
        repeated = self._offset(change - 1) - self._offset(change)
        if repeated < 0 and self._names(_wall(change, self._offset(change))):
            return []
        return list(takewhile(lambda tick: tick.timestamp() < change + max(repeated, 1), self.after(change - 1)))

    def _ticks(self, start: datetime) -> Iterator[float]:
        """Yields the Unix times of the ticks for the times of day after `start`, in order. Several can be equal."""
        repeats: deque[float] = deque()
        for wall in CronSim(self.text, start):
            if ticks := self._ticks_of(wall):
                while repeats and repeats[0] < ticks[0]:
                    yield repeats.popleft()
                yield ticks[0]
                repeats += ticks[1:]
        yield from repeats

    def _ticks_of(self, wall: datetime) -> list[float]:
        """Gives the Unix times at which to fire for a time that the expression names."""
        zone = zones.load(self.timezone)
        old, new = (wall.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
        if old == new:
            return [old]
        paced = self._keeps_pace(wall.hour)
        if old < new:
            return [old, new] if paced else [old]
        # The clocks skip it. One that keeps a pace misses nothing if it fires at that instant under another name.
        if paced and self._names(wall + timedelta(seconds=old - new)):
            return []
        return [self._clock_change(int(new), int(old))]

    def _keeps_pace(self, hour: int) -> bool:
        """Says whether at this hour it fires every few minutes or hourly, rather than at fixed times of day."""
        hours = CronSim(self.text, _SOME_DAY).hours
        hourly = any(all((first + n) % 24 in hours for n in range(3)) for first in range(hour - 2, hour + 1))
        return hourly or bool(re.search("[-*/]", self.text.split()[0]))

    def _names(self, wall: datetime) -> bool:
        return next(CronSim(self.text, wall - timedelta(seconds=1)), None) == wall

    def _clock_change(self, before: int, after: int) -> int:
        """Finds the Unix time of the change between two others."""
        offset = self._offset(after)
        return before + bisect_left(range(before, after), True, key=lambda moment: self._offset(moment) == offset)

    def _offset(self, moment: float) -> float:
        offset = datetime.fromtimestamp(moment, zones.load(self.timezone)).utcoffset()
        return offset.total_seconds() if offset else 0


def _wall(moment: float, offset: float) -> datetime:
    return datetime.fromtimestamp(int(moment + offset), UTC).replace(tzinfo=None)


def _checked(given: str) -> str:
    if len(given) > _MOST_CHARACTERS:
        raise Invalid(f"`cron` has at most {_MOST_CHARACTERS} characters.")
    fields = _SHORTHANDS.get(given.strip().upper(), given.upper()).split()
    if len(fields) != 5:
        raise Invalid(
            f"`cron` needs five fields, and {jsonio.dumps(given)} has {len(fields)}. Write the minute, hour, "
            'day of the month, month and day of the week, as in "0 9 * * MON-FRI".'
        )
    fields[2], fields[4] = ("*" if one == "?" else one for one in (fields[2], fields[4]))
    text, day, weekday = " ".join(fields), fields[2], fields[4]
    try:
        never = next(CronSim(text, _SOME_DAY), None) is None
    except CronSimError as error:
        field = str(error).removeprefix("Bad ")
        raise Invalid(f"`cron` has a wrong {field} field in {jsonio.dumps(given)}. Use {_RANGES[field]}.") from None
    if "*" not in (day, weekday):
        raise Invalid(
            "`cron` limits both the day of the month and the day of the week, which EventBridge Scheduler cannot do. "
            "Put * for one of them, or make two schedules. The first Monday of a month is MON#1."
        )
    if ("L" in day and day != "L") or (re.search("[L#]", weekday) and "," in weekday):
        raise Invalid(
            "In `cron`, a day with L or # must be alone in its field, as in L, 5L or MON#1, to mean the same on "
            "EventBridge Scheduler. Make a schedule for each such day."
        )
    if never:
        raise Invalid(f"`cron` {jsonio.dumps(given)} names a day that never comes. Change the day or the month.")
    return text


def _zone_name(given: str) -> str:
    if found := zones.names().get(wanted := given[:80].strip().lower().replace(" ", "_")):
        return found
    in_city = [name for lower, name in zones.names().items() if lower.endswith(f"/{wanted}")]
    hint = f' Did you mean "{in_city[0]}"?' if in_city else did_you_mean(given[:80], zones.names().values())
    raise Invalid(f"`timezone` {jsonio.dumps(given[:80])} is no IANA time zone.{hint or ' One is Europe/Paris.'}")


def _spans(values: Iterable[int], whole: int) -> str:
    if len(ordered := sorted(set(values))) == whole:
        return "*"
    runs = ([value for _, value in run] for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
