"""`semicrf export`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.loading import open_tagger
from semicrf.cli.terminal import harmless
from semicrf.errors import InputError


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="The folder of a neural model.")],
    output: Annotated[Path, Argument(metavar="DIR", help="The folder to write.")],
    int8: Annotated[bool, Option("--int8", help="Quantise: faster and smaller, at a little cost in F1.")] = False,
) -> None:
    """Write a neural model for ONNX Runtime, which then tags without PyTorch."""
    from semicrf import exporting
    from semicrf.storage import check_destination

    if output.exists() and model.exists() and output.samefile(model):
        raise InputError(f"{output}: this is the model itself, and an exported one cannot be trained. Choose another.")
    check_destination(output)
    exporting.export(open_tagger(model, None, None, "cpu"), int8=int8).save(output)
    print(harmless(f"Saved the exported model in {output}."), file=sys.stderr)
