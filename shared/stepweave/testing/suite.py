"""Reads a test file, and the flow that it is about."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stepweave import baton, jsonio
from stepweave.cli.sources import FlowFile, templates_beside, with_sub_flows
from stepweave.errors import Invalid
from stepweave.flow.files import read_text
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.runs.services import Services
from stepweave.store import importing, pushing
from stepweave.store.pushing import FlowText, JqText, Push
from stepweave.testing.cases import Case, CaseFile
from stepweave.testing.finding import FLOW_SUFFIXES, SUFFIX, flow_beside

_REMEDIES = {
    "unknown_tool": "A tool that is not known here can be mocked under `tools`.",
    "state_ref": "A test declares its states under `states`.",
}


@dataclass(frozen=True)
class Suite:
    path: Path
    flow: Path
    cases: list[Case]

    @classmethod
    def read(cls, path: Path) -> "Suite":
        file = CaseFile.read(document_at(path), str(path))
        flow = path.parent / file.flow if file.flow else flow_beside(path)
        if flow is None:
            wanted = path.name[: -len(SUFFIX)] + FLOW_SUFFIXES[0]
            raise Invalid(f"{path} has no {wanted} beside it. Put the flow there, or give its path as `flow`.")
        return cls(path, flow, file.whole_cases())


def document_at(path: Path) -> Json:
    return jsonio.parse(read_text(path), str(path))


def inline(given: Object | str, folder: Path) -> Object:
    if not isinstance(document := document_at(folder / given) if isinstance(given, str) else given, dict):
        raise Invalid(f"{folder / str(given)} must hold an object.")
    return document


class _BatonFile(FlowFile):
    @cached_property
    def calls(self) -> list[str]:
        return [name for _, _, name in baton.read(self.document).tool_uses() if isinstance(name, str)]


class Flows:
    """The flow under test, with the sub-flows and jq templates beside it."""

    def __init__(self, path: Path, tools: Collection[str]) -> None:
        self._first = FlowFile.read(path)
        self._is_baton = path.name.lower().endswith(FLOW_SUFFIXES[1])
        if self._is_baton:
            self._first = _BatonFile(**vars(self._first))
        self._files = with_sub_flows(self._first, tools)
        self.calls = {name for file in self._files for name in file.calls}
        self.names = {file.name for file in self._files[self._is_baton :]}

    def save(self, services: Services, templates: dict[str, str]) -> str:
        """Gives the name to run."""
        jq = {name: JqText(f"templates.{name}", name, text) for name, text in templates.items()}
        jq |= {one.name: JqText(str(one.path), one.name, one.jq) for one in templates_beside(self._files)}
        flows = [FlowText(str(file.path), file.text) for file in self._files[self._is_baton :]]
        try:
            pushing.push(services, Push(flows, list(jq.values())))
        except Invalid as error:
            codes = {one.code for one in error.errors}
            remedy = "".join(f" {text}" for code, text in _REMEDIES.items() if code in codes)
            raise (Invalid(f"The flow has errors.{remedy}", error.errors) if error.errors else error) from None
        return importing.import_baton(services, self._first.text).name if self._is_baton else str(self._first.name)
