"""Routes for declarations, state templates and attachments."""

from fastapi import Response

from stepweave import paging
from stepweave.api.conditions import TAGGED, Condition, tagged
from stepweave.api.door import Limit, Use, keyed_router
from stepweave.paging import Page
from stepweave.states import catalog, declaring
from stepweave.states.catalog import NamedTemplate
from stepweave.states.declaring import DeletedState, State
from stepweave.states.model import Attachment, Declaration, StateTemplate


def states_on(services: Use) -> None:
    catalog.require_on(services)


router = keyed_router("states", states_on)


def _tagged(state: State) -> Response:
    return tagged(state, state.etag)


@router.get("/states")
def list_states(services: Use, limit: Limit = paging.DEFAULT_LIMIT, cursor: str | None = None) -> Page[State]:
    page = catalog.list_states(services, limit=limit, cursor=cursor)
    return Page([declaring.with_etag(one) for one in page.items], page.next_cursor)


@router.put("/states/{name}", response_model=State, responses=TAGGED)
def declare_state(services: Use, name: str, body: Declaration, if_match: Condition) -> Response:
    """409 if a stored record would not fit."""
    return _tagged(declaring.declare(services, name, body, if_match))


@router.get("/states/{name}", response_model=State, responses=TAGGED)
def get_state(services: Use, name: str) -> Response:
    return _tagged(declaring.describe(services, name))


@router.delete("/states/{name}")
def delete_state(services: Use, name: str, if_match: Condition) -> DeletedState:
    """Deletes a state and all its records. 409 while a node binds it."""
    return declaring.delete_state(services, name, if_match)


@router.put("/states/{name}/attachments/{template}", response_model=State, responses=TAGGED)
def attach_template(services: Use, name: str, template: str, body: Attachment, if_match: Condition) -> Response:
    """409 if a stored record or a binding would no longer be valid. The tag is the state's."""
    return _tagged(declaring.attach(services, name, template, body, if_match))


@router.delete("/states/{name}/attachments/{template}", response_model=State, responses=TAGGED)
def detach_template(services: Use, name: str, template: str, if_match: Condition) -> Response:
    """The tag is the state's."""
    return _tagged(declaring.detach(services, name, template, if_match))


@router.get("/state-templates")
def list_state_templates(
    services: Use, limit: Limit = paging.DEFAULT_LIMIT, cursor: str | None = None
) -> Page[NamedTemplate]:
    return catalog.list_templates(services, limit=limit, cursor=cursor)


@router.put("/state-templates/{name}")
def put_state_template(services: Use, name: str, body: StateTemplate) -> NamedTemplate:
    """Every state that it is attached to changes with it."""
    return declaring.save_template(services, name, body)


@router.get("/state-templates/{name}")
def get_state_template(services: Use, name: str) -> StateTemplate:
    return catalog.template(services.db, name)


@router.delete("/state-templates/{name}")
def delete_state_template(services: Use, name: str) -> NamedTemplate:
    """409 while it is attached."""
    return declaring.delete_template(services, name)
