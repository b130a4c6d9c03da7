"""The Python tools of a process, and the file that they come from."""

import importlib.util
import sys
import tomllib
import traceback
from collections.abc import Callable, Iterable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from stepweave import jsonio
from stepweave.calls import Call
from stepweave.errors import Invalid, StepweaveError
from stepweave.fairness import Share
from stepweave.flow.model import Object
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.tools.context import ToolContext
from stepweave.tools.define import Tool
from stepweave.tools.names import BUILTIN_NAMES
from stepweave.tools.signature import Signature


class Request(NamedTuple):
    tool: str
    arguments: Object
    context: ToolContext
    seconds: float


class Workers(Protocol):
    """Makes calls in other processes."""

    slots: int

    @property
    def busy(self) -> int: ...
    @property
    def queued(self) -> int: ...
    def start(self, request: Request, share: Share) -> Call[Json]: ...


class Toolbox:
    workers: Workers | None = None

    def __init__(self, tools: Iterable[Callable[..., Any]] = (), *, elsewhere: Iterable[Signature] = ()) -> None:
        """`elsewhere` describes tools that another process runs."""
        self.tools: dict[str, Tool[..., Any]] = {}
        for given in tools:
            one = given if isinstance(given, Tool) else Tool(given)
            if one.name in BUILTIN_NAMES:
                raise Invalid(f'"{one.name}" is the name of a built-in. Rename the tool, or use `@tool(name=...)`.')
            if self.tools.setdefault(one.name, one).function != one.function:
                raise Invalid(f'Two tools are named "{one.name}". Rename one, or use `@tool(name=...)`.')
        self.signatures = {one.name: one for one in [*elsewhere, *(tool.signature for tool in self.tools.values())]}

    @property
    def in_workers(self) -> bool:
        """Whether its tools run in other processes, so that a call holds no thread of this one."""
        return self.workers is not None


def load_tools(
    file: Path | None, loader: Callable[[str, str], SourceFileLoader] = SourceFileLoader
) -> list[Tool[..., Any]]:
    """Every tool that the file defines or imports. It can import the modules beside it."""
    if file is None:
        return []
    name = f"stepweave_tools_{derived_id(ascii(file.resolve()))[:8]}"
    spec = importlib.util.spec_from_file_location(name, file.resolve(), loader=loader(name, str(file.resolve())))
    if not file.is_file() or file.resolve().suffix != ".py" or spec is None or spec.loader is None:
        raise Invalid(f"The tools file {file} is not there, or is not a .py file. Check the path.")
    if (folder := str(file.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == spec.origin]
        cause = str(error) if isinstance(error, StepweaveError) else f"{type(error).__name__}: {error}"
        raise Invalid(
            f"The tools file {file} cannot be loaded{f' (line {lines[-1]})' if lines else ''}: {cause}"
        ) from error
    return [value for value in vars(module).values() if isinstance(value, Tool)]


def project_tools_file(*starts: Path) -> Path | None:
    """What `tools` names under `[tool.stepweave]`, in the nearest `pyproject.toml` at or above one of `starts`."""
    for folder in (folder for start in starts for folder in [start.resolve(), *start.resolve().parents]):
        project = folder / "pyproject.toml"
        if not project.is_file():
            continue
        try:
            named = tomllib.loads(jsonio.decode(project.read_bytes(), str(project)))["tool"]["stepweave"]["tools"]
        except (KeyError, TypeError):
            continue
        except (OSError, tomllib.TOMLDecodeError) as error:
            raise Invalid(f"{project} cannot be read: {error}.") from None
        if not isinstance(named, str):
            raise Invalid(f'{project}: `tools` under [tool.stepweave] must be one path, such as "tools.py".')
        return folder / named
    return None
