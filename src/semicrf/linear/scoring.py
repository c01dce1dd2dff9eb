"""Adds up the weights of features, into lattice parts."""

import math
from typing import NamedTuple

import numpy as np

from semicrf.compiled.decorators import step
from semicrf.compiled.lanes import (
    LANES,
    WIDE_LANES,
    Lanes,
    fill,
    fill16,
    load,
    load16,
    load_like,
    multiply_add,
    prefetch,
    store,
)
from semicrf.compiled.room import Room, empty, kernel_with_room
from semicrf.knowledge.clues import SEGMENT_TOKENS, Sparse
from semicrf.lattice.arrays import ROLES, SINGLE, Floats, Ints, Parts
from semicrf.linear.clues import NumberedClues
from semicrf.linear.features import Features
from semicrf.linear.vectors import DIMENSIONS_AT_ONCE

_AHEAD = 3  # tokens whose weights are on their way from memory


class Weights(NamedTuple):
    """`O` has no weights for tokens or segments: it scores 0, and the other labels are measured against it."""

    token: Floats  # [feature, role * named labels + label], padded to wide lanes; row 0 is zeros
    dense: Floats  # [neighbour, dimension, the same], for the word vectors around a token
    segment: Floats  # [feature, label], padded to lanes; row 0 is zeros
    moves: Floats  # [row, label], padded with -inf: the transitions, the start and end scores, and the length part


def parts_with(moves: Floats, labels: int, token: Floats, span: Floats, firsts: Ints, lengths: Ints) -> Parts:
    """Parts whose small arrays are views of `moves`."""
    return Parts(
        token, span, moves[labels + 2 :], moves[None, None, :labels], moves[labels], moves[labels + 1], firsts, lengths
    )


@step
def sum_rows(weights: Floats, rows: Ints, first: int, end: int, column: int) -> Lanes:
    total = fill16(0.0)
    for index in range(first, end):
        total = total + load16(weights, (rows[np.uint64(index)], column))
    return total


@step
def sum_vectors(
    dense: Floats, vectors: Floats, word_of_token: Ints, token: int, first: int, end: int, column: int
) -> Lanes:
    """The scores from the vectors of the words around a token, in the row from `first` to `end`."""
    a = b = c = d = fill16(0.0)
    side = len(dense) // 2
    for neighbour in range(max(token - side, first), min(token + side + 1, end) if len(dense) else 0):
        vector, at = vectors[word_of_token[neighbour]], neighbour - token + side
        for k in range(0, dense.shape[1], DIMENSIONS_AT_ONCE):
            a = multiply_add(load16(dense, (at, k, column)), vector[k], a)
            b = multiply_add(load16(dense, (at, k + 1, column)), vector[k + 1], b)
            c = multiply_add(load16(dense, (at, k + 2, column)), vector[k + 2], c)
            d = multiply_add(load16(dense, (at, k + 3, column)), vector[k + 3], d)
    return (a + b) + (c + d)


@step
def clear_token(scores: Floats, j: int, named: int, labels: int) -> None:
    """Forbid everything but `O`, which is one token long."""
    for role in range(len(ROLES)):
        for y in range(0, scores.shape[2], LANES):
            store(scores, (j, role, y), fill(-math.inf))
    if labels > named:
        scores[j, SINGLE, named] = 0.0


@step
def score_segments(weights: Floats, numbers: Ints, token: int, span: Floats, j: int) -> None:
    for k in range(span.shape[1]):
        for y in range(0, span.shape[2], LANES):
            total = fill(0.0)
            for template in range(numbers.shape[2]):
                total = total + load(weights, (numbers[token, k, template], y))
            store(span, (j, k, y), total)


@step
def score_words(weights: Floats, features: Features, by_word: Floats) -> None:
    """The last row of `by_word` is left as room for the token in hand."""
    bounds, of_words, words = features.word_bounds, features.of_words, len(by_word) - 1
    for word in range(words):
        for index in range(bounds[min(word + _AHEAD, words)], bounds[min(word + _AHEAD + 1, words)]):
            prefetch(weights, (of_words[index], 0))
        for column in range(0, weights.shape[1], WIDE_LANES):
            store(by_word, (word, column), sum_rows(weights, of_words, bounds[word], bounds[word + 1], column))


@step
def score_tokens(
    weights: Weights,
    features: Features,
    vectors: Floats,
    by_word: Floats,
    row: tuple[int, int],
    named: int,
    labels: int,
    scores: Floats,
    span: Floats,
) -> None:
    word_of_token, _, _, of_tokens, of_segments = features
    (first, end), templates, own = row, of_tokens.shape[1], len(by_word) - 1
    for token in range(first, end):
        for number in of_tokens[min(token + _AHEAD, len(of_tokens) - 1)]:
            prefetch(weights.token, (number, 0))
        for column in range(0, weights.token.shape[1], WIDE_LANES):
            total = sum_rows(weights.token, of_tokens[token], 0, templates, column)
            total = total + sum_vectors(weights.dense, vectors, word_of_token, token, first, end, column)
            store(by_word, (own, column), total + load16(by_word, (word_of_token[token], column)))
        clear_token(scores, token, named, labels)
        for role in range(len(ROLES)):
            for y in range(named):
                scores[token, role, y] = by_word[own, role * named + y]
        score_segments(weights.segment, of_segments, token, span, token)


@kernel_with_room
def _score(room: Room, weights: Weights, features: Features, vectors: Floats, named: int, parts: Parts) -> None:
    by_word, labels = (
        empty(room, (len(features.word_bounds), weights.token.shape[1]), np.float32),
        parts.transitions.shape[2],
    )
    score_words(weights.token, features, by_word)
    for row in range(len(parts.firsts)):
        tokens = parts.firsts[row], parts.firsts[row] + parts.lengths[row]
        score_tokens(weights, features, vectors, by_word, tokens, named, labels, parts.token, parts.span)


@step
def _sum_clues(weights: Floats, clues: Sparse, cell: int, column: int, total: Lanes) -> Lanes:
    for clue in range(clues.bounds[cell], clues.bounds[cell + 1]):
        total = multiply_add(load_like(total, weights, (clues.numbers[clue], column)), clues.values[clue], total)
    return total


@kernel_with_room
def add_clues(room: Room, weights: Weights, clues: NumberedClues, named: int, parts: Parts) -> None:
    column = empty(room, (weights.token.shape[1],), np.float32)
    for row in range(len(parts.firsts)):
        for token in range(parts.firsts[row], parts.firsts[row] + parts.lengths[row]):
            for at in range(0, len(column), WIDE_LANES):
                store(column, (at,), _sum_clues(weights.token, clues.tokens, token, at, fill16(0.0)))
            for role in range(len(ROLES)):
                for y in range(named):
                    parts.token[token, role, y] += column[role * named + y]
            for k in range(SEGMENT_TOKENS):
                for y in range(0, parts.span.shape[2], LANES):
                    so_far, cell = load(parts.span, (token, k, y)), token * SEGMENT_TOKENS + k
                    store(parts.span, (token, k, y), _sum_clues(weights.segment, clues.segments, cell, y, so_far))


def new_parts(weights: Weights, tokens: int, firsts: Ints, lengths: Ints, labels: int) -> Parts:
    width = weights.moves.shape[1]
    token, span = (
        np.empty((tokens, len(ROLES), width), np.float32),
        np.empty((tokens, SEGMENT_TOKENS, width), np.float32),
    )
    return parts_with(weights.moves, labels, token, span, firsts, lengths)


def score(
    weights: Weights,
    features: Features,
    clues: NumberedClues | None,
    vectors: Floats,
    firsts: Ints,
    lengths: Ints,
    named: int,
    labels: int,
) -> Parts:
    """The parts of the given rows. Other tokens are left unscored."""
    parts = new_parts(weights, len(features.of_tokens), firsts, lengths, labels)
    _score(weights, features, vectors, named, parts)
    if clues:
        add_clues(weights, clues, named, parts)
    return parts
