"""What a caller may ask about an input, and how each answer is read from its lattices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, repeat

import numpy as np

from semicrf.constraints import Constraint
from semicrf.errors import InputError
from semicrf.lattice import inference, joint
from semicrf.lattice.arrays import Parts
from semicrf.lattice.kernels import Segments
from semicrf.lattice.likely import likely_segments
from semicrf.lattice.masks import agreeing
from semicrf.lattice.paths import assemble_segments
from semicrf.spans import Reading
from semicrf.tagging.decoding import Decoding, decode, span_probabilities
from semicrf.tagging.jobs import Layout
from semicrf.tagging.placing import placed_spans, spans_by_sentence
from semicrf.tagging.readings import MOST_READINGS, combined

LEAST_ALTERNATIVE = 0.001


@dataclass(slots=True)
class Request:
    """As the arguments of `Tagger.tag`."""

    probabilities: bool = True
    top_k: int | None = None
    constraints: Sequence[Constraint] = ()
    min_probability: float | None = None
    alternatives: float | None = None
    whole: bool = False  # whether each sentence gets the probability of all its spans together

    def __post_init__(self) -> None:
        if self.top_k is not None and not 1 <= self.top_k <= MOST_READINGS:
            raise InputError(f"top_k is {self.top_k}; expected a number from 1 to {MOST_READINGS:,}.")
        if self.min_probability is not None and not 0 <= self.min_probability <= 1:
            raise InputError(f"min_probability is {self.min_probability}; expected a number from 0 to 1.")
        if self.alternatives is not None and not LEAST_ALTERNATIVE <= self.alternatives <= 1:
            raise InputError(f"alternatives is {self.alternatives}; expected a number from {LEAST_ALTERNATIVE} to 1.")


def answer(request: Request, layout: Layout, lattices: list[Parts], decoding: Decoding, labels: list[str]) -> None:
    """Fill in the layout's sentences. `labels` are those other than `O`."""
    least = request.min_probability
    found, sure = decode(lattices, len(labels), decoding, bool(request.probabilities or least is not None))
    sureness = repeat(None) if sure is None else sure.tolist()
    for sentence, spans in zip(layout.sentences, spans_by_sentence(layout, found, labels, sureness), strict=True):
        sentence.spans = spans
    if request.top_k or request.alternatives or request.whole:
        tempered = [parts._replace(scale=1 / decoding.temperature) for parts in lattices]
        if request.top_k:
            _give_readings(layout, tempered, labels, request.top_k)
        if request.alternatives:
            _give_alternatives(layout, tempered[0], labels, request.alternatives)
        if request.whole:
            _give_whole_probabilities(layout, tempered[0], found, len(labels))
    for sentence in layout.sentences if least else ():
        sentence.spans = [span for span in sentence.spans if (span.probability or 0) >= (least or 0)]


def _give_readings(layout: Layout, lattices: list[Parts], labels: list[str], k: int) -> None:
    log_probs, paths = joint.top_paths(lattices, k, len(labels))
    spans, ranks = placed_spans(layout, paths, labels, repeat(None)), log_probs.shape[1]
    chances, bounds = np.exp(np.minimum(log_probs, 0)).tolist(), paths.bounds.tolist()
    counts = (log_probs > -np.inf).sum(axis=1).tolist()
    for sentence, (first, end) in zip(layout.sentences, pairwise(layout.rows), strict=True):
        rows = [
            [spans[left:right] for left, right in pairwise(bounds[row * ranks : row * ranks + counts[row] + 1])]
            for row in range(first, end)
        ]
        sentence.readings = (
            list(map(Reading, rows[0], chances[first])) if len(rows) == 1 else combined(rows, log_probs[first:end], k)
        )


def _give_alternatives(layout: Layout, parts: Parts, labels: list[str], least: float) -> None:
    likely, probabilities = likely_segments(parts, len(labels), least)
    by_sentence = spans_by_sentence(layout, likely, labels, probabilities.tolist())
    for sentence, spans in zip(layout.sentences, by_sentence, strict=True):
        sentence.alternatives = sorted(set(spans).difference(sentence.spans))


def _give_whole_probabilities(layout: Layout, parts: Parts, found: Segments, named: int) -> None:
    by_row = inference.log_partition(agreeing(parts, found, named, np.inf)) - inference.log_partition(parts)
    totals = np.add.reduceat(by_row, layout.rows[:-1])
    for sentence, probability in zip(layout.sentences, np.exp(np.minimum(totals, 0)).tolist(), strict=True):
        sentence.probability = probability


def rate(layout: Layout, parts: Parts, decoding: Decoding, labels: list[str]) -> None:
    """Give the spans that the sentences already have their probabilities. One that has spans is one row."""
    indices = {label: index for index, label in enumerate(labels)}
    rows: list[list[tuple[int, int, int]]] = []
    for sentence, count in zip(layout.sentences, np.diff(layout.rows).tolist(), strict=True):
        rows += [[(span.start, span.end, indices.get(span.label, 0)) for span in sentence.spans]] * count
    asked = assemble_segments(rows, parts, whole_paths=False)
    found = iter(span_probabilities(parts, asked, decoding.temperature).tolist())
    for sentence in layout.sentences:
        sentence.spans = [
            replace(span, probability=next(found) * (span.label in indices and not span.gaps))
            for span in sentence.located(sentence.spans)
        ]
