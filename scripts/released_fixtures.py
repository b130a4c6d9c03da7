"""Writes `tests/upgrade/fixtures/` with the released commit: `uv run scripts/released_fixtures.py`.

It installs that commit from this repository's history into a temporary environment, has its `stepweave dev` play
`tests/upgrade/scenario.py`, and keeps the database, a backup, the exported flows and what the API answered.
"""

import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from stepweave.flow.files import SUFFIX
from stepweave.postgres import embedded
from stepweave.postgres.programs import programs

RELEASED = "0ebe799883cb5445d64ac73b8fe738c838db3f06"
ROOT = Path(__file__).parents[1]
UPGRADE = ROOT / "tests" / "upgrade"
KEY = "the-admin-key-of-the-released-commit"


def install(folder: Path) -> Path:
    """Installs the released commit with the versions that it pinned, and gives its command."""
    archive, source, venv = folder / "source.tar", folder / "source", folder / "venv"
    subprocess.run(["git", "-C", ROOT, "archive", "--output", archive, RELEASED], check=True)
    shutil.unpack_archive(archive, source, filter="data")
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, venv], check=True)
    pins = source / "requirements" / "dev.txt"
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", venv, "--constraint", pins, source], check=True)
    return venv / "bin" / "stepweave"


@contextmanager
def serving(command: Path, folder: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """Runs `stepweave dev`, and gives its URL."""
    words, log = [str(command), "dev", "--port", "0", "--tools", str(UPGRADE / "released_tools.py")], folder / "dev.log"
    with log.open("wb") as output, subprocess.Popen(words, cwd=folder, env=environment, stderr=output) as server:
        try:
            while not (url := re.search(r"serves (http://[\d.:]+),", said := log.read_text(encoding="utf-8"))):
                if server.poll() is not None:
                    raise SystemExit(f"The released commit did not start:\n{said}")
                time.sleep(0.1)
            yield url[1]
        finally:
            server.terminate()


def dump(database: str) -> str:
    """Gives the database as plain SQL, without comments, blank lines or commands that only psql knows."""
    words = [str(programs() / "pg_dump"), "--column-inserts", "--rows-per-insert=1000", "--no-owner", database]
    sql = subprocess.run(words, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    return re.sub(r"(?m)^(--.*|\\(un)?restrict .*|)\n", "", sql)


def record(folder: Path) -> dict[str, str]:
    """Gives each fixture's text by its file's name."""
    sys.path.insert(0, str(ROOT / "tests"))
    scenario = importlib.import_module("upgrade.scenario")
    command, call_log, backup = install(folder), folder / "calls.jsonl", folder / "backup.jsonl"
    with embedded(folder / "data") as database, scenario.surroundings() as (models, site, settings):
        environment = settings | {
            "PATH": os.environ["PATH"],
            "AWS_EC2_METADATA_DISABLED": "true",
            "STEPWEAVE_DATABASE_URL": database,
            "STEPWEAVE_API_KEY": KEY,
            "CALL_LOG": str(call_log),
        }
        with (
            serving(command, folder, environment) as url,
            httpx.Client(base_url=url, headers={"Authorization": f"Bearer {KEY}"}, timeout=60, trust_env=False) as api,
        ):
            facts = scenario.play(api, models, site, call_log)
            subprocess.run([command, "backup", backup, "--url", url], cwd=folder, env=environment, check=True)
            answers, exports = scenario.read(api)
        sql = dump(database)
    facts |= {"commit": RELEASED, "stopped_at": int(time.time())}
    facts["calls"] = [json.loads(line) for line in call_log.read_text(encoding="utf-8").splitlines()]
    return {
        "database.sql": sql,
        "backup.jsonl": backup.read_text(encoding="utf-8"),
        "facts.json": json.dumps(facts, indent=1) + "\n",
        **{f"{name}.json": _member_a_line(by_path) for name, by_path in answers.items()},
        **{f"flows/{name}{SUFFIX}": text + "\n" for name, text in exports.items()},
    }


def _member_a_line(members: Mapping[str, Any]) -> str:
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in members.items()) + "\n}\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = record(Path(folder))
    for name, text in files.items():
        if any(path in text for path in (folder, str(ROOT), sys.prefix)):
            raise SystemExit(f"{name} would hold a path of this machine. Nothing was written.")
    shutil.rmtree(fixtures := UPGRADE / "fixtures", ignore_errors=True)
    for name, text in files.items():
        (fixtures / name).parent.mkdir(parents=True, exist_ok=True)
        (fixtures / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
