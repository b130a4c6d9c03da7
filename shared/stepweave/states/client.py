"""States from Python: `engine.states`."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeAlias

from stepweave import etags, paging
from stepweave.jsonio import Json
from stepweave.runs.services import Services
from stepweave.states import bindings, catalog, declaring, reading, records, upkeep
from stepweave.states.declaring import State
from stepweave.states.model import Attachment, Binding, Declaration, StateTemplate, Subject
from stepweave.states.reading import ListedRecord, Record, Search
from stepweave.states.records import Author, Written

Whose: TypeAlias = Mapping[str, str] | tuple[str, str, str, str]
"""A subject, as an object or as its four parts in order."""

_PYTHON = Author("python")


class States:
    def __init__(self, services: Services) -> None:
        catalog.require_on(services)
        self._services = services

    def declare(self, name: str, declaration: Mapping[str, Any], *, if_match: str | int | None = None) -> State:
        """Declares a state, or changes it. Raises `Stale` unless `if_match` is its `etag`, or 0 for a new state."""
        given = Declaration.read(declaration, "The declaration")
        return declaring.declare(self._services, name, given, _condition(if_match))

    def describe(self, name: str) -> State:
        return declaring.describe(self._services, name)

    def save_template(self, name: str, template: Mapping[str, Any]) -> None:
        declaring.save_template(self._services, name, StateTemplate.read(template, "The template"))

    def attach(self, state: str, template: str, attachment: Mapping[str, Any]) -> State:
        return declaring.attach(self._services, state, template, Attachment.read(attachment, "The attachment"))

    def bind(self, flow: str, node: str, binding: Mapping[str, Any]) -> None:
        bindings.put(self._services, flow, node, Binding.read(binding, "The binding"))

    def get(self, state: str, subject: Whose) -> Record:
        return reading.get(self._services, state, _subject(subject))

    def put(self, state: str, subject: Whose, data: Json, *, if_match: str | int | None = None) -> Written:
        """Replaces a record. Raises `Stale` unless `if_match` is its `seq`, or 0 for a new record."""
        return records.put(self._services, state, _subject(subject), data, _PYTHON, _condition(if_match))

    def apply(self, state: str, subject: Whose, ops: list[Json], *, op_id: str | int | None = None) -> Written:
        return records.apply(self._services, state, _subject(subject), ops, _PYTHON, op_id)

    def search(self, state: str, **filters: Any) -> Iterator[ListedRecord]:
        """Takes the filters of the API's list of records."""
        wanted = Search(**filters)
        return paging.every(lambda cursor: reading.search(self._services, state, wanted, cursor=cursor))

    def fold(self, state: str, subject: Whose, into: Whose, mode: Literal["switch", "merge"]) -> Written:
        return upkeep.fold(self._services, state, _subject(subject), _subject(into), mode, Author("fold"))

    def erase(self, state: str, subject: Whose) -> None:
        upkeep.erase(self._services, state, _subject(subject))


def _condition(given: str | int | None) -> etags.IfMatch | None:
    return None if given is None else etags.IfMatch.read(etags.of_seq(given) if isinstance(given, int) else given)


def _subject(given: Whose) -> Subject:
    return Subject.read(dict(zip(Subject._fields, given, strict=False)) if isinstance(given, tuple) else given)
