"""Writes a command's output, to a file that is replaced only when the new one is whole, or to standard output."""

import gzip
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from semicrf.cli.terminal import harmless
from semicrf.errors import InputError
from semicrf.formats.brat import beside
from semicrf.formats.lines import STDIN, Name


def refuse_to_overwrite(output: Path | None, sources: Iterable[Name | None]) -> None:
    """Stop if the output is a file that is read: one of the sources, in one of their folders, or brat's other half."""
    if output is None or not output.is_file():
        return
    for source in filter(None, sources):
        path = Path(source)
        if source == STDIN:
            same = os.path.samestat(output.stat(), os.fstat(0))
        else:
            halves = [beside(path, ".txt"), beside(path, ".ann")] if path.suffix in (".txt", ".ann") else []
            read = path.rglob("*") if path.is_dir() else filter(None, [path, *halves * all(halves)])
            same = any(file.exists() and output.samefile(file) for file in read)
        if same:
            raise InputError(f"{output}: this is the input too. Choose another file for the output.")


def files_of_model(folder: Path) -> list[Path]:
    return [folder / "model.json", *folder.glob("*.safetensors")]


def write(pieces: Iterable[str | bytes], output: Path | None, *, made_harmless: bool = False) -> None:
    """As UTF-8, and as gzip if the name ends in .gz. On a terminal, control characters are spelt out."""
    from semicrf.storage import replacing

    try:
        with ExitStack() as stack:
            file: Any = sys.stdout.buffer
            if output is not None:
                is_stream = output.exists() and not output.is_file()
                file = stack.enter_context(output.open("wb") if is_stream else replacing(output.resolve()))
            shown = file.isatty()
            if output is not None and output.suffix.lower() == ".gz":
                file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, 0))
            for piece in pieces:
                if shown and not made_harmless and isinstance(piece, str):
                    piece = harmless(piece.replace("\r\n", "\n"))
                file.write(piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece)
                if shown:
                    file.flush()
            file.flush()
    except BrokenPipeError:
        raise  # Typer ends quietly
    except OSError as error:
        raise InputError(f"{output or '<stdout>'}: cannot be written: {error.strerror}.") from None
