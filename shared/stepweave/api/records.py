"""Routes for the records of a state."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import unquote

import fastapi
from fastapi import Depends, Query, Request, Response
from starlette.convertors import PathConvertor, register_url_convertor

from stepweave import etags, jsonio, paging
from stepweave.api.conditions import TAGGED, Condition, tagged
from stepweave.api.door import Body, Limit, Use, keyed_router
from stepweave.api.states import states_on
from stepweave.api.upkeep import PRUNE_SECONDS
from stepweave.errors import Invalid
from stepweave.paging import Page
from stepweave.states import reading, records, upkeep
from stepweave.states.model import Subject
from stepweave.states.reading import ListedRecord, Record, Search, Write
from stepweave.states.records import Author, Written
from stepweave.states.upkeep import Erased, PrunedRecords


class _KeyConvertor(PathConvertor):
    regex = "(?s:.*)"


register_url_convertor("key", _KeyConvertor())
router = keyed_router("records", states_on)

_RECORD = "/states/{name}/records/{target_kind}/{target_name}/{kind}/{key:key}"
_API = Author("api")


def _as_sent(request: Request) -> str:
    """The path before its escapes were read. Lambda's gateway does not keep it."""
    return bytes(request.scope.get("raw_path") or b"").decode("latin-1")


async def _subject(request: Request, target_kind: str, target_name: str, kind: str, key: str) -> Subject:
    if re.match(r"(?i)/api/states/[^/]*/records/([^/]*/){0,2}[^/]*%2F", _as_sent(request)):
        raise Invalid("Of a subject's parts, only the key can hold `/`.")
    try:
        unquote(_as_sent(request), errors="strict")
    except UnicodeDecodeError:
        raise Invalid("The subject's escapes are not UTF-8. Write é, for example, as %C3%A9.") from None
    return Subject.read({"target_kind": target_kind, "target_name": target_name, "kind": kind, "key": key})


Whose = Annotated[Subject, Depends(_subject)]


class Deltas(Body):
    ops: list[Any]
    """Applied in order, all or nothing."""
    op_id: str | int | None = None
    """A batch whose id this record has seen changes nothing."""


class Fold(Body):
    into: dict[str, Any]
    """The surviving subject."""
    mode: Literal["switch", "merge"]
    """`switch` drops the source. `merge` adds its top-level members that the survivor lacks."""


def _tagged(record: Record | Written) -> Response:
    return tagged(record, etags.of_seq(record.seq))


@router.get("/states/{name}/records")
def list_records(
    services: Use,
    name: str,
    contains: Annotated[str | None, Query(description="A JSON object that the document must contain.")] = None,
    text: Annotated[str | None, Query(description="Text anywhere in the document, in any letter case.")] = None,
    key_prefix: str | None = None,
    kind: str | None = None,
    target_kind: str | None = None,
    target_name: str | None = None,
    limit: Limit = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[ListedRecord]:
    """In the order of their keys."""
    if not isinstance(part := jsonio.parse(contains or "{}", "`contains`"), dict):
        raise Invalid('`contains` must be a JSON object, such as {"plan": "pro"}.')
    wanted = Search(part, text, key_prefix, kind, target_kind, target_name)
    return reading.search(services, name, wanted, limit=limit, cursor=cursor)


@router.get(_RECORD + "/writes", response_model=Page[Write])
def list_writes(
    request: Request,
    services: Use,
    name: str,
    subject: Whose,
    limit: Limit = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[Write] | Response:
    """The audit trail, oldest first."""
    if _as_sent(request).lower().endswith("%2fwrites"):  # The router took the end of a key for this route's.
        return _tagged(reading.get(services, name, subject._replace(key=f"{subject.key}/writes")))
    return reading.writes(services, name, subject, limit=limit, cursor=cursor)


@router.post(_RECORD + "/deltas", response_model=Written, responses=TAGGED)
def apply_deltas(services: Use, name: str, subject: Whose, body: Deltas, if_match: Condition) -> Response:
    return _tagged(records.apply(services, name, subject, body.ops, _API, body.op_id, if_match))


@router.post(_RECORD + "/fold")
def fold_record(services: Use, name: str, subject: Whose, body: Fold) -> Written:
    """Leaves this subject as an alias of another, and gives that one's record."""
    return upkeep.fold(services, name, subject, Subject.read(body.into), body.mode, Author("fold"))


@router.get(_RECORD, response_model=Record, responses=TAGGED)
def get_record(services: Use, name: str, subject: Whose) -> Response:
    return _tagged(reading.get(services, name, subject))


@router.put(_RECORD, response_model=Written, responses=TAGGED)
def put_record(
    services: Use, name: str, subject: Whose, document: Annotated[Any, fastapi.Body()], if_match: Condition
) -> Response:
    """Replaces the whole document."""
    return _tagged(records.put(services, name, subject, document, _API, if_match))


@router.delete(_RECORD)
def erase_record(services: Use, name: str, subject: Whose, if_match: Condition) -> Erased:
    """Removes the record with its aliases and its audit trail."""
    return upkeep.erase(services, name, subject, if_match)


@router.post("/state-retention/prune")
def prune_records(services: Use) -> PrunedRecords:
    """Erases the records that nothing has written during their state's retention."""
    return upkeep.prune(services, seconds=PRUNE_SECONDS)
