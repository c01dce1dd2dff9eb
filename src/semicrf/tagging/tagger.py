"""The one `Tagger`, which serves every model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from semicrf.errors import InputError
from semicrf.lattice.arrays import Parts
from semicrf.lattice.inference import rows_of
from semicrf.spans import OUTSIDE, Sentence, spans_from_columns
from semicrf.storage import Saved, write_model
from semicrf.tagging.batch import Batch, Contexts, Model
from semicrf.tagging.decoding import Decoding, best_spans, span_probabilities
from semicrf.text import Splitter
from semicrf.threads import in_order, thread_count

Input = str | Sequence[str] | Sentence

_BATCH_TOKENS = 8000
_TOKEN_LISTS = (list, tuple, np.ndarray)


class _Job(NamedTuple):
    """Sentences that await their spans, each of which is one or more rows."""

    sentences: list[Sentence]
    first_rows: list[int]  # [sentence]
    lengths: list[int]  # [row]
    contexts: list[int]  # [row]


class Tagger:
    """Finds labelled spans. Get one from `semicrf.train` or `semicrf.load`. Threads may share it."""

    def __init__(self, model: Model, splitter: Splitter, decoding: Decoding) -> None:
        self.model, self.splitter, self.decoding = model, splitter, decoding
        self.labels = [label for label in model.labels if label != OUTSIDE]

    def __repr__(self) -> str:
        return f"<Tagger {self.model.name}: {', '.join(self.labels)}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model folder. An earlier model there is replaced; any other folder that holds files is refused."""
        settings, arrays = self.model.saved()
        shared = {"model": self.model.name, "labels": self.model.labels, "decoding": self.decoding._asdict()}
        write_model(path, Saved({**shared, "settings": settings, "splitter": asdict(self.splitter)}, arrays))

    def tag(self, text: Input, *, probabilities: bool = True) -> Sentence:
        """Tag raw text of any length, a list of tokens, or a `Sentence`, which is left as it is.

        A `Sentence` that has text and no tokens is split as raw text is.
        """
        return self._finish(next(self._jobs([text])), probabilities)[0]

    def tag_many(
        self, inputs: Iterable[Input], probabilities: bool = True, *, threads: int | None = None
    ) -> Iterator[Sentence]:
        """Tag each input, lazily and in order, a few thousand tokens at a time.

        Inputs do not affect each other, except that consecutive `Sentence`s of one `document` are read together.
        """
        if isinstance(inputs, str | Sentence):
            raise InputError("tag_many takes several inputs. For one text or Sentence, use tag.")
        workers = 1 if self.model.threaded else thread_count(threads)
        return chain.from_iterable(
            in_order(partial(self._finish, probabilities=probabilities), self._jobs(inputs), workers)
        )

    def _rows(self, given: Input) -> tuple[Sentence, list[int]]:
        """A new sentence for the input, and the lengths of its rows. Only raw text is split into several."""
        if isinstance(given, _TOKEN_LISTS):
            return Sentence(list(given)), [len(given)]
        if isinstance(given, str):
            sentence = self.splitter.sentence(given)
        elif not isinstance(given, Sentence):
            raise InputError(f"An input must be a string, a list of tokens or a Sentence, not {given!r:.80}.")
        elif given.tokens or not given.has_own_text:
            return given.with_spans([]), [len(given.tokens)]
        else:
            sentence = self.splitter.sentence(given.text)
            sentence.document, sentence.source, sentence.meta = given.document, given.source, dict(given.meta)
        return sentence, self.splitter.sentence_lengths(sentence)

    def _jobs(self, inputs: Iterable[Input]) -> Iterator[_Job]:
        job, size, contexts = _Job([], [], [], []), 0, Contexts()
        for given in inputs:
            sentence, lengths = self._rows(given)
            context = contexts.number(sentence)
            if size >= _BATCH_TOKENS and context != job.contexts[-1]:
                yield job
                job, size = _Job([], [], [], []), 0
            job.sentences.append(sentence)
            job.first_rows.append(len(job.lengths))
            job.lengths.extend(lengths)
            job.contexts.extend([context] * len(lengths))
            size += len(sentence.tokens) + 1
        if job.sentences:
            yield job

    def _finish(self, job: _Job, probabilities: bool) -> list[Sentence]:
        batch = Batch(list(chain.from_iterable([s.tokens for s in job.sentences])), job.lengths, job.contexts)
        if batch.tokens:
            self._give_spans(job, batch, self.model.parts(batch), probabilities)
        return job.sentences

    def _give_spans(self, job: _Job, batch: Batch, parts: Parts, probabilities: bool) -> None:
        found = best_spans(parts, len(self.labels), self.decoding.bonus)
        sureness = (
            span_probabilities(parts, found, self.decoding.temperature).tolist() if probabilities else repeat(None)
        )

        # Positions are in the batch, and then in each sentence by taking away its origin.
        bounds = found.bounds[[*job.first_rows, len(job.lengths)]]
        firsts = batch.firsts[rows_of(found)]
        origins = batch.firsts[job.first_rows].repeat(bounds[1:] - bounds[:-1])
        starts, ends = found.starts + firsts, found.ends + firsts
        lefts, rights, margins = batch.edges[starts], batch.edges[ends] - 1, batch.edges[origins]
        texts = [batch.text[left:right] for left, right in zip(lefts.tolist(), rights.tolist(), strict=True)]
        starts_in, ends_in = (starts - origins).tolist(), (ends - origins).tolist()
        lefts_in, rights_in = (lefts - margins).tolist(), (rights - margins).tolist()

        cuts = bounds.tolist()
        tagged = [entry for entry in zip(job.sentences, cuts, cuts[1:], strict=False) if entry[1] < entry[2]]
        for sentence, first, last in tagged:
            if sentence.has_own_text:
                text, offsets = sentence.text, sentence.offsets
                for index in range(first, last):
                    left, right = offsets[starts_in[index]][0], offsets[ends_in[index] - 1][1]
                    texts[index], lefts_in[index], rights_in[index] = text[left:right], left, right
        labels = map(self.labels.__getitem__, found.labels.tolist())
        spans = spans_from_columns(starts_in, ends_in, labels, texts, lefts_in, rights_in, sureness)
        for sentence, first, last in tagged:
            sentence.spans = spans[first:last]
