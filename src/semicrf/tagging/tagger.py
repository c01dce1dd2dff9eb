"""The one `Tagger`, which serves every model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from semicrf.compiled.decorators import kernel
from semicrf.errors import InputError
from semicrf.lattice.arrays import Ints
from semicrf.lattice.kernels import Segments
from semicrf.spans import Sentence, named_labels, spans_from_columns
from semicrf.storage import Saved, write_model
from semicrf.tagging.batch import Batch, Model, contexts
from semicrf.tagging.decoding import Decoding, best_spans, span_probabilities
from semicrf.text import Splitter
from semicrf.threads import in_order, thread_count

Input = str | Sequence[str] | Sentence

_BATCH_TOKENS = 4000
_TOKEN_LISTS = (list, tuple, np.ndarray)


class _Job(NamedTuple):
    """Sentences that await their spans."""

    sentences: list[Sentence]
    context_sizes: list[int]  # how many of them each context has


def _new_sentence(given: Input) -> Sentence:
    if isinstance(given, _TOKEN_LISTS):
        return Sentence(list(given))
    if isinstance(given, str):
        return Sentence([], (), given)
    if isinstance(given, Sentence):
        if given.tokens or not given.has_own_text:
            return given.with_spans([])
        return Sentence([], (), given.text, None, given.document, given.source, dict(given.meta))
    raise InputError(f"An input must be a string, a list of tokens or a Sentence, not {given!r:.80}.")


def _jobs(inputs: Iterable[Input]) -> Iterator[_Job]:
    sentences: list[Sentence] = []
    sizes, tokens = [], 0
    for group, size in contexts(map(_new_sentence, inputs)):
        sentences += group
        sizes.append(len(group))
        tokens += size
        if tokens >= _BATCH_TOKENS:
            yield _Job(sentences, sizes)
            sentences, sizes, tokens = [], [], 0
    if sentences:
        yield _Job(sentences, sizes)


@kernel
def _place_spans(found: Segments, firsts: Ints, edges: Ints, rows: Ints, places: Ints, after: Ints) -> None:
    """For each span: its tokens and its characters within its sentence, and its characters within the batch.

    `rows[sentence]` is how many rows it has, and `after[sentence]` becomes the index after its last span.
    """
    first_row = 0
    for sentence in range(len(rows)):
        origin, end_row = firsts[first_row], first_row + rows[sentence]
        for row in range(first_row, end_row):
            for span in range(found.bounds[row], found.bounds[row + 1]):
                start, end = firsts[row] + found.starts[span], firsts[row] + found.ends[span]
                left, right = edges[start], edges[end] - 1
                places[0, span], places[1, span] = start - origin, end - origin
                places[2, span], places[3, span] = left - edges[origin], right - edges[origin]
                places[4, span], places[5, span] = left, right
        after[sentence], first_row = found.bounds[end_row], end_row


class Tagger:
    """Finds labelled spans. Get one from `semicrf.train` or `semicrf.load`. Threads may share it."""

    def __init__(self, model: Model, splitter: Splitter, decoding: Decoding) -> None:
        self.model, self.splitter, self.decoding = model, splitter, decoding
        self.labels = named_labels(model.labels)

    def __repr__(self) -> str:
        return f"<Tagger {self.model.name}: {', '.join(self.labels)}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model folder. An earlier model there is replaced; any other folder that holds files is refused."""
        settings, arrays = self.model.saved()
        shared = {"model": self.model.name, "labels": self.model.labels, "decoding": asdict(self.decoding)}
        write_model(path, Saved({**shared, "settings": settings, "splitter": asdict(self.splitter)}, arrays))

    def tag(self, text: Input, *, probabilities: bool = True) -> Sentence:
        """Tag raw text of any length, a list of tokens, or a `Sentence`, which is left as it is.

        A `Sentence` that has text and no tokens is split as raw text is.
        """
        return self._finish(_Job([_new_sentence(text)], [1]), probabilities)[0]

    def tag_many(
        self, inputs: Iterable[Input], probabilities: bool = True, *, threads: int | None = None
    ) -> Iterator[Sentence]:
        """Tag each input, lazily and in order, a few thousand tokens at a time.

        Inputs do not affect each other, except that consecutive `Sentence`s of one `document` are read together.
        """
        if isinstance(inputs, str | Sentence):
            raise InputError("tag_many takes several inputs. For one text or Sentence, use tag.")
        workers = 1 if self.model.threaded else thread_count(threads)
        return chain.from_iterable(in_order(partial(self._finish, probabilities=probabilities), _jobs(inputs), workers))

    def _finish(self, job: _Job, probabilities: bool) -> list[Sentence]:
        sentences = job.sentences
        own_text = [index for index, sentence in enumerate(sentences) if sentence.has_own_text]
        row_lengths = {}  # for raw text, which may be several rows
        for index in own_text:
            if not sentences[index].tokens:
                sentences[index].tokens, row_lengths[index] = self.splitter.split(sentences[index].text)
        tokens = [sentence.tokens for sentence in sentences]
        lengths, rows = list(map(len, tokens)), np.ones(len(sentences), np.int64)
        if row_lengths:
            rows[list(row_lengths)] = list(map(len, row_lengths.values()))
            lengths = [n for index, whole in enumerate(lengths) for n in row_lengths.get(index, (whole,))]
        numbers = np.arange(len(job.context_sizes)).repeat(job.context_sizes).repeat(rows)
        batch = Batch(list(chain.from_iterable(tokens)), lengths, numbers)
        if batch.tokens:
            self._give_spans(sentences, own_text, rows, batch, probabilities)
        return sentences

    def _give_spans(
        self, sentences: list[Sentence], own_text: list[int], rows: Ints, batch: Batch, probabilities: bool
    ) -> None:
        parts = self.model.parts(batch)
        found = best_spans(parts, len(self.labels), self.decoding.bonus)
        sureness = (
            span_probabilities(parts, found, self.decoding.temperature).tolist() if probabilities else repeat(None)
        )

        places, after = np.empty((6, len(found.starts)), np.int64), np.empty(len(rows), np.int64)
        _place_spans(found, batch.firsts, batch.edges, rows, places, after)
        starts, ends, lefts, rights, batch_lefts, batch_rights = places.tolist()
        joined, cuts = batch.text, [0, *after.tolist()]
        texts = [joined[left:right] for left, right in zip(batch_lefts, batch_rights, strict=True)]
        for index in (index for index in own_text if cuts[index] < cuts[index + 1]):
            text, offsets = sentences[index].text, sentences[index].offsets
            for span in range(cuts[index], cuts[index + 1]):
                left, right = offsets[starts[span]][0], offsets[ends[span] - 1][1]
                texts[span], lefts[span], rights[span] = text[left:right], left, right
        labels = map(self.labels.__getitem__, found.labels.tolist())
        spans = spans_from_columns(starts, ends, labels, texts, lefts, rights, sureness)
        for sentence, first, last in zip(sentences, cuts, cuts[1:], strict=False):
            sentence.spans = spans[first:last]
