"""The endpoint's tools: its own, and one for each visible flow."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from inspect import getdoc
from itertools import islice

from stepweave import jsonio, paging
from stepweave.errors import NotFound, StepweaveError
from stepweave.flow.model import Object
from stepweave.mcp.actions import ACTIONS, Action, Caller, Outcome, Run
from stepweave.runs import facts
from stepweave.runs.waiting import Later
from stepweave.store import listing
from stepweave.store.listing import FlowSummary

_ASIDE = "1_"
"""Put before a flow's name if one of the endpoint's own tools has it. No flow's name starts with a digit."""
_PAGE = 200


def list_tools(caller: Caller, cursor: str | None) -> Object:
    """Only what the caller may use."""
    flows = listing.every_flow(caller.services, ["flow"], paging.text_cursor(cursor))
    usable = (one for one in flows if not one[0].hidden and caller.who.may_use(one[0].name))
    described = [(flow.name, _flow_tool(caller, flow, version)) for flow, version in islice(usable, _PAGE + 1)]
    page = paging.page(described, _PAGE, lambda one: one[1], lambda one: one[0], lambda one: len(repr(one)))
    more = {"nextCursor": page.next_cursor} if page.next_cursor else {}
    return {"tools": [*(() if cursor else _own_tools(caller)), *page.items], **more}


def call_tool(caller: Caller, name: str, arguments: Object) -> Object | Later[Object] | None:
    """None if there is no such tool. A refusal is a result too, so that a model can read it."""
    try:
        if (action := _action(caller, name, arguments)) is None:
            return None
        outcome = action.do(caller)
    except StepweaveError as error:
        return _refusal(error)
    if isinstance(outcome, Later):
        return Later(outcome.run, outcome.seconds, partial(_read, outcome))
    return _result(outcome)


def _read(later: Later[Outcome]) -> Object:
    try:
        return _result(later.read())
    except StepweaveError as error:
        return _refusal(error)


def _refusal(error: StepweaveError) -> Object:
    return {"content": [{"type": "text", "text": str(error)}], "isError": True}


def _result(outcome: Outcome) -> Object:
    text = {"type": "text", "text": jsonio.dumps(outcome.value)}
    return {"content": [text], "structuredContent": outcome.value, "isError": outcome.failed}


def _action(caller: Caller, name: str, arguments: Object) -> Action | None:
    if kind := ACTIONS.get(name):
        kind.admit(caller)
        return kind.read(arguments, f"The arguments of {name}")
    flow = name.removeprefix(_ASIDE) if name.removeprefix(_ASIDE) in ACTIONS else name
    caller.who.require_flow(flow)
    with suppress(NotFound):
        if (found := listing.flow_summary(caller.services, flow)).kind == "flow" and not found.hidden:
            return Run.model_construct(flow=flow, input=arguments)
    return None


def _own_tools(caller: Caller) -> Iterator[Object]:
    for name, kind in ACTIONS.items():
        try:
            kind.admit(caller)
        except StepweaveError:
            continue
        schema = {key: value for key, value in kind.model_json_schema().items() if key not in ("title", "description")}
        hints = {"readOnlyHint": kind.reads_only}
        yield {"name": name, "description": getdoc(kind), "inputSchema": schema, "annotations": hints}


def _flow_tool(caller: Caller, summary: FlowSummary, version: str) -> Object:
    flow = facts.version(caller.services, version).plan.flow
    return {
        "name": _ASIDE * (flow.name in ACTIONS) + flow.name,
        **({"title": summary.display_name} if summary.display_name else {}),
        "description": flow.description or f'Run the flow "{flow.name}".',
        "inputSchema": _input_schema(flow.input_schema or {}),
        "outputSchema": _output_schema(flow.output_schema or {}, version),
    }


def _input_schema(schema: Object) -> Object:
    """Clients refuse the whole list unless this says `object`, and describes each property by an object."""
    properties: Object = {
        name: {} if one is True else {"not": {}} if one is False else one
        for name, one in schema.get("properties", {}).items()
    }
    return schema | {"type": "object", "properties": properties}


def _output_schema(result: Object, version: str) -> Object:
    """Clients hold every answer to it, also that of a run which has no result yet."""
    if '"$' in jsonio.dumps(result):
        result = {"$id": f"urn:stepweave:{version}"} | result  # Its references go on starting from itself.
    properties: Object = {
        "run": {"type": "string", "description": "The run's id."},
        "flow": {"type": "string"},
        "status": {"type": "string"},
        "result": result,
        "result_url": {"type": "string", "description": "In place of a `result` that is too large to include."},
        "error": {"type": "object"},
        "asks": {
            "type": "array",
            "items": {"type": "object"},
            "description": "For stepweave_answer. A person must approve those that have `needs_approval`.",
        },
    }
    return {"type": "object", "properties": properties, "required": ["run", "flow", "status"]}
