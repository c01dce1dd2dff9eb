"""What the commands share in talking to a person."""

import logging
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from semicrf.findings import InputWarning, choices

_CONTROL = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """The text with its control characters spelt out as in JSON, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def print_table(headings: Sequence[str], *sections: Sequence[Sequence[str]]) -> None:
    """Rows of a name and its figures, with a rule after each section."""
    from rich.cells import cell_len

    blocks = [[list(map(harmless, row)) for row in section] for section in ([headings], *sections) if section]
    widths = [max(cell_len(row[index]) for block in blocks for row in block) for index in range(len(headings))]
    for block in blocks:
        for name, *figures in block:
            padded = (" " * (width - cell_len(cell)) + cell for cell, width in zip(figures, widths[1:], strict=True))
            print(name + " " * (widths[0] - cell_len(name)), *padded, sep="   ")
        print("-" * (sum(widths) + 3 * len(widths) - 3))


@contextmanager
def plain_messages() -> Iterator[None]:
    """Print what the readers have to say as lines on standard error."""

    class Printer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            print(harmless(record.getMessage()), file=sys.stderr)

    choices.addHandler(printer := Printer())
    try:
        with warnings.catch_warnings(action="always", category=InputWarning):
            warnings.showwarning = lambda message, *_, **__: print(harmless(f"Warning: {message}"), file=sys.stderr)
            yield
    finally:
        choices.removeHandler(printer)
