"""The tools that the released commit loads. After the upgrade, `probe` is that of `support/tools.py`."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from stepweave import ToolContext, ToolError, tool


@tool
def probe(label: str, ctx: ToolContext, value: Any = None) -> Any:
    """Logs the call and gives its value back. It fails for "bad", and never returns for "slow"."""
    with Path(os.environ["CALL_LOG"]).open("a", encoding="utf-8") as log:
        log.write(json.dumps({"label": label, "value": value, "key": ctx.idempotency_key}) + "\n")
    if value == "bad":
        raise ToolError("Declined.", kind="upstream_error", payload={"code": 51})
    if value == "slow":
        threading.Event().wait()
    return value
