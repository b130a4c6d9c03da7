"""Addresses an agent's `send` and `ask` to the person of the conversation, or off a channel to the inbox."""

from dataclasses import replace

from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.nodes.visit import Visit
from stepweave.runs import facts
from stepweave.spelling import listed
from stepweave.tools.signature import Signature

TOOLS = ("ask", "send")
_CHOICES = ("channel", "recipient", "answerers")


def without_choices(signature: Signature) -> Signature:
    """Gives the tool as a model sees it that may not choose who is told or who answers."""
    schema = signature.input_schema or {}
    offered = {name: one for name, one in schema["properties"].items() if name not in _CHOICES}
    return replace(signature, input_schema=schema | {"properties": offered})


def addressed(visit: Visit, arguments: Object, *, any_recipient: bool) -> Object:
    """Fills in the address, and refuses another one unless the author allows that."""
    conversation = (facts.pins(visit.services, visit.facts).turn or {}).get("conversation")
    own = {"channel": conversation["channel"], "recipient": conversation["address"]} if conversation else {}
    chosen = {name: arguments[name] for name in _CHOICES if arguments.get(name) not in (None, own.get(name))}
    if chosen and not any_recipient:
        raise Invalid(f"This tool reaches only the person that you are talking to. Leave out {listed(chosen)}.")
    return arguments if "channel" in chosen else arguments | own | chosen
