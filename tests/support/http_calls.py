"""Makes `http` calls outside a run. Names resolve through a table, and only to the loopback address."""

import pytest

from stepweave.errors import Fault
from stepweave.loops import started
from stepweave.tools.http.exchange import Exchange
from stepweave.tools.http.guard import Guard
from stepweave.tools.http.request import Request
from stepweave.tools.secrets import Secret

KEY = {"secret": "key"}
GUARD = Guard(("api.test", "other.test"), lambda host, port: ["127.0.0.1"])


def start(url, seconds=20, guard=GUARD, **arguments):
    secrets = {"key": Secret("key", "hunter2!", ("api.test",))}
    request = Request.read("http", {"url": url, **arguments})
    return started(Exchange(secrets.get, guard, seconds).run(request, "once"), 60)


def call(url, **arguments):
    return start(url, **arguments).result()


def fault(url, **arguments):
    with pytest.raises(Fault) as caught:
        call(url, **arguments)
    return caught.value
