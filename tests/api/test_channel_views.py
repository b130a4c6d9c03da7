"""What the Studio reads of channels and conversations."""

from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

from stepweave.api.app import create_app
from support.flows import fresh_name


@pytest.fixture
def channel(api):
    api.call("PUT", path := f"channels/{fresh_name()}", {"provider": "api"})
    return path


def test_a_new_channel_replaces_none(api):
    api.call("PUT", path := f"channels/{fresh_name()}", {"provider": "api"}, new=True)
    assert "already" in api.call("PUT", path, {"provider": "web"}, new=True, code=409)["detail"]
    assert api.read(path)["provider"] == "api"


@pytest.mark.parametrize(
    ("provider", "settings", "key", "path"),
    [
        ("api", {}, "messages_url", "/api/channels/{}/messages"),
        ("web", {}, "chat_url", "/chat/{}"),
        ("webhook", {"secret": "key"}, "webhook_url", "/api/channels/{}/webhook"),
    ],
)
def test_urls_start_with_the_public_address(api, provider, settings, key, path):
    services, base = api.app.state.services, "https://flows.example.com/bot"
    public = replace(services, settings=replace(services.settings, public_url=base))
    client = TestClient(create_app(public, lambda: "key"), headers={"Authorization": "Bearer key"})
    view = client.put(f"/api/channels/{fresh_name()}", json={"provider": provider, "settings": settings}).json()
    urls = {name: url for name, url in view.items() if name.endswith("_url") and url}
    assert urls == {key: base + path.format(view["name"])}


def test_a_providers_schema_marks_its_secrets(api):
    fields = api.read("schemas/providers/twilio")["properties"].values()
    assert [(one["title"], one.get("format")) for one in fields] == [
        ("Account SID", None),
        ("Auth token", "secret-name"),
        ("Sender", None),
        ("Advanced opt out", None),
        ("API URL", None),
    ]


def test_a_transcript_pages_backwards(api, channel):
    for text in "abcde":
        api.submit(f"{channel}/say", {"address": "ann", "text": text})
    pages = api.pages(f"{channel}/conversations/ann", newest=True, limit=2)
    assert ["".join(one["text"] for one in page) for page in pages] == ["ed", "cb", "a"]
    assert api.read(f"{channel}/conversations/ann", newest=True, cursor="0")["items"] == []


def test_a_conversation_shows_its_last_message(api, channel):
    for sender, text in [("a", "first"), ("a", "two\r\n lines\0"), ("b", "x" * 200), ("c", "x" * 40_000), ("d", "hi")]:
        api.submit(f"{channel}/messages", {"sender": sender, "text": text})
    api.submit(f"{channel}/say", {"address": "d", "text": "Hello"})
    api.submit(f"{channel}/events", {"address": "e", "event": {"kind": "paid"}})
    api.submit(f"{channel}/takeover", {"address": "f"})
    assert {one["address"]: one["last"] for one in api.items(f"{channel}/conversations", limit=4)} == {
        "a": {"direction": "in", "text": "two lines\0"},
        "b": {"direction": "in", "text": "x" * 139 + "…"},
        "c": {"direction": "in", "text": "A long message"},
        "d": {"direction": "out", "text": "Hello"},
        "e": {"direction": "in", "text": "Event: paid"},
        "f": None,
    }


@pytest.mark.parametrize("operator", ["", " ", "x" * 101])
def test_an_operator_has_a_name(api, channel, operator):
    for route, more in [("takeover", {}), ("say", {"text": "hi"})]:
        refusal = api.submit(f"{channel}/{route}", {"address": "ann", "operator": operator, **more}, code=422)
        assert "`operator`" in refusal["detail"]
