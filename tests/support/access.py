"""Walks the routes of the API, and calls its MCP tools."""


def operations(api):
    for path, item in api.app.openapi()["paths"].items():
        yield from ((method, path, one["operationId"], "security" in one) for method, one in item.items())


def over_mcp(client, tool, **arguments):
    """The structured result, or the text of a refusal."""
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    result = client.submit("mcp", call)["result"]
    return result.get("structuredContent") or result["content"][0]["text"]
