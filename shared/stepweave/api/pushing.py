"""The route behind `stepweave push`."""

from pydantic import Field

from stepweave import jsonio
from stepweave.access import reach
from stepweave.api.door import Body, Use, Who, keyed_router
from stepweave.flow.model import Object
from stepweave.store import pushing
from stepweave.store.pushing import FlowText, JqText, Push, Pushed
from stepweave.tools.signature import Signature

router = keyed_router("flows")


class FlowToPush(Body):
    file: str
    """What the answer and its findings call it."""
    text: str
    """The document as it is written."""


class TemplateToPush(Body):
    file: str
    name: str
    jq: str


class CalledFlow(Body):
    name: str
    description: str | None = None
    input_schema: Object | None = None
    output_schema: Object | None = None


class FilesToPush(Body):
    flows: list[FlowToPush] = Field(default_factory=list)
    templates: list[TemplateToPush] = Field(default_factory=list)
    along_with: list[CalledFlow] = Field(default_factory=list)
    """Flows that these call, and that another request brings."""
    dry_run: bool = False
    """Save nothing, and answer 200 with each file's findings."""
    definitions: bool = False
    """Give each valid flow's Step Functions definition."""
    other_bindings: dict[str, Object] = Field(default_factory=dict)
    """The `state_bindings` of flows that another request brings, by name. A single writer is judged by these."""


@router.post("/flows/push")
def push_flows(services: Use, who: Who, body: FilesToPush) -> Pushed:
    """Checks flows and jq templates together, and saves those that have changed. If one is invalid, none is saved.

    A file's `state_bindings` become all of its flow's bindings. One that cannot be made makes the file invalid.
    """
    if body.templates:
        who.require_all_flows("push jq templates, which all flows share")
    for one in body.flows if who.flows is not None else ():
        reach.require_document(services, who, jsonio.parse(one.text, one.file))
    for name in body.other_bindings:
        who.require_flow(name)
    given = Push(
        [FlowText(**vars(one)) for one in body.flows],
        [JqText(**vars(one)) for one in body.templates],
        [Signature(**vars(one)) for one in body.along_with],
        body.dry_run,
        body.definitions,
        body.other_bindings,
    )
    return pushing.push(services, given)
