"""Gathers inputs into jobs of a few thousand tokens, and lays each out as rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from semicrf.constraints import Constraint
from semicrf.errors import InputError
from semicrf.lattice.arrays import Ints
from semicrf.spans import Sentence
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
    own_text: list[int]  # those of them that have a text of their own
    rows: Ints  # [sentence]: how many it has; raw text may be several
    batch: Batch
    placed: list[Placed]  # by position in the batch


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
    sentences = job.sentences
    own_text = [index for index, sentence in enumerate(sentences) if sentence.has_own_text]
    row_lengths = {}
    for index in own_text:
        if not sentences[index].tokens:
            sentences[index].tokens, row_lengths[index] = splitter.split(sentences[index].text)
    tokens = [sentence.tokens for sentence in sentences]
    lengths, rows, placed = list(map(len, tokens)), np.ones(len(sentences), np.int64), []
    for index, first in enumerate(accumulate(lengths[:-1], initial=0) if constraints else ()):
        own = place(constraints, sentences[index])
        placed += [one.moved(first) for one in own]
        if index in row_lengths:
            row_lengths[index] = joined_rows(row_lengths[index], own)
    if row_lengths:
        rows[list(row_lengths)] = list(map(len, row_lengths.values()))
        lengths = [n for index, whole in enumerate(lengths) for n in row_lengths.get(index, (whole,))]
    numbers = np.arange(len(job.context_sizes)).repeat(job.context_sizes).repeat(rows)
    return Layout(sentences, own_text, rows, Batch(list(chain.from_iterable(tokens)), lengths, numbers), placed)
