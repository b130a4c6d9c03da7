"""Fetches conda-forge's `llama-server` and a small model into Stepweave's cache folder, once."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from stepweave.postgres import fetch
from stepweave.postgres.locks import Lock
from stepweave.postgres.programs import cache_folder

BUILD = "9222"
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
_CONVERTER = Path(__file__).with_name("convert.py")
_SECONDS = 900


class NoModel(Exception):
    """The model cannot be downloaded."""


def program() -> Path:
    prefix = _folder() / f"llama.cpp-{BUILD}-{platform.machine()}"
    with Lock(_folder() / "lock") as lock:
        lock.take()
        if not (receipt := prefix / "receipt").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            with tempfile.TemporaryDirectory(dir=_folder()) as downloads:
                _run(fetch.__file__, f"llama.cpp =={BUILD} cpu*", prefix, downloads)
            receipt.touch()
    return prefix / "bin" / "llama-server"


def weights() -> Path:
    """Returns the model as a GGUF file, which is made again when the converter changes."""
    file = _folder() / f"{REVISION[:12]}-{hashlib.sha256(_CONVERTER.read_bytes()).hexdigest()[:12]}.gguf"
    with Lock(_folder() / "lock") as lock:
        lock.take()
        if not file.exists():
            with tempfile.TemporaryDirectory(dir=_folder()) as downloads:
                _run(_CONVERTER, _download(downloads), unfinished := Path(downloads, file.name))
                unfinished.rename(file)
    return file


def _download(folder: str) -> str:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The client reads it on import.
    from httpx2 import TransportError
    from huggingface_hub import errors, hf_hub_download

    try:
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
            hf_hub_download(MODEL, name, revision=REVISION, local_dir=folder, token=False)
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError, TransportError) as error:
        raise NoModel(f"{MODEL} cannot be downloaded: {error}") from error
    return folder


def _folder() -> Path:
    (folder := cache_folder() / "test-model").mkdir(parents=True, exist_ok=True)
    return folder


def _run(*script: str | Path) -> None:
    subprocess.run([sys.executable, "-P", *script], check=True, timeout=_SECONDS)
