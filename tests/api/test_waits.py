import asyncio
from contextlib import nullcontext

import anyio.to_thread
import httpx

from stepweave.db.database import Database
from support.flows import flow


def test_many_waits_share_one_poll_and_hold_no_thread(api, local_engine, probe, monkeypatch):
    """No hint comes, as on AWS."""
    probe.a.block()
    run, asked, rows = api.submit(f"flows/{api.upload(flow([probe.node('a')]))}/runs")["id"], [], Database.all

    def noting(self, name, /, **values):
        if run in (values.get("run"), *values.get("runs", ())):
            asked.append(name)
        return rows(self, name, **values)

    monkeypatch.setattr(Database, "all", noting)
    monkeypatch.setattr(local_engine.services.backend, "watching", lambda *_, **__: nullcontext())
    read_run = {"name": "stepweave_read_run", "arguments": {"run": run}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": read_run}

    async def wait():
        anyio.to_thread.current_default_thread_limiter().total_tokens = 1
        transport = httpx.ASGITransport(api.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://test/api/", headers=api.headers) as client:
            waits = [client.get(f"runs/{run}?wait_seconds=25") for _ in range(10)]
            answers = asyncio.gather(*waits, *(client.post("mcp", json=message) for _ in range(10)))
            while asked.count("views.running") < 3:
                await asyncio.sleep(0.02)
            assert asked.count("views.status") <= 20
            assert (await client.get("flows")).status_code == 200
            probe.a.release()
            return await answers

    assert all('"status":"succeeded"' in answer.text for answer in asyncio.run(wait()))
