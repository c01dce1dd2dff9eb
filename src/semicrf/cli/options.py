"""The options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from semicrf.errors import InputError
from semicrf.formats.options import Format, Offsets, ReadOptions
from semicrf.preparation import Overlaps
from semicrf.schemes import Scheme

Threads = Annotated[int | None, Option(min=1, metavar="N", help="By default, one for each core.")]
Decoder = Annotated[
    str | None, Option(metavar="crf|hscrf|joint", help="Which output layer of a joint model gives the spans.")
]
Device = Annotated[str | None, Option(metavar="NAME", help="Where a neural model runs, such as cpu or cuda.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, with scores from 0 to 1.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with the scores and every error.")]
TrainingData = Annotated[
    list[str] | None, Option("--train", metavar="FILE", help="The training data, to score seen and unseen phrases.")
]
KeptOverlaps = Annotated[
    Overlaps | None, Option("--overlaps", help="Which spans to keep where they overlap. By default, that is an error.")
]
Dictionaries = Annotated[
    list[str] | None,
    Option(
        "--dictionary", metavar="LABEL=FILE", help="A list of phrases with that label, one on each line. Repeatable."
    ),
]


def by_label(option: str, given: list[str] | None) -> list[tuple[str, str]]:
    """The two sides of each `LABEL=...`."""
    pairs = [text.partition("=")[::2] for text in given or ()]
    for text, (label, value) in zip(given or (), pairs, strict=True):
        if not (label and value):
            raise InputError(f"{option} is {text!r}; expected a label, =, and its value.")
    return pairs


def _reading(kind: Any, metavar: str, help: str) -> Any:
    return Annotated[kind, Option(metavar=metavar, help=help, case_sensitive=False, rich_help_panel="Reading")]


_READING = {
    "format": _reading(Format | None, "NAME", f"{', '.join(Format)}. Recognised by default."),
    "scheme": _reading(Scheme | None, "NAME", f"{', '.join(Scheme)}. Recognised by default."),
    "token_column": _reading(str | None, "COLUMN", "A name, or a number from 1."),
    "tag_column": _reading(str | None, "COLUMN", "A name, or a number from 1."),
    "text_column": _reading(str | None, "COLUMN", "The column or field that has raw text."),
    "attributes": _reading(str | None, "COLUMN,...", "Columns to use as features, such as part of speech; or all."),
    "tag_names": _reading(str | None, "O,B-PER,...", "For tags that are numbers from 0."),
    "offsets": _reading(Offsets | None, "UNIT", f"What offsets count: {', '.join(Offsets)}. Recognised by default."),
    "encoding": _reading(str, "NAME", "Such as cp1252 or utf-16."),
}


def reads(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, which it gets together in its parameter `reading`."""

    @wraps(command)
    def with_options(**given: Any) -> None:
        reading = ReadOptions(**{name: given.pop(name) for name in _READING})
        command(**given, reading=reading)

    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "reading"]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(ReadOptions, name), annotation=kind)
        for name, kind in _READING.items()
    ]
    with_options.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return with_options
