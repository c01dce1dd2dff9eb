"""Sorts the spans that are wrong into four kinds."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from semicrf.evaluation.pairs import Mention, Pair

KINDS = BOUNDARY, LABEL, MISSED, SPURIOUS = "boundary", "label", "missed", "spurious"


class Mistake(NamedTuple):
    kind: str
    pair: Pair
    gold: Mention | None
    predicted: Mention | None


def _match(
    wanted: list[Mention], found: list[Mention], group: Callable[[Mention], object]
) -> Iterator[tuple[Mention, Mention]]:
    """Pairs of overlapping mentions of one group, from left to right. Both lists are in order."""
    waiting: dict[object, list[Mention]] = {}
    for mention in reversed(found):
        waiting.setdefault(group(mention), []).append(mention)
    for gold in wanted:
        candidates = waiting.get(group(gold), [])
        while candidates and candidates[-1][1] <= gold[0]:
            candidates.pop()
        if candidates and candidates[-1][0] < gold[1]:
            yield gold, candidates.pop()


_PASSES: list[tuple[str, Callable[[Mention], object]]] = [
    (LABEL, lambda mention: (mention[0], mention[1], mention[3])),
    (BOUNDARY, lambda mention: mention[2]),
    (BOUNDARY, lambda _: None),
]


def mistakes_in(pair: Pair) -> list[Mistake]:
    """Each wrong span is in one mistake: with a span of the same tokens, or one that it overlaps, or alone."""
    wanted, found, mistakes = pair.wanted - pair.found, pair.found - pair.wanted, []
    for kind, group in _PASSES:
        for gold, predicted in _match(sorted(wanted), sorted(found), group) if wanted and found else ():
            mistakes.append(Mistake(kind, pair, gold, predicted))
            wanted.remove(gold)
            found.remove(predicted)
    mistakes += [Mistake(MISSED, pair, gold, None) for gold in wanted]
    mistakes += [Mistake(SPURIOUS, pair, None, predicted) for predicted in found]
    return sorted(mistakes, key=lambda mistake: mistake.gold or mistake.predicted or ())
