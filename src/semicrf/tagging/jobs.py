"""Gathers inputs into jobs of a few thousand tokens, and lays each out as rows."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semicrf.constraints import Constraint
from semicrf.errors import InputError
from semicrf.spans import Sentence, Source
from semicrf.tagging.batch import Batch, contexts
from semicrf.tagging.constraining import Placed, joined_rows, place
from semicrf.text import Splitter

Input = str | Sequence[str] | Sentence

_BATCH_TOKENS = 4000
_TOKEN_LISTS = (list, tuple, np.ndarray)


class Job(NamedTuple):
    sentences: list[Sentence]
    context_sizes: list[int]  # how many of them each context has


class Layout(NamedTuple):
    sentences: list[Sentence]
    rows: list[int]  # [sentence + 1]: its first row; raw text may be several
    split: bool  # whether all were raw text, and got their tokens here
    batch: Batch
    placed: list[Placed]  # by position in the batch

    def source_of(self, row: int) -> Source | None:
        return self.sentences[bisect_right(self.rows, row) - 1].source


def new_sentence(given: Input) -> Sentence:
    """One that awaits its spans."""
    if isinstance(given, _TOKEN_LISTS):
        return Sentence(list(given))
    if isinstance(given, str):
        return Sentence([], (), given)
    if isinstance(given, Sentence):
        return given.unlabelled()
    raise InputError(f"An input must be a string, a list of tokens or a Sentence, not {given!r:.80}.")


def jobs_of(inputs: Iterable[Sentence]) -> Iterator[Job]:
    sentences: list[Sentence] = []
    sizes, tokens = [], 0
    for group, size in contexts(inputs):
        sentences += group
        sizes.append(len(group))
        tokens += size
        if tokens >= _BATCH_TOKENS:
            yield Job(sentences, sizes)
            sentences, sizes, tokens = [], [], 0
    if sentences:
        yield Job(sentences, sizes)


def lay_out(job: Job, splitter: Splitter, constraints: Sequence[Constraint]) -> Layout:
    """Raw text gets its tokens here."""
    (sentences, sizes), split = job, 0
    tokens: list[str] = []
    lengths: list[int] = []
    rows, placed = [0], []
    for sentence in sentences:
        if sentence.tokens or not sentence.has_own_text:
            own = [len(sentence.tokens)]
        else:
            (sentence.tokens, own), split = splitter.split(sentence.text), split + 1
        if constraints:
            rules = place(constraints, sentence)
            placed += [rule.moved(len(tokens)) for rule in rules]
            own = joined_rows(own, rules) if len(own) > 1 else own
        tokens += sentence.tokens
        lengths += own
        rows.append(len(lengths))
    numbers = np.arange(len(sizes))
    if len(sizes) < len(lengths):
        numbers = numbers.repeat(sizes).repeat(np.diff(rows))
    return Layout(sentences, rows, split == len(sentences), Batch(tokens, lengths, numbers), placed)
