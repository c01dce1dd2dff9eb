"""What a model is given, and what it must provide."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Protocol, Self

import numpy as np

from semicrf.errors import InputError
from semicrf.knowledge.clues import BatchClues
from semicrf.lattice.arrays import Ints, Parts
from semicrf.spans import Sentence
from semicrf.storage import Saved

# A document is context in stretches of about this many tokens, so that an endless one streams.
CONTEXT_TOKENS = 20_000
_CHARACTERS_IN_A_TOKEN = 4


class Batch:
    """Rows of tokens, end to end. Rows with the same context, which are consecutive, may inform each other."""

    def __init__(self, tokens: list[str], lengths: Sequence[int], contexts: Ints) -> None:
        try:
            self.text = " ".join(tokens)
        except TypeError:
            wrong = next(token for token in tokens if not isinstance(token, str))
            raise InputError(f"A token must be a string, not {wrong!r}. For several inputs, use tag_many.") from None
        self.tokens = tokens
        self.lengths: Ints = np.array(lengths, np.int64)
        self.firsts: Ints = np.add.accumulate(self.lengths) - self.lengths
        self.contexts = contexts
        self.edges = token_edges(tokens)
        self.clues: BatchClues | None = None

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> Self:
        """One row for each sentence."""
        rows, sizes = [sentence.tokens for sentence in sentences], [len(group) for group, _ in contexts(sentences)]
        return cls(list(chain.from_iterable(rows)), list(map(len, rows)), np.arange(len(sizes)).repeat(sizes))


def token_edges(tokens: Sequence[str]) -> Ints:
    """Token `j` is at `edges[j]:edges[j + 1] - 1` once the tokens are joined by spaces."""
    edges: Ints = np.add.accumulate(np.fromiter(chain((-1,), map(len, tokens)), np.int64, len(tokens) + 1) + 1)
    return edges


def contexts(sentences: Iterable[Sentence]) -> Iterator[tuple[list[Sentence], int]]:
    """The runs of sentences that are context for each other, each with about how many tokens it has."""
    group: list[Sentence] = []
    tokens = 0
    for sentence in sentences:
        size = (len(sentence.tokens) or len(sentence.text) // _CHARACTERS_IN_A_TOKEN) + 1
        if group and (sentence.document != group[0].document or tokens >= CONTEXT_TOKENS):
            yield group, tokens
            group, tokens = [], 0
        if sentence.document is None:
            yield [sentence], size
        else:
            group.append(sentence)
            tokens += size
    if group:
        yield group, tokens


class Model(Protocol):
    """Turns tokens into lattice parts. A row's parts depend on nothing outside its context."""

    name: str
    labels: list[str]  # by lattice index; `O`, if there is one, is last
    exported: bool
    threaded: bool  # whether `lattices` already uses every core

    def lattices(self, batch: Batch) -> list[Parts]:
        """One for each of its output layers."""

    def saved(self) -> Saved: ...
