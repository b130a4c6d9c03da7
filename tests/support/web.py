"""A loopback web server whose answers a test scripts."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes
    connection: object


class Site(ThreadingHTTPServer):
    """`pages` maps a path to `(status, headers, body)`, or to a function of the request that gives one.

    A function can also give an iterator of raw bytes, after which the server hangs up.
    """

    def __init__(self, tls=None, *, keep_alive=False):
        super().__init__(("127.0.0.1", 0), _KeepingHandler if keep_alive else _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages, self.seen = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client may hang up in mid-answer."""


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        seen = Seen(self.command, self.path, self.headers, sent, self.connection)
        self.server.seen.append(seen)
        page = self.server.pages[self.path.partition("?")[0]]
        if isinstance(page := page(seen) if callable(page) else page, Iterator):
            self.close_connection = True
            return self.wfile.writelines(page)
        status, headers, body = page
        if not isinstance(body, bytes):
            headers, body = {"Content-Type": "application/json", **headers}, json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class _KeepingHandler(_Handler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
