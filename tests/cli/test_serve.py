import json
import os
import resource
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support import twilio_sdk
from support.driver import eventually
from support.flows import ask_node, flow, tool_node, transform
from support.probes import PATIENCE

KEY, METRICS_KEY = "an-admin-key-0123456789", "a-metrics-key-0123456789"
TOOLS = """
import pathlib, time, stepweave

@stepweave.tool
def held(label: str):
    with open("calls", "a") as calls:
        print(label, file=calls)
    while not pathlib.Path("release").exists():
        time.sleep(0.02)
    pathlib.Path(label + ".done").touch()
    return label

@stepweave.tool
def broken():
    print("not JSON")
    raise ValueError("two\\nlines")
"""


class Served(httpx.Client):
    def __init__(self, project, *words, open_files=None):
        self.folder, self._log = project.folder, project.folder / "log"
        command = [Path(sys.executable).with_name("stepweave"), "serve", "--port", "0", *words]
        command += ["--tools", project.write("tools.py", TOOLS)]
        if open_files:
            command = ["sh", "-c", f'ulimit -n {open_files} && exec "$@"', "sh", *command]
        with self._log.open("w") as log:
            env = project.env | {"STEPWEAVE_API_KEY": KEY, "STEPWEAVE_METRICS_KEY": METRICS_KEY}
            self.process = subprocess.Popen(command, cwd=self.folder, env=env, stdout=log)
        url = eventually(lambda: next((line["url"] for line in self.lines() if "url" in line), None))
        headers, limits = {"Authorization": f"Bearer {KEY}"}, httpx.Limits(max_connections=None)
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False, limits=limits)

    def lines(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def start(self, node, **body):
        name = self.post("/api/babelfish/upload", json=flow([node])).raise_for_status().json()["name"]
        return self.post(f"/api/flows/{name}/runs", json=body).raise_for_status().json()

    def hold(self, label):
        run = self.start(tool_node("a", "held", {"label": label}))["id"]
        eventually(lambda: label in self.calls())
        return run

    def calls(self):
        return (self.folder / "calls").read_text().split() if (self.folder / "calls").exists() else []

    def release(self):
        (self.folder / "release").touch()

    def result(self, run):
        return eventually(lambda: self.get(f"/api/runs/{run}?wait_seconds=5").json().get("result"))

    def health(self):
        return self.get("/api/health", headers={"Authorization": ""}).json().get("detail", "ok")

    def metric(self, name, **labels):
        text = self.get("/metrics", headers={"Authorization": f"Bearer {METRICS_KEY}"}).raise_for_status().text
        samples = [one for family in text_string_to_metric_families(text) for one in family.samples]
        return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())

    def half_send(self, stack, text):
        client = stack.enter_context(socket.create_connection(("127.0.0.1", self.base_url.port), PATIENCE))
        client.sendall(text.encode())
        return client


@contextmanager
def serving(project, *words, **options):
    with Served(project, *words, **options) as served:
        try:
            yield served
        finally:
            served.release()
            served.process.terminate()
            code = served.process.wait(PATIENCE)
        assert code == 0


@pytest.fixture(scope="module")
def shared(new_project, new_database, tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("serve"), None)
    project.env |= {"STEPWEAVE_DATABASE_URL": new_database(), "STEPWEAVE_SECRET_TWILIO_TOKEN": twilio_sdk.TOKEN}
    project.env["FLOW_CHECKPOINT_RETENTION_DAYS"] = "1"
    words = ["--trusted-proxy", "127.0.0.1", "--access-log", "--prune-seconds", "1"]
    with serving(project, *words, "--header-seconds", "2", "--body-seconds", "2") as served:
        served.database = project.env["STEPWEAVE_DATABASE_URL"]
        yield served


HALF_HEADERS = "GET /api/flows HTTP/1.1\r\nHost: x\r\nX-Slow: "
HALF_BODY = "POST /api/chat/web/messages HTTP/1.1\r\nHost: x\r\nContent-Length: 9000\r\n\r\n{"


@pytest.mark.parametrize(("key", "problem"), [("", "must hold"), ("hunter2", "too easy"), ("ab" * 20, "too easy")])
def test_it_needs_a_strong_key_and_quotes_none(project, key, problem):
    project.env["STEPWEAVE_API_KEY"] = key
    done = project.run("serve", "--port", "0", code=2)
    assert problem in done.stderr and not (key and key in done.stderr)
    assert not (project.folder / ".stepweave").exists()


def test_the_log_is_json_with_runs_and_without_secrets(shared):
    run = shared.start(tool_node("a", "broken"), wait_seconds=25)["id"]
    shared.get("/api/forms/secret-ticket?token=secret-token")
    shared.get("/secret-path")
    shared.get(f"/api/runs/{run}")
    eventually(lambda: [line for line in shared.lines() if line["message"] == "GET /api/runs/{id} 200"])
    lines = shared.lines()
    assert all({"time", "level", "run", "message"} <= line.keys() for line in lines)
    assert {line["run"] for line in lines if "broken" in line["message"] or "{id}" in line["message"]} == {run}
    assert "GET /api/forms/{ticket} 404" in [line["message"] for line in lines]
    assert "secret" not in json.dumps(lines) and KEY not in json.dumps(lines)


def test_metrics_need_a_key_and_count(shared):
    assert [shared.get("/metrics", headers={"Authorization": key}).status_code for key in ("", "Bearer")] == [401, 401]
    assert shared.get("/api/flows", headers={"Authorization": f"Bearer {METRICS_KEY}"}).status_code == 401
    shared.start(ask_node("q", {"question": "?", "timeout_seconds": 600}), wait_seconds=25)
    assert shared.metric("stepweave_runs", status="waiting") == shared.metric("stepweave_healthy") == 1
    assert shared.metric("stepweave_requests_total", route="/api/flows", method="GET", status="401") == 1
    assert shared.metric("stepweave_db_pool") > 0 and shared.metric("stepweave_worker_slots", state="idle") > 0


def test_old_runs_are_pruned_unasked(shared):
    run = shared.start(transform("a", "1"), wait_seconds=25)["id"]
    with psycopg.connect(shared.database) as db:
        db.execute("UPDATE stepweave.runs SET ended_at = now() - interval '2 days' WHERE id = %s", [run])
    eventually(lambda: shared.get(f"/api/runs/{run}").status_code == 404)


def twilio_behind_a_proxy(served):
    """Gives the channel's webhook URL, and the status of a message that is signed for the public one."""
    forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "forged.example, flows.example.com"}
    channel = {"provider": "twilio", "settings": twilio_sdk.SETTINGS}
    url = served.put("/api/channels/sms", json=channel, headers=forwarded).raise_for_status().json()["webhook_url"]
    path, fields = "/api/channels/sms/webhook", twilio_sdk.sms()
    signed = twilio_sdk.signed(f"https://flows.example.com{path}", fields)
    return url.partition("/api/")[0], served.post(path, data=fields, headers=forwarded | signed).status_code


def test_a_trusted_proxy_gives_the_public_url(shared):
    assert twilio_behind_a_proxy(shared) == ("https://flows.example.com", 200)


def test_a_client_that_trickles_is_dropped_at_its_deadline(shared):
    with ExitStack() as stack:
        clients = [shared.half_send(stack, text) for text in (HALF_HEADERS, HALF_BODY)]
        silent = shared.half_send(stack, "")

        def trickle():
            for client in clients[:]:
                try:
                    client.send(b" ")
                except ConnectionError:
                    clients.remove(client)
            return not clients

        eventually(trickle)
        with suppress(ConnectionError):
            assert silent.recv(1) == b""
    eventually(lambda: shared.metric("stepweave_connections_dropped_total", reason="deadline") == 3)


def test_waits_and_half_sent_requests_keep_nobody_out(connected):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096) if most > 0 else 4096, most))
    connected.env["STEPWEAVE_SECRET_TWILIO_TOKEN"] = twilio_sdk.TOKEN
    with serving(connected, "--header-seconds", "600", open_files=1024) as served, ExitStack() as stack:
        assert twilio_behind_a_proxy(served) == (str(served.base_url).rstrip("/"), 401), "No proxy is trusted."
        run, logged = served.hold("slow"), served.lines()
        poll = f"GET /api/runs/{run}?wait_seconds=25 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n\r\n"
        polls = [served.half_send(stack, poll) for _ in range(220)]
        assert served.health() == "ok"
        for text in [HALF_HEADERS, HALF_BODY] * 550:
            served.half_send(stack, text)
        eventually(lambda: served.metric("stepweave_connections_dropped_total", reason="room") >= 1320 - 512)

        assert served.health() == "ok"
        assert served.start(transform("a", "6 * 7"), wait_seconds=25)["result"] == 42
        served.release()
        assert all(b'"status":"succeeded"' in read_answer(client) for client in polls)
        assert served.lines() == logged


def read_answer(client):
    answer = b""
    while not answer.endswith(b"}"):
        answer += (chunk := client.recv(65536))
        assert chunk
    return answer


def test_it_restarts_its_postgres_and_repeats_no_call(project):
    with serving(project) as served:
        run, home = served.hold("once"), project.folder / ".stepweave/postgres"
        (settings := home / "cluster/postgresql.auto.conf").write_text("no_such_setting = 1\n")
        os.kill(int((home / "cluster/postmaster.pid").read_text().split()[0]), signal.SIGKILL)
        eventually(lambda: served.health() == "Postgres is down.")
        refused = served.get("/api/flows")
        assert (refused.status_code, refused.json()["detail"]) == (503, "Postgres is down.")
        served.release()
        eventually((project.folder / "once.done").exists)
        eventually(lambda: "no_such_setting" in json.dumps(served.lines()))
        assert served.metric("stepweave_healthy") == 0

        settings.write_text("")
        assert (served.result(run), served.calls()) == ("once", ["once"])
        assert (served.health(), served.metric("stepweave_postgres_restarts_total")) == ("ok", 1)
        assert "ready to accept connections" in (home / "log.previous").read_text()
    assert not (home / "cluster/postmaster.pid").exists()


def test_health_says_when_postgres_cannot_commit_and_a_stop_keeps_results(connected):
    def read_only(value):
        with psycopg.connect(connected.env["STEPWEAVE_DATABASE_URL"], autocommit=True) as db:
            db.execute("SET default_transaction_read_only = off")
            db.execute(f'ALTER DATABASE "{db.info.dbname}" SET default_transaction_read_only = {value}')
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            db.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")

    with serving(connected) as served:
        first = served.hold("first")
        read_only("on")
        eventually(lambda: served.health() == "Postgres cannot commit (ReadOnlySqlTransaction).")
        served.release()
        eventually((connected.folder / "first.done").exists)
        assert served.post("/api/babelfish/upload", json=flow([transform("a", "1")])).status_code == 503
        read_only("off")
        assert served.result(first) == "first"
        eventually(lambda: served.health() == "ok")

        (connected.folder / "release").unlink()
        second = served.hold("second")
        served.process.terminate()
        eventually(lambda: served.lines()[-1]["message"] == "Stopping.")
        with pytest.raises(httpx.ConnectError):
            served.health()
        served.release()
        assert served.process.wait(PATIENCE) == 0
    with serving(connected) as served:
        assert (served.result(second), served.calls()) == ("second", ["first", "second"])
