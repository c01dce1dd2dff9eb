"""The model folder: `model.json` and one safetensors file, which it names. Reading it runs no code."""

import json
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors.numpy

from semicrf.errors import ModelError
from semicrf.storage.migrations import FORMAT_VERSION, upgrade
from semicrf.storage.saved import Saved

FORMAT = "semicrf"
MANIFEST = "model.json"
CHECKPOINT = "checkpoint"  # the folder of an unfinished run, within its model's
CHECKPOINT_STATE = "training.safetensors"
_WEIGHTS = re.compile(r"weights-[0-9a-f]{8}\.safetensors")
_UNFINISHED = re.compile(r"\.semicrf-[0-9a-f]{32}\.tmp")


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not folder.is_dir():
        raise ModelError(f"{folder}: there is no such model folder. `semicrf train --output FOLDER` makes one.")
    if not path.is_file() and (folder / CHECKPOINT / CHECKPOINT_STATE).is_file():
        raise ModelError(f"{folder}: its training did not finish. Run the same `semicrf train` with --resume.")
    if not path.is_file():
        raise ModelError(f"{folder}: not a semicrf model, since it has no {MANIFEST}.")
    try:
        manifest = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ModelError(f"{path}: the file is cut off or damaged ({error}). Copy the model again.") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ModelError(f"{folder}: not a semicrf model, since its {MANIFEST} is another program's.")
    return manifest


def _weights_name(content: bytes) -> str:
    return f"weights-{zlib.crc32(content):08x}.safetensors"


def read_model(path: str | os.PathLike[str]) -> Saved:
    folder = Path(path)
    manifest = _read_manifest(folder)
    version, name = manifest.get("version"), manifest.get("weights")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelError(
            f"{folder}: the model has format version {version}, newer than the {FORMAT_VERSION} that this semicrf "
            "reads. Upgrade semicrf."
        )
    if version not in range(1, FORMAT_VERSION + 1) or not _WEIGHTS.fullmatch(str(name)):
        raise ModelError(f"{folder / MANIFEST}: the file is damaged: it names no format version or no weights.")
    try:
        content = (folder / str(name)).read_bytes()
    except OSError as error:
        raise ModelError(f"{folder / str(name)}: {error.strerror}. Copy the whole model folder again.") from None
    if _weights_name(content) != name:
        raise ModelError(f"{folder / str(name)}: the file is cut off or damaged. Copy the model again.")
    try:
        return upgrade(Saved(manifest, safetensors.numpy.load(content)))
    except safetensors.SafetensorError as error:
        raise ModelError(f"{folder / str(name)}: the file is damaged ({error}).") from None
    except (LookupError, TypeError) as error:
        raise ModelError(f"{folder / MANIFEST}: the file is damaged ({error}).") from None


def _is_ours(file: Path) -> bool:
    return bool(_WEIGHTS.fullmatch(file.name) or _UNFINISHED.fullmatch(file.name))


def _holds_only_a_run(folder: Path) -> bool:
    return folder.is_dir() and all(_is_ours(f) or f.name in (CHECKPOINT_STATE, MANIFEST) for f in folder.iterdir())


def _is_checkpoint(path: Path) -> bool:
    return path.name == CHECKPOINT_STATE or (path.name == CHECKPOINT and _holds_only_a_run(path))


def remove_checkpoint(folder: Path) -> None:
    """Delete what training wrote there, and nothing else."""
    if (folder / CHECKPOINT_STATE).exists() and _holds_only_a_run(folder):
        shutil.rmtree(folder)


def check_destination(path: str | os.PathLike[str]) -> None:
    """Raise unless a model may be saved there: the path is free, an empty folder, a model or an unfinished run."""
    folder = Path(path)
    nearest = next(parent for parent in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(parent))
    if not nearest.is_dir():
        raise ModelError(f"{nearest}: this is a file, and a model is a folder. Choose another name.")
    if not os.access(nearest, os.R_OK | os.W_OK):
        raise ModelError(f"{nearest}: no permission to write here.")
    if folder.is_dir() and not all(_is_ours(file) or _is_checkpoint(file) for file in folder.iterdir()):
        try:
            _read_manifest(folder)
        except ModelError:
            raise ModelError(
                f"{folder}: this folder holds files and is not a model. Choose a new or empty one."
            ) from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, and its permissions, only once it is whole."""
    unfinished = path.with_name(f".semicrf-{uuid.uuid4().hex}.tmp")
    try:
        with unfinished.open("wb") as file:
            if path.exists():
                shutil.copymode(path, unfinished)
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_model(path: str | os.PathLike[str], saved: Saved) -> None:
    """Save so that the folder holds a whole model at every moment: the one before, and then this one.

    The weights are named by their checksum, so renaming the manifest into place is what switches models.
    """
    check_destination(path)
    folder = Path(path)
    content = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in saved.arrays.items()})
    name = _weights_name(content)
    manifest = {"format": FORMAT, "version": FORMAT_VERSION, "weights": name, **saved.settings}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as weights:
            weights.write(content)
        with replacing(folder / MANIFEST) as settings:
            settings.write(json.dumps(manifest, indent=1).encode() + b"\n")
        for file in folder.iterdir():
            if _is_ours(file) and file.name != name:
                file.unlink()
    except OSError as error:
        raise ModelError(f"{folder}: the model cannot be saved: {error.strerror}.") from None
