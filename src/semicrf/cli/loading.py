"""Opens the model for a command that tags."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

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
    from semicrf.cli.compiling import watch_compiling
    from semicrf.spans import Sentence
    from semicrf.tagging.batch import Batch

    compiling = watch_compiling(threads, training=False)
    tagger = load(model, decoder=decoder, device=device)
    if compiling.began:
        tagger.model.lattices(Batch.of([Sentence(["a"])]))
        compiling.wait()
    for label, file in dictionaries:
        tagger = tagger.with_entries(label, Path(file).expanduser())
    return tagger
