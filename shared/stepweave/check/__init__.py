"""Finds what is wrong with a flow before it runs. Pure.

`shape` reads the document into the model. `wiring`, `routes`, `loops`, `handlers` and `agents` hold one small rule per
function about the graph, and `advice` and `states` the warnings. `expressions` compiles the jq, and `reads` follows
types into it.
"""

from dataclasses import dataclass, field

from stepweave import jsonio
from stepweave.check import advice, agents, expressions, handlers, loops, routes, shape, states, wiring
from stepweave.check.catalog import Catalog
from stepweave.check.reads.envelopes import Typing
from stepweave.compiler.lower import DEFINITION_BYTES, Machine, compile_plan
from stepweave.compiler.plan import Plan
from stepweave.errors import Finding, Invalid
from stepweave.flow.graph import Graph
from stepweave.flow.model import Flow
from stepweave.jsonio import Json

_RULES = (*wiring.RULES, *routes.RULES, *loops.RULES, *handlers.RULES, *agents.RULES)
_ADVICE = (*advice.RULES, agents.ignored_settings)
_ARN_GROWTH = 50
"""A deployment's function ARNs may be this much longer than the placeholders."""


@dataclass(frozen=True)
class Compiled:
    plan: Plan
    machine: Machine


@dataclass(frozen=True)
class Report:
    errors: list[Finding]
    warnings: list[Finding] = field(default_factory=list)
    compiled: Compiled | None = None

    def require(self, what: str = "The flow") -> Compiled:
        if self.compiled is None:
            raise Invalid(f"{what} has {len(self.errors)} error{'s' * (len(self.errors) > 1)}.", self.errors)
        return self.compiled


def check(document: Json, catalog: Catalog) -> Report:
    """Every finding at once, though a fault of shape hides the rest."""
    flow = shape.read(document)
    if not isinstance(flow, Flow):
        return Report(flow)
    graph = Graph(flow)
    errors = [finding for rule in _RULES for finding in rule(graph)]
    errors += shape.schemas(flow)
    errors += wiring.unknown_tools(flow, catalog)
    errors += expressions.syntax(flow, catalog)
    typing = Typing(graph, catalog)
    errors += typing.findings(blocking=True)
    warnings = [finding for rule in _ADVICE for finding in rule(graph)] + typing.findings(blocking=False)
    if catalog.states:
        warnings += states.warnings(graph, catalog.states, typing.states_read())
    if errors:
        return Report(errors, warnings)
    plan = Plan(flow)
    machine = compile_plan(plan)
    if too_large := _too_large(machine):
        return Report([too_large], warnings)
    return Report([], warnings, Compiled(plan, machine))


def _too_large(machine: Machine) -> Finding | None:
    size = len(machine.definition) + _ARN_GROWTH * machine.definition.count(jsonio.dumps("Task"))
    if size <= DEFINITION_BYTES:
        return None
    return Finding(
        "limit",
        f"The flow compiles to a definition of {size:,} bytes, and Step Functions takes {DEFINITION_BYTES:,}. "
        "Shorten its node ids, or move a part into a sub-flow.",
    )
