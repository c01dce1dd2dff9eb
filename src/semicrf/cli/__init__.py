"""The `semicrf` command. A subcommand is imported only if it is named, and imports the models only when it runs."""

import atexit
import gc
import io
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from semicrf.cli.terminal import harmless, plain_messages
from semicrf.errors import SemiCRFError

COMMANDS = (
    "train",
    "tag",
    "evaluate",
    "score",
    "check",
    "convert",
    "explain",
    "suspects",
    "extend",
    "export",
    "ray",
    "reproduce",
)
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"semicrf {version('semicrf')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Label spans of text with fast, exact semi-Markov CRFs."""


def app_with(commands: Iterable[str]) -> typer.Typer:
    app = typer.Typer(callback=_options, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name in commands:
        app.command()(getattr(import_module(f"semicrf.cli.{name}"), name))
    return app


def _spare_the_last_collection() -> None:
    if "triton" not in sys.modules:  # it would list its objects as leaks
        gc.freeze()


def main() -> None:
    # Looking for garbage among imported modules, as they come and again at exit, is a fifth of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_spare_the_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        with plain_messages():
            app_with([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(prog_name="semicrf")
    except (SemiCRFError, OSError) as error:
        sys.exit(harmless(str(error)))
    except MemoryError:
        sys.exit(
            "Out of memory. Memory grows with the number of labels times the tokens in the corpus, or in one input."
        )
