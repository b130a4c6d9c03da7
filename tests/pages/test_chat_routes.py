import json
import secrets

import pytest

from stepweave.channels.content import Event
from stepweave.conversations import channels, intake, operators
from support.flows import flow, transform

ECHO = [transform("a", '"You said " + .flow_graph_kwargs.message')]


def visitor(door, path, token=None):
    url, headers = f"{path.replace('channels', 'chat')}/messages", {"X-Visitor-Token": token or secrets.token_hex(32)}
    return lambda body=None, **query: door.request(
        "POST" if body else "GET", url, body, headers=headers, key=False, **query
    )


def test_a_visitor_reads_only_their_own_conversation(door):
    path = door.channel("web", {}, flow(ECHO))
    ann = visitor(door, path, token := secrets.token_hex(32))
    assert [ann({"id": "1", "text": "hi"})[0] for _ in range(2)] == [200, 200]
    door.settle(path)
    first, second = ann()[1]["items"]
    assert (first["text"], second["text"]) == ("hi", "You said hi")
    assert ann(cursor=str(first["number"]))[1] == {"items": [second], "next_cursor": None, "busy": False}

    (address,) = [one["address"] for one in door.ok("GET", f"{path}/conversations")["items"]]
    assert token not in json.dumps(door.transcript(path, address))
    assert visitor(door, path, address)()[0] == 401
    assert visitor(door, path, address * 2)()[1]["items"] == []


def test_a_visitor_sees_no_events_errors_runs_or_operators(door):

    path, services = door.channel("web", {}, flow([transform("a", 'error("hidden")')])), door.engine.services
    (ann := visitor(door, path))({"id": "1", "text": "hi"})
    door.settle(path)
    (one,) = door.ok("GET", f"{path}/conversations")["items"]
    intake.receive(services, channels.find(services, one["channel"]), Event("e", one["address"], "hidden", "hidden"))
    operators.say(services, one["channel"], one["address"], "Hello", "hidden")
    door.settle(path)
    seen = ann()[1]
    assert [item["text"] for item in seen["items"]] == ["hi", channels.APOLOGY, "Hello"]
    assert not any(word in json.dumps(seen) for word in ("hidden", *(run["id"] for run in door.runs(path))))


def test_other_providers_have_no_chat(door):
    path = door.channel("api", {}, flow(ECHO))
    assert visitor(door, path)() == visitor(door, path)({"id": "1", "text": "hi"}) == visitor(door, f"{path}x")()
    assert (visitor(door, path)()[0], door.request("GET", f"/chat/{path.split('/')[-1]}", key=False)[0]) == (404, 404)


def test_a_post_is_checked(door):
    ann = visitor(door, door.channel("web"))
    for wrong in ({}, {"text": " "}, {"text": "x" * 4001}, {"text": "a", "button": "b"}, {"id": "", "text": "a"}):
        assert ann({"id": "1"} | wrong)[0] == 422
    assert ann({"id": "1", "text": "x" * 4000})[0] == 200


@pytest.mark.parametrize("settings", [{"accent": "red"}, {"embed_origins": ["https://a.example; script-src *"]}])
def test_settings_are_checked(served, settings):
    assert served.api.put("channels/refused", json={"provider": "web", "settings": settings}).status_code == 422


def test_pages_are_served_with_their_policy(served, chat):
    framed = chat(flow(ECHO), embed_origins=["https://a.example"])
    for path, framers in [(f"chat/{framed}", "https://a.example"), ("forms/1", "'none'"), ("pages/chat.js", "'none'")]:
        headers = served.api.get(f"{served.url}/{path}").raise_for_status().headers
        assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
        assert headers["content-security-policy"].endswith(f"frame-ancestors {framers}")
        assert headers["referrer-policy"] == "no-referrer"
    assert served.api.get(f"{served.url}/{path}", headers={"If-None-Match": headers["etag"]}).status_code == 304
    for name in ("chat.html", "..%2Fpages.py", "nothing.js"):
        assert served.api.get(f"{served.url}/pages/{name}").status_code == 404
