"""Routes for schedules."""

from typing import Annotated

from fastapi import Query, Response

from stepweave import paging
from stepweave.api.conditions import TAGGED, Condition, tagged
from stepweave.api.door import Limit, Use, Who, keyed_router
from stepweave.paging import Page
from stepweave.schedules import store
from stepweave.schedules.cron import Cron
from stepweave.schedules.store import Forecast, Schedule, ScheduleDocument

router = keyed_router("schedules")


@router.get("/schedules")
def list_schedules(
    services: Use, who: Who, flow: str | None = None, limit: Limit = paging.DEFAULT_LIMIT, cursor: str | None = None
) -> Page[Schedule]:
    """By name."""
    return store.list_schedules(services, flow=flow, limit=limit, cursor=cursor, who=who)


@router.put("/schedules/{name}", response_model=Schedule, responses=TAGGED)
def put_schedule(
    services: Use,
    who: Who,
    name: str,
    body: ScheduleDocument,
    if_match: Condition,
    new: Annotated[bool, Query(description="Answer 409 if the name is taken.")] = False,
) -> Response:
    """Makes a schedule, or replaces it whole."""
    document = {key: value for key, value in body if key in body.model_fields_set}
    saved = store.save(services, name, document, new=new, if_match=if_match, who=who)
    return tagged(saved, saved.etag)


@router.get("/schedules/{name}", response_model=Schedule, responses=TAGGED)
def get_schedule(services: Use, who: Who, name: str) -> Response:
    found = store.find(services, name, who)
    return tagged(found, found.etag)


@router.delete("/schedules/{name}")
def delete_schedule(services: Use, who: Who, name: str, if_match: Condition) -> Schedule:
    """Its runs stay."""
    return store.delete(services, name, who, if_match)


@router.get("/cron")
def preview_cron(services: Use, cron: str, timezone: str = "UTC") -> Forecast:
    """Checks an expression, and gives it in English with its next ticks. Nothing is stored."""
    return store.forecast(services, Cron.read(cron, timezone))
