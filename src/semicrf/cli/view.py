"""Tagged text for a person at a terminal."""

import os
from collections.abc import Iterable, Iterator, Sequence

from semicrf.cli.terminal import harmless
from semicrf.spans import Sentence, Span

_COLOURS = (36, 33, 35, 32, 34, 31, 96, 93, 95, 92, 94, 91)


def as_view(sentences: Iterable[Sentence], labels: Sequence[str]) -> Iterator[str]:
    """Each text, with a span as `[its text LABEL 0.98]` in its label's colour, unless NO_COLOR is set."""
    colours = {label: _COLOURS[index % len(_COLOURS)] for index, label in enumerate(labels)}
    bold, faint, plain = ("", "", "") if os.environ.get("NO_COLOR") else ("\x1b[1m", "\x1b[22;2m", "\x1b[0m")

    def shown(text: str) -> str:
        return harmless(text.replace("\r\n", "\n"))

    def line(sentence: Sentence, spans: list[Span[str]]) -> str:
        text, parts, written = sentence.text, [], 0
        for span, placed in zip(spans, sentence.located(spans), strict=True):
            colour = f"\x1b[{colours[span.label]}m" if plain else ""
            note = shown(span.label) + ("" if span.probability is None else f" {span.probability:.2f}")
            parts.append(f"{shown(text[written : placed.start_char])}{colour}[{bold}{shown(placed.text or '')}")
            parts.append(f"{faint} {note}{plain}{colour}]{plain}")
            written = placed.end_char or 0
        return f"{''.join(parts)}{shown(text[written:])}\n"

    for sentence in sentences:
        readings = (f"  {probability:.3f}  {line(sentence, spans)}" for spans, probability in sentence.readings)
        others = (f"  {s.probability:.3f}  or {shown(f'{s.text} {s.label}')}\n" for s in sentence.alternatives or ())
        yield line(sentence, sentence.spans) + "".join([*readings, *others])
