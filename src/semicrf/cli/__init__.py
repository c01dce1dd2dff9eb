"""The `semicrf` command. Each subcommand imports the models only when it runs, so that `--help` is quick."""

import io
import sys
from typing import Annotated

import typer

from semicrf.cli.check import check
from semicrf.cli.convert import convert
from semicrf.cli.evaluate import evaluate
from semicrf.cli.explain import explain
from semicrf.cli.export import export
from semicrf.cli.extend import extend
from semicrf.cli.ray import ray
from semicrf.cli.reproduce import reproduce
from semicrf.cli.score import score
from semicrf.cli.suspects import suspects
from semicrf.cli.tag import tag
from semicrf.cli.terminal import harmless, plain_messages
from semicrf.cli.train import train
from semicrf.errors import SemiCRFError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (train, tag, evaluate, score, check, convert, explain, suspects, extend, export, ray, reproduce):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"semicrf {version('semicrf')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Label spans of text with fast, exact semi-Markov CRFs."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        with plain_messages():
            app(prog_name="semicrf")
    except (SemiCRFError, OSError) as error:
        sys.exit(harmless(str(error)))
    except MemoryError:
        sys.exit(
            "Out of memory. Memory grows with the number of labels times the tokens in the corpus, or in one input."
        )
