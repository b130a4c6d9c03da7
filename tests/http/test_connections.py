"""Kept connections, the deadline and TLS."""

import itertools
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import trustme

from stepweave.tools.http import exchange, transport
from stepweave.tools.http.guard import Guard
from support.http_calls import call, fault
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


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["head", "body"])
def test_a_server_that_drips_bytes_times_out(site, start):
    site.pages["/"] = lambda _: itertools.chain([start], (time.sleep(0.02) or b"x" for _ in range(1000)))
    assert fault(site.url, seconds=0.2).kind == "timed_out"


def test_a_server_that_speaks_something_else_is_no_outage(site):
    site.pages["/"] = lambda _: iter([b"220 mail ready\r\n\r\n"])
    assert fault(site.url).kind == "upstream_error"


def test_https_names_the_host_and_checks_its_certificate_even_beside_a_kept_connection(monkeypatch):
    authority, server, client = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("api.test").configure_cert(server)
    authority.configure_trust(client)
    names = []
    server.sni_callback = lambda _, name, __: names.append(name)
    with Site(server, keep_alive=True) as site, closing(transport.Transport(client)) as trusting:
        monkeypatch.setattr(exchange, "shared_transport", lambda _: trusting)
        site.pages["/"] = (200, {}, "secure")
        assert [call(f"https://api.test:{site.server_port}")["body"] for _ in range(2)] == ["secure"] * 2
        assert "not trusted" in fault(f"https://other.test:{site.server_port}").message
    assert names == ["api.test", "other.test"]
