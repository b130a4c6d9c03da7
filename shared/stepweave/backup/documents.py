"""Sections whose entries are a JSON document under a name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from stepweave import jsonio
from stepweave.backup.section import PAGE, Pass, Standing, Text
from stepweave.db.session import Queries
from stepweave.documents import Document
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.runs.services import Services

Read = TypeVar("Read")


class _Entry(Document):
    name: Text
    document: Text
    """As text, so that tools which rewrite JSON cannot round its numbers or reorder its keys."""


@dataclass(frozen=True)
class Documents(Generic[Read]):
    name: str
    """As in the statement `backup.documents`."""
    check: Callable[[Json, str], Read]
    """Given the document and its name."""
    save: Callable[[Services, str, Read], object]
    replaceable: Callable[[Services, str], bool] = lambda _, __: False
    """Whether what the target holds is nobody's work, and may be replaced unasked."""
    batch: int = 1

    def read(self, db: Queries, after: str, number: int) -> list[tuple[str, int, Object]]:
        return read_page(db, self.name, after)

    def restore(self, run: Pass, entries: Sequence[Object]) -> None:
        for name, document in named(entries):
            checked = self.check(document, name)
            if run.admits(self.name, name, self._standing(run.services, name, document)):
                self.save(run.services, name, checked)

    def _standing(self, services: Services, name: str, document: Json) -> Standing:
        text = held(services.db, self.name, name)
        if text and jsonio.same(jsonio.loads(text), document):
            return "same"
        return "differing" if text and not self.replaceable(services, name) else "new"


def read_page(db: Queries, section: str, after: str) -> list[tuple[str, int, Object]]:
    rows = db.all("backup.documents", section=section, after=after, name=None, **PAGE)
    return [(row.name, 0, row._asdict()) for row in rows]


def named(entries: Sequence[Object]) -> Iterator[tuple[str, Json]]:
    """Gives each entry's name and document."""
    for entry in (_Entry.read(one, "The entry") for one in entries):
        yield entry.name, jsonio.parse(entry.document, "The entry's document")


def held(db: Queries, section: str, name: str) -> str | None:
    """Gives the text of the document that the target has under a name."""
    row = db.one("backup.documents", section=section, after="", name=name, **PAGE)
    return row.document if row else None
