"""The one `Tagger`, which serves every model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain, pairwise, repeat
from typing import NamedTuple

import numpy as np

from semicrf.compiled.decorators import kernel
from semicrf.errors import InputError
from semicrf.lattice import joint
from semicrf.lattice.arrays import Ints, Parts
from semicrf.lattice.kernels import Segments
from semicrf.spans import Reading, Sentence, named_labels, spans_from_columns
from semicrf.storage import Saved, write_model
from semicrf.tagging.batch import Batch, Model, contexts
from semicrf.tagging.decoding import Decoding, best_spans, span_probabilities
from semicrf.tagging.readings import MOST_READINGS, readings_of
from semicrf.text import Splitter
from semicrf.threads import in_order, thread_count

Input = str | Sequence[str] | Sentence

_BATCH_TOKENS = 4000
_TOKEN_LISTS = (list, tuple, np.ndarray)


class _Job(NamedTuple):
    """Sentences that await their spans."""

    sentences: list[Sentence]
    context_sizes: list[int]  # how many of them each context has


@dataclass(slots=True)
class _Request:
    probabilities: bool
    top_k: int | None

    def __post_init__(self) -> None:
        if self.top_k is not None and not 1 <= self.top_k <= MOST_READINGS:
            raise InputError(f"top_k is {self.top_k}; expected a number from 1 to {MOST_READINGS:,}.")


def _new_sentence(given: Input) -> Sentence:
    if isinstance(given, _TOKEN_LISTS):
        return Sentence(list(given))
    if isinstance(given, str):
        return Sentence([], (), given)
    if isinstance(given, Sentence):
        return given.unlabelled()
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

    def __init__(self, model: Model, decoders: dict[str, Decoding], splitter: Splitter) -> None:
        self.model, self.decoders, self.splitter = model, decoders, splitter
        self.decoding = next(iter(decoders.values()))
        self.labels = named_labels(model.labels)

    def __repr__(self) -> str:
        return f"<Tagger {self.model.name}: {', '.join(self.labels)}>"

    def with_decoder(self, name: str) -> "Tagger":
        """The same model under one of its `decoders`. A `jnt` model has `"joint"`, `"hscrf"` and `"crf"`."""
        if name not in self.decoders:
            raise InputError(f"A {self.model.name} model has no decoder {name!r}. It has {', '.join(self.decoders)}.")
        return Tagger(self.model, {name: self.decoders[name], **self.decoders}, self.splitter)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model folder. An earlier model there is replaced; any other folder that holds files is refused."""
        settings, arrays = self.model.saved()
        decoders = {name: asdict(decoding) for name, decoding in self.decoders.items()}
        shared = {"model": self.model.name, "labels": self.model.labels, "decoders": decoders}
        write_model(path, Saved({**shared, "settings": settings, "splitter": asdict(self.splitter)}, arrays))

    def tag(self, text: Input, *, probabilities: bool = True, top_k: int | None = None) -> Sentence:
        """Tag raw text of any length, a list of tokens, or a `Sentence`, which is left as it is.

        A `Sentence` that is `raw`, or has text and no tokens, is split as raw text is. With `top_k`, the result's
        `readings` are the most probable ways to label the whole input.
        """
        return self._finish(_Job([_new_sentence(text)], [1]), _Request(probabilities, top_k))[0]

    def tag_many(
        self,
        inputs: Iterable[Input],
        probabilities: bool = True,
        *,
        top_k: int | None = None,
        threads: int | None = None,
    ) -> Iterator[Sentence]:
        """Tag each input, lazily and in order, a few thousand tokens at a time.

        Inputs do not affect each other, except that consecutive `Sentence`s of one `document` are read together.
        """
        if isinstance(inputs, str | Sentence):
            raise InputError("tag_many takes several inputs. For one text or Sentence, use tag.")
        workers = 1 if self.model.threaded else thread_count(threads)
        finish = partial(self._finish, request=_Request(probabilities, top_k))
        return chain.from_iterable(in_order(finish, _jobs(inputs), workers))

    def _finish(self, job: _Job, request: _Request) -> list[Sentence]:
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
            every = self.model.lattices(batch)
            lattices = [every[layer] for layer in self.decoding.layers]
            self._give_spans(sentences, own_text, rows, batch, lattices, request.probabilities)
            if request.top_k:
                self._give_readings(sentences, rows, lattices, request.top_k)
        elif request.top_k:
            for sentence in sentences:
                sentence.readings = [Reading([], 1.0)]
        return sentences

    def _give_readings(self, sentences: list[Sentence], rows: Ints, lattices: list[Parts], k: int) -> None:
        ranked = joint.top_paths([parts._replace(scale=1 / self.decoding.temperature) for parts in lattices], k)
        for sentence, (first, last) in zip(sentences, pairwise([0, *rows.cumsum().tolist()]), strict=True):
            firsts = lattices[0].firsts[first:last]
            sentence.readings = readings_of(
                sentence, ranked[first:last], (firsts - firsts[:1]).tolist(), self.labels, k
            )

    def _give_spans(
        self,
        sentences: list[Sentence],
        own_text: list[int],
        rows: Ints,
        batch: Batch,
        lattices: list[Parts],
        probabilities: bool,
    ) -> None:
        found = best_spans(lattices, len(self.labels), self.decoding.bonus)
        sureness = (
            span_probabilities(lattices[0], found, self.decoding.temperature).tolist()
            if probabilities
            else repeat(None)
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
