"""Finds a model's export, and makes it if there is none."""

import hashlib
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from . import CannotExport, UnusableModel
from .onnx_model import DESCRIPTION, has_gpu

# Raise it when the same model would be exported differently.
EXPORT_VERSION = 1
_NEEDED_TO_EXPORT = ("torch", "transformers", "onnx")


def default_exports() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "output-quality", "models")


def exported(
    model: str, precision: str = "auto", exports: Path | None = None, *, is_nli: bool = True
) -> Path:
    """The folder that holds the model's export. `model` may be such a folder itself."""
    if os.path.isfile(os.path.join(model, DESCRIPTION)):
        return Path(model)
    if precision == "auto":
        precision = "float32" if has_gpu() else "int8"
    folder = (exports or default_exports()) / f"{_name(model)}.{precision}.v{EXPORT_VERSION}"
    if not folder.exists():
        try:
            _export(model, folder, precision, is_nli)
        except OSError as error:
            raise CannotExport(
                f"cannot write the export of {model!r} to {folder.parent}: {error.strerror}. "
                "Choose another folder with --exports."
            ) from error
    return folder


def _name(model: str) -> str:
    """A model in a folder gets a new name whenever its files change."""
    if not os.path.isdir(model):
        return re.sub(r"[^\w.-]", "--", model)
    source = Path(model).resolve()
    files = [(path, path.stat()) for path in sorted(source.iterdir()) if path.is_file()]
    state = repr([(str(path), stat.st_size, stat.st_mtime_ns) for path, stat in files])
    return f"{source.name}-{hashlib.sha256(state.encode()).hexdigest()[:12]}"


def _export(model: str, folder: Path, precision: str, is_nli: bool) -> None:
    for package in _NEEDED_TO_EXPORT:
        if not importlib.util.find_spec(package):
            raise CannotExport(
                f"{folder.parent} has no export of {model!r}, and making one needs the nli extra "
                f"({package} is not installed). In a clone of the project, run: pip install "
                '".[nli]". Or copy that folder from a machine that ran output-quality export-nli.'
            )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder.parent) as scratch:
        unfinished = Path(scratch, "export")
        unfinished.mkdir()
        # In a process of its own, so that the service never holds torch in memory.
        command = [sys.executable, "-m", f"{__package__}.export"]
        command += [model, str(unfinished), precision, "nli" if is_nli else "sentences"]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            raise UnusableModel(
                done.stdout.strip()
                or f"the export of {model!r} to ONNX ended with status {done.returncode}"
            )
        if not folder.exists():  # another service may have started at the same time
            unfinished.rename(folder)
