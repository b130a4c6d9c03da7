import json
import logging
import os
import signal
import sys
import uuid
from contextlib import closing

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from stepweave.db.database import Database
from stepweave.db.migrate import migrate
from stepweave.nodes.dispatch import handle
from stepweave.postgres import embedded
from stepweave.runner.backend import LocalBackend
from stepweave.runner.keeper import Keeper
from stepweave.tools.define import Tool
from stepweave.tools.toolbox import Toolbox
from support import tools
from support.channels import door, stand_in  # noqa: F401
from support.driver import Deliveries, Driver
from support.probes import Probes
from support.wire import wire  # noqa: F401

# No test may find real credentials, a real database or a real endpoint.
_SETTINGS = ("AWS_", "STEPWEAVE_", "FLOW_", "STATES_", "OPENAI_", "ANTHROPIC_", "OTEL_")
for name in [name for name in os.environ if name.startswith(_SETTINGS) and name != "STEPWEAVE_CACHE_DIR"]:
    del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "SAM_CLI_TELEMETRY": "0",
}
# Hundreds of processes are started, and each would otherwise compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# A shell's background job ignores Ctrl-C, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# moto logs each park as an error, with the whole definition.
logging.getLogger("moto").setLevel(logging.CRITICAL)

_SLOW_FIRST = ("chaos", "test_packaging.py", "studio", "baton", "pages", "cli", "engine")


def pytest_collection_modifyitems(items):
    """Files are handed out in this order, so that no worker is left alone with a slow one at the end."""
    ranks = {name: rank for rank, name in enumerate(_SLOW_FIRST)}
    items.sort(key=lambda item: ranks.get(item.nodeid.partition("::")[0].split("/")[1], len(ranks)))


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """Makes empty databases on one embedded Postgres, and gives their connection strings."""
    with embedded(tmp_path_factory.mktemp("postgres")) as url:

        def create():
            name = f"test_{uuid.uuid4().hex}"
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return make_conninfo(url, dbname=name)

        yield create


@pytest.fixture(scope="session")
def _local(new_database):
    deliveries, toolbox = Deliveries(), Toolbox(one for one in vars(tools).values() if isinstance(one, Tool))
    with closing(Database(new_database(), connections=16)) as db:
        migrate(db)
        backend = LocalBackend(db, toolbox, lambda services, event: deliveries(event, lambda: handle(services, event)))
        keeper = Keeper(backend, adopt=True)
        yield Driver(backend.services, "local", deliveries)
        keeper.close(1)


@pytest.fixture(scope="session")
def _moto(new_database, tmp_path_factory):
    from support.moto_stack import moto_stack

    deliveries = Deliveries()
    with moto_stack(new_database(), tmp_path_factory.mktemp("stack"), deliveries) as stack:
        yield Driver(stack.functions["ApiFunction"].runtime.services, "moto", deliveries, stack)


def _fresh(driver):
    yield driver
    driver.deliveries.tamper = None
    driver.deliveries.events.clear()
    if stack := driver.stack:
        denied, stack.denied, stack.calls, stack.tamper = stack.denied, [], [], None
        assert denied == [], "The template's policies do not allow these calls."


@pytest.fixture(params=["local", "moto"])
def engine(request):
    """The engine on each back end: the local runner, and moto's Step Functions calling `functions/`."""
    yield from _fresh(request.getfixturevalue(f"_{request.param}"))


@pytest.fixture
def local_engine(_local):
    """For what is too large for moto, or has nothing to do with the back end."""
    yield from _fresh(_local)


@pytest.fixture
def moto_engine(_moto):
    yield from _fresh(_moto)


@pytest.fixture
def probe():
    probes = Probes(uuid.uuid4().hex)
    yield probes
    probes.release_all()


@pytest.fixture(scope="session")
def _models():
    from support.models import Models

    with Models() as server:
        yield server


@pytest.fixture
def models(_models, engine, monkeypatch):
    """A scripted model server that the engine's back end calls. `models.price(model)` makes each reply cost $0.013."""
    stack, prices = engine.stack, {}
    environments = (
        [stack.functions[id].runtime.environment for id in ("AgentFunction", "RouterFunction")] if stack else []
    )

    def configure(name, value):
        if stack and name.endswith("_API_KEY"):
            return stack.put_secret(f"providers/{name}", value)
        for environment in environments if not name.startswith("AWS_") else ():
            monkeypatch.setitem(environment, name, value)
        if not stack or name.startswith("AWS_"):
            monkeypatch.setenv(name, value)

    def price(model):
        prices[model] = {"input": 1000, "output": 1000}
        configure("STEPWEAVE_MODEL_PRICES", json.dumps(prices))
        return model

    for name, value in _models.env.items():
        configure(name, value)
    _models.configure, _models.price = configure, price
    return _models
