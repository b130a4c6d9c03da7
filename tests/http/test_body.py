"""How an answer's bytes become its `body`."""

import gzip
import random
import tracemalloc
import zlib

import pytest

from stepweave.tools.http.exchange import Delivery
from stepweave.tools.http.request import Request
from support.http_calls import GUARD, KEY, call, fault

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
PACKERS = [
    ("gzip", gzip.compress),
    ("X-GZip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]) + b"\0\0"),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("deflate, gzip", lambda data: gzip.compress(zlib.compress(data))),
]


@pytest.mark.parametrize(
    ("kind", "data", "body"),
    [
        ("text/plain", b"", None),
        ("text/plain", b"[1]", "[1]"),
        ("text/plain; charset=latin-1", b"caf\xe9", "café"),
        ('text/html; Charset="ISO-8859-1"', b"5 \x80", "5 €"),
        ("text/plain; charset=Shift_JIS", "①".encode("cp932"), "①"),
        ("text/csv; charset=latin1", "é".encode("utf-16"), "é"),
        ("application/octet-stream", "é\n".encode(), "é\n"),
        ("image/svg+xml", b"<svg/>", "<svg/>"),
        ("Application/Problem+JSON", b"\xef\xbb\xbf[1]", [1]),
        ("application/json", b"[12345678901234567890123]", [12345678901234567890123]),
        ("application/json", b"[NaN]", "[NaN]"),
        ("application/json", b"[1e999]", "[1e999]"),
        ("application/x-ndjson", b"[1]\n", "[1]\n"),
    ],
)
def test_text_is_decoded_and_is_json_only_where_it_says_so_and_is(site, kind, data, body):
    site.pages["/"] = (200, {"Content-Type": kind}, data)
    assert call(site.url)["body"] == body


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (None, PNG),
        ("image/png; charset=latin1", PNG),
        ("application/pdf", b"%PDF-1.4 in plain ASCII"),
        ("application/x-protobuf", b"\x08\x01"),
        ("text/plain", b"caf\xe9"),
        ("application/json", b'"caf\xe9"'),
        ("text/plain; charset=rot13", b"abc"),
        ("text/plain; charset=iso-2022-kr", b"abc"),
    ],
)
def test_what_is_not_text_fails_unless_the_status_already_does(site, kind, data):
    site.pages["/"] = (200, {"Content-Type": kind}, data)
    found = fault(site.url)
    assert (found.kind, "is not text" in found.message) == ("upstream_error", True)
    site.pages["/"] = (404, {"Content-Type": kind}, data)
    found = fault(site.url)
    assert (found.kind, found.payload["status"], found.payload["body"]) == ("not_found", 404, None)


@pytest.mark.parametrize("data", [PNG, b"x" * 5_000_001], ids=["binary", "large"])
def test_a_delivery_counts_even_if_its_answer_cannot_be_read(site, data):
    site.pages["/"] = (200, {}, data)
    answer = Delivery({}.get, GUARD, 20).answer(Request.read("send", {"url": site.url, "method": "POST"}), "once")
    assert (answer["status"], answer["body"]) == (200, None)


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
def test_a_compressed_answer_is_read_whole_or_not_at_all(site, coding, pack):
    for text in ("a" * 65_536, "a" * 65_537, random.Random(1).randbytes(150_000).hex()):
        site.pages["/"] = (200, {"Content-Encoding": coding}, pack(text.encode()))
        assert call(site.url)["body"] == text
    site.pages["/"] = (200, {"Content-Encoding": coding}, pack(text.encode())[:-20])
    assert fault(site.url).kind == "unavailable"
    assert site.seen[0].headers["Accept-Encoding"] == "gzip, deflate"


@pytest.mark.parametrize(("coding", "words"), [("gzip", "damaged"), ("br", "not asked for")])
def test_what_cannot_be_decompressed_fails(site, coding, words):
    site.pages["/"] = (200, {"Content-Encoding": coding}, b"plain text")
    assert words in fault(site.url).message


def test_a_secret_is_found_inside_a_compressed_answer(site):
    site.pages["/"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(b"got hunter2!"))
    assert call(site.url, headers={"X-Key": KEY})["body"] == "got [secret]"


def test_a_small_answer_is_not_inflated_far_past_the_limit(site):
    site.pages["/"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(40_000_000)))
    tracemalloc.start()
    try:
        assert fault(site.url).kind == "limit"
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("headers", [{}, {"Content-Length": None}])
def test_an_oversized_answer_is_refused(site, headers):
    site.pages["/"] = (200, headers, b"x" * 5_000_001)
    assert fault(site.url).kind == "limit"


@pytest.mark.parametrize("rest", [b"Content-Length: 10\r\n\r\n12345", b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n"])
def test_an_answer_that_is_cut_short_is_an_outage(site, rest):
    site.pages["/"] = lambda _: iter([b"HTTP/1.1 200 OK\r\n" + rest])
    assert (fault(site.url).kind, len(site.seen)) == ("unavailable", 1)


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 204), ("GET", 304)])
def test_an_answer_that_has_no_body_is_null_whatever_its_headers_say(site, method, status):
    site.pages["/none"] = (status, {"Content-Length": 10**9, "Content-Type": "image/png"}, b"sent in error")
    assert call(f"{site.url}/none", method=method)["body"] is None
    assert (call(site.url)["body"], len(site.seen)) == ("home", 2)


@pytest.mark.parametrize("arguments", [{"method": "HEAD"}, {"headers": {"Range": "bytes=0-9"}}])
def test_a_request_that_counts_bytes_asks_for_no_compression(site, arguments):
    call(site.url, **arguments)
    assert site.seen[0].headers["Accept-Encoding"] == "identity"
