"""Reads a backup, some lines at a time. A client goes through the file twice: to check it, and then to write it."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import psycopg
from pydantic import Field

from stepweave import jsonio
from stepweave.backup import file
from stepweave.backup.section import Pass, Section, Text
from stepweave.backup.sections import SECTIONS
from stepweave.documents import Document
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.ids import derived_id
from stepweave.runs.services import Services

_BY_NAME = {section.name: section for section in SECTIONS}
_NO_BACKUP = "This is no Stepweave backup: it does not begin with a backup's header. Use a file of `stepweave backup`."


@dataclass(frozen=True)
class Tally:
    new: int = 0
    same: int = 0
    differing: int = 0


@dataclass(frozen=True)
class Restored:
    taken: int
    """How many of the lines were read before the time ran out. Send the rest again."""
    next_cursor: str | None
    """Null once the whole file has been read."""
    sections: dict[str, Tally]
    """Of these lines."""
    differing: list[str]
    """The first 20 of them that the target holds otherwise."""
    paused_schedules: list[str]
    """Those that ran on the source and are left paused. To start them, enable each or send `start_schedules`."""


class _Cursor(file.Cursor):
    line: int = 0
    checksum: Text = ""
    ended: bool = False


class _Part(Document):
    entry: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    part: Annotated[int, Field(ge=1, lt=2**31)]
    of: int
    text: Text


def restore(run: Pass, lines: Sequence[str], cursor: str | None, *, last: bool, seconds: float) -> Restored:
    """`last` says that the file ends with these lines. Repeating a call, or the whole restore, does no harm."""
    reader, stop, taken = _Reader(run, _Cursor.of(cursor) if cursor else _Cursor()), time.monotonic() + seconds, 0
    for taken, text in enumerate(lines, 1):  # noqa: B007
        reader.take(text)
        if time.monotonic() > stop:
            break
    reader.flush()
    if done := last and taken == len(lines):
        if not reader.checksum:
            raise Invalid(_NO_BACKUP)
        if not reader.ended:
            raise Invalid(f"The backup is cut off after line {reader.line:,}. Copy it, or take it, again.")
        run.services.db.all("backup.drop_parts")
    following = _Cursor(line=reader.line, checksum=reader.checksum, ended=reader.ended)
    sections = {name: Tally(counts["new"], counts["same"], counts["differing"]) for name, counts in run.counts.items()}
    return Restored(taken, None if done else following.text(), sections, run.differing, run.paused_schedules)


class _Reader:
    def __init__(self, run: Pass, at: _Cursor) -> None:
        self.run, self.line, self.checksum, self.ended = run, at.line, at.checksum, at.ended
        self._section: Section = SECTIONS[0]
        self._entries: list[Object] = []
        self._span = (0, 0)

    def take(self, text: str) -> None:
        self.line += 1
        if not (text := text.removeprefix("\ufeff").strip()):
            return
        value = _object(text)
        if not self.checksum:
            _require_header(value)
        elif self.ended:
            raise Invalid(f"Line {self.line:,} comes after the backup's end. Restore one file at a time.")
        elif value is None:
            raise Invalid(f"Line {self.line:,} is no JSON object: the backup is cut off or damaged. Copy it again.")
        elif "end" in value:
            if value["end"] != self.checksum:
                raise Invalid("The backup does not match its checksum: lines were changed or lost. Copy it again.")
            self.ended = True
        elif "part" not in value:
            self._add(value)
        else:
            with _placed(self.line, self.line):
                whole = _joined(self.run.services, _Part.read(value, "The part"))
            if whole:
                self._add(whole)
        self.checksum = file.summed(self.checksum, value or {})

    def _add(self, value: Object) -> None:
        if not (section := _BY_NAME.get(name := str(value.get("section")))):
            raise Invalid(
                f"Line {self.line:,}: this Stepweave knows no section {jsonio.dumps(name[:80])}. "
                "If the backup is from a newer one, upgrade."
            )
        if section is not self._section:
            self.flush()
        self._section, self._span = section, (self._span[0] if self._entries else self.line, self.line)
        self._entries.append({key: member for key, member in value.items() if key != "section"})
        if len(self._entries) >= section.batch:
            self.flush()

    def flush(self) -> None:
        entries, self._entries = self._entries, []
        if entries:
            with _placed(*self._span):
                self._section.restore(self.run, entries)


@contextmanager
def _placed(first: int, last: int) -> Iterator[None]:
    place = f"Line {first:,}" if first == last else f"Lines {first:,} to {last:,}"
    try:
        yield
    except Invalid as error:
        raise Invalid(f"{place}: {error.summary}", error.errors) from None
    except (psycopg.DataError, psycopg.IntegrityError, UnicodeError) as error:
        raise Invalid(f"{place} cannot be stored: {str(error).splitlines()[0]}.") from None


def _object(text: str) -> Object | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _require_header(value: Object | None) -> None:
    if not value or not isinstance(value.get(file.HEADER), int):
        raise Invalid(_NO_BACKUP)
    if (found := value[file.HEADER]) != file.FORMAT:
        raise Invalid(f"The backup has format {str(found)[:20]}, and this Stepweave reads {file.FORMAT}. Upgrade it.")


def _joined(services: Services, part: _Part) -> Object | None:
    """The entry, once this is its last part."""
    services.db.all("backup.add_part", entry=part.entry, part=part.part, text=part.text)
    if part.part != part.of:
        return None
    text = "".join(row.text for row in services.db.all("backup.parts", entry=part.entry))
    if derived_id(text) != part.entry or not (entry := _object(text)):
        raise Invalid("The parts of this entry do not add up. The backup is damaged, or another restore is under way.")
    return entry
