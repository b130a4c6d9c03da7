"""What a container loads before it has done a node's work. `benchmarks/cold_start.py` times it."""

from benchmarks.containers import containers
from benchmarks.workloads import fan
from stepweave.tools.builtins import BUILTINS
from stepweave.tools.names import BUILTIN_NAMES

LIBRARIES = {
    "anthropic",
    "boto3",
    "botocore.client",
    "fastapi",
    "httpx",
    "jq",
    "jsonschema_rs",
    "openai",
    "pydantic_ai",
}
OWN = ("api", "channels", "check", "conversations", "llm.messages", "nodes.agent", "runs.start", "tools.builtins")


def test_a_container_loads_nothing_heavy_that_its_node_does_not_use(new_database, tmp_path):
    """A map reads the database's password, starts an execution, asks for the relay, calls a tool and wakes a park."""
    invocations = []
    with containers(new_database(), tmp_path, invocations.append) as stack:
        stack.play(fan())
    assert {one.function for one in invocations} == {"map", "park", "tool"}
    for one in invocations:
        loaded = one.modules & {*LIBRARIES, *(f"stepweave.{name}" for name in OWN)}
        assert not loaded, one.function


def test_the_names_of_the_built_ins_are_those_of_their_signatures():
    assert BUILTINS.keys() == BUILTIN_NAMES
