"""Loads the tools again when the project's code changes."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from stepweave.workers.crew import Crew
from stepweave.workers.processes import CannotLoad, Code

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.3


class Reloader:
    def __init__(self, code: Code, switch: Callable[[Crew], None]) -> None:
        """Make it before the first load, so that it sees a change that is saved during that."""
        self._code, self._switch = code, switch
        self._file = code.directory / code.file
        self._imported: set[Path] = set()
        self._seen = self._stamps()

    async def follow(self, crew: Crew) -> None:
        """Waits until the files are still, so that it loads none that is half saved.

        A newer change ends a load that is under way, which might never have finished.
        """
        self._note(crew.code.texts)
        loading: asyncio.Task[None] | None = None
        changed = False
        try:
            while True:
                await asyncio.sleep(LOOK_SECONDS)
                if (stamps := await asyncio.to_thread(self._stamps)) != self._seen:
                    self._seen, changed = stamps, True
                    await _end(loading)
                elif changed:
                    loading, changed = asyncio.create_task(self._reload()), False
        finally:
            await _end(loading)

    async def _reload(self) -> None:
        try:
            crew = await Crew.load(self._code)
        except (CannotLoad, OSError) as error:
            self._note(error.files if isinstance(error, CannotLoad) else ())
            log.error("%s\nThe tools stay as they were.", error)
        else:
            self._note(crew.code.texts)
            self._switch(crew)
            log.warning("Reloaded the tools of %s.", self._code.file)

    def _note(self, files: Iterable[str]) -> None:
        new = set(map(Path, files)) - self._imported
        self._imported = self._imported | new
        self._seen = _stamps(new) | self._seen

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        """A tool may import a module only when it is called, so all those beside the file count."""
        file = self._file.resolve()
        return _stamps({file, *self._imported, *_modules(file.parent)})


async def _end(task: "asyncio.Task[None] | None") -> None:
    if task:
        task.cancel()
        await asyncio.wait([task])


def _modules(folder: Path) -> list[Path]:
    found: list[Path] = []
    with suppress(OSError):
        found += folder.glob("[!.]*.py")
        for marker in folder.glob("*/__init__.py"):
            found += [] if marker.parent.is_symlink() else _modules(marker.parent)
    return found


def _stamps(files: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for file in files:
        with suppress(OSError):
            status = file.stat()
            stamps[file] = status.st_mtime_ns, status.st_size
    return stamps
