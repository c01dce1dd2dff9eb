"""Opens the model for a command that tags."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from semicrf.cli.terminal import announce_compiling

if TYPE_CHECKING:
    from semicrf.tagging import Tagger


def open_tagger(
    model: Path,
    threads: int | None,
    decoder: str | None = None,
    device: str | None = None,
    dictionaries: Iterable[tuple[str, str]] = (),
) -> "Tagger":
    if threads:
        os.environ["OMP_NUM_THREADS"] = str(threads)  # PyTorch reads it when a neural model imports it
    from semicrf.api import load

    announce_compiling()
    tagger = load(model, decoder=decoder, device=device)
    for label, file in dictionaries:
        tagger = tagger.with_entries(label, Path(file).expanduser())
    return tagger
