"""What there is to say about data that can be read all the same."""

import logging
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from semicrf.spans import Source

# Says which of several readings of a file was chosen. Unless logging is configured, it prints to standard error.
choices = logging.getLogger("semicrf")

UNANNOTATED = "documents that nobody has annotated, left out"


class InputWarning(UserWarning):
    """Part of a file was repaired or left out."""


class Finding(NamedTuple):
    kind: str  # a plural phrase
    source: Source
    detail: str


def quoted(text: str) -> str:
    """A user's text for a message, cut short if it is long."""
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def by_kind(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.kind, []).append(finding)
    return kinds


def warn_of(findings: Iterable[Finding]) -> None:
    """One warning for each kind, with their number and the first."""
    for kind, (first, *others) in by_kind(findings).items():
        message = f"{first.source}: {first.detail} In all, {kind}: {len(others) + 1:,}."
        warnings.warn(message, InputWarning, stacklevel=3)
