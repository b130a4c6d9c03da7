import json
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import httpx

from support.driver import eventually
from support.flows import ask_node, flow, tool_node


def serve(project, *words):
    terminal = project.terminal("dev", "--port", "0", *words)
    url = terminal.expect(r"serves (http://127\.0\.0\.1:\d+),")[1]
    return terminal, httpx.Client(base_url=f"{url}/api/", timeout=60, trust_env=False)


def test_dev_picks_up_a_waiting_run_and_sigterm_stops_postgres(project, example):
    left = project.run("run", str(example), "--input", '{"order": "A1"}', "--json", code=3)
    run, tools = json.loads(left.stdout), str(example.with_name("tools.py"))
    assert f"`stepweave dev --tools {tools}` picks it up" in left.stderr

    terminal, client = serve(project, "--tools", tools)
    with client:
        client.headers["Authorization"] = "Bearer " + terminal.expect(r"API key: (\S+)\n")[1]
        client.post(f"asks/{run['asks'][0]['id']}/answer", json={"answer": True}).raise_for_status()
        result = eventually(lambda: client.get(f"runs/{run['id']}?wait_seconds=25").json()["result"])
    assert result == {"refunded": True, "amount": 42.5}

    assert list(project.folder.glob(".stepweave/**/postmaster.pid"))
    terminal.process.terminate()
    assert terminal.finish() == (0, "")
    assert not list(project.folder.glob(".stepweave/**/postmaster.pid"))


def test_the_key_is_kept_privately_unless_one_is_fixed(connected):
    terminal, client = serve(connected)
    client.close()
    made = terminal.expect(r"API key: (\S+)\n")[1]
    terminal.interrupt()
    assert terminal.finish() == (0, "")
    file = connected.folder / ".stepweave/api-key"
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (made, 0o600)
    assert file.with_name(".gitignore").read_text() == "*\n"

    connected.env["STEPWEAVE_API_KEY"] = "fixed-key"
    terminal, client = serve(connected)
    with client:
        answers = [client.get("flows", headers={"Authorization": f"Bearer {key}"}) for key in ("fixed-key", made)]
    assert [answer.status_code for answer in answers] == [200, 401]
    terminal.expect("API key: as in STEPWEAVE_API_KEY")

    with socket.create_connection(("127.0.0.1", client.base_url.port)) as quitter:
        quitter.sendall(
            b"POST /api/babelfish/upload HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer fixed-key\r\n"
            b"Expect: 100-continue\r\nContent-Length: 9\r\n\r\n"
        )
        assert quitter.recv(100).startswith(b"HTTP/1.1 100")
    terminal.process.terminate()
    assert terminal.finish() == (0, ""), "A client that hangs up mid-body is no fault of the server's."


def test_stopping_answers_a_request_that_waits_for_a_run(connected):
    connected.env["STEPWEAVE_API_KEY"] = "key"
    tools = "import time, stepweave\n@stepweave.tool\ndef hang():\n    print('called')\n    time.sleep(600)\n"
    terminal, client = serve(connected, "--tools", connected.write("tools.py", tools))
    with client, ThreadPoolExecutor() as pool:
        client.headers["Authorization"] = "Bearer key"
        client.post("babelfish/upload", json=flow([tool_node("a", "hang")], name="f")).raise_for_status()
        waiting = pool.submit(client.post, "flows/f/runs", json={"wait_seconds": 25})
        terminal.expect("called")
        terminal.process.terminate()
        assert waiting.result().json()["status"] == "running"
    assert terminal.finish() == (0, "")


def test_a_port_in_use_is_refused_before_postgres_starts(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = project.run("dev", "--port", str(port), code=1)
    assert done.stderr == f"Port {port} cannot be used: Address already in use. Pass another `--port`.\n"
    assert not (project.folder / ".stepweave").exists()


def test_an_unreachable_database_is_named_without_its_password(project):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        project.env["STEPWEAVE_DATABASE_URL"] = f"postgresql://me:hunter2@127.0.0.1:{unheard.getsockname()[1]}/db"
        done = project.run("dev", "--port", "0", code=1)
    assert "Check STEPWEAVE_DATABASE_URL" in done.stderr
    assert "hunter2" not in done.stderr


def test_dev_reloads_tools_and_a_parked_run_goes_on_with_them(connected):
    connected.env["STEPWEAVE_API_KEY"] = "key"
    tools = "import stepweave\n@stepweave.tool\ndef greet():\n    return 'old'\n"
    terminal, client = serve(connected, "--tools", connected.write("tools.py", tools))
    with client:
        client.headers["Authorization"] = "Bearer key"
        client.post("babelfish/upload", json=flow([ask_node("q"), tool_node("a", "greet")], "q -> a", name="f"))
        run = client.post("flows/f/runs", json={"wait_seconds": 25}).json()["id"]
        connected.write("tools.py", tools.replace("old", "new") + "@stepweave.tool\ndef more(): ...\n")
        terminal.expect("Reloaded the tools")
        client.post("babelfish/upload", json=flow([tool_node("a", "more")])).raise_for_status()
        client.post(f"asks/{client.get('asks').json()['items'][0]['id']}/answer", json={"answer": "hi"})
        assert eventually(lambda: client.get(f"runs/{run}?wait_seconds=25").json()["result"]) == "new"
