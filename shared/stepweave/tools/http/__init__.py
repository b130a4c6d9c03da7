"""The `http` tool, whose client also serves channels, webhooks and MCP.

`request` is the tool's arguments, and `exchange` makes the call. On the way, `outgoing` builds each request and
redirect, `guard` decides where it may go, `transport` sends it, `body` and `status` read the answer, and `redact` keeps
secrets out of that. The client is asynchronous, and runs on the loops of `stepweave.loops`.

Only `request`, `guard`, `status` and `redact` can be imported without loading httpx.
"""
