"""Routes for tools, and for how tools and flows are filed."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query
from pydantic import Field

from stepweave import paging
from stepweave.access import reach
from stepweave.api.door import Body, Limit, Use, Who, keyed_router
from stepweave.api.runs import get_run
from stepweave.paging import Page
from stepweave.runs import trying
from stepweave.runs.views import RunView
from stepweave.runs.waiting import Later
from stepweave.store import folders, listing, overlay
from stepweave.store.folders import Folder
from stepweave.store.listing import ToolView
from stepweave.store.overlay import Overlay

router = keyed_router("tools")


class Filing(Body):
    """What is left out stays as it is."""

    display_name: str | None = None
    folder: str | None = None
    """Such as `billing/refunds`. The top is the empty path, and null leaves it to the flow's document."""
    tags: list[str] = Field(default_factory=list)
    hidden: bool = False


class ToolCall(Body):
    input: dict[str, Any] | None = None
    """The tool's arguments."""
    wait_seconds: Annotated[float, Field(ge=0)] = 0
    """Answer once the run has ended or is waiting, but after at most this long, and at most 25."""


class FolderPath(Body):
    path: str


class FolderMove(FolderPath):
    to: str


@dataclass(frozen=True)
class Folders:
    items: list[Folder]


@router.get("/tools")
def list_tools(
    services: Use,
    who: Who,
    flows: Annotated[bool, Query(description="Add the flows and presets, which are tools too.")] = False,
    limit: Limit = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[ToolView]:
    """The built-ins, the Python tools and those of MCP servers."""
    return listing.list_tools(services, with_flows=flows, names=who.flows, limit=limit, cursor=cursor)


@router.get("/tools/{name}")
def get_tool(services: Use, who: Who, name: str) -> ToolView:
    if not reach.may_call(services, who, name):
        who.require_flow(name)
    return listing.tool(services, name)


@router.patch("/tools/{name}")
def file_tool(services: Use, who: Who, name: str, body: Filing) -> ToolView:
    """Changes the display name, folder, tags or visibility of a tool or flow."""
    who.require_flow(name)
    if (tool := listing.tool(services, name)).source in ("builtin", "python", "mcp"):
        who.require_all_flows("file a tool, which all flows share")
    overlay.change(services.db, tool.name, Overlay(**vars(body)), body.model_fields_set)
    return listing.tool(services, name)


@router.post("/tools/{name}/try", response_model=RunView)
def try_tool(services: Use, who: Who, name: str, body: ToolCall | None = None) -> Later[RunView]:
    """Really calls the tool, in a run of its own whose `flow` reads `try:NAME`."""
    asked = body or ToolCall()
    run = trying.try_tool(services, name, asked.input or {}, starter=who.id)
    return get_run(services, who, run, asked.wait_seconds)


@router.get("/folders")
def list_folders(services: Use, who: Who) -> Folders:
    """The whole tree of the flows' folders, by path."""
    return Folders(folders.every(services, who.flows))


@router.post("/folders")
def make_folder(services: Use, body: FolderPath) -> Folder:
    return folders.make(services, body.path)


@router.post("/folders/move")
def move_folder(services: Use, body: FolderMove) -> Folder:
    return folders.move(services, body.path, body.to)


@router.delete("/folders")
def delete_folder(services: Use, path: str) -> Folder:
    """409 while it holds a flow."""
    return folders.delete(services, path)
