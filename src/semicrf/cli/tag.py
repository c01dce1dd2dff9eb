"""`semicrf tag`."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from semicrf.cli import rules
from semicrf.cli.loading import open_tagger
from semicrf.cli.options import Decoder, Device, Dictionaries, Threads, by_label, reads
from semicrf.cli.output import files_of_model, refuse_to_overwrite, write
from semicrf.cli.view import as_view
from semicrf.errors import InputError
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
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder, or references or addresses.")],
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
    kind: Annotated[Format | None, Option("--from", metavar="NAME", help="The same as --format.")] = None,
    top_k: Annotated[
        int | None, Option(min=1, metavar="K", help="Also give the K best readings, each with its probability.")
    ] = None,
    min_probability: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="Keep only the spans at or above P.")
    ] = None,
    alternatives: Annotated[
        float | None, Option(metavar="P", help="Also list the spans off the best path that reach P.")
    ] = None,
    least_sure: Annotated[
        int | None, Option(min=1, metavar="N", help="Give only the N inputs least likely to be right, to label next.")
    ] = None,
    dictionaries: Dictionaries = None,
    force: rules.Forced = None,
    forbid: rules.Forbidden = None,
    only: rules.Allowed = None,
    max_length: rules.Capped = None,
    no_boundary: rules.Unbroken = None,
    decoder: Decoder = None,
    device: Device = None,
    threads: Threads = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find the spans in text or tokens, with the probability of each."""
    sources, to = sources or [STDIN], to or _usual_format(output)
    reading = replace(reading, format=kind or reading.format)
    lists, constraints = (
        by_label("--dictionary", dictionaries),
        rules.read(force, forbid, only, max_length, no_boundary),
    )
    refuse_to_overwrite(output, [*sources, *files_of_model(model), *(file for _, file in lists)])
    if alternatives is not None and to not in (OutputFormat.JSONL, OutputFormat.TERMINAL):
        raise InputError(f"{to} has no place for alternatives. Use --to jsonl.")
    tagger = open_tagger(model, threads, decoder, device, lists)
    asked: dict[str, Any] = {"top_k": top_k, "constraints": constraints}
    asked |= {"min_probability": min_probability, "alternatives": alternatives}
    tagged: Iterable[Sentence]
    if sources == [STDIN] and os.isatty(0) and not least_sure:  # someone is typing, so answer each line as it comes
        lines = stream_inputs(sources, replace(reading, format=reading.format or Format.TEXT))
        tagged = (tagger.tag(line, **asked) for line in lines)
    else:
        probabilities = to in (OutputFormat.JSONL, OutputFormat.HTML, OutputFormat.TERMINAL)
        inputs = stream_inputs(sources, reading)
        tagged = tagger.tag_many(inputs, probabilities, least_sure=least_sure, threads=threads, **asked)
    write(_written(tagged, to, tagger.labels), output, made_harmless=to is OutputFormat.TERMINAL)
