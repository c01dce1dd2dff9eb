"""The one `Tagger`, which serves every model."""

import heapq
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import chain

import numpy as np

from semicrf.collector import collector_paused
from semicrf.constraints import Constraint
from semicrf.errors import InputError
from semicrf.knowledge.dictionary import Dictionary, Entries
from semicrf.knowledge.sources import Knowledge
from semicrf.lattice.arrays import Parts
from semicrf.lattice.masks import masked
from semicrf.spans import Reading, Sentence, named_labels
from semicrf.storage import Saved, write_model
from semicrf.tagging.answers import Request, answer, rate
from semicrf.tagging.batch import Model
from semicrf.tagging.constraining import checked, constrain, favours
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.jobs import Input, Job, Layout, jobs_of, lay_out, new_sentence
from semicrf.text import Splitter
from semicrf.threads import in_order, thread_count


class Tagger:
    """Finds labelled spans. Get one from `semicrf.train` or `semicrf.load`. Threads may share it."""

    def __init__(
        self, model: Model, decoders: dict[str, Decoding], splitter: Splitter, knowledge: Knowledge | None = None
    ) -> None:
        self.model, self.decoders, self.splitter, self.knowledge = model, decoders, splitter, knowledge or Knowledge()
        self.decoding = next(iter(decoders.values()))
        self.labels = named_labels(model.labels)

    def __repr__(self) -> str:
        return f"<Tagger {self.model.name}: {', '.join(self.labels)}>"

    def with_decoder(self, name: str) -> "Tagger":
        """The same model under one of its `decoders`. A `jnt` model has `"joint"`, `"hscrf"` and `"crf"`."""
        if name not in self.decoders:
            raise InputError(f"A {self.model.name} model has no decoder {name!r}. It has {', '.join(self.decoders)}.")
        return Tagger(self.model, {name: self.decoders[name], **self.decoders}, self.splitter, self.knowledge)

    def with_entries(self, label: str, entries: Entries) -> "Tagger":
        """The same model with more entries in a label's dictionary: strings, or a file with one on each line.

        If it was trained without a dictionary for the label, each exact match gets a fixed bonus.
        """
        if label not in (*self.labels, *self.knowledge.dictionaries):
            raise InputError(f"The model has no label {label!r} to add entries to. It has {', '.join(self.labels)}.")
        kind = "dictionaries" if label in self.knowledge.dictionaries else "favoured"
        old = getattr(self.knowledge, kind)
        new = {**old, label: old.get(label, Dictionary()) + Dictionary.read(entries, self.splitter)}
        return Tagger(self.model, self.decoders, self.splitter, replace(self.knowledge, **{kind: new}))  # type: ignore[arg-type]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model folder. An earlier model there is replaced; any other folder that holds files is refused."""
        (settings, arrays), (knowledge, entries) = self.model.saved(), self.knowledge.saved()
        decoders = {name: asdict(decoding) for name, decoding in self.decoders.items()}
        manifest = {"model": self.model.name, "labels": self.model.labels, "decoders": decoders, "settings": settings}
        manifest |= {"knowledge": knowledge, "splitter": asdict(self.splitter)}
        write_model(path, Saved(manifest, arrays | entries))

    def tag(
        self,
        text: Input,
        *,
        probabilities: bool = True,
        top_k: int | None = None,
        constraints: Iterable[Constraint] = (),
        min_probability: float | None = None,
        alternatives: float | None = None,
    ) -> Sentence:
        """Tag raw text of any length, a list of tokens, or a `Sentence`, which is left as it is.

        A `Sentence` that is `raw`, or has text and no tokens, is split as raw text is.

        Args:
            top_k: Give the result this many `readings`, the most probable ways to label the whole input.
            constraints: Rules from `semicrf.constraints`, under which every answer is then exact.
            min_probability: Keep only the spans that reach it.
            alternatives: Give the result's `alternatives` each span off the best path that reaches this probability.
        """
        rules = checked(constraints, self.model.labels) if constraints else ()
        request = Request(probabilities, top_k, rules, min_probability, alternatives)
        with collector_paused():
            return self._finish(request, Job([new_sentence(text)], [1]))[0]

    def tag_many(
        self,
        inputs: Iterable[Input],
        probabilities: bool = True,
        *,
        top_k: int | None = None,
        constraints: Iterable[Constraint] = (),
        min_probability: float | None = None,
        alternatives: float | None = None,
        least_sure: int | None = None,
        threads: int | None = None,
    ) -> Iterator[Sentence]:
        """Tag each input as `tag` does, lazily and in order, a few thousand tokens at a time.

        Inputs do not affect each other, except that consecutive `Sentence`s of one `document` are read together.
        With `least_sure`, only that many come out: those with the lowest `probability` of being wholly right.
        """
        if isinstance(inputs, str | Sentence):
            raise InputError("tag_many takes several inputs. For one text or Sentence, use tag.")
        if least_sure is not None and least_sure < 1:
            raise InputError(f"least_sure is {least_sure}; expected 1 or more.")
        rules = checked(constraints, self.model.labels)
        request = Request(probabilities, top_k, rules, min_probability, alternatives, bool(least_sure))
        tagged = self._each(partial(self._finish, request), map(new_sentence, inputs), threads)
        return iter(heapq.nsmallest(least_sure, tagged, lambda s: s.probability or 0)) if least_sure else tagged

    def rate_many(self, sentences: Iterable[Sentence], *, threads: int | None = None) -> Iterator[Sentence]:
        """A copy of each sentence, in which its own spans have the model's probabilities."""
        return self._each(self._rate, (sentence.with_spans(sentence.spans) for sentence in sentences), threads)

    def _each(
        self, work: Callable[[Job], list[Sentence]], sentences: Iterable[Sentence], threads: int | None
    ) -> Iterator[Sentence]:
        workers = 1 if self.model.threaded else thread_count(threads)
        # A collection for every few hundred spans would take a third of the time of a caller that keeps them.
        return chain.from_iterable(in_order(collector_paused()(work), jobs_of(sentences), workers))

    def lattices(self, layout: Layout) -> list[Parts]:
        """Those of the decoder, for a layout that has a token."""
        batch, labels = layout.batch, self.model.labels
        batch.clues = self.knowledge.clues(layout.sentences, batch.tokens, batch.lengths)
        every = self.model.lattices(batch)
        lattices = [every[layer] for layer in self.decoding.layers]
        if self.knowledge.favoured:
            mask = favours(self.knowledge.favoured, batch, labels) * np.float32(self.decoding.temperature)
            lattices = [masked(parts, mask) for parts in lattices]
        if layout.placed:
            lattices = [constrain(parts, layout.placed, labels, layout.source_of) for parts in lattices]
        return lattices

    def _finish(self, request: Request, job: Job) -> list[Sentence]:
        layout = lay_out(job, self.splitter, request.constraints)
        if layout.batch.tokens:
            answer(request, layout, self.lattices(layout), self.decoding, self.labels)
        else:
            for sentence in job.sentences:
                sentence.readings = [Reading([], 1.0)] if request.top_k else ()
                sentence.alternatives = [] if request.alternatives else None
                sentence.probability = 1.0 if request.whole else None
        return job.sentences

    def _rate(self, job: Job) -> list[Sentence]:
        if (layout := lay_out(job, self.splitter, ())).batch.tokens:
            rate(layout, self.lattices(layout)[0], self.decoding, self.labels)
        return job.sentences
