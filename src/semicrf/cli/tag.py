"""`semicrf tag`."""

import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Argument, Option

from semicrf.cli.loading import open_tagger
from semicrf.cli.terminal import harmless
from semicrf.errors import InputError
from semicrf.formats.inputs import InputFormat, stream_inputs
from semicrf.formats.lines import STDIN
from semicrf.formats.writers import WRITERS, OutputFormat


def _refuse_to_overwrite(output: Path, source: str) -> None:
    if output.is_file() and (source == STDIN or Path(source).exists()):
        read_from = os.fstat(0) if source == STDIN else Path(source).stat()
        if os.path.samestat(output.stat(), read_from):
            raise InputError(f"{output}: this is the input too. Choose another file for the output.")


def _write(pieces: Iterable[str], output: Path | None) -> None:
    from semicrf.storage import replacing

    destination: AbstractContextManager[BinaryIO]
    try:
        if output is None:
            destination = nullcontext(sys.stdout.buffer)
        else:
            destination = output.open("wb") if output.exists() and not output.is_file() else replacing(output.resolve())
        with destination as file:
            shown = file.isatty()
            for piece in pieces:
                file.write((harmless(piece) if shown else piece).encode(errors="backslashreplace"))
                if shown:
                    file.flush()
            file.flush()
    except BrokenPipeError:
        raise  # Typer ends quietly
    except OSError as error:
        raise InputError(f"{output or '<stdout>'}: cannot be written: {error.strerror}.") from None


def tag(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder.")],
    source: Annotated[str, Argument(metavar="[INPUT]", help="The file to tag; by default, standard input.")] = STDIN,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="By default, standard output.")
    ] = None,
    to: Annotated[OutputFormat | None, Option(help="JSON Lines, unless the output's name ends in .conll.")] = None,
    kind: Annotated[
        InputFormat | None,
        Option(
            "--from", help="Raw text or spaced tokens, an input a line; columns; or JSON Lines. Recognised by default."
        ),
    ] = None,
    threads: Annotated[int | None, Option(min=1, metavar="N", help="By default, one for each core.")] = None,
) -> None:
    """Find the spans in text or tokens, with the probability of each."""
    if output is not None:
        _refuse_to_overwrite(output, source)
    to = to or (OutputFormat.CONLL if output and output.suffix.lower() == ".conll" else OutputFormat.JSONL)
    tagger = open_tagger(model, threads)
    if source == STDIN and os.isatty(0):  # someone is typing, so answer each line as it comes
        tagged = (tagger.tag(line) for line in stream_inputs(source, kind or InputFormat.TEXT))
        _write(WRITERS[to](tagged), output)
    else:
        _write(
            WRITERS[to](tagger.tag_many(stream_inputs(source, kind), to is OutputFormat.JSONL, threads=threads)), output
        )
