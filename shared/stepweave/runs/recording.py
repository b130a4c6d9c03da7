"""Writes a run that has ended as a flow test, in the format of `testing/cases.py`."""

from collections.abc import Iterator

from stepweave import jsonio
from stepweave.compiler.plan import Plan
from stepweave.errors import Conflict, TooLarge
from stepweave.flow.graph import tool_uses
from stepweave.flow.model import Object
from stepweave.flow.slots import template_names
from stepweave.jsonio import Json
from stepweave.runs import facts, mint, views
from stepweave.runs.recorded_calls import RecordedCalls
from stepweave.runs.services import Services
from stepweave.runs.views import RunView
from stepweave.states import snapshots

MOST_ROWS, MOST_BYTES = 2000, 4_000_000
_PLAYED = ("agent", "ask", "sleep")
_OPERATORS = ("$any", "$contains", "$exactly", "$has")


def as_test(services: Services, run: str) -> Object:
    """Sub-flows are mocked like any other tool, so the test needs no file but the flow's own."""
    if (status := views.status_of(services, run)) not in ("succeeded", "failed"):
        raise Conflict(f"Run {run} is {status}. Only a run that has succeeded or failed can be saved as a test.")
    size = services.db.one("recording.size", run=run)
    _require_small(run, size.rows > MOST_ROWS or size.bytes > MOST_BYTES)
    view, known = views.run_view(services, run, views.WHOLE), facts.run_facts(services, run)
    plan, pins = facts.version(services, known.version_id).plan, facts.pins(services, known)
    options = {key: pins.options[key] for key in ("budget_usd", "context", "definition_ref") if key in pins.options}

    # Where nodes race, or a failure cuts others short, a replay must keep the order in which calls ended.
    waits = [node.wait for node in plan.graph.nodes.values()]
    timed = status == "failed" or any(one.quorum or one.named or one.timeout_seconds for one in waits)
    calls = RecordedCalls(services, known, plan, view.created_at if timed else None, priced="budget_usd" in options)
    for _, _, name in tool_uses(plan.flow):
        if name not in _PLAYED:  # With no entry that fits, a call fails the test. It never reaches the real tool.
            calls.tools.setdefault(name, [])
    if timed:  # A call that was under way when it was cut short has left no trace.
        for name in calls.tools.keys() - _PLAYED:
            calls.tools[name].append({"hangs": True})
        calls.models += [{"hangs": True}] * plan.asks_models
        calls.answers += [{"nobody": True}] * any(name == "ask" for _, _, name in tool_uses(plan.flow))

    expect, ids = _expected(view, plan, timed), (run, known.root)
    if not timed and calls.made:
        expect["calls"] = {name: [_members(one, ids) for one in made] for name, made in calls.made.items()}
    if status == "succeeded":
        expect["result"] = _pattern(view.result, ids)
    minted = mint.of_run(services, known, plan)
    case = {
        "options": options,
        "states": {
            name: one.declaration.written()
            | _filled({"attachments": {key: part.attachment.written() for key, part in one.attached.items()}})
            for name, one in minted.definitions.items()
        },
        "state_templates": {
            name: part.template.written() for one in minted.definitions.values() for name, part in one.attached.items()
        },
        "templates": {name: pins.templates[name] for name in sorted(template_names(plan.flow) & pins.templates.keys())},
        "records": _records(services, view, minted, pins.ambient),
        "tools": calls.tools,
        "models": calls.models,
        "answers": calls.answers,
    }
    test = {"cases": [{"name": f"run {run}", "input": view.input, **_filled(case), "expect": expect}]}
    _require_small(run, len(jsonio.encode(test)) > MOST_BYTES)
    return test


def _require_small(run: str, too_large: bool) -> None:
    if too_large:
        raise TooLarge(
            f"Run {run} is too large for a test, which holds up to {MOST_ROWS:,} steps and "
            f"{MOST_BYTES // 1_000_000} MB. Save a run with a smaller input."
        )


def _expected(view: RunView, plan: Plan, timed: bool) -> Object:
    """Of a run that was timed, only the nodes that led to its failure are sure to end the same again."""
    expect: Object = {"status": view.status}
    nodes = set() if timed else set(view.nodes)
    if view.error:
        expect["error"] = {"node": view.error.node, "kind": view.error.kind}
        nodes = set(_sure_before(plan, view.error.node)) if view.error.node in plan.graph.nodes else set()
    return expect | _filled({"nodes": {id: one.status for id, one in view.nodes.items() if id in nodes}})


def _sure_before(plan: Plan, node: str) -> Iterator[str]:
    found = [node]
    for id in found:
        yield id
        wait = plan.graph.nodes[id].wait
        if not (wait.quorum or wait.named or wait.timeout_seconds):
            found += [source for source in plan.graph.inputs.get(id, ()) if source not in found]


def _records(services: Services, view: RunView, minted: mint.Mint, ambient: str) -> Object:
    """As the run found them. A sub-flow's test runs it as a root, which changes the target of a bare key."""
    found: Object = {}
    for state, subject in dict.fromkeys(pair for states in minted.subjects.values() for pair in states.items()):
        if (data := snapshots.read(services.db, view.id, subject.id(state), []).data) is not None:
            own = subject._replace(target_name=view.flow) if subject[:2] == ("tool", ambient) else subject
            found.setdefault(state, {})["/".join(own)] = data
    return found


def _pattern(value: Json, ids: tuple[str, ...]) -> Json:
    """What a replay must give. It has an id of its own."""
    if isinstance(value, str) and any(id in value for id in ids):
        return {"$any": True}
    if isinstance(value, list):
        return [_pattern(item, ids) for item in value]
    if isinstance(value, dict):
        return {"$exactly": value} if len(value) == 1 and next(iter(value)) in _OPERATORS else _members(value, ids)
    return value


def _members(value: Object, ids: tuple[str, ...]) -> Object:
    return {key: _pattern(member, ids) for key, member in value.items()}


def _filled(parts: Object) -> Object:
    return {key: value for key, value in parts.items() if value}
