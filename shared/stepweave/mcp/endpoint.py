"""Answers one JSON-RPC message. Nothing is kept between messages, so any process can answer the next."""

from collections.abc import Mapping

from stepweave import jsonio
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.mcp import offering, protocol
from stepweave.mcp.actions import Caller
from stepweave.mcp.protocol import HANDSHAKES, IMPLEMENTATION, META, STATELESS, header_value
from stepweave.runs.waiting import Later, then

_ABOUT = {
    "capabilities": {"tools": {}},
    "instructions": (
        "Each flow is a tool, and a call starts a run of it. Do not call it again for a run that has not ended: "
        "while that is `running`, use stepweave_read_run, and while it is `waiting` with `asks`, get their answers "
        "and give them to stepweave_answer. An ask with `needs_approval` is not yours to answer: a person must "
        "approve it."
    ),
}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}


class _Refusal(Exception):
    def __init__(self, code: int, message: str, status: int = 200, **more: Json) -> None:
        self.status, self.error = status, {"code": code, "message": message, **more}


def answer(caller: Caller, message: Json, headers: Mapping[str, str]) -> tuple[int, Object | Later[Object] | None]:
    """The HTTP status, and the body if there is one."""
    id = message.get("id") if isinstance(message, dict) and type(message.get("id")) in (int, str) else None
    try:
        match message:
            case {"jsonrpc": "2.0", "method": str(method), "id": _} if id is not None:
                result = _result(caller, method, message, headers)
                return 200, then(result, lambda found: {"jsonrpc": "2.0", "id": id, "result": found})
            case {"jsonrpc": "2.0", "method": str()} if "id" not in message:
                return 202, None
        raise _Refusal(protocol.INVALID_REQUEST, "The body must be one JSON-RPC 2.0 request or notification.", 400)
    except _Refusal as refusal:
        # `detail` is what every failure of the API has.
        detail = {"detail": refusal.error["message"]} if id is None else {}
        return refusal.status, {"jsonrpc": "2.0", "id": id, "error": refusal.error, **detail}


def _result(caller: Caller, method: str, message: Object, headers: Mapping[str, str]) -> Object | Later[Object]:
    if not isinstance(params := message.get("params") or {}, dict):
        raise _Refusal(protocol.INVALID_PARAMS, "`params` must be an object.")
    version = headers.get("mcp-protocol-version", HANDSHAKES[0])
    if stateless := version not in HANDSHAKES:
        _check_envelope(version, method, params, headers)
    common = {"resultType": "complete", "_meta": {f"{META}serverInfo": IMPLEMENTATION}} if stateless else {}
    match method:
        case "initialize" if not stateless:
            asked = params.get("protocolVersion")
            agreed = asked if asked in HANDSHAKES else HANDSHAKES[0]
            return {"protocolVersion": agreed, "serverInfo": IMPLEMENTATION, **_ABOUT}
        case "ping" if not stateless:
            return {}
        case "server/discover" if stateless:
            return {"supportedVersions": [STATELESS], **_ABOUT, **_UNCACHED, **common}
        case "tools/list":
            return _list(caller, params.get("cursor")) | (_UNCACHED if stateless else {}) | common
        case "tools/call":
            return then(_call(caller, params.get("name"), params.get("arguments")), lambda found: found | common)
    problem = f"There is no method {jsonio.dumps(method[:80])}. This server has only tools."
    raise _Refusal(protocol.METHOD_NOT_FOUND, problem, 404 if stateless else 200)


def _check_envelope(version: str, method: str, params: Object, headers: Mapping[str, str]) -> None:
    """A proxy may route or allow by the headers, so they must say what the body says."""
    if version != STATELESS:
        data = {"supported": [STATELESS, *HANDSHAKES], "requested": version}
        raise _Refusal(protocol.UNSUPPORTED_VERSION, "Unsupported protocol version", 400, data=data)
    meta, keys = params.get("_meta"), (f"{META}protocolVersion", f"{META}clientCapabilities")
    if not isinstance(meta, dict) or not all(key in meta for key in keys):
        raise _Refusal(protocol.INVALID_PARAMS, f"`params._meta` must hold {' and '.join(keys)}.", 400)
    expected = {"mcp-protocol-version": meta[keys[0]], "mcp-method": method}
    if method == "tools/call" and isinstance(name := params.get("name"), str):
        expected["mcp-name"] = header_value(name)
    for header, value in expected.items():
        if headers.get(header) != value:
            raise _Refusal(protocol.HEADER_MISMATCH, f"The header {header} does not match the body.", 400)


def _list(caller: Caller, cursor: Json) -> Object:
    try:
        if cursor is None or isinstance(cursor, str):
            return offering.list_tools(caller, cursor)
    except Invalid:
        pass
    raise _Refusal(protocol.INVALID_PARAMS, "`cursor` must be the `nextCursor` of an earlier answer.")


def _call(caller: Caller, name: Json, arguments: Json) -> Object | Later[Object]:
    if not isinstance(name, str) or not isinstance(arguments, dict | None):
        raise _Refusal(protocol.INVALID_PARAMS, "A call takes a tool's `name`, and its `arguments` as an object.")
    if (result := offering.call_tool(caller, name, arguments or {})) is None:
        raise _Refusal(protocol.INVALID_PARAMS, f"There is no tool {jsonio.dumps(name[:80])}.")
    return result
