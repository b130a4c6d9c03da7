"""One `http` call against a loopback server. Names resolve through a table, and only to that server."""

import logging
from email.utils import formatdate

import pytest

from stepweave.errors import Fault
from stepweave.tools.http.outgoing import Header, Outgoing, checked_url
from stepweave.tools.http.status import retry_after
from support.http_calls import KEY, call, fault

NOON = "Sun, 06 Nov 1994 12:00:00 GMT"


@pytest.mark.parametrize(
    ("kind", "statuses"),
    {
        "bad_input": [400, 405, 422],
        "unauthorized": [401, 403],
        "not_found": [404, 410],
        "conflict": [409, 412],
        "timed_out": [408, 504],
        "unavailable": [429, 502, 503],
        "upstream_error": [500, 501],
    }.items(),
)
def test_a_status_from_400_up_is_a_fault_of_the_matching_kind(site, kind, statuses):
    for status in statuses:
        site.pages["/"] = (status, {}, {"why": "because"})
        found = fault(site.url)
        assert (found.kind, found.payload["status"], found.payload["body"]) == (kind, status, {"why": "because"})


@pytest.mark.parametrize(
    ("status", "value", "seconds"),
    [
        (429, "7", 7),
        (503, "1.5", 1.5),
        (503, "Sun, 06 Nov 1994 12:02:00 GMT", 120),
        (429, "Sunday, 06-Nov-94 12:02:00 GMT", 120),
        (429, "Sun Nov  6 12:02:00 1994", 120),
        (429, "Sun, 06 Nov 1994 11:00:00 GMT", 0),
        (429, "soon", None),
        (429, "nan", None),
        (500, "7", None),
    ],
)
def test_retry_after_is_seconds_or_a_date_on_the_servers_clock(site, status, value, seconds):
    site.pages["/"] = lambda _: iter([f"HTTP/1.1 {status} No\r\nDate: {NOON}\r\nRetry-After: {value}\r\n\r\n".encode()])
    assert fault(site.url).retry_after == seconds


def test_without_the_servers_date_retry_after_counts_from_now(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000)
    assert retry_after({"retry-after": formatdate(1060, usegmt=True)}) == 60


def test_the_urls_own_query_stays_as_it_was_written(site):
    call(f"{site.url}/?sig=a%2Fb+c&flag&n=0&f={{a|b}}", query={"n": 2**70})
    assert site.seen[0].target == f"/?sig=a%2Fb+c&flag&n=0&f=%7Ba%7Cb%7D&n={2**70}"


def test_text_beyond_ascii_travels_as_utf_8_and_repeated_headers_are_joined(site):
    answer = "HTTP/1.1 200 OK\r\nX-Name: Zoë\r\nLink: <a>\r\nlink: <b>\r\n\r\n".encode()
    site.pages["/caf%C3%A9"] = lambda _: iter([answer])
    assert call(f"{site.url}/café", headers={"X-Name": " 日本 "})["headers"] == {"x-name": "Zoë", "link": "<a>, <b>"}
    assert site.seen[0].headers["X-Name"].encode("latin-1").decode() == "日本"
    assert checked_url("https://Straße.test").raw_host == b"xn--strae-oqa.test"


def test_users_text_stays_text_in_the_query_and_headers(site):
    call(f"{site.url}/?a=1 2#part", query={"q": "x&y=é", "n": [1, True], "none": None}, headers={"X-N": 5})
    assert (site.seen[0].target, site.seen[0].headers["X-N"]) == ("/?a=1%202&q=x%26y%3D%C3%A9&n=1&n=true", "5")
    assert site.seen[0].headers["Host"] == f"api.test:{site.server_port}"
    assert fault(site.url, headers={"X": "a\r\nEvil: 1"}).kind == "bad_input"
    assert len(site.seen) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        {"url": url}
        for url in ("file:///etc/hostname", "api.test/x", "http://a:b@api.test/", "http://api.test:x/", "http://[/")
    ]
    + [{"url": url} for url in ("http://api.test:65536/", "http://api..test/", "http://a b/", "http://xn--/")]
    + [{"headers": {"X": "a\vb"}}, {"body": "\ud800"}, {"query": {"q": "\ud800"}}, {"query": {"q": "x" * 70_000}}]
    + [{"method": "TRACE"}, {"json": 1, "body": "1"}, {"headers": {"Host": "x"}}, {"headers": {"a b": "x"}}],
)
def test_a_bad_request_is_not_sent(site, arguments):
    assert (fault(**{"url": site.url} | arguments).kind, site.seen) == ("bad_input", [])


@pytest.mark.parametrize(
    ("status", "method", "body"), [(301, "POST", b"hi"), (302, "GET", b""), (303, "GET", b""), (307, "POST", b"hi")]
)
def test_a_redirect_is_followed(site, status, method, body):
    site.pages["/old"] = (status, {"Location": "/"}, b"")
    assert call(f"{site.url}/old", method="POST", body="hi", headers={"X-Key": KEY})["body"] == "home"
    assert (site.seen[1].method, site.seen[1].body, site.seen[1].headers["X-Key"]) == (method, body, "hunter2!")


def test_credentials_do_not_follow_a_redirect_to_another_host(site):
    site.pages["/away"] = (302, {"Location": site.url.replace("api", "other")}, b"")
    call(f"{site.url}/away", headers={"X-Key": KEY, "Authorization": "Basic x", "X-Api-Key": "k", "X-Plain": "1"})
    assert (site.seen[1].headers["X-Api-Key"], site.seen[1].headers["Idempotency-Key"]) == (None, "once")
    assert [site.seen[1].headers[name] for name in ("X-Key", "Authorization", "X-Plain")] == [None, None, "1"]

    site.pages["/away"] = lambda seen: (302, {"Location": site.url.replace("api", "other") + seen.target}, b"")
    assert "secret in the URL" in fault(f"{site.url}/away", query={"key": KEY}).message


@pytest.mark.parametrize(("status", "method"), [(301, "POST"), (302, "PUT"), (307, "POST"), (308, "POST")])
def test_a_body_does_not_follow_a_redirect_to_another_host(site, status, method):
    site.pages["/away"] = (status, {"Location": site.url.replace("api", "other")}, b"")
    assert "a body does not follow" in fault(f"{site.url}/away", method=method, json={"card": 1}).message
    assert len(site.seen) == 1


def test_a_request_moves_whole_to_https_and_never_back():
    plain = Outgoing("POST", checked_url("http://api.test/a"), [Header("Authorization", "x")], b"hi")
    secure = plain.redirected(302, "https://api.test/a")
    assert secure == Outgoing("POST", checked_url("https://api.test/a"), plain.headers, b"hi")
    assert secure.redirected(303, "http://api.test/a").headers == []
    with pytest.raises(Fault, match="a body does not follow"):
        secure.redirected(307, "http://api.test/a")


@pytest.mark.parametrize("location", ["file:///etc/hostname", "http://[/", "http://a:b@api.test/"])
def test_a_redirect_to_no_usable_url_is_the_servers_fault(site, location):
    site.pages["/"] = (302, {"Location": location}, b"")
    assert (fault(site.url).kind, len(site.seen)) == ("upstream_error", 1)


def test_no_log_holds_a_secret_even_at_the_debug_level(site, caplog):
    caplog.set_level(logging.DEBUG)
    site.pages["/"] = lambda seen: (200, {"X-Echo": seen.headers["X-Key"]}, b"")
    assert call(site.url, headers={"X-Key": KEY}, query={"key": KEY})["headers"]["x-echo"] == "[secret]"
    assert "hunter2" not in caplog.text


def test_a_redirect_to_a_host_that_is_not_allowed_is_refused(site):
    site.pages["/in"] = (302, {"Location": site.url.replace("api", "internal")}, b"")
    assert "internal.test has the address 127.0.0.1, which is not public" in fault(f"{site.url}/in").message
    assert len(site.seen) == 1


def test_endless_redirects_stop(site):
    site.pages["/"] = (302, {"Location": "/"}, b"")
    assert (fault(site.url).kind, len(site.seen)) == ("upstream_error", 6)


def test_a_secret_goes_only_to_its_hosts(site):
    found = fault(site.url.replace("api", "other"), headers={"X-Key": KEY})
    assert ('may be sent to "api.test"' in found.message, site.seen) == (True, [])
