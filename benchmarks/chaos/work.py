"""The tools file of the server: the one tool that the flows and their agents call."""

import os
import secrets
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.chaos.ledger import Ledger, ToolCall
from benchmarks.chaos.oracle import mixed
from stepweave import ToolContext, ToolError, tool

LEDGER = "CHAOS_LEDGER"
"""The variable that holds the ledger's path."""
_LONGEST_MILLISECONDS = 20


@tool
def work(node: str, kind: str, token: dict[str, Any], ctx: ToolContext, delivery: str = "") -> Any:
    """Gives a new nonce on every call, so whoever sees the result can tell which call was recorded."""
    step, nonce = f"{token['at']}/{node}", secrets.token_hex(6)
    given = step, ctx.attempt, token["v"], token["saw"]
    with closing(Ledger(Path(os.environ[LEDGER]))) as ledger:
        ledger.add(ToolCall(delivery, time.monotonic(), *given, nonce, ctx.idempotency_key, os.getpid()))
    result = {"at": token["at"], "v": mixed(step, token["v"]), "saw": [nonce]}
    time.sleep(result["v"] % _LONGEST_MILLISECONDS / 1000)
    if kind == "retried" and ctx.attempt == 1:
        raise ToolError("Try again.", kind="unavailable")
    if kind in ("recovered", "fatal"):
        raise ToolError("Refused.", kind="conflict", payload=result)
    return result
