"""`semicrf explain`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from semicrf.cli.loading import open_tagger
from semicrf.cli.options import Decoder, Device
from semicrf.cli.terminal import harmless, print_table
from semicrf.formats.writers import span_records

if TYPE_CHECKING:
    from semicrf.explanation import Explanation


def _weighed(parts: list[tuple[str, float]]) -> Iterator[str]:
    return (f"  {score:+7.2f}  {name}" for name, score in parts)


def _lines(explanation: "Explanation", top: int) -> Iterator[str]:
    span, score, parts, rival = explanation
    yield f"{span.text!r} {span.label}, probability {span.probability:.3f}"
    rest = [(f"{len(parts) - top} smaller parts", sum(part for _, part in parts[top:]))] * (len(parts) > top)
    yield from _weighed([*parts[:top], *rest, ("its score", score)])
    if rival:
        instead = ", ".join(f"{other.text!r} {other.label}" for other in rival.spans) or "no span here"
        yield f"  Closest rival: {instead}, {rival.odds:.2g} times as probable."
    yield ""


def _record(explanation: "Explanation") -> dict[str, Any]:
    span, score, parts, rival = explanation
    other = rival and {"spans": span_records(rival.spans), "odds": rival.odds}
    return span_records([span])[0] | {"score": score, "parts": dict(parts), "rival": other}


def explain(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder.")],
    text: Annotated[str | None, Argument(help="Without it, each label's strongest features are listed.")] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many features to show for each.")] = 10,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every part of each score.")] = False,
    decoder: Decoder = None,
    device: Device = None,
) -> None:
    """Show the features behind each span of a text, and its closest rival."""
    tagger = open_tagger(model, None, decoder, device)
    from semicrf import explanation

    if text is not None:
        found = explanation.explain(tagger, text)
        shown = "\n".join(harmless(line) for one in found for line in _lines(one, top)) or "The text has no span."
        print(json.dumps(list(map(_record, found))) if as_json else shown)
        return
    features, moves = explanation.strongest_features(tagger, top), explanation.transitions(tagger)
    if as_json:
        print(json.dumps({"features": {label: dict(own) for label, own in features.items()}, "transitions": moves}))
        return
    for label, own in features.items():
        print(*map(harmless, [label, *_weighed(own), ""]), sep="\n")
    rows = [[label, *(f"{score:+.2f}" for score in row.values())] for label, row in moves.items()]
    print_table(["from, to", *moves], rows)
