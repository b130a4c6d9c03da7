"""Makes one attempt at a call of anything but `agent`, whose own tool calls come here too."""

from stepweave.jsonio import Json
from stepweave.nodes import remote, restarts
from stepweave.nodes.attempt import OVERRAN, Attempt
from stepweave.nodes.builtins import builtin
from stepweave.nodes.visit import Visit
from stepweave.tools.invoke import invoke, timed_out, unregistered
from stepweave.tools.names import BUILTIN_NAMES
from stepweave.tools.toolbox import Request


def is_flow(visit: Visit, tool: str) -> bool:
    return tool not in BUILTIN_NAMES and tool not in visit.facts.tools and not remote.pinned(visit, tool)


def perform(attempt: Attempt) -> Json:
    mocks = attempt.visit.services.mocks
    return mocks.call(attempt, _perform) if mocks else _perform(attempt)


def _perform(attempt: Attempt) -> Json:
    visit, name = attempt.visit, attempt.node.tool
    if is_flow(visit, name):
        from stepweave.nodes import subflow

        return subflow.call(attempt)
    visit.be_at("tool")
    if name in BUILTIN_NAMES:
        return builtin(name)(attempt)
    if served := remote.pinned(visit, name):
        return remote.call(attempt, served)
    if attempt.progress.awaiting == OVERRAN:
        raise timed_out(name, attempt.seconds)
    if workers := visit.services.tools.workers:
        request = Request(name, attempt.arguments, attempt.context, attempt.seconds)
        return attempt.wait_for(lambda: workers.start(request, attempt.share))
    if (tool := visit.services.tools.tools.get(name)) is None:
        raise unregistered(name)
    context = attempt.context if tool.takes_context else None
    overran = attempt.note_overrun if attempt.whole else None

    def make() -> Json:
        restarts.count_start(attempt)
        return invoke(tool, attempt.arguments, context, attempt.seconds, overran)

    return attempt.once(make)
