"""`stepweave push`."""

import os
from collections.abc import Iterator
from pathlib import Path

from stepweave.cli.output import print_line
from stepweave.cli.publish import Publication, binding_changes
from stepweave.cli.remote import Remote
from stepweave.cli.remote_side import RemoteSide
from stepweave.cli.sources import FlowFile, TemplateFile, clash, templates_among, templates_beside
from stepweave.errors import Invalid
from stepweave.flow.files import SUFFIX


def push_path(path: Path, url: str, *, dry_run: bool) -> None:
    with Remote(url) as remote:
        try:
            publication = Publication(RemoteSide(remote), *_collect(path))
            checked = publication.require()
        except Invalid as error:
            raise Invalid(f"{error}\nNothing was saved.") from None
        for one in checked.values() if dry_run else publication.save(checked):
            version = f" as version {one.version}" if one.status == "saved" and one.version else ""
            print_line(f"{one.file}: {one.status.replace('_', ' ')}{version}")
            for change in binding_changes(one):
                print_line(f"  {change}")


def _collect(path: Path) -> tuple[list[FlowFile], list[TemplateFile]]:
    if not path.is_dir():
        flows = [FlowFile.read(path)]
        return flows, templates_beside(flows)
    paths = list(_walk(path))
    if not (flows := _read([one for one in paths if one.name.lower().endswith(SUFFIX)])):
        raise Invalid(f"{path} holds no *{SUFFIX} file. Check the path.")
    return flows, templates_among(paths, flows)


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise Invalid(f"{error.filename} cannot be read: {error.strerror}. Check its permissions.")

    for folder, folders, files in os.walk(top, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        yield from (Path(folder, name) for name in sorted(files) if not name.startswith("."))


def _read(paths: list[Path]) -> list[FlowFile]:
    """Refuses, all at once, the files that cannot be read and those that share a name."""
    flows, faults = [], []
    for path in paths:
        try:
            flows.append(FlowFile.read(path))
        except Invalid as error:
            faults.append(str(error))
    named: dict[str, list[Path]] = {}
    for file in flows:
        if file.name:
            named.setdefault(file.name, []).append(file.path)
    faults += [clash(name, group) for name, group in named.items() if len(group) > 1]
    if faults:
        raise Invalid("\n".join(faults))
    return flows
