import json

import jsonschema
import pytest
from fastapi.testclient import TestClient

from stepweave.api.app import create_app
from support.flows import fresh_name

KEY = "test-key"


class Api(TestClient):
    def call(self, method, path, body=..., /, *, code=200, **params):
        """The answer's JSON. Bodies are written here, since httpx cannot write a lone surrogate."""
        content = None if body is ... else body if isinstance(body, bytes) else json.dumps(body)
        url = path if path.startswith("/api/") else f"/api/{path}"
        response = self.request(method, url, content=content, params=params or None)
        assert response.status_code == code, response.text[:2000]
        assert response.headers["content-type"] == "application/json"
        return response.json()

    def read(self, path, /, **options):
        return self.call("GET", path, **options)

    def submit(self, path, body=..., **options):
        return self.call("POST", path, body, **options)

    def upload(self, document):
        return self.submit("babelfish/upload", document)["name"]

    def run(self, document, input=None, **options):
        """Uploads a document, unless it is a name, and gives its run once that has ended or is waiting."""
        name = document if isinstance(document, str) else self.upload(document)
        return self.submit(f"flows/{name}/runs", {"input": input, "wait_seconds": 25, **options})

    def settled(self, run):
        return self.read(f"runs/{run['id']}", wait_seconds=25)

    def pages(self, path, /, **params):
        page = self.read(path, **params)
        found = [page["items"]]
        while page["next_cursor"] is not None:
            page = self.read(path, **params, cursor=page["next_cursor"])
            found.append(page["items"])
        return found

    def items(self, path, /, **params):
        return [item for page in self.pages(path, **params) for item in page]


@pytest.fixture(scope="session")
def _api(_local):
    with Api(create_app(_local.services, lambda: KEY), headers={"Authorization": f"Bearer {KEY}"}) as client:
        yield client


@pytest.fixture
def api(_api, local_engine):
    return _api


@pytest.fixture
def holder(api):
    """Makes a key, and gives a client that sends it."""

    def make(role, flows=None, name=None):
        made = api.submit("keys", {"name": name or fresh_name(), "role": role, "flows": flows})
        client = type(api)(api.app, headers={"Authorization": f"Bearer {made['key']}"})
        client.name, client.key, client.portal = made["name"], made["key"], api.portal
        return client

    return make


@pytest.fixture
def stored(local_engine):
    """Counts the rows of the tables that a request can add to."""

    def count():
        with local_engine.services.db.connect() as connection:
            tables = ("flows", "versions", "machines", "jq_templates", "runs")
            return {name: connection.execute(f"SELECT count(*) FROM stepweave.{name}").fetchone()[0] for name in tables}

    return count


@pytest.fixture
def conforms(api):
    """Raises unless a value fits a schema of the OpenAPI document, given itself or by name."""

    def check(value, schema):
        root = {"$ref": f"#/components/schemas/{schema}"} if isinstance(schema, str) else schema
        jsonschema.Draft202012Validator(root | {"components": api.app.openapi()["components"]}).validate(value)

    return check
