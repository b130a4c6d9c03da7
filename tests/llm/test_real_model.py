"""`pytest -n0 -m real_model tests/llm` calls a small model on `llama-server`, or the one in STEPWEAVE_TEST_MODEL."""

import os
from pathlib import Path

import pytest

import stepweave
from examples.tools import get_order
from llm.llama import files, server
from llm.outside import ENVIRONMENT
from stepweave import tool
from support.agents import agent
from support.flows import flow

# The first test's fixtures may download about 1 GB.
pytestmark = [pytest.mark.real_model, pytest.mark.timeout(1800)]

OWN_MODEL = ENVIRONMENT.get("STEPWEAVE_TEST_MODEL", "")
TRIAGE = Path(__file__).parents[2] / "examples" / "triage.babelfish-flow.json"
CITY = {"title": "City", "type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
FRANCE = {"prompt": "What is the capital of France?", "settings": {"max_tokens": 100}}
each_protocol = pytest.mark.parametrize("model", ["own"] if OWN_MODEL else ["openai", "anthropic"], indirect=True)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    try:
        with server.serving(tmp_path_factory.mktemp("llama") / "server.log") as url:
            yield url
    except files.NoModel as error:
        pytest.skip(str(error))


@pytest.fixture
def model(request, monkeypatch):
    """The model's name, with its provider's settings in place. It is also the default model."""
    name = OWN_MODEL or f"{getattr(request, 'param', 'openai')}:smollm2"
    if OWN_MODEL:
        provider = name.partition(":")[0]
        prefix = "AWS_" if provider == "bedrock" else f"{provider.upper()}_"
        for key in [key for key in os.environ if key.startswith(prefix)]:
            monkeypatch.delenv(key)
        settings = {key: value for key, value in ENVIRONMENT.items() if key.startswith(prefix)}
    else:
        url = request.getfixturevalue("llama")
        settings = {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "unchecked"}
    for key, value in (settings | {"STEPWEAVE_MODEL": name}).items():
        monkeypatch.setenv(key, value)
    return name


@pytest.fixture
def looked_up():
    return []


@pytest.fixture
def run(model, looked_up, new_database):
    """Runs a flow to its end, with the examples' `get_order`, whose calls go in `looked_up`."""

    @tool(name="get_order")
    def recording(id: str):
        """Look up an order."""
        looked_up.append(id)
        return get_order(id)

    def run(document, input=None, status="succeeded"):
        ended = engine.wait(engine.start(engine.upload(document).name, input), timeout=600, ended=True)
        assert ended.status == status, ended.error
        return ended

    with stepweave.local(new_database(), [recording]) as engine:
        yield run


@each_protocol
def test_text(run, model):
    ended = run(flow([agent("a", model, FRANCE)]))
    assert "Paris" in ended.result
    assert ended.usage.input_tokens > 0 and ended.usage.output_tokens > 0


@each_protocol
def test_an_output_schema(run, model):
    assert "Paris" in run(flow([agent("a", model, FRANCE, output_schema=CITY)])).result["city"]


@each_protocol
def test_a_reply_that_is_cut_off_fails(run, model):
    story = {"prompt": "Tell a long story.", "settings": {"max_tokens": 16}}
    error = run(flow([agent("a", model, story)]), status="failed").error
    assert (error.kind, "max_tokens" in error.message) == ("limit", True)


@each_protocol
def test_a_tool_is_called_and_its_result_goes_back(run, model, looked_up):
    ended = run(flow([agent("a", model, {"prompt": "What is the total of order B7?"}, tools=["get_order"])]))
    assert looked_up == ["B7"]
    assert "310" in ended.result  # Only the tool knows it.


def test_the_triage_example(run, looked_up):
    ended = run(TRIAGE, {"message": "I have a question about the order with id B7: what is its total?"})
    verdict, findings = ended.nodes["sort"].output, ended.nodes["sort__result"].output
    assert ([item["id"] for item in verdict["order"]], type(verdict["upset"])) == (["B7"], bool)
    assert looked_up == ["B7"]
    assert "310" in findings["order"][0]
    assert len(findings["bug"] or ()) == len(verdict["bug"] or ())
    assert ended.result.strip()
