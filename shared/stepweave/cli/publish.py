"""Checks a set of files on one side and saves it, in requests that keep within a server's size and time limits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stepweave.cli.output import say, warn
from stepweave.cli.side import Side
from stepweave.cli.sources import FlowFile, TemplateFile
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.states import sidecar
from stepweave.store.pushing import FlowText, JqText, Push, PushedFile, signature_of

_BATCH_FILES = 20
_BATCH_CHARACTERS = 200_000


class Publication:
    def __init__(self, side: Side, flows: Sequence[FlowFile], templates: Sequence[TemplateFile]) -> None:
        self._side, self._flows = side, flows
        self._templates = {one.name: JqText(str(one.path), one.name, one.jq) for one in templates}
        signatures = filter(None, (signature_of(file.document) for file in flows))
        self._signatures = {one.name: replace(one, description=None) for one in signatures}
        self._bindings = {file.flow.name: sidecar.readable(file.flow.state_bindings) for file in flows if file.flow}

    def check(self) -> dict[str, PushedFile]:
        """What saving would do, by file: the flows in their order, then the templates. Saves nothing."""
        found = {one.file: one for batch in self._batches() for one in self._push(self._trial(batch), batch)}
        return {str(file.path): found[str(file.path)] for file in self._flows} | found

    def require(self) -> dict[str, PushedFile]:
        """As `check`, but shows the warnings, and refuses a set that has errors."""
        checked = self.check()
        for one in checked.values():
            warn(one.warnings, one.file if len(checked) > 1 else None)
        refusals = [
            Invalid(f"{one.file} has {len(one.errors)} error{'s' * (len(one.errors) > 1)}.", one.errors)
            for one in checked.values()
            if one.errors
        ]
        if refusals:
            raise Invalid("\n".join(map(str, refusals)))
        return checked

    def definition(self, file: FlowFile) -> object:
        return self._push(replace(self._trial([file]), definitions=True), [file])[-1].definition

    def save(self, checked: dict[str, PushedFile]) -> Iterator[PushedFile]:
        """File by file, and what a flow uses before the flow, so that stopping half-way leaves no name dangling."""
        for template in self._templates.values():
            yield self._save(checked[template.file], Push(templates=[template]), [])
        for file in _callees_first(self._flows):
            yield self._save(checked[str(file.path)], self._request([file]), [file])

    def save_to_run(self, checked: dict[str, PushedFile]) -> None:
        """Saves the files, and tells on stderr only of the bindings that this changes."""
        for one in self.save(checked):
            for change in binding_changes(one):
                say(f"{one.file}: {change}", "yellow")

    def _save(self, checked: PushedFile, request: Push, files: Sequence[FlowFile]) -> PushedFile:
        if checked.status == "unchanged":
            return checked
        # A request that was repeated finds its own work, and calls it unchanged.
        return replace(self._push(request, files)[0], status="saved", bindings=checked.bindings)

    def _push(self, request: Push, files: Sequence[FlowFile]) -> list[PushedFile]:
        return self._side.push(replace(request, other_bindings=self._other_bindings({file.name for file in files})))

    def _other_bindings(self, names: set[str | None]) -> dict[str, Object]:
        """Gives the other flows' bindings of the states that these write, since some paths take a single writer."""
        own = [binding for flow, nodes in self._bindings.items() if flow in names for binding in nodes.values()]
        if not (states := {bound.state for binding in own for bound in binding.states if bound.updates}):
            return {}
        return {
            flow: {
                node: binding.written()
                for node, binding in nodes.items()
                if any(bound.updates and bound.state in states for bound in binding.states)
            }
            for flow, nodes in self._bindings.items()
            if flow not in names
        }

    def _request(self, files: Sequence[FlowFile]) -> Push:
        called = {name for file in files for name in file.calls} - {file.name for file in files}
        others = [self._signatures[name] for name in sorted(called & self._signatures.keys())]
        return Push([FlowText(str(file.path), file.text) for file in files], along_with=others)

    def _trial(self, files: Sequence[FlowFile]) -> Push:
        used = {name for file in files for name in file.templates} & self._templates.keys()
        return replace(self._request(files), templates=[self._templates[name] for name in sorted(used)], dry_run=True)

    def _batches(self) -> Iterator[list[FlowFile]]:
        batch: list[FlowFile] = []
        size = 0
        for file in self._flows:
            own = len(repr(self._trial([file])))  # With the templates and schemas that go along.
            if batch and (len(batch) == _BATCH_FILES or size + own > _BATCH_CHARACTERS):
                yield batch
                batch, size = [], 0
            batch.append(file)
            size += own
        yield batch


def binding_changes(file: PushedFile) -> list[str]:
    return [f'binding of node "{one.node}" {one.change}' for one in file.bindings if one.change]


def _callees_first(files: Sequence[FlowFile]) -> Iterator[FlowFile]:
    """A cycle is entered wherever it is met."""
    left = {file.name: file for file in files}
    while left:
        chain = [left.pop(next(iter(left)))]
        while chain:
            if callee := next((name for name in chain[-1].calls if name in left), None):
                chain.append(left.pop(callee))
            else:
                yield chain.pop()
