"""Why a tagger chose its spans, and what a `linear` model has learnt."""

import heapq
import math
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from semicrf.errors import InputError
from semicrf.lattice import inference
from semicrf.lattice.arrays import ROLES, Parts
from semicrf.lattice.kernels import Segments
from semicrf.lattice.masks import masked, new_mask
from semicrf.lattice.search import row_alone
from semicrf.lattice.segments import roles_of
from semicrf.linear.contributions import Contributions
from semicrf.linear.model import LinearModel
from semicrf.spans import Sentence, Span
from semicrf.tagging import Tagger
from semicrf.tagging.answers import Request, answer
from semicrf.tagging.decoding import with_bonus
from semicrf.tagging.jobs import Input, Job, lay_out, new_sentence

_MOST_TOKENS = 10_000
Triples = list[tuple[int, int, int]]


class Rival(NamedTuple):
    """The best reading that lacks a span."""

    spans: list[Span[str]]  # those that it has in its place; none if it only drops the span
    odds: float  # its probability, over that of the chosen reading


class Explanation(NamedTuple):
    span: Span[str]
    score: float  # of its segment, with the move into it. `O` scores 0 but for its moves.
    parts: list[tuple[str, float]]  # by name, the largest either way first; they add up to the score
    rival: Rival | None


def _path(parts: Parts) -> Triples:
    return list(zip(*(column.tolist() for column in inference.best_paths(parts)[1:]), strict=True))


def _score(parts: Parts, path: Triples, first: int = 0, last: int | None = None) -> float:
    """Of the path's segments from index `first` to `last`."""
    bounds = np.array([first, len(path) if last is None else last])
    return float(inference.path_scores(parts, Segments(bounds, *np.array(path).T.copy()))[0])


def _rival_path(parts: Parts, start: int, end: int, y: int, labels: int) -> Triples | None:
    """A path lacks the span if one of its tokens has another role or label."""
    found = []
    for token, role in enumerate(roles_of(end - start), start):
        mask = new_mask(len(parts.token), labels)
        mask[token, role, y] = -np.inf
        if inference.log_partition(without := masked(parts, mask))[0] > -np.inf:
            found.append(_path(without))
    return max(found, key=lambda path: _score(parts, path), default=None)


def _moves(parts: Parts, path: Triples, index: int, labels: list[str]) -> dict[str, float]:
    start, end, y = path[index]
    previous, k = path[index - 1][2], min(end - start, len(parts.length)) - 1
    moves = {f"length {k + 1}{'+' * (k + 1 == len(parts.length))}": parts.length[k, y]}
    moves |= {f"after {labels[previous]}": parts.transitions[0, 0, previous, y]} if index else {"first": parts.start[y]}
    moves |= {"last": parts.end[y]} if index + 1 == len(path) else {}
    return {name: float(score) for name, score in moves.items()}


def explain(tagger: Tagger, text: Input) -> list[Explanation]:
    """One for each span that `tagger.tag(text)` gives. A neural model's score is one part, having no features."""
    layout = lay_out(Job([new_sentence(text)], [1]), tagger.splitter, ())
    sentence, batch, labels = layout.sentences[0], layout.batch, tagger.model.labels
    if len(sentence) > _MOST_TOKENS:
        raise InputError(f"The text has {len(sentence):,} tokens, and the limit for explaining is {_MOST_TOKENS:,}.")
    if not sentence.tokens:
        return []
    lattices = tagger.lattices(layout)
    answer(Request(), layout, lattices, tagger.decoding, tagger.labels)
    features = Contributions(tagger.model, batch) if isinstance(tagger.model, LinearModel) else None
    explanations = []
    for span in sentence.spans:
        row = int(batch.firsts.searchsorted(span.start, "right")) - 1
        first, parts, y = int(batch.firsts[row]), row_alone(lattices[0], row), labels.index(span.label)
        path = _chosen_path(sentence, first, len(parts.token), labels)
        index = path.index((span.start - first, span.end - first, y))
        score = _score(parts, path, index, index + 1)
        named = features.of(row, span.start, span.end, y) | _moves(parts, path, index, labels) if features else {}
        if not features or span.label in tagger.knowledge.favoured:
            named["added entries" if features else "the network"] = round(score - sum(named.values()), 4)
        rival = None
        if other := _rival_path(
            with_bonus(parts, len(tagger.labels), tagger.decoding.bonus), *path[index], len(labels)
        ):
            instead = sorted(triple for triple in set(other).difference(path) if triple[2] < len(tagger.labels))
            gap = (_score(parts, other) - _score(parts, path)) / tagger.decoding.temperature
            rival = Rival(sentence.located((first + a, first + b, labels[c]) for a, b, c in instead), math.exp(gap))
        ranked = sorted(filter(itemgetter(1), named.items()), key=lambda part: -abs(part[1]))
        explanations.append(Explanation(span, score, ranked, rival))
    return explanations


def _chosen_path(sentence: Sentence, first: int, n: int, labels: list[str]) -> Triples:
    path = [(a - first, b - first, labels.index(label)) for a, b, label in sentence.spans if first <= a < first + n]
    taken = {token for start, end, _ in path for token in range(start, end)}
    return sorted(path + [(token, token + 1, len(labels) - 1) for token in range(n) if token not in taken])


def _linear(tagger: Tagger) -> LinearModel:
    if not isinstance(tagger.model, LinearModel):
        raise InputError(f"A {tagger.model.name} model has no named features. Give a text, to see its rival readings.")
    return tagger.model


def strongest_features(tagger: Tagger, count: int = 10) -> dict[str, list[tuple[str, float]]]:
    """For each label, the features with the largest weights for it, each in its best role."""
    named = list(_linear(tagger).named_weights())

    def for_label(y: int) -> Iterator[tuple[str, float]]:
        for name, weights in named:
            if weights.ndim == 1:
                yield name, float(weights[y])
            else:
                yield f"{name}, as {ROLES[(role := weights[:, y].argmax())]}", float(weights[role, y])

    return {label: heapq.nlargest(count, for_label(y), itemgetter(1)) for y, label in enumerate(tagger.labels)}


def transitions(tagger: Tagger) -> dict[str, dict[str, float]]:
    """By the label of a segment, and then that of the next."""
    labels, moves = tagger.model.labels, _linear(tagger).weights.moves.tolist()
    return {label: dict(zip(labels, row, strict=False)) for label, row in zip(labels, moves, strict=False)}
