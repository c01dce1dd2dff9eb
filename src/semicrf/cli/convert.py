"""`semicrf convert`."""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.options import KeptOverlaps, reads
from semicrf.cli.output import refuse_to_overwrite, write
from semicrf.errors import InputError
from semicrf.formats import ReadOptions, conversion, read_corpus
from semicrf.formats.conversion import Target
from semicrf.formats.lines import STDIN, suffix_of
from semicrf.preparation import flatten
from semicrf.schemes import Scheme

_BY_SUFFIX = {f".{target}": target for target in Target} | dict.fromkeys((".iob", ".iob2", ".bio"), Target.CONLL)


def _is_free(folder: Path) -> bool:
    return not any(folder.iterdir()) if folder.is_dir() else folder.parent.is_dir() and not folder.exists()


@reads
def convert(
    sources: Annotated[list[str], Argument(metavar="IN...", help="Labelled files or folders.")],
    destination: Annotated[str, Argument(metavar="OUT", help="A file, - for standard output, or a folder for brat.")],
    to: Annotated[
        Target | None, Option(metavar="NAME", help=f"{', '.join(Target)}. By default, what OUT's name ends in.")
    ] = None,
    to_scheme: Annotated[Scheme, Option(case_sensitive=False, help="How to write tags.")] = Scheme.BIO,
    overlaps: KeptOverlaps = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write labelled data in another format. One that cannot hold every span is refused."""
    output = None if destination == STDIN else Path(destination)
    target = to or (_BY_SUFFIX.get(suffix_of(output)) if output else Target.JSONL)
    if target is None:
        raise InputError(f"{output}: its name does not give a format. Choose one with --to: {', '.join(Target)}.")
    if target is Target.SPACY and output is None:
        raise InputError("The format spacy is not text, so it needs a file.")
    refuse_to_overwrite(output, sources)
    folder = output.resolve() if output and target is Target.BRAT else None
    if target is Target.BRAT and not (folder and _is_free(folder)):
        raise InputError(f"{destination}: brat needs a new or empty folder, within one that exists.")
    sentences = read_corpus(sources, reading.with_attributes())
    if overlaps:
        before, sentences = sentences, flatten(sentences, overlaps)
        lost = sum(len(set(old.spans) - set(new.spans)) for old, new in zip(before, sentences, strict=True))
        print(f"Spans that --overlaps left out or took apart: {lost:,}.", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix=".semicrf-", dir=folder and folder.parent) as temporary:
        written = Path(temporary, "output")
        conversion.convert(sentences, target, to_scheme, written)
        if folder:
            written.replace(folder)
        elif target is Target.SPACY:
            write([written.read_bytes()], output)
        else:
            with written.open(encoding="utf-8", newline="") as file:
                write(file, output)
