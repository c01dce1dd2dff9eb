"""`semicrf ray`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.loading import open_tagger
from semicrf.cli.options import Decoder


def ray(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder.")],
    source: Annotated[str, Argument(metavar="IN", help="A file, folder or URI of Parquet or JSON Lines.")],
    output: Annotated[str, Argument(metavar="OUT", help="A new folder, or a URI.")],
    text_column: Annotated[str, Option(metavar="NAME", help="The column or field that has the text.")] = "text",
    format: Annotated[str | None, Option(metavar="parquet|jsonl", help="By default, what the names end in.")] = None,
    to: Annotated[str | None, Option(metavar="parquet|jsonl", help="By default, the input's format.")] = None,
    address: Annotated[str | None, Option(metavar="HOST:PORT", help="A cluster. By default, this machine.")] = None,
    workers: Annotated[int | None, Option(min=1, metavar="N", help="By default, up to one for each core.")] = None,
    decoder: Decoder = None,
) -> None:
    """Tag records on Ray Data, adding `spans` to each."""
    from semicrf.integrations.ray import tag_files

    tagger = open_tagger(model, None, decoder)
    tag_files(tagger, source, output, text_column, format=format, to=to, address=address, workers=workers)
