"""The workers that run one version of the tools, and the template that they come from."""

import asyncio
from dataclasses import replace
from typing import Any

from stepweave import jsonio
from stepweave.tools.signature import Signature
from stepweave.workers.processes import EXIT_SECONDS, CannotLoad, Code, Template, Worker

IDLE_SECONDS = 60
_START_SECONDS = 120
_RETIRE_SECONDS = 30


class Crew:
    def __init__(self, code: Code, template: Template, report: dict[str, Any]) -> None:
        self.code, self._template = code, template
        self.signatures = {fields["name"]: Signature(**fields) for fields in jsonio.loads(report["signatures"])}
        self.environment: dict[str, str] = report["environment"]
        """The variables that importing the tools has set."""
        self._idle: dict[Worker, asyncio.TimerHandle] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self._restarting = asyncio.Lock()

    @classmethod
    async def load(cls, code: Code) -> "Crew":
        """Raises `CannotLoad`."""
        template = await Template.start(code)
        report = template.report
        code = replace(code, texts=report["texts"], forkable=report["forkable"])
        if not code.forkable:
            await template.close()
            template = await Template.start(code)
        return cls(code, template, report)

    @property
    def idle(self) -> int:
        return len(self._idle)

    def take_idle(self) -> Worker | None:
        """Gives the one that was used last, so that the others can expire."""
        while self._idle:
            worker, expiry = self._idle.popitem()
            expiry.cancel()
            if worker.usable:
                return worker
            self._retire(worker)
        return None

    async def start_worker(self) -> Worker:
        """Raises `OSError`, `CannotLoad` or `Died`."""
        async with asyncio.timeout(_START_SECONDS):
            worker = await (await self._live_template()).fork()
            try:
                if (reply := await worker.reply())[0] == "refused":
                    raise CannotLoad(reply[1], [])
            except BaseException:
                worker.kill()
                raise
            return worker

    def give_back(self, worker: Worker) -> None:
        self._idle[worker] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire, worker)

    async def close(self) -> None:
        """Ends every process. No call may be under way."""
        for worker in list(self._idle):
            self._retire(worker)
        try:
            if self._leaving:
                await asyncio.wait(self._leaving, timeout=EXIT_SECONDS)
        finally:
            for task in self._leaving:
                task.cancel()
            await asyncio.gather(*self._leaving, self._template.close(), return_exceptions=True)

    async def _live_template(self) -> Template:
        async with self._restarting:
            if not self._template.alive:
                await self._template.close()
                self._template = await Template.start(self.code)
            return self._template

    def _retire(self, worker: Worker) -> None:
        if expiry := self._idle.pop(worker, None):
            expiry.cancel()
        self._leaving.add(task := asyncio.create_task(worker.retire(_RETIRE_SECONDS)))
        task.add_done_callback(self._leaving.discard)
