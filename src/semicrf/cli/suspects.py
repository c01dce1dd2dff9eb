"""`semicrf suspects`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from semicrf.cli.options import KeptOverlaps, Threads, reads
from semicrf.cli.terminal import harmless
from semicrf.formats import ReadOptions, read_corpus
from semicrf.formats.writers import span_records

if TYPE_CHECKING:
    from semicrf.suspects import Suspect

_AROUND = 6  # tokens


def _line(suspect: "Suspect") -> str:
    doubt, sentence, given, suggested = suspect
    start, end, _ = given or suggested[0]
    words, around = sentence.tokens, slice(max(start - _AROUND, 0), start)
    context = " ".join([*words[around], f"[{' '.join(words[start:end])}]", *words[end : end + _AROUND]])
    instead = ", ".join(
        span.label if span.pieces() == [(start, end)] else f"{span.text!r} {span.label}" for span in suggested
    )
    return f"{suspect.source}: {doubt:.4f} {given.label if given else 'no span'} -> {instead or 'no span'}: {context}"


def _record(suspect: "Suspect") -> dict[str, Any]:
    doubt, sentence, given, suggested = suspect
    place = {"file": suspect.source.file, "line": suspect.source.line} if suspect.source else {}
    spans = {"given": given and span_records([given])[0], "suggested": span_records(suggested)}
    return {**place, "doubt": doubt, **spans, "tokens": sentence.tokens}


@reads
def suspects(
    corpus: Annotated[list[str], Argument(metavar="CORPUS...", help="Labelled files or folders.")],
    top: Annotated[int | None, Option(min=1, metavar="N", help="How many to print. By default, all.")] = None,
    folds: Annotated[int, Option(min=2, metavar="K", help="How many models to train.")] = 5,
    seed: Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="The same seed gives the same list.")] = 0,
    overlaps: KeptOverlaps = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines.")] = False,
    threads: Threads = None,
    *,
    reading: ReadOptions,
) -> None:
    """Rank likely labelling mistakes, by what cross-validated models make of each span."""
    sentences = read_corpus(corpus, reading)
    from semicrf.cli.compiling import watch_compiling
    from semicrf.suspects import find_suspects

    watch_compiling(threads, training=True)
    for suspect in find_suspects(sentences, folds, seed=seed, overlaps=overlaps, threads=threads)[:top]:
        print(json.dumps(_record(suspect)) if as_json else harmless(_line(suspect)))
