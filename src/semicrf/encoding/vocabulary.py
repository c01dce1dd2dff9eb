"""Turns tokens into the numbers that a BiLSTM encoder reads."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from semicrf.encoding.architecture import Architecture
from semicrf.encoding.rows import ROWS_AT_ONCE, TOKENS_AT_ONCE, Inputs, group_by_length, positions_of, real_positions
from semicrf.formats.vectors import WordVectors
from semicrf.knowledge.columns import distinct
from semicrf.lattice.arrays import Ints
from semicrf.storage import Saved, check_shapes, pack_strings, unpack_strings
from semicrf.tagging.batch import Batch
from semicrf.text import composed

UNKNOWN_WORD = 0
PADDING, UNKNOWN_CHARACTER, WORD_EDGE = range(3)
CASES = 7
_FREQUENT, _MOST_FREQUENT = 5, 5000
_SPELLING_ENDS = 14  # the character encoder reads this many characters from each end of a longer word
_DIGIT = re.compile(r"\d")


def _key(token: str, architecture: Architecture) -> str:
    return _DIGIT.sub("0", token.lower()) if architecture.digits_as_zero else token.lower()


def case_of(token: str) -> int:
    if not token.isalpha() and (token.isdigit() or _DIGIT.search(token)):
        return 0 if token.isdigit() else 1
    return 2 if token.islower() else 3 if token.isupper() else 4 if token.istitle() else 5 + (token != token.lower())


class Vocabulary:
    """`words` from index 1 have trained vectors, the most frequent first. Those after them have the `fixed` ones."""

    def __init__(
        self, architecture: Architecture, words: list[str], characters: list[str], fixed: NDArray[np.float16]
    ) -> None:
        self.architecture, self.words, self.characters, self.fixed = architecture, words, characters, fixed
        self.trained = len(words) - len(fixed) + 1
        self._word_numbers = {word: number for number, word in enumerate(words, 1)}
        self._character_numbers = {character: number for number, character in enumerate(characters, WORD_EDGE + 1)}

    @classmethod
    def learn(
        cls, architecture: Architecture, tokens: list[str], vectors: WordVectors | None
    ) -> tuple[Self, dict[int, NDArray[np.float32]]]:
        """Also gives the starting vector of each trained word that has one."""
        counts: Counter[str] = Counter()
        letters: Counter[str] = Counter()
        for form, count in Counter(map(composed, tokens)).items():
            counts[_key(form, architecture)] += count
            letters.update(dict.fromkeys(form, count))
        given = vectors or WordVectors([], np.zeros((0, architecture.word), np.float32))
        rows: dict[str, int] = {}
        for row, word in enumerate(given.words):
            rows.setdefault(_key(word, architecture), row)
        trained = [word for word, count in counts.most_common() if word in rows or count >= (_FREQUENT if rows else 2)]
        others = [word for word in rows if word not in counts]
        values = given.values * np.float32(0.5 / (given.values.std() or 1)) if rows else given.values  # as GloVe's are
        fixed = values[[rows[word] for word in others]].astype(np.float16)
        starts = {number: values[rows[word]] for number, word in enumerate(trained, 1) if word in rows}
        frequent = min(sum(count >= _FREQUENT for count in counts.values()), _MOST_FREQUENT)
        architecture = architecture._replace(word=values.shape[1], predicted=frequent)
        characters = [letter for letter, count in letters.items() if count > 1]
        return cls(architecture, trained + others, characters, fixed), starts

    def extended(self, tokens: list[str]) -> tuple["Vocabulary", dict[int, NDArray[np.float32]]]:
        """With the words and characters of more text after its trained ones; and the new words' starting vectors."""
        trained, others = self.words[: self.trained - 1], self.words[self.trained - 1 :]
        learnt, _ = self.learn(self.architecture, tokens, None)
        seen, rows = {_key(composed(t), self.architecture) for t in set(tokens)}, {w: i for i, w in enumerate(others)}
        new = [word for word in others if word in seen] + [w for w in learnt.words if w not in self._word_numbers]
        starts = {n: self.fixed[rows[w]].astype(np.float32) for n, w in enumerate(new, self.trained) if w in rows}
        others = [word for word in others if word not in seen]
        characters = list(dict.fromkeys(self.characters + learnt.characters))
        fixed = self.fixed[[rows[word] for word in others]]
        return Vocabulary(self.architecture, trained + new + others, characters, fixed), starts

    @classmethod
    def restore(cls, architecture: Architecture, saved: Saved) -> Self:
        arrays = saved.arrays
        check_shapes(arrays, fixed_vectors=("words", architecture.word))
        words, characters = unpack_strings(arrays["words"]), unpack_strings(arrays["characters"])
        return cls(architecture, words, characters, arrays["fixed_vectors"])

    def saved(self) -> Saved:
        words, characters = pack_strings(self.words), pack_strings(self.characters)
        return Saved({}, {"words": words, "characters": characters, "fixed_vectors": self.fixed})

    def read(self, batch: Batch) -> "NumberedWords":
        return NumberedWords(self, batch)

    def spell(self, token: str) -> list[int]:
        ends = token if len(token) <= 2 * _SPELLING_ENDS else token[:_SPELLING_ENDS] + token[-_SPELLING_ENDS:]
        return [WORD_EDGE, *map(self._character_numbers.get, ends, repeat(UNKNOWN_CHARACTER)), WORD_EDGE]

    def number(self, token: str) -> int:
        return self._word_numbers.get(_key(token, self.architecture), UNKNOWN_WORD)


class NumberedWords:
    def __init__(self, vocabulary: Vocabulary, batch: Batch) -> None:
        self._vocabulary, self._batch = vocabulary, batch
        forms, self._tokens = distinct(batch.tokens)
        forms = list(map(composed, forms))
        self._words = np.array(list(map(vocabulary.number, forms)), np.int64)
        self._cases = np.array(list(map(case_of, forms)), np.int64)
        spellings = list(map(vocabulary.spell, forms))
        self._widths = np.array(list(map(len, spellings)), np.int64)
        self._characters = np.full((len(forms), 2 * _SPELLING_ENDS + 2), PADDING)
        self._characters[np.arange(2 * _SPELLING_ENDS + 2) < self._widths[:, None]] = list(
            chain.from_iterable(spellings)
        )

    def groups(self, random: np.random.Generator | None, most_rows: int, most_tokens: int) -> list[Ints]:
        return group_by_length(self._batch.lengths, random, most_rows, most_tokens)

    def pieces(self) -> Iterator[tuple[Inputs, Ints]]:
        for rows in self.groups(None, ROWS_AT_ONCE, TOKENS_AT_ONCE):
            yield self.take(rows), real_positions(self._batch, rows)

    def take(self, rows: Ints, *, alone: bool = False) -> Inputs:
        positions = positions_of(self._batch, rows)
        used, tokens = np.unique(self._tokens[positions], return_inverse=True)
        words, trained = self._words[used], self._vocabulary.trained
        fixed = np.zeros((len(words), self._vocabulary.fixed.shape[1]), np.float32)
        fixed[words >= trained] = self._vocabulary.fixed[words[words >= trained] - trained]
        return (
            tokens.reshape(positions.shape),
            self._batch.lengths[rows],
            words * (words < trained),
            fixed,
            self._cases[used],
            self._characters[used, : self._widths[used].max()],
        )
