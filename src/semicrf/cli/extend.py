"""`semicrf extend`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.loading import open_tagger
from semicrf.cli.options import Dictionaries, by_label
from semicrf.cli.terminal import harmless


def extend(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder.")],
    dictionaries: Dictionaries,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write, which may be MODEL.")],
) -> None:
    """Add entries to a model's dictionaries, without training again."""
    open_tagger(model, None, None, "cpu", by_label("--dictionary", dictionaries)).save(output)
    print(harmless(f"Saved the model with its new entries in {output}."), file=sys.stderr)
