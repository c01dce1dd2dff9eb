"""Applies the templates, and turns each feature into its number.

A feature is its template and the values of its parts. That identity is what a model saves, and what names it.
Its hash only finds it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.functions import scramble
from semicrf.compiled.room import Room, empty
from semicrf.compiled.tables import ABSENT, MOST_KEYS, Keys, Table, expect, find, find_or_add, table_of
from semicrf.errors import InputError
from semicrf.knowledge.clues import SEGMENT_TOKENS
from semicrf.lattice.arrays import Ints
from semicrf.linear.attributes import NO_MENTION, Attributes
from semicrf.linear.templates import ATTRIBUTES, CLASS, LENGTH, PARTS, PATTERN, PHRASE, SPELLINGS, Templates
from semicrf.linear.words import MOST_SPELLINGS, Words

_WIDTH = len(ATTRIBUTES)
_FIRST_TEMPLATE = len(SPELLINGS)
_SEGMENT_BLOCK = 64
_BLOCK = 8  # tokens whose keys are fetched from memory together


class Index(NamedTuple):
    """Features by number, from 1. One that is still growing has room to spare in `identities`."""

    table: Table
    identities: Keys  # [number - 1]: the template, and the value of each part
    size: Ints  # [1]

    @classmethod
    def of(cls, identities: Keys, room: int = 0) -> Self:
        keys = np.empty(len(identities), np.int64)
        _keys_of(identities, keys)
        spare = np.empty((len(identities) + room, 1 + PARTS), np.int64)
        spare[: len(identities)] = identities
        return cls(table_of(keys, room), spare, np.array([len(identities)]))

    def known(self) -> Keys:
        return self.identities[: self.size[0]]


class Features(NamedTuple):
    """The numbers of a batch's features; 0 is one that the model does not have."""

    word_of_token: Ints
    word_bounds: Ints  # [word + 1], into the next
    of_words: Ints  # [spelling]
    of_tokens: Ints  # [token, template]
    of_segments: Ints  # [first token, length - 1, template]


@step
def _key(template: int, first: int, second: int, third: int) -> int:
    return scramble(first ^ second * 0x2545F4914F6CDD1D ^ third * 0x5851F42D4C957F2D ^ template * 0x14057B7EF767814F)


@kernel
def _keys_of(identities: Keys, keys: Keys) -> None:
    for row in range(len(keys)):
        keys[row] = _key(identities[row, 0], identities[row, 1], identities[row, 2], identities[row, 3])


@step
def _identity(templates: Templates, template: int, values: Keys, place: int, anchor: int) -> tuple[int, int, int, int]:
    offsets, anchored, at, shift = templates.offsets, templates.anchored, place * _WIDTH, (anchor - place) * _WIDTH
    t = np.uint64(template)
    return (
        _FIRST_TEMPLATE + template,
        values[np.uint64(at + offsets[t, 0] + anchored[t, 0] * shift)],
        values[np.uint64(at + offsets[t, 1] + anchored[t, 1] * shift)],
        values[np.uint64(at + offsets[t, 2] + anchored[t, 2] * shift)],
    )


@step
def _add(index: Index, key: int, identity: tuple[int, int, int, int]) -> int:
    number = find_or_add(index.table, key, index.size[0] + 1)
    if number > index.size[0]:
        for column in range(1 + PARTS):
            index.identities[number - 1, column] = identity[column]
        index.size[0] = number
    return number


@step
def _room(index: Index) -> int:
    return int(len(index.identities) - index.size[0])


# Each kernel below does items from `start` on. If it may add features, it stops where the index might overflow.
# It returns the next item to do.


@kernel
def number_spellings(words: Words, numbers: Ints, index: Index, adding: bool, start: int) -> int:
    for spelling in range(start, len(numbers)):
        ahead = min(spelling + MOST_SPELLINGS, len(numbers) - 1)
        expect(index.table, _key(words.spellings[ahead, 0], words.hashes[ahead], 0, 0))
        identity = (words.spellings[spelling, 0], words.hashes[spelling], 0, 0)
        if not adding:
            numbers[spelling] = find(index.table, _key(*identity))
        elif _room(index) > 0:
            numbers[spelling] = _add(index, _key(*identity), identity)
        else:
            return spelling
    return len(numbers)


@kernel
def _number_tokens(
    found: Attributes, templates: Templates, keys: Keys, numbers: Ints, index: Index, adding: bool, start: int
) -> int:
    values, count = found.values.reshape(found.values.size), numbers.shape[1]
    for first in range(start, len(numbers), _BLOCK):
        if adding and _room(index) < _BLOCK * count:
            return first
        block = min(_BLOCK, len(numbers) - first)
        for j in range(block):
            place, mention = found.places[first + j], found.mentions[first + j]
            for template in range(count):
                key = 0
                if values[place * _WIDTH + templates.needs[template]] and (
                    mention != NO_MENTION or not templates.anchored[template, 0]
                ):
                    key = _key(*_identity(templates, template, values, place, mention))
                    expect(index.table, key)
                keys[j, template] = key
        for j in range(block):
            place, mention = found.places[first + j], found.mentions[first + j]
            for template in range(count):
                key = keys[j, template]
                number = find(index.table, key) if key else ABSENT
                if adding and key and number == ABSENT:
                    number = _add(index, key, _identity(templates, template, values, place, mention))
                numbers[first + j, template] = number
    return len(numbers)


@kernel
def _number_segments(
    found: Attributes, templates: Templates, gold_ends: Ints, numbers: Ints, index: Index, adding: bool, start: int
) -> int:
    """While adding, only the segments of `gold_ends` give features, and `numbers` is left blank."""
    values, (_, longest, count) = found.values.reshape(found.values.size), numbers.shape
    for first in range(start, len(numbers), _SEGMENT_BLOCK):
        if adding and _room(index) < _SEGMENT_BLOCK * count:
            return first
        block = range(np.uint64(first), np.uint64(min(first + _SEGMENT_BLOCK, len(numbers))))
        for k in range(longest):
            for token in block:
                own = found.values[np.uint64(found.places[token])]
                last = values[np.uint64(min(found.places[token] + k, len(found.values) - 1) * _WIDTH + CLASS)]
                own[PHRASE], own[LENGTH], own[PATTERN] = (
                    found.phrases[token, k],
                    k + 1,
                    (k > 0) * own[PATTERN] * 16 + last,
                )
            for template in range(count):
                needs = templates.needs[template]
                for token in block:
                    place, numbers[token, k, template] = found.places[token], ABSENT
                    if values[np.uint64(place * _WIDTH + needs)] and k < found.left[token]:
                        identity = _identity(templates, template, values, place, place + k)
                        if not adding:
                            numbers[token, k, template] = find(index.table, _key(*identity))
                        elif gold_ends[token] == np.int64(token) + k + 1:
                            _add(index, _key(*identity), identity)
    return len(numbers)


@step
def new_features(room: Room, words: Words, tokens: int, templates: tuple[Templates, Templates]) -> Features:
    """With space for that many tokens."""
    return Features(
        word_of_token=words.of_token,
        word_bounds=words.bounds,
        of_words=empty(room, (words.bounds[len(words.cases)],), np.int32),
        of_tokens=empty(room, (tokens, len(templates[0].needs)), np.int32),
        of_segments=empty(room, (tokens, SEGMENT_TOKENS, len(templates[1].needs)), np.int32),
    )


@step
def apply_templates(
    room: Room, found: Attributes, templates: tuple[Templates, Templates], indices: tuple[Index, Index], into: Features
) -> None:
    keys = empty(room, (_BLOCK, len(templates[0].needs)), np.int64)
    _number_tokens(found, templates[0], keys, into.of_tokens, indices[0], False, 0)
    _number_segments(found, templates[1], found.left, into.of_segments, indices[1], False, 0)


def _add_all(number: Callable[..., int], *arguments: Any, index: Index) -> Index:
    """Call a kernel until it has done every item of its last argument, with a larger index whenever it stops."""
    done = 0
    while (done := number(*arguments, index, True, done)) < len(arguments[-1]):
        if 2 * index.size[0] > MOST_KEYS:
            raise InputError(f"The corpus has over {MOST_KEYS // 2:,} features, which is the limit. Train on less.")
        index = Index.of(index.known(), room=int(index.size[0]) + 10_000)
    return index


class Extractor:
    """For tokens and then for segments: the templates, and the features that they are known to give."""

    def __init__(self, templates: tuple[Templates, Templates], token_index: Index, segment_index: Index) -> None:
        self.templates, self.indices = templates, (token_index, segment_index)

    def identities(self) -> tuple[Keys, Keys]:
        return self.indices[0].known(), self.indices[1].known()

    def extract(self, words: Words, found: Attributes) -> Features:
        features = new_features(None, words, len(words.of_token), self.templates)
        number_spellings(words, features.of_words, self.indices[0], False, 0)
        apply_templates(None, found, self.templates, self.indices, features)
        return features

    def learn(self, words: Words, found: Attributes, gold_ends: Ints) -> Features:
        """Extract, and add the features that are new. `gold_ends` is the end of the labelled span at each position."""
        (for_tokens, for_segments), (tokens, segments) = self.templates, self.indices
        features = new_features(None, words, len(words.of_token), self.templates)
        keys = np.empty((_BLOCK, len(for_tokens.needs)), np.int64)
        tokens = _add_all(number_spellings, words, features.of_words, index=tokens)
        tokens = _add_all(_number_tokens, found, for_tokens, keys, features.of_tokens, index=tokens)
        segments = _add_all(_number_segments, found, for_segments, gold_ends, features.of_segments, index=segments)
        _number_segments(found, for_segments, gold_ends, features.of_segments, segments, False, 0)
        self.indices = (tokens, segments)
        return features
