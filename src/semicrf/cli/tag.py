"""`semicrf tag`."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.loading import open_tagger
from semicrf.cli.options import Decoder, Device, Threads, reads
from semicrf.cli.output import files_of_model, refuse_to_overwrite, write
from semicrf.cli.view import as_view
from semicrf.formats import writers
from semicrf.formats.inputs import stream_inputs
from semicrf.formats.lines import STDIN, suffix_of
from semicrf.formats.options import Format, ReadOptions
from semicrf.pages import tagged_page
from semicrf.spans import Sentence


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    CONLL = "conll"
    CSV = "csv"
    TSV = "tsv"
    HTML = "html"
    TERMINAL = "terminal"


def _usual_format(output: Path | None) -> OutputFormat:
    if output is None:
        return OutputFormat.TERMINAL if sys.stdout.isatty() else OutputFormat.JSONL
    return next((kind for kind in OutputFormat if suffix_of(output) == f".{kind}"), OutputFormat.JSONL)


def _written(tagged: Iterable[Sentence], to: OutputFormat, labels: Sequence[str]) -> Iterable[str]:
    if to in (OutputFormat.CSV, OutputFormat.TSV):
        return writers.as_field_sheet(tagged, labels, "," if to is OutputFormat.CSV else "\t")
    if to in (OutputFormat.HTML, OutputFormat.TERMINAL):
        return (tagged_page if to is OutputFormat.HTML else as_view)(tagged, labels)
    return writers.as_columns(tagged) if to is OutputFormat.CONLL else writers.as_jsonl(tagged)


@reads
def tag(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder.")],
    sources: Annotated[
        list[str] | None, Argument(metavar="[INPUT]...", help="Files or folders to tag; by default, standard input.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="By default, standard output.")
    ] = None,
    to: Annotated[
        OutputFormat | None,
        Option(help="By default, what the output's name ends in; colours on a terminal; or else JSON Lines."),
    ] = None,
    top_k: Annotated[
        int | None, Option(min=1, metavar="K", help="Also give the K best readings, each with its probability.")
    ] = None,
    decoder: Decoder = None,
    device: Device = None,
    threads: Threads = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find the spans in text or tokens, with the probability of each."""
    sources, to = sources or [STDIN], to or _usual_format(output)
    refuse_to_overwrite(output, [*sources, *files_of_model(model)])
    tagger = open_tagger(model, threads, decoder, device)
    tagged: Iterable[Sentence]
    if sources == [STDIN] and os.isatty(0):  # someone is typing, so answer each line as it comes
        lines = stream_inputs(sources, replace(reading, format=reading.format or Format.TEXT))
        tagged = (tagger.tag(line, top_k=top_k) for line in lines)
    else:
        probabilities = to in (OutputFormat.JSONL, OutputFormat.HTML, OutputFormat.TERMINAL)
        tagged = tagger.tag_many(stream_inputs(sources, reading), probabilities, threads=threads, top_k=top_k)
    write(_written(tagged, to, tagger.labels), output, made_harmless=to is OutputFormat.TERMINAL)
