"""Lines up gold and predicted sentences, and puts their spans in the same terms."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple

from semicrf.errors import InputError
from semicrf.spans import Sentence, Span, Stretch, between_gaps

Spans = Iterable[Span[str] | tuple[int, int, str]]
Labelled = Sentence | Spans
Mention = tuple[int, int, str, tuple[Stretch, ...]]  # start, end, label and gaps

_NO_SENTENCE = Sentence([])


class Pair(NamedTuple):
    """One sentence's gold and predicted spans."""

    sentence: Sentence
    wanted: set[Mention]
    found: set[Mention]
    by_character: bool  # whether mentions count characters, because the two sides split the text differently

    def tokens(self, start: int, end: int) -> Stretch:
        """The gold tokens that a mention with these ends touches."""
        if not self.by_character:
            return start, end
        offsets = self.sentence.offsets
        return bisect_right(offsets, start, key=itemgetter(1)), bisect_left(offsets, end, key=itemgetter(0))

    def length(self, mention: Mention) -> int:
        if not (self.by_character or mention[3]):
            return mention[1] - mention[0]
        return sum(end - start for start, end in (self.tokens(*piece) for piece in pieces_of(mention)))


def pieces_of(mention: Mention) -> list[Stretch]:
    return between_gaps(mention[0], mention[1], mention[3])


def mention_of(span: Span[str] | tuple[int, int, str]) -> Mention:
    return (span.start, span.end, span.label, span.gaps) if isinstance(span, Span) else (span[0], span[1], span[2], ())


def mentions(spans: Spans) -> set[Mention]:
    return set(map(mention_of, spans))


def in_characters(mention: Mention, offsets: list[Stretch]) -> Mention:
    start, end, label, gaps = mention
    return offsets[start][0], offsets[end - 1][1], label, tuple((offsets[a - 1][1], offsets[b][0]) for a, b in gaps)


def _first_difference(truth: Sentence, guess: Sentence, index: int) -> InputError:
    token = next(at for at, (a, b) in enumerate(zip_longest(truth.tokens, guess.tokens)) if a != b)

    def side(sentence: Sentence) -> tuple[str, str]:
        place = sentence.source.of_token(min(token, len(sentence) - 1)) if sentence.source else f"Sentence {index}"
        return str(place), f"{sentence.tokens[token]!r:.80}" if token < len(sentence) else "the end of the sentence"

    (here, wanted), (there, found) = side(truth), side(guess)
    return InputError(
        f"{here}: the gold and the predicted sentence have different tokens: "
        f"{wanted} here, but {found} {'in the prediction' if there == here else f'at {there}'}."
    )


def _outside(found: set[Mention], pair: Pair) -> set[Mention]:
    """The mentions that do not lie wholly within an unknown stretch."""
    known = bytearray(b"\1") * len(pair.sentence)
    for start, end in pair.sentence.unknown:
        known[start:end] = bytes(end - start)
    return {mention for mention in found if known.find(1, *pair.tokens(mention[0], mention[1])) >= 0}


def paired(gold: Iterable[Labelled], predicted: Iterable[Labelled]) -> Iterator[Pair]:
    """Sentences with the same tokens, or else the same text, in order. The first that have neither are refused."""
    for index, (truth, guess) in enumerate(zip_longest(gold, predicted)):
        if truth is None or guess is None:
            short, other, extra = ("gold", "predicted", guess) if truth is None else ("predicted", "gold", truth)
            place = f" at {extra.source}" if isinstance(extra, Sentence) and extra.source else ""
            raise InputError(f"The {short} sentences end after {index}, but the {other} ones go on{place}.")
        found = mentions(guess.spans if isinstance(guess, Sentence) else guess)
        if not isinstance(truth, Sentence):
            yield Pair(_NO_SENTENCE, mentions(truth), found, False)
            continue
        pair = Pair(truth, mentions(truth.spans), found, False)
        if isinstance(guess, Sentence) and truth.tokens != guess.tokens and list(truth.tokens) != list(guess.tokens):
            if truth.text != guess.text:
                raise _first_difference(truth, guess, index)
            sides = ((pair.wanted, truth.offsets), (found, guess.offsets))
            wanted, found = ({in_characters(mention, offsets) for mention in side} for side, offsets in sides)
            pair = Pair(truth, wanted, found, True)
        yield pair._replace(found=_outside(pair.found, pair) | (pair.found & pair.wanted)) if truth.unknown else pair
