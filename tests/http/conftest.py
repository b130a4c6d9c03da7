import pytest

from stepweave.loops import awaited
from stepweave.tools.http.transport import shared_transport
from support.web import Site


@pytest.fixture
def site():
    with Site(keep_alive=True) as server:
        server.url = f"http://api.test:{server.server_port}"
        server.pages["/"] = (200, {}, "home")
        yield server
    awaited(awaited(shared_transport("http"), 20).aclose(), 20)
