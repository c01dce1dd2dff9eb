"""What a model is given, and what it must provide."""

from collections.abc import Sequence
from itertools import chain
from typing import Protocol, Self

import numpy as np

from semicrf.errors import InputError
from semicrf.lattice.arrays import Ints, Parts
from semicrf.spans import Sentence
from semicrf.storage import Saved

# A document is context in stretches of about this many tokens, so that an endless one streams.
CONTEXT_TOKENS = 20_000


class Batch:
    """Rows of tokens, end to end. Rows with the same context, which are consecutive, may inform each other."""

    def __init__(self, tokens: list[str], lengths: Sequence[int], contexts: Sequence[int]) -> None:
        try:
            self.text = " ".join(tokens)
        except TypeError:
            wrong = next(token for token in tokens if not isinstance(token, str))
            raise InputError(f"A token must be a string, not {wrong!r}. For several inputs, use tag_many.") from None
        self.tokens = tokens
        self.lengths: Ints = np.array(lengths, np.int64)
        self.firsts: Ints = self.lengths.cumsum() - self.lengths
        self.contexts: Ints = np.array(contexts, np.int64)
        self.edges = token_edges(tokens)

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> Self:
        """One row for each sentence."""
        rows, follow = [sentence.tokens for sentence in sentences], Contexts()
        return cls(list(chain.from_iterable(rows)), list(map(len, rows)), list(map(follow.number, sentences)))


def token_edges(tokens: Sequence[str]) -> Ints:
    """Token `j` is at `edges[j]:edges[j + 1] - 1` once the tokens are joined by spaces."""
    edges = np.fromiter(chain((-1,), map(len, tokens)), np.int64, len(tokens) + 1)
    edges += 1
    return edges.cumsum()


class Contexts:
    """Numbers the sentences of a stream, so that those which are context for each other get the same number."""

    def __init__(self) -> None:
        self._document: str | int | None = None
        self._number = self._tokens = 0

    def number(self, sentence: Sentence) -> int:
        if sentence.document is None or sentence.document != self._document or self._tokens >= CONTEXT_TOKENS:
            self._document, self._number, self._tokens = sentence.document, self._number + 1, 0
        self._tokens += len(sentence.tokens)
        return self._number


class Model(Protocol):
    """Turns tokens into lattice parts. A row's parts depend on nothing outside its context."""

    name: str
    labels: list[str]  # by lattice index; `O`, if there is one, is last
    threaded: bool  # whether `parts` already uses every core

    def parts(self, batch: Batch) -> Parts: ...

    def saved(self) -> Saved: ...
