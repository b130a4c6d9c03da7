import pytest

from stepweave.tools.http.transport import shared_transport
from support.web import Site


@pytest.fixture
def site():
    with Site(keep_alive=True) as server:
        server.url = f"http://api.test:{server.server_port}"
        server.pages["/"] = (200, {}, "home")
        yield server
    shared_transport("http").close()
