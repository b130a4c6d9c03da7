"""The few kinds of state that definitions are made of. JSONPath only."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from stepweave.compiler.cursor import Broken, Function, Halted, Parked

State: TypeAlias = dict[str, Any]

PLACEHOLDER_PREFIX = "arn:aws:lambda:us-east-1:123456789012:function:stepweave-"
"""Stands before each function's name until a deployment puts its own prefix there."""
TOKEN_RESOURCE = "arn:aws:states:::lambda:invoke.waitForTaskToken"

_PERSIST = {"MaxAttempts": 100, "MaxDelaySeconds": 120, "JitterStrategy": "FULL"}
_SMALL_OUTPUT = {"OutputPath": "$.run"}
"""Nothing reads a branch's output, but those of all branches together count towards the limit of 256 KiB."""


def task(
    function: Function, event: State, then: str | None, *, wait: str | None = None, hops: Mapping[str, str] = {}
) -> State:
    """Every error but a signal is lost infrastructure, whatever AWS calls it, and is retried.

    `hops` gives the state that each further signal leads to.
    """
    retries = {"retries.$": "$$.State.RetryCount"} if function == "tool" else {}
    state: State = {
        "Type": "Task",
        "Resource": PLACEHOLDER_PREFIX + function,
        "Parameters": {**event, "cursor.$": "$", **retries},
        "Retry": [
            {"ErrorEquals": [Parked.__name__, Halted.__name__, Broken.__name__, *hops], "MaxAttempts": 0},
            {"ErrorEquals": ["States.ALL"], **_PERSIST},
        ],
    }
    if caught := {Parked.__name__: wait, **hops} if wait else hops:
        state["Catch"] = [{"ErrorEquals": [signal], "ResultPath": None, "Next": to} for signal, to in caught.items()]
    return state | going_to(then)


def token_wait(event: State, then: str) -> State:
    """Woken or timed out, it leads back to the node's task, which looks at the journal to see what happened."""
    payload = {**event, "op": "wait", "cursor.$": "$", "token.$": "$$.Task.Token"}
    return {
        "Type": "Task",
        "Resource": TOKEN_RESOURCE,
        "Parameters": {"FunctionName": PLACEHOLDER_PREFIX + "park", "Payload": payload},
        "TimeoutSecondsPath": "$.timer.seconds",
        "ResultPath": "$.timer",
        "Retry": [
            {"ErrorEquals": ["States.Timeout", Broken.__name__], "MaxAttempts": 0},
            {"ErrorEquals": ["States.ALL"], **_PERSIST},
        ],
        "Catch": [{"ErrorEquals": ["States.Timeout"], "ResultPath": "$.timer.until", "Next": then}],
        "Next": then,
    }


def pause(then: str) -> State:
    return {"Type": "Wait", "SecondsPath": "$.timer.seconds", "Next": then}


def parallel(branches: list[State], then: str | None) -> State:
    return {"Type": "Parallel", "Branches": branches, "ResultPath": None} | going_to(then)


def lanes(processor: State, over: str) -> State:
    return {
        "Type": "Map",
        "ItemsPath": "$.lanes",
        "ItemProcessor": processor,
        "ResultPath": None,
        "Catch": [{"ErrorEquals": [Halted.__name__], "ResultPath": None, "Next": over}],
        "Next": over,
    }


def choice(rules: list[State], otherwise: str) -> State:
    return {"Type": "Choice", "Choices": rules, "Default": otherwise}


def succeed() -> State:
    return {"Type": "Succeed", **_SMALL_OUTPUT}


def going_to(then: str | None) -> State:
    return {"Next": then} if then else {"End": True, **_SMALL_OUTPUT}
