"""Chromium, and an engine served on loopback for it to visit. A conftest imports the fixtures that it needs."""

import socket
import threading
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from stepweave.api.app import create_app
from support import programs
from support.driver import Driver, eventually
from support.probes import PATIENCE

KEY = "test-key"
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}


@dataclass(frozen=True)
class Served:
    url: str
    engine: Driver
    api: httpx.Client
    """Holds the key, and takes paths below `/api/`."""


@pytest.fixture(scope="session")
def _server(_local):
    app = create_app(_local.services, lambda: KEY, lambda: server.should_exit)
    server = uvicorn.Server(
        uvicorn.Config(app, log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=5)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started, "the server")
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def served(_server, local_engine):
    headers = {"Authorization": f"Bearer {KEY}"}
    with httpx.Client(base_url=f"{_server}/api/", headers=headers, timeout=PATIENCE, trust_env=False) as api:
        yield Served(_server, local_engine, api)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running in this thread, which `asyncio.run` refuses."""
    path = programs.require("chromium", hint="Install Debian's chromium package.")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        # No name resolves, so neither a page nor Chromium itself reaches beyond this machine.
        flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield (launched := playwright.chromium.launch(executable_path=path, args=[*flags, "--no-proxy-server"]))
        launched.close()


@pytest.fixture
def new_page(browser, served):
    """Opens pages that share no storage, given a context's options. An uncaught error or CSP breach fails the test."""
    contexts, faults = [], []

    def heard(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            faults.append(f"{urlsplit(message.location['url']).path}: {message.text}")

    def open_page(**options):
        contexts.append(context := browser.new_context(base_url=served.url, **options))
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda error: faults.append(str(error.error.stack)))
        context.on("console", heard)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
