"""Tools that misbehave, for worker processes. They leave evidence in files of the working directory."""

import asyncio
import logging
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from stepweave import ToolContext, ToolError, tool

_kept = {}


def note(name, text=""):
    with Path(name).open("a") as file:
        file.write(f"{text}\n")


@tool
def echo(value: Any = None):
    return value


@tool
def whereabouts():
    return {"pid": os.getpid(), "template": os.getppid(), "cwd": str(Path.cwd()), "home": os.environ.get("SPECIMEN")}


@tool
def crash(ctx: ToolContext, times: int = 99, how: str = "exit"):
    note("crashes", f"{ctx.idempotency_key} {ctx.attempt}")
    if len(Path("crashes").read_text().splitlines()) > times:
        return "survived"
    if how == "fork" and not os.fork():
        time.sleep(600)
    return os.kill(os.getpid(), signal.SIGKILL) if how == "signal" else os._exit(7)


@tool
def hold(name: str = "held"):
    note(name, os.getpid())
    while not Path("go").exists():
        time.sleep(0.01)
    return random.random()


@tool
def hang_with_children():
    children = [subprocess.Popen(["sleep", "600"], start_new_session=apart) for apart in (False, True)]
    note("family", " ".join(map(str, [os.getpid(), os.getppid(), *(child.pid for child in children)])))
    time.sleep(600)


@tool
def misbehave(how: str):
    if how == "decline":
        raise ToolError("declined", kind="conflict", payload={"code": 51})
    if how == "odd payload":
        raise ToolError("odd", payload=object())
    return object() if how == "odd result" else {}[how]


@tool
def chatter():
    print("printed")
    subprocess.run(["echo", "from a child"], check=True)
    logging.getLogger("shop").warning("%d%% logged", 100)


@tool
def write_unflushed():
    _kept["file"] = Path("unflushed").open("w")  # noqa: SIM115
    _kept["file"].write("kept")


@tool
async def same_loop():
    return _kept.setdefault("loop", asyncio.get_running_loop()) is asyncio.get_running_loop()


@tool
async def exit_in_a_task():
    async def leave():
        sys.exit(3)

    await asyncio.gather(leave())
