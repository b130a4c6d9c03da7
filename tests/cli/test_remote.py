"""The commands with `--url`, against one `stepweave dev`; and the client, against scripted answers."""

import json
import socket
from contextlib import ExitStack

import pytest

from stepweave.cli import remote as client
from stepweave.cli.remote import Remote
from stepweave.cli.remote_side import RemoteSide
from stepweave.errors import Conflict, Invalid, NotFound, TooLarge, Unavailable
from stepweave.store.pushing import FlowText, Push
from support.flows import ask_node, flow, fresh_name, tool_node, transform
from support.states import declaration
from support.web import Site

KEY = "remote-key"
AWKWARD = {"z": 10**40 + 1, "a": [1.0, 0.1], "nul\0": "a\0b", "half\ud83d": "\udc00", "10": "é😀", "2": None}


@pytest.fixture(scope="module")
def url(new_project, new_database, pytestconfig, tmp_path_factory):
    with ExitStack() as stack:
        server = new_project(tmp_path_factory.mktemp("server"), stack)
        server.env |= {"STEPWEAVE_DATABASE_URL": new_database(), "STEPWEAVE_API_KEY": KEY}
        terminal = server.terminal("dev", "--port", "0", "--tools", str(pytestconfig.rootpath / "examples/tools.py"))
        yield terminal.expect(r"serves (http://127\.0\.0\.1:\d+),")[1]


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("STEPWEAVE_API_KEY", KEY)
    monkeypatch.setattr(client, "_FIRST_PAUSE", 0.001)


@pytest.fixture
def user(project):
    """Has the key, and neither tools nor a database that would work."""
    project.env |= {"STEPWEAVE_API_KEY": KEY, "STEPWEAVE_DATABASE_URL": "not a database"}
    project.write("pyproject.toml", '[tool.stepweave]\ntools = "tools.py"\n')
    project.write("tools.py", "raise RuntimeError('loaded')")
    return project


@pytest.fixture
def server(url):
    with Remote(url) as remote:
        yield remote


@pytest.fixture
def site():
    with Site() as site:
        yield site


def saved(server):
    return {one["name"]: one["version"] for one in server.items("flows")}


def lines(done):
    return [tuple(line.split(": ")) for line in done.stdout.splitlines()]


def text_of(document):
    return {"file": f"{document['name']}.json", "text": json.dumps(document)}


def test_push_saves_a_tree_once_and_then_only_what_changed(user, server, url):
    ping, pong, leaf, double = (fresh_name() for _ in range(4))
    documents = {
        "flows/a.babelfish-flow.json": flow([tool_node("a", pong), tool_node("b", leaf)], name=ping, state_bindings={}),
        "flows/deep/B.Babelfish-Flow.JSON": flow([tool_node("a", ping, {"x": 1, "y": 2})], name=pong),
        "flows/z.babelfish-flow.json": flow([transform("a", {"template": double, "kwargs": {"n": 21}})], name=leaf),
    }
    a, b, z = (user.write(name, json.dumps(document, indent=1)) for name, document in documents.items())
    jq = user.write(f"flows/jq/{double}.jq", "$n\n* 2\n")
    for folder in ("flows/.git/", "flows/node_modules/x/", "flows/._"):
        user.write(f"{folder}x.babelfish-flow.json", "{")
    user.write("flows/unused.jq", "not jq (")

    before = saved(server)
    assert dict(lines(user.run("push", "flows", "--url", url, "--dry-run"))) == dict.fromkeys(
        [a, b, z, jq], "would save"
    )
    assert saved(server) == before

    user.env["STEPWEAVE_URL"] = f"{url}/api/"
    assert lines(user.run("push", "flows")) == [(jq, "saved"), *((one, "saved as version 1") for one in (b, z, a))]
    assert server.call("POST", f"flows/{leaf}/runs", {"wait_seconds": 25})["result"] == 42

    user.write(a, "\ufeff" + json.dumps(documents[a], indent=4).replace("\n", "\r\n"))
    user.write(jq, "\ufeff$n\r\n* 2\r\n")
    user.write(b, json.dumps(flow([tool_node("a", ping, {"y": 2, "x": 1})], name=pong)))
    assert dict(lines(user.run("push", "flows"))) == dict.fromkeys([a, z, jq], "unchanged") | {b: "saved as version 2"}
    assert saved(server) == before | {ping: 1, pong: 2, leaf: 1}


def test_push_run_and_chat_publish_a_files_bindings_or_fail(user, server, url):
    state, plain, before = fresh_name(), flow([transform("a", "1")]), saved(server)
    file = user.flow(plain | {"state_bindings": {"a": {"states": [{"state": state, "subject_expr": '"k"'}]}}})
    for words in (["push", "--dry-run"], ["push"], ["run"], ["chat"]):
        assert f'no state "{state}"' in user.run(*words, file, "--url", url, code=2).stderr
    assert saved(server) == before

    server.call("PUT", f"states/{state}", declaration())
    assert user.run("push", file, "--url", url).stdout.endswith('saved as version 1\n  binding of node "a" added\n')
    user.flow(plain)
    assert 'binding of node "a" removed' in user.run("run", file, "--url", url).stderr
    assert not list(server.items("babelfish/bindings", flow=plain["name"]))


def test_one_invalid_file_among_many_saves_none(user, server, url):
    template, typed = fresh_name(), {"type": "object", "properties": {"total": {}}, "additionalProperties": False}
    for number in range(25):
        user.flow(flow([transform("a", "1")], name=f"good{number}"))
    user.flow(flow([transform("a", "{total: 1}")], name="z_callee", output_schema=typed))
    user.flow(flow([tool_node("a", "z_callee"), transform("b", ".outputs.a.totl")], "a -> b", name="a_caller"))
    user.flow(flow([transform("a", {"template": template})]))
    user.write(f"{template}.jq", "1 +")
    before = saved(server)

    done = user.run("push", ".", "--url", url, code=2)
    for said in ("a_caller.babelfish-flow.json has 1 error.", '"total"', f"{template}.jq has 1 error.\n  jq_syntax"):
        assert said in done.stderr
    assert done.stderr.endswith("Nothing was saved.\n")
    assert (done.stdout, saved(server)) == ("", before)


def test_push_names_every_file_that_is_unreadable_or_shares_a_name(user, url):
    one, two = (user.flow(flow([transform("a", "1")], name="twin"), folder) for folder in ("f/one", "f/two"))
    user.write("f/broken.babelfish-flow.json", "{")
    said = user.run("push", "f", "--url", url, code=2).stderr
    assert f'"{one}", "{two}" all define "twin". Keep one.' in said
    assert "f/broken.babelfish-flow.json is not JSON" in said
    assert lines(user.run("push", one, "--url", url)) == [(one, "saved as version 1")]
    user.write("empty/notes.txt", "")
    assert "empty holds no *.babelfish-flow.json file" in user.run("push", "empty", "--url", url, code=2).stderr


def test_files_that_together_pass_the_body_limit_are_pushed(user, server, url):
    documents = [flow([transform("a", "1")], ui="x" * 2_600_000) for _ in range(2)]
    for document in documents:
        user.flow(document)
    documents.append(flow([transform("a", "1")]))
    user.write("spaced.babelfish-flow.json", json.dumps(documents[-1]) + "\n" * 2_600_000)
    assert [status for _, status in lines(user.run("push", ".", "--url", url))] == ["saved as version 1"] * 3
    assert [server.call("GET", f"flows/{one['name']}/export") for one in documents] == documents

    quotes = FlowText("quotes.json", json.dumps(flow([transform("a", "1")], ui='"' * 2_000_000)))
    with pytest.raises(TooLarge, match=r'"quotes\.json" cannot be sent'):
        RemoteSide(server).push(Push([quotes]))


def test_the_route_saves_all_of_a_request_or_none(server):
    good, bad = flow([transform("a", "1")]), flow([tool_node("a", "nowhere")])
    before = saved(server)
    with pytest.raises(Invalid) as refusal:
        server.call("POST", "flows/push", {"flows": [text_of(good), text_of(bad)]})
    (error,) = refusal.value.errors
    assert (refusal.value.summary, error.code, error.node) == ("Nothing was saved.", "unknown_tool", "a")
    assert error.message.startswith(f"In {bad['name']}.json: ")
    with pytest.raises(Invalid, match="all define"):
        server.call("POST", "flows/push", {"flows": [text_of(good)] * 2})
    with pytest.raises(Invalid, match="cannot name a template"):
        server.call("POST", "flows/push", {"templates": [{"file": "f", "name": "a\0", "jq": "1"}]})
    assert saved(server) == before

    body = {"flows": [text_of(good), text_of(bad)], "along_with": [{"name": "nowhere", "input_schema": {"type": 1}}]}
    for status in ("saved", "unchanged"):
        files = server.call("POST", "flows/push", body)["files"]
        assert [(one["status"], one["version"]) for one in files] == [(status, 1)] * 2


def test_run_puts_a_remote_ask_to_the_terminal(user, url, example):
    terminal = user.terminal("run", str(example), "--url", url, "--input", '{"order": "A1"}')
    terminal.expect(r"✓ order +succeeded")
    terminal.answer("Refund 42.5 to Example Ltd for order A1?\n[y/n] > ", "y")
    terminal.expect(r"✓ pay +succeeded")
    code, output = terminal.finish()
    assert (code, json.loads(output)) == (0, {"refunded": True, "amount": 42.5})
    assert not (user.folder / ".stepweave").exists()


def test_an_ask_that_is_answered_on_the_server_takes_its_prompt_away(user, server, url):
    document = flow([ask_node("a")])
    terminal = user.terminal("run", user.flow(document), "--url", url)
    terminal.expect("a\n> ")
    (run,) = server.items("runs", flow=document["name"])
    (ask,) = server.items("asks", run=run["id"])
    server.call("POST", f"asks/{ask['id']}/answer", {"answer": "elsewhere"})
    terminal.expect("The ask is no longer open.")
    code, output = terminal.finish()
    assert (code, json.loads(output)["answer"]) == (0, "elsewhere")
    with pytest.raises(Conflict, match="no longer open"):
        server.call("POST", f"asks/{ask['id']}/answer", {"answer": "again"})


def test_run_pushes_sub_flows_and_fetches_large_values_exactly(user, url):
    child, template = fresh_name(), fresh_name()
    user.flow(flow([transform("a", {"template": template})], name=child))
    user.write(f"{template}.jq", ".flow_graph_kwargs")
    given = AWKWARD | {"large": "x" * 1_100_000}
    user.write("input.json", json.dumps(given))
    file = user.flow(flow([tool_node("a", child, expr=".flow_graph_kwargs")]))
    done = user.run("run", file, "--url", url, "--input", "@input.json", "--json")
    run = json.loads(done.stdout)
    assert {json.dumps(value) for value in (run["input"], run["result"], run["nodes"]["a"]["output"])} == {
        json.dumps(given)
    }
    assert "_url" not in done.stdout


def test_run_has_the_same_exit_codes(user, server, url, example):
    failed = user.run("run", str(example), "--url", url, "--input", '{"order": "Z9"}', code=1)
    assert 'The run failed at node "order" (not_found): There is no order Z9.' in failed.stderr

    document = flow([ask_node("q", {"question": "\0\ud800?"})], input_schema={"required": ["n"]})
    assert "does not fit the `input_schema`" in user.run("run", user.flow(document), "--url", url, code=2).stderr
    assert document["name"] not in saved(server)

    left = user.run("run", user.flow(document), "--url", url, "--input", '{"n": 1}', "--json", code=3)
    (ask,) = json.loads(left.stdout)["asks"]
    assert ask == server.call("GET", f"asks/{ask['id']}")
    assert f"is left waiting. It goes on at {url}." in left.stderr


def test_validate_and_compile_use_the_servers_tools_and_flows(user, server, url):
    stored = server.call("POST", "babelfish/upload", flow([transform("a", "1")]))["name"]
    nodes = [tool_node("a", stored), tool_node("order", "get_order", {"id": "A1"})]
    good, bad = flow(nodes), flow([*nodes, transform("b", ".outputs.order.totl")], "order -> b")
    user.flow(flow([{"id": "hidden"}], name="get_order"))
    before = saved(server)

    found = json.loads(user.run("validate", user.flow(bad), "--url", url, "--json", code=2).stdout)
    assert found == server.call("POST", "flows/validate", bad)
    assert [error["node"] for error in found["errors"]] == ["b"]
    definition = json.loads(user.run("compile", user.flow(good), "--url", url).stdout)
    assert saved(server) == before
    server.call("POST", "babelfish/upload", good)
    assert definition == server.call("GET", f"flows/{good['name']}/definition")


def test_only_push_reads_the_url_from_the_environment(project, site, example):
    project.env["STEPWEAVE_URL"] = site.url
    assert project.run("validate", str(example)).stdout.endswith("is valid.\n")
    assert site.seen == []


@pytest.mark.parametrize(
    "words", [("run", "--data", ".stepweave"), ("validate", "--tools", "t.py"), ("compile", "--tools", "t.py")]
)
def test_url_does_not_go_with_local_options(user, url, words):
    assert f"--url cannot go with {words[1]}" in user.run(*words, "f.json", "--url", url, code=2).stderr


def test_a_wrong_key_is_no_finding_and_is_not_shown(user, url, example):
    user.env["STEPWEAVE_API_KEY"] = "hunter2"
    done = user.run("validate", str(example), "--url", url, "--json", code=1)
    said = f"{url} refuses the key in STEPWEAVE_API_KEY. Set it to that server's API key.\n"
    assert (done.stdout, done.stderr) == ("", said)


@pytest.mark.parametrize(("key", "said"), [(" ", "is not set"), ("a\nb", "holds a line break")])
def test_an_unusable_key_is_refused(monkeypatch, site, key, said):
    monkeypatch.setenv("STEPWEAVE_API_KEY", key)
    with pytest.raises(Unavailable, match=f"STEPWEAVE_API_KEY {said}"):
        Remote(site.url)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("http://flows.invalid", "over plain http"),
        ("http://127.0.0.1.flows.invalid", "over plain http"),
        ("https://me:hunter2@flows.invalid", "takes no user"),
        ("https://flows.invalid/?key=hunter2", "takes no user"),
        ("flows.invalid:8000", "cannot be used"),
        ("https://flows.invalid:99999", "cannot be used"),
        ("", "cannot be used"),
    ],
)
def test_an_unsafe_url_is_refused_before_any_request(given, said):
    with pytest.raises(Invalid, match=said) as refusal:
        Remote(given)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("tail", ["/stage", "/stage/", "/stage/api", "/stage/api/"])
def test_a_url_may_end_in_api_and_plain_http_passes_no_proxy(monkeypatch, site, tail):
    site.pages["/stage/api/x"] = (200, {}, AWKWARD)
    with Site() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        with Remote(site.url + tail) as remote:
            assert json.dumps(remote.call("PUT", "/api/x?a=1", AWKWARD, b=2, c=None)) == json.dumps(AWKWARD)
    (seen,) = site.seen
    assert (seen.target, seen.headers["Authorization"], proxy.seen) == ("/stage/api/x?a=1&b=2", f"Bearer {KEY}", [])
    assert json.dumps(json.loads(seen.body)) == json.dumps(AWKWARD)


def test_a_redirect_is_not_followed(site):
    site.pages["/api/x"] = (307, {"Location": f"{site.url}/elsewhere"}, b"")
    with Remote(site.url) as remote, pytest.raises(Unavailable, match=r"redirects to .*/elsewhere"):
        remote.call("GET", "x")
    assert len(site.seen) == 1


def test_a_start_whose_answers_are_lost_makes_one_run(site, server):
    name = server.call("POST", "babelfish/upload", flow([transform("a", "1")]))["name"]
    statuses = iter([504, None, 503, 429, 200])

    def gateway(seen):
        answer = server.call("POST", seen.target, json.loads(seen.body))
        if (status := next(statuses)) is None:
            raise ConnectionError
        return status, {}, answer if status == 200 else {"message": "Busy"}

    site.pages[f"/api/flows/{name}/runs"] = gateway
    with Remote(site.url) as remote:
        id = RemoteSide(remote).start(name, {})
    assert (len(site.seen), [run["id"] for run in server.items("runs", flow=name)]) == (5, [id])


def test_a_request_that_may_have_had_its_effect_is_not_repeated(site):
    statuses = iter([429, 504, 200])
    site.pages["/api/x"] = lambda _: (next(statuses), {}, {})
    with Remote(site.url) as remote, pytest.raises(Unavailable, match="504 Gateway Timeout"):
        remote.call("POST", "x", {})
    assert len(site.seen) == 2


@pytest.mark.parametrize(
    ("page", "kind", "said"),
    [
        ((503, {}, {"detail": "Postgres is away.", "reason": "unavailable"}), Unavailable, "^Postgres is away"),
        ((404, {}, {"detail": "There is no run.", "reason": "not_found"}), NotFound, "^There is no run"),
        ((404, {}, b"<html>"), NotFound, "has no route GET /api/x"),
        ((200, {}, b"<html>"), Unavailable, "does not answer in JSON"),
        ((502, {}, []), Unavailable, "502 Bad Gateway"),
    ],
)
def test_a_failure_is_worded(monkeypatch, site, page, kind, said):
    monkeypatch.setattr(client, "_PATIENCE_SECONDS", 0.05)
    site.pages["/api/x"] = page
    with Remote(site.url) as remote, pytest.raises(kind, match=said):
        remote.call("GET", "x")


def test_an_unreachable_server_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with Remote(url) as remote, pytest.raises(Unavailable, match=f"{url} cannot be reached: .*Check the URL"):
            remote.call("POST", "x", {})
