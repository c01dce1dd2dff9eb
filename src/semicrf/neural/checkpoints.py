"""The state of an unfinished run, in one safetensors file."""

import hashlib
import json
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
from torch import Tensor

from semicrf.errors import InputError, ModelError
from semicrf.storage import CHECKPOINT_STATE, replacing

Groups = Mapping[str, Mapping[str, Tensor]]


def fingerprint(*things: Any) -> str:
    """Equal for equal arrays, and for other things that print alike."""
    digest = hashlib.sha256()
    for thing in things:
        digest.update(np.ascontiguousarray(thing).data if isinstance(thing, np.ndarray) else ascii(thing).encode())
    return digest.hexdigest()


class Checkpoint:
    """`run` is the fingerprint of everything that decides the model."""

    def __init__(self, folder: Path, run: str) -> None:
        self._path, self._run = folder / CHECKPOINT_STATE, run

    def write(self, numbers: dict[str, Any], groups: Groups) -> None:
        tensors = {f"{group}/{name}": t.contiguous() for group, own in groups.items() for name, t in own.items()}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as file:
                file.write(safetensors.torch.save(tensors, {"run": self._run, "numbers": json.dumps(numbers)}))
        except OSError as error:
            raise ModelError(f"{self._path}: the checkpoint cannot be saved: {error.strerror}.") from None

    def read(self, *, insist: bool) -> tuple[dict[str, Any], dict[str, dict[str, Tensor]]] | None:
        """What this very run last wrote, if anything. With `insist`, a file that is not that is an error."""
        if not self._path.exists():
            return None
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safetensors.safe_open(self._path, "pt") as file:
                if (notes := file.metadata() or {}).get("run") == self._run:
                    for key in file.keys():  # noqa: SIM118 (it is no dict)
                        group, name = key.split("/")
                        groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
                    return json.loads(notes["numbers"]), groups
            problem = "this checkpoint is of a run with other data or options. Give the same ones"
        except (safetensors.SafetensorError, OSError) as error:
            problem = f"the checkpoint is cut off or damaged ({error}). Copy it again"
        if insist:
            raise InputError(f"{self._path}: {problem}, or train without --resume to start afresh.")
        return None


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, so that a step is never left half done. A second acts at once."""
    asked = threading.Event()
    if threading.current_thread() is not threading.main_thread() or (
        signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield asked
        return

    def note(*_: Any) -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
