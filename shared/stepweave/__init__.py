"""Stepweave: a flow engine for LLM and conversation automations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stepweave.errors import Conflict, Invalid, NotFound, Stale, StepweaveError, ToolError, Unavailable
from stepweave.tools.context import ToolContext

if TYPE_CHECKING:
    from stepweave.engine import Engine, Run, local
    from stepweave.tools.define import tool

__all__ = [
    "Conflict",
    "Engine",
    "Invalid",
    "NotFound",
    "Run",
    "Stale",
    "StepweaveError",
    "ToolContext",
    "ToolError",
    "Unavailable",
    "local",
    "tool",
]

# Imported on first use, so that a handler or a tools file does not pay for the local runner.
_LAZY = {"Engine": "engine", "Run": "engine", "local": "engine", "tool": "tools.define"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'stepweave' has no attribute '{name}'")
    return getattr(import_module(f"stepweave.{_LAZY[name]}"), name)
