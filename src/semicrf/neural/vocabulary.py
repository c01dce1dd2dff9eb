"""Turns tokens into the numbers that the network reads."""

import re
from collections import Counter
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semicrf.formats.vectors import WordVectors
from semicrf.lattice.arrays import Ints
from semicrf.tagging.batch import Batch
from semicrf.text import composed

UNKNOWN_WORD = 0
PADDING, UNKNOWN_CHARACTER, WORD_EDGE = range(3)
CASES = 7
_SPELLING_ENDS = 14  # the character encoder reads this many characters from each end of a longer word
_DIGIT = re.compile(r"\d")


def word_key(token: str) -> str:
    return _DIGIT.sub("0", token.lower())


def _case(token: str) -> int:
    tests = (token.isdigit(), bool(_DIGIT.search(token)), token.islower(), token.isupper(), token.istitle())
    return tests.index(True) if any(tests) else 5 + (token != token.lower())


class Inputs(NamedTuple):
    """Some rows, padded, with each distinct token described once."""

    tokens: Tensor  # [row, position]: an index into the rest
    lengths: Tensor  # [row]
    words: Tensor  # [distinct]: its trained vector, or UNKNOWN_WORD
    fixed: Tensor  # [distinct, dimension]: the given vector of a word that training never saw, or zeros
    cases: Tensor  # [distinct]
    characters: Tensor  # [distinct, character]


class Vocabulary:
    """`words` from index 1 have trained vectors, and those after them have the `fixed` ones."""

    def __init__(self, words: list[str], characters: list[str], fixed: NDArray[np.float16]) -> None:
        self.words, self.characters, self.fixed = words, characters, fixed
        self.trained = len(words) - len(fixed) + 1
        self._word_numbers = {word: number for number, word in enumerate(words, 1)}
        self._character_numbers = {character: number for number, character in enumerate(characters, WORD_EDGE + 1)}

    @classmethod
    def learn(
        cls, tokens: list[str], vectors: WordVectors | None, dimensions: int
    ) -> tuple[Self, dict[int, NDArray[np.float32]]]:
        """Also gives the starting vector of each trained word that has one."""
        forms = Counter(map(composed, tokens))
        counts: Counter[str] = Counter()
        letters: Counter[str] = Counter()
        for form, count in forms.items():
            counts[word_key(form)] += count
            letters.update(dict.fromkeys(form, count))
        given = vectors or WordVectors([], np.zeros((0, dimensions), np.float32))
        rows: dict[str, int] = {}
        for row, word in enumerate(given.words):
            rows.setdefault(word_key(word), row)
        trained = [word for word, count in counts.items() if word in rows or count >= (5 if rows else 2)]
        others = [word for word in rows if word not in counts]
        values = given.values * np.float32(0.5 / (given.values.std() or 1)) if rows else given.values  # as GloVe's are
        fixed = values[[rows[word] for word in others]].astype(np.float16)
        starts = {number: values[rows[word]] for number, word in enumerate(trained, 1) if word in rows}
        return cls(trained + others, [letter for letter, count in letters.items() if count > 1], fixed), starts

    def spell(self, token: str) -> list[int]:
        ends = token if len(token) <= 2 * _SPELLING_ENDS else token[:_SPELLING_ENDS] + token[-_SPELLING_ENDS:]
        return [
            WORD_EDGE,
            *(self._character_numbers.get(character, UNKNOWN_CHARACTER) for character in ends),
            WORD_EDGE,
        ]

    def number(self, token: str) -> int:
        return self._word_numbers.get(word_key(token), UNKNOWN_WORD)


class Encoded:
    """A whole batch as numbers, from which any of its rows can be taken."""

    def __init__(self, vocabulary: Vocabulary, batch: Batch) -> None:
        self._vocabulary, self._batch = vocabulary, batch
        numbers: dict[str, int] = {}
        self._tokens = np.array([numbers.setdefault(token, len(numbers)) for token in batch.tokens], np.int64)
        distinct = list(map(composed, numbers))
        self._words = np.array(list(map(vocabulary.number, distinct)), np.int64)
        self._cases = np.array(list(map(_case, distinct)), np.int64)
        self._characters = np.full((len(distinct), 2 * _SPELLING_ENDS + 2), PADDING)
        for row, spelling in zip(self._characters, map(vocabulary.spell, distinct), strict=True):
            row[: len(spelling)] = spelling

    def positions(self, rows: Ints) -> Ints:
        """[row, position]: where it is in the batch. Padding repeats the row's last token."""
        lengths = self._batch.lengths[rows, None]
        return self._batch.firsts[rows, None] + np.minimum(np.arange(lengths.max()), lengths - 1)

    def take(self, rows: Ints) -> Inputs:
        positions = self.positions(rows)
        distinct, tokens = np.unique(self._tokens[positions], return_inverse=True)
        words, characters, trained = self._words[distinct], self._characters[distinct], self._vocabulary.trained
        fixed = np.zeros((len(words), self._vocabulary.fixed.shape[1]), np.float32)
        fixed[words >= trained] = self._vocabulary.fixed[words[words >= trained] - trained]
        characters = characters[:, : (characters != PADDING).sum(axis=1).max()]
        arrays = (
            tokens.reshape(positions.shape),
            self._batch.lengths[rows],
            words * (words < trained),
            fixed,
            self._cases[distinct],
            characters,
        )
        return Inputs(*map(torch.from_numpy, arrays))


def group_rows(lengths: Ints, order: Ints, most_rows: int, most_tokens: int) -> list[Ints]:
    """The rows that have tokens, in groups of similar length. Rows of one length keep to `order`."""
    order = order[np.argsort(-lengths[order], kind="stable")]
    order = order[lengths[order] > 0]
    groups, first = [], 0
    while first < len(order):
        size = min(most_rows, max(most_tokens // int(lengths[order[first]]), 1))
        groups.append(order[first : first + size])
        first += size
    return groups
