"""Turns the segments of a batch's rows into the spans of its sentences."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from semicrf.compiled.decorators import kernel
from semicrf.lattice.arrays import Ints
from semicrf.lattice.kernels import Segments
from semicrf.spans import Span, spans_from_columns
from semicrf.tagging.jobs import Layout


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


def spans_by_sentence(
    layout: Layout, found: Segments, labels: list[str], probabilities: Iterable[float | None]
) -> list[list[Span[str]]]:
    sentences, own_text, rows, batch, _ = layout
    places, after = np.empty((6, len(found.starts)), np.int64), np.empty(len(rows), np.int64)
    _place_spans(found, batch.firsts, batch.edges, rows, places, after)
    starts, ends, lefts, rights, batch_lefts, batch_rights = places.tolist()
    joined, cuts = batch.text, [0, *after.tolist()]
    texts = [joined[left:right] for left, right in zip(batch_lefts, batch_rights, strict=True)]
    for index in (index for index in own_text if cuts[index] < cuts[index + 1]):
        if (text := sentences[index].text) == " ".join(sentences[index].tokens):
            continue
        offsets = sentences[index].offsets
        for span in range(cuts[index], cuts[index + 1]):
            left, right = offsets[starts[span]][0], offsets[ends[span] - 1][1]
            texts[span], lefts[span], rights[span] = text[left:right], left, right
    names = map(labels.__getitem__, found.labels.tolist())
    spans = spans_from_columns(starts, ends, names, texts, lefts, rights, probabilities)
    return [spans[first:last] for first, last in pairwise(cuts)]
