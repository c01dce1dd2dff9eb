"""Constraints as options."""

from typing import Annotated, Any

from typer import Option

from semicrf.cli.options import by_label
from semicrf.constraints import Constraint, Forbid, Force, MaxLength, NoBoundary, Only
from semicrf.errors import InputError


def _option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="Constraints, each of which can be repeated")


Forced = Annotated[list[str] | None, _option("LABEL=PHRASE", "Each occurrence is one span with that label.")]
Forbidden = Annotated[list[str] | None, _option("LABEL=PHRASE", "No token of an occurrence has that label.")]
Allowed = Annotated[list[str] | None, _option("LABEL,...", "Allow no other labels.")]
Capped = Annotated[list[str] | None, _option("LABEL=TOKENS", "Cap the length of that label's spans.")]
Unbroken = Annotated[list[str] | None, _option("PHRASE", "No span starts or ends within an occurrence.")]


def read(force: Forced, forbid: Forbidden, only: Allowed, caps: Capped, unbroken: Unbroken) -> list[Constraint]:
    rules: list[Constraint] = [Force(phrase, label) for label, phrase in by_label("--force", force)]
    rules += [Forbid(phrase, label) for label, phrase in by_label("--forbid", forbid)]
    rules += [Only([label.strip() for label in ",".join(only).split(",")])] if only else []
    for label, tokens in by_label("--max-length", caps):
        if not tokens.strip().isdecimal():
            raise InputError(f"--max-length {label}={tokens}: expected a number of tokens after the =.")
        rules.append(MaxLength(label, int(tokens)))
    return [*rules, *map(NoBoundary, unbroken or ())]
