"""Calls a tool of an MCP server, as the run pinned it."""

from stepweave.jsonio import Json
from stepweave.mcp.catalog import JOINT, RemoteTool
from stepweave.nodes.attempt import Attempt
from stepweave.nodes.visit import Visit
from stepweave.runs import facts


def pinned(visit: Visit, name: str) -> RemoteTool | None:
    stored = facts.pins(visit.services, visit.facts).mcp.get(name) if JOINT in name else None
    return RemoteTool.read(stored) if stored else None


def call(attempt: Attempt, tool: RemoteTool) -> Json:
    from stepweave.mcp import client
    from stepweave.nodes.network import result_of

    secrets, seconds, key = attempt.visit.services.secrets, attempt.seconds, attempt.context.idempotency_key
    result = result_of(attempt, lambda: client.call(tool, attempt.arguments, secrets, seconds, key))
    return result.for_node(tool.signature.output_schema is not None) if attempt.whole else result.for_model()
