"""Kept connections, the deadline and TLS."""

import asyncio
import itertools
import socket
import ssl
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
import trustme

from stepweave.loops import awaited
from stepweave.tools.http import exchange, transport
from stepweave.tools.http.guard import Guard
from support.http_calls import call, fault, start
from support.web import Site


def connections(site):
    return len({seen.connection for seen in site.seen})


def test_calls_share_a_connection_but_no_cookie(site):
    site.pages["/"] = (200, {"Set-Cookie": "session=1"}, "home")
    for method in ("GET", "POST", "GET"):
        call(site.url, method=method)
    assert (connections(site), [seen.headers["Cookie"] for seen in site.seen]) == (1, [None] * 3)


def test_overlapping_calls_each_get_their_own_answer(site):
    site.pages["/"] = lambda seen: (200, {}, seen.body)
    texts = list(map(str, range(60)))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda text: call(site.url, method="POST", body=text)["body"], texts)) == texts


def test_a_kept_connection_serves_only_a_call_that_passes_its_own_guard_with_the_same_addresses(site):
    call(site.url)
    assert "not public" in fault(site.url, guard=Guard((), lambda host, port: ["127.0.0.1"])).message
    call(site.url, guard=Guard(("api.test",), lambda host, port: ["127.0.0.1", "::ffff:127.0.0.1"]))
    assert (len(site.seen), connections(site)) == (2, 2)


def test_a_connection_that_the_server_closed_while_idle_fails_no_call(site):
    call(site.url)
    site.seen[0].connection.shutdown(socket.SHUT_RDWR)
    assert (call(site.url, method="POST")["body"], len(site.seen)) == ("home", 2)


def test_a_kept_connection_that_breaks_on_use_is_replaced_once(site):
    call(site.url)
    site.pages["/"] = lambda seen: iter([]) if seen.connection is site.seen[0].connection else (200, {}, seen.body)
    assert call(site.url, method="POST", body="again")["body"] == "again"
    site.pages["/"] = lambda _: iter([])
    assert (fault(site.url).kind, len(site.seen)) == ("unavailable", 4)


def test_a_post_without_an_idempotency_key_is_sent_once_on_a_new_connection(site):
    call(site.url)
    site.pages["/"] = lambda _: iter([])
    assert fault(site.url, method="POST", headers={"Idempotency-Key": None}).kind == "unavailable"
    assert (len(site.seen), connections(site)) == (2, 2)


def test_a_connection_from_before_a_freeze_is_not_used(site, monkeypatch):
    call(site.url)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 600)
    call(site.url)
    assert connections(site) == 2


def test_proxy_variables_are_not_used(site, monkeypatch):
    with Site() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        assert (call(site.url)["body"], proxy.seen) == ("home", [])


def test_a_server_that_does_not_answer_times_out(site):
    done = threading.Event()
    site.pages["/"] = lambda _: done.wait(20) and (200, {}, b"")
    assert fault(site.url, seconds=0.2).kind == "timed_out"
    done.set()


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["head", "body"])
def test_a_server_that_drips_bytes_times_out(site, opening):
    site.pages["/"] = lambda _: itertools.chain([opening], (time.sleep(0.02) or b"x" for _ in range(1000)))
    assert fault(site.url, seconds=0.2).kind == "timed_out"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_an_aborted_call_closes_its_connection(scheme):
    with socket.create_server(("127.0.0.1", 0)) as server:
        under_way = start(f"{scheme}://api.test:{server.getsockname()[1]}")
        with server.accept()[0] as connection:
            connection.settimeout(10)
            connection.recv(65_536)
            under_way.abort()
            assert connection.recv(65_536) == b""
    assert isinstance(under_way.exception(), CancelledError)


def test_a_name_that_is_slow_to_resolve_is_asked_for_once_and_holds_up_no_other(site):
    asked, answer = [], threading.Event()

    def resolver(host, port):
        if host != "api.test":
            asked.append(host)
            answer.wait(30)
        return ["127.0.0.1"]

    guard, hosts = Guard(("127.0.0.1",), resolver), [f"slow{n}.test" for n in range(50)]
    slow = [start(f"http://{host}:{site.server_port}", guard=guard) for host in hosts * 2]
    assert call(site.url, guard=guard)["body"] == "home"
    assert not any(one.done() for one in slow)
    for one in slow:
        one.abort()
    assert all(isinstance(one.exception(), CancelledError) for one in slow)
    answer.set()
    assert len(asked) == len({*asked})


def test_a_refused_connection_says_so():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        found = fault(f"http://api.test:{closed.getsockname()[1]}")
    assert (found.kind, "Connection refused" in found.message) == ("unavailable", True)


def test_a_server_that_speaks_something_else_is_no_outage(site):
    site.pages["/"] = lambda _: iter([b"220 mail ready\r\n\r\n"])
    assert fault(site.url).kind == "upstream_error"


def test_https_names_the_host_and_checks_its_certificate_even_beside_a_kept_connection(monkeypatch):
    authority, server, client = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("api.test").configure_cert(server)
    authority.configure_trust(client)
    names = []
    server.sni_callback = lambda _, name, __: names.append(name)
    trusting = transport.Transport(client)
    with Site(server, keep_alive=True) as site:
        monkeypatch.setattr(exchange, "shared_transport", lambda _: asyncio.sleep(0, trusting))
        site.pages["/"] = (200, {}, "secure")
        assert [call(f"https://api.test:{site.server_port}")["body"] for _ in range(2)] == ["secure"] * 2
        assert "not trusted" in fault(f"https://other.test:{site.server_port}").message
        awaited(trusting.aclose(), 20)
    assert names == ["api.test", "other.test"]
