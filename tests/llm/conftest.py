import pytest

from stepweave.llm import clients
from support.models import Models


@pytest.fixture(scope="session")
def _server():
    with Models() as server:
        yield server


@pytest.fixture
def models(_server, monkeypatch):
    for name, value in _server.env.items():
        monkeypatch.setenv(name, value)
    return _server


@pytest.fixture
def openai_itself(models, monkeypatch):
    """Makes the loopback server count as OpenAI's own address."""
    monkeypatch.setitem(clients._URLS, "openai", models.env["OPENAI_BASE_URL"])
