"""Turns the segments of a batch's rows into the spans of its sentences."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from semicrf.compiled.codes import Codes, code_points
from semicrf.compiled.decorators import step
from semicrf.compiled.room import Room, empty, kernel_with_room
from semicrf.lattice.arrays import Ints
from semicrf.lattice.kernels import Segments
from semicrf.spans import Span, spans_from_columns
from semicrf.tagging.batch import token_edges
from semicrf.tagging.jobs import Layout

_NO_TEXT = code_points("")


@step
def _find_tokens(text: Codes, joined: Codes, edges: Ints, lefts: Ints) -> None:
    """Where each token starts in the text that it was split from, which has only white space between them."""
    at = 0
    for token in range(len(lefts)):
        while at < len(text) and text[at] != joined[edges[token]]:
            at += 1
        lefts[token] = at if len(text) else edges[token]
        at += edges[token + 1] - 1 - edges[token]


@kernel_with_room
def _place_spans(
    room: Room,
    found: Segments,
    rows: Ints,
    firsts: Ints,
    edges: Ints,
    joined: Codes,
    text: Codes,
    bases: Ints,
    places: Ints,
) -> None:
    """For each span: its tokens and its characters within its sentence, and its characters within the batch.

    The batch's `text` has a sentence from each of `bases`. If it is empty, it is the tokens as they are `joined`.
    """
    lefts, ranks = empty(room, (len(edges) - 1,), np.int64), (len(found.bounds) - 1) // len(firsts)
    _find_tokens(text, joined, edges, lefts)
    for sentence in range(len(rows) - 1):
        origin = firsts[rows[sentence]]
        base = bases[sentence] if len(text) else edges[origin]
        for path in range(rows[sentence] * ranks, rows[sentence + 1] * ranks):
            for span in range(found.bounds[path], found.bounds[path + 1]):
                start, end = firsts[path // ranks] + found.starts[span], firsts[path // ranks] + found.ends[span]
                left, right = lefts[start], lefts[end - 1] + edges[end] - 1 - edges[end - 1]
                places[0, span], places[1, span] = start - origin, end - origin
                places[2, span], places[3, span] = left - base, right - base
                places[4, span], places[5, span] = left, right


def placed_spans(
    layout: Layout, found: Segments, labels: list[str], probabilities: Iterable[float | None]
) -> list[Span[str]]:
    """`found` has as many paths for each row."""
    sentences, rows, split, batch, _ = layout
    text, places = batch.text, np.empty((6, len(found.starts)), np.int64)
    sources = (_NO_TEXT, _NO_TEXT, batch.edges)
    if split and (texts := [sentence.text for sentence in sentences]) != [text]:
        text = " ".join(texts)
        sources = (code_points(batch.text), code_points(text), token_edges(texts))
    _place_spans(found, np.array(rows), batch.firsts, batch.edges, *sources, places)
    starts, ends, lefts, rights, batch_lefts, batch_rights = places.tolist()
    quoted = [text[left:right] for left, right in zip(batch_lefts, batch_rights, strict=True)]
    if not split:
        ranks = (len(found.bounds) - 1) // rows[-1]
        for index in [index for index, sentence in enumerate(sentences) if sentence.has_own_text]:
            for span in range(found.bounds[rows[index] * ranks], found.bounds[rows[index + 1] * ranks]):
                offsets = sentences[index].offsets
                left, right = offsets[starts[span]][0], offsets[ends[span] - 1][1]
                quoted[span], lefts[span], rights[span] = sentences[index].text[left:right], left, right
    names = map(labels.__getitem__, found.labels.tolist())
    return spans_from_columns(starts, ends, names, quoted, lefts, rights, probabilities)


def spans_by_sentence(
    layout: Layout, found: Segments, labels: list[str], probabilities: Iterable[float | None]
) -> list[list[Span[str]]]:
    spans = placed_spans(layout, found, labels, probabilities) if len(found.starts) else []
    if len(layout.sentences) == 1:
        return [spans]
    return [spans[first:last] for first, last in pairwise(found.bounds[layout.rows].tolist())]
