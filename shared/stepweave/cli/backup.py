"""`stepweave backup` and `stepweave restore`"""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stepweave.cli.connect import with_api
from stepweave.cli.options import file_argument
from stepweave.errors import Conflict, Invalid

if TYPE_CHECKING:
    from stepweave.cli.remote import Remote

_REQUEST_BYTES = 800_000


@click.command()
@file_argument
@with_api
def backup(api: "Remote", file: Path) -> Any:
    """Write flows, states, records and channels to FILE. Secrets, keys and runs are not in it."""
    return take(api, file)


@click.command()
@file_argument
@click.option("--overwrite", is_flag=True, help="Replace what differs from the backup.")
@click.option(
    "--start-schedules", is_flag=True, help="Start the schedules that ran on the source, instead of pausing them."
)
@click.option("--dry-run", is_flag=True, help="Check the file and compare it, and write nothing.")
@with_api
def restore(api: "Remote", file: Path, overwrite: bool, start_schedules: bool, dry_run: bool) -> Any:
    """Restore the backup in FILE, with its schedules paused. If that is interrupted, run it again."""
    from stepweave.cli.output import say

    done = bring_back(api, file, overwrite=overwrite, start_schedules=start_schedules, dry_run=dry_run)
    if count := len(done["paused_schedules"]):
        verb = "would be" if dry_run else "is" if count == 1 else "are"
        say(
            f"{count:,} schedule{'s' * (count > 1)} {verb} paused. Start one with `stepweave schedule set NAME "
            "--enable`, or all by restoring with --start-schedules.",
            "yellow",
        )
    return done


def take(api: "Remote", file: Path) -> dict[str, Any]:
    """Only its owner can read the file, and an earlier one stays until the new one is whole."""
    if file.exists() and not file.is_file():
        raise Invalid(f"{file} is no regular file. Name one, such as backup.jsonl.")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
            (partial := Path(folder) / "partial").touch(0o600)
            with partial.open("wb") as out:
                page: dict[str, Any] = {}
                while not page or page["next_cursor"]:
                    page = api.call("GET", "backup", cursor=page.get("next_cursor"))
                    out.write(page["text"].encode())
                out.flush()
                os.fsync(out.fileno())
            partial.replace(file)
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}.") from None
    return {"file": str(file), "bytes": file.stat().st_size}


def bring_back(
    api: "Remote", file: Path, *, overwrite: bool = False, start_schedules: bool = False, dry_run: bool = False
) -> dict[str, Any]:
    checked = _send(api, file, start_schedules=start_schedules)
    if dry_run:
        return checked
    if (count := sum(one["differing"] for one in checked["sections"].values())) and not overwrite:
        named = "".join(f"\n  {name}" for name in checked["differing"])
        raise Conflict(f"Nothing was restored. The target differs in {count:,}; --overwrite replaces them.{named}")
    return _send(api, file, write=True, overwrite=overwrite, start_schedules=start_schedules)


def _send(api: "Remote", file: Path, **mode: bool) -> dict[str, Any]:
    sections: dict[str, Counter[str]] = {}
    differing, paused, cursor = [], [], None
    for lines, last in _batches(file):
        while lines or last:
            body = {"lines": lines, "cursor": cursor, "last": last, **mode}
            answer = api.call("POST", "restore", body, repeatable=True)
            for name, tally in answer["sections"].items():
                sections.setdefault(name, Counter()).update(tally)
            differing += answer["differing"]
            paused += answer["paused_schedules"]
            del lines[: answer["taken"]]
            if (cursor := answer["next_cursor"]) is None:
                break
    return {"written": "write" in mode, "sections": sections, "differing": differing[:20], "paused_schedules": paused}


def _batches(file: Path) -> Iterator[tuple[list[str], bool]]:
    lines, size = [], 0
    try:
        if file.exists() and not file.is_file():
            raise Invalid(f"{file} is no regular file. A backup is read twice, so save it first.")
        with file.open(encoding="utf-8-sig") as text:
            while line := text.readline(_REQUEST_BYTES):
                lines.append(line)
                if (size := size + len(line.encode())) > _REQUEST_BYTES:
                    yield lines, False
                    lines, size = [], 0
    except UnicodeDecodeError:
        raise Invalid(f"{file} is not UTF-8 text. If it is compressed, unpack it; if not, save it as UTF-8.") from None
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from None
    yield lines, True
