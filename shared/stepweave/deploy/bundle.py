"""Fills one function's bundle: `python -m stepweave.deploy.bundle FUNCTION FOLDER`, from the project's root.

There are four sorts of bundle: the API's adds FastAPI, the tool function's adds the project's tools, those that call
models add the providers' libraries, and the rest are alike. Each sort is built once and kept under `.aws-sam`
until something that went into it changes.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeAlias

import stepweave
from stepweave.errors import Invalid, StepweaveError, Unavailable
from stepweave.postgres import fetch
from stepweave.postgres.locks import Lock
from stepweave.postgres.programs import cache_folder
from stepweave.tools import manifest
from stepweave.tools.toolbox import Toolbox, load_tools, project_tools_file

PYTHON = "3.13"
"""The template's runtime."""
ARCHITECTURE_SETTING = "STEPWEAVE_BUNDLE_ARCHITECTURE"
"""`x86_64` builds bundles that an x86-64 machine can import in a test. The template's functions are arm64."""

Sort: TypeAlias = Literal["api", "tool", "agent", "plain"]

_SORTS: dict[str, Sort] = {"Api": "api", "Tool": "tool", "Agent": "agent", "Router": "agent"}
_PACKAGE = Path(stepweave.__file__).parent
_LOCAL_ONLY = {"cli", "deploy", "postgres", "runner", "server", "testing", "engine.py"}
_API_ONLY = ("stepweave/api/", "stepweave/aws/api.py", "functions/api.py")
_NOT_TOOLS = {"__pycache__", "node_modules", "venv"}
_PROJECT_PARTS = {
    "benchmarks",
    "docs",
    "functions",
    "infra",
    "requirements",
    "shared",
    "statemachines",
    "studio",
    "tests",
    "vendor",
}
_SERVICES = {"bedrock-runtime", "scheduler", "secretsmanager", "sqs", "stepfunctions"}
_TOOLS_FOLDER = "project_tools"
_LAMBDA_BYTES = 262_144_000


def bundle(function: str, into: Path, project: Path) -> None:
    sort = _SORTS.get(function, "plain")
    architecture = os.environ.get(ARCHITECTURE_SETTING, "aarch64")
    tools_file = project_tools_file(project)
    files = dict(_files(sort, project, tools_file))
    bundled_tools = f"{_TOOLS_FOLDER}/{tools_file.name}" if tools_file else None
    described = manifest.text(Toolbox(load_tools(tools_file)), bundled_tools)

    digest = hashlib.sha256(f"{architecture}{described}{sorted(files)}".encode())
    for file in [*files.values(), Path(__file__), project / "pyproject.toml", *sorted(project.glob("requirements/*"))]:
        digest.update(file.read_bytes())

    stage = project / ".aws-sam" / "bundles" / f"{sort}-{architecture}"
    stage.parent.mkdir(parents=True, exist_ok=True)
    receipt = stage.with_suffix(".digest")
    with Lock(stage.with_suffix(".lock")) as lock:
        lock.take()
        if not receipt.exists() or receipt.read_text() != digest.hexdigest():
            receipt.unlink(missing_ok=True)
            shutil.rmtree(stage, ignore_errors=True)
            _build(sort, stage, project, architecture, files, described)
            receipt.write_text(digest.hexdigest())
        shutil.copytree(stage, into, dirs_exist_ok=True)


def _files(sort: Sort, project: Path, tools_file: Path | None) -> Iterator[tuple[str, Path]]:
    """The bundle's own files, by their place in it."""
    own = [(f"stepweave/{name}", file) for name, file in _tree(_PACKAGE, _LOCAL_ONLY)]
    own += [(f"functions/{file.name}", file) for file in sorted((project / "functions").glob("*.py"))]
    yield from ((name, file) for name, file in own if sort == "api" or not name.startswith(_API_ONLY))
    if sort == "tool" and tools_file:
        beside_the_project = _PROJECT_PARTS if tools_file.parent.resolve() == project.resolve() else set()
        yield from ((f"{_TOOLS_FOLDER}/{name}", file) for name, file in _tree(tools_file.parent, beside_the_project))


def _tree(root: Path, left_out: set[str]) -> Iterator[tuple[str, Path]]:
    """Hidden files, such as `.env`, stay behind."""
    for entry in sorted(root.iterdir()):
        if entry.name.startswith(".") or entry.name in _NOT_TOOLS | left_out:
            continue
        if entry.is_dir():
            yield from ((f"{entry.name}/{name}", file) for name, file in _tree(entry, set()))
        else:
            yield entry.name, entry


def _build(sort: Sort, stage: Path, project: Path, architecture: str, files: dict[str, Path], described: str) -> None:
    python = lambda_python()
    wanted = ["--requirement", f"requirements/lambda{f'-{sort}' * (sort in ('api', 'agent'))}.txt"]
    groups = tomllib.loads((project / "pyproject.toml").read_text(encoding="utf-8-sig")).get("dependency-groups", {})
    if sort == "tool" and groups.get("tools"):
        wanted += ["--group", "tools"]
        if (project / "requirements" / "dev.txt").exists():
            wanted += ["--constraint", "requirements/dev.txt"]
    target = ["--target", str(stage), "--python", str(python), "--python-platform", f"{architecture}-manylinux_2_34"]
    _run([os.environ.get("UV", "uv"), "pip", "install", "--quiet", "--only-binary", ":all:", *target, *wanted], project)

    shutil.rmtree(stage / "bin", ignore_errors=True)
    if sort != "tool":  # The project's tools may call any AWS service.
        for service in (stage / "botocore" / "data").iterdir():
            if service.is_dir() and service.name not in _SERVICES:
                shutil.rmtree(service)
    for name, file in files.items():
        (stage / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, stage / name)
    (stage / manifest.FILE).write_text(described, encoding="utf-8")

    # Lambda's files are read-only and lose their times, so bytecode must be there already and be trusted as it is.
    places = ["-s", str(stage), "-p", "/var/task"]
    _run(
        [python, "-m", "compileall", "-q", "-f", "-j0", "--invalidation-mode", "unchecked-hash", *places, stage],
        project,
    )
    if (size := sum(file.stat().st_size for file in stage.rglob("*") if file.is_file())) > _LAMBDA_BYTES:
        raise Invalid(
            f"The bundle takes {size:,} bytes, and Lambda allows {_LAMBDA_BYTES:,}. Trim the tools' dependencies."
        )


def lambda_python() -> Path:
    """Bytecode belongs to one version of Python, which need not be the one that runs this."""
    prefix = cache_folder() / f"python-{PYTHON}-{platform.machine()}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    receipt, downloads = prefix / "receipt", prefix.with_name(f"{prefix.name}.downloads")
    with Lock(prefix.with_name(f"{prefix.name}.lock")) as lock:
        lock.take()
        if not receipt.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _run(
                [
                    sys.executable,
                    "-P",
                    fetch.__file__,
                    f"python {PYTHON}.* *_cp{PYTHON.replace('.', '')}",
                    prefix,
                    downloads,
                ]
            )
            shutil.rmtree(downloads, ignore_errors=True)
            receipt.touch()
    return prefix / "bin" / "python"


def _run(command: list[str | Path], folder: Path | None = None) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"`{' '.join(map(str, command[:4]))} …` failed:\n{done.stdout}{done.stderr}")


if __name__ == "__main__":
    try:
        bundle(sys.argv[1], Path(sys.argv[2]), Path.cwd())
    except StepweaveError as error:
        sys.exit(str(error))
