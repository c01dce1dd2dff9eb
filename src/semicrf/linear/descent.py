"""The compiled training loop: AdaGrad on a softmax-margin loss, a sentence at a time, with feature dropout.

While it trains, a token's score for a role and a label is the sum of four columns of weights: the pair's own, the
label's, and two that say whether a span starts and whether it ends there. Rare pairs learn from common ones that way.
"""

import math

import numpy as np

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.functions import scramble
from semicrf.compiled.lanes import (
    LANES,
    WIDE_LANES,
    Lanes,
    fill,
    fill16,
    largest,
    load,
    load16,
    load_like,
    maximum,
    multiply_add,
    prefetch,
    square_root,
    store,
)
from semicrf.knowledge.clues import SEGMENT_TOKENS, Sparse
from semicrf.lattice.arrays import ROLES, Floats, Ints
from semicrf.lattice.recurrences import backward, forward
from semicrf.lattice.semirings import Semiring
from semicrf.linear.loss import add_margins, has_unknown, hold_to_known, release, subtract_gold, subtract_wanted
from semicrf.linear.scoring import clear_token, score_segments, sum_rows, sum_vectors
from semicrf.linear.state import Data, Rates, Scratch, State

FINISHED, OUT_OF_RANGE, OUT_OF_ROOM = range(3)
_NUMBERS_IN_A_LINE = 16


@step
def _keep(numbers: Ints, first: int, end: int, threshold: int, noise: int, kept: Ints, size: int) -> int:
    """Append to `kept` each feature whose random byte is under the threshold, and return the new size."""
    bits = 0
    for index in range(first, end):
        if (index - first) % 8 == 0:
            bits = scramble(noise ^ index)
        kept[np.uint64(size)] = numbers[np.uint64(index)]
        size += (bits & 255 < threshold) & (numbers[np.uint64(index)] != 0)
        bits >>= 8
    return size


@step
def _expect_piece(data: Data, piece: int) -> None:
    """Start to fetch its features. In a large corpus, the next piece is nowhere near the cache."""
    first, n, features = data.firsts[piece], data.lengths[piece], data.features
    for token in range(first, first + n):
        prefetch(features.of_words, (features.word_bounds[features.word_of_token[token]],))
        for template in range(0, features.of_tokens.shape[1], _NUMBERS_IN_A_LINE):
            prefetch(features.of_tokens, (token, template))
        prefetch(features.of_segments, (token, 0, 0))
        prefetch(data.ends, (token,))
        prefetch(data.labels, (token,))


@step
def _drop_out(data: Data, state: State, scratch: Scratch, rates: Rates, first: int, n: int, noise: int) -> None:
    word_of_token, word_bounds, of_words, of_tokens, of_segments = data.features
    threshold = int(rates.keep * 256)
    templates = data.own_templates if scramble(noise) & 255 < rates.alone * 256 else of_tokens.shape[1]
    for j in range(n):
        word, kept, noise = word_of_token[first + j], scratch.kept[j], scramble(noise)
        size = _keep(of_words, word_bounds[word], word_bounds[word + 1], threshold, noise, kept, 0)
        scratch.sizes[j] = size = _keep(of_tokens[first + j], 0, templates, threshold, ~noise, kept, size)
        for slot in range(size):
            prefetch(state.rows, (kept[slot],))
        for k in range(of_segments.shape[1]):
            bits = scramble(noise ^ (k + 1) << 40)
            for template in range(of_segments.shape[2]):
                scratch.segments[j, k, template] = of_segments[first + j, k, template] * (bits & 255 < threshold)
                prefetch(state.segment, (scratch.segments[j, k, template], 0))
                bits >>= 8
    for j in range(n):
        for slot in range(scratch.sizes[j]):
            scratch.rows[j, slot] = row = state.rows[np.uint64(scratch.kept[j, slot])]
            prefetch(state.token, (row, 0))
            prefetch(state.token, (row, WIDE_LANES))


@step
def _clues_of(clues: Sparse, cell: int) -> range:
    return range(clues.bounds[cell], clues.bounds[cell + 1]) if len(clues.bounds) else range(0)


@step
def _shown(clues: Sparse, clue: int, rates: Rates, noise: int) -> np.float32:
    """The clue's value, or 0 if dropout hides it."""
    return np.float32(clues.values[clue] * (scramble(noise ^ clue << 8) & 255 < rates.keep * 256))


@step
def _score(data: Data, state: State, scratch: Scratch, rates: Rates, first: int, n: int, noise: int) -> None:
    token, column, columns = scratch.parts.token, scratch.column, state.columns
    for j in range(n):
        for at in range(0, len(column), WIDE_LANES):
            total = sum_rows(state.token, scratch.rows[j], 0, scratch.sizes[j], at)
            for clue in _clues_of(data.clues.tokens, first + j):
                weights = load16(state.token, (state.rows[data.clues.tokens.numbers[clue]], at))
                total = multiply_add(weights, _shown(data.clues.tokens, clue, rates, noise), total)
            words = data.features.word_of_token
            store(column, (at,), total + sum_vectors(state.dense, data.vectors, words, first + j, first, first + n, at))
        clear_token(token, j, columns.shape[1], scratch.parts.transitions.shape[2])
        for role in range(len(ROLES)):
            starts, ends = column[columns[role, 0, 2]], column[columns[role, 0, 3]]
            for y in range(columns.shape[1]):
                token[j, role, y] = column[columns[role, y, 0]] + column[columns[role, y, 1]] + (starts + ends)
        score_segments(state.segment, scratch.segments, j, scratch.parts.span, j)
        for k in range(SEGMENT_TOKENS if len(data.clues.segments.bounds) else 0):
            for clue in _clues_of(data.clues.segments, (first + j) * SEGMENT_TOKENS + k):
                value = _shown(data.clues.segments, clue, rates, ~noise)
                for y in range(columns.shape[1]):
                    scratch.parts.span[j, k, y] += value * state.segment[data.clues.segments.numbers[clue], y]
    for row in range(len(scratch.moves)):
        for y in range(0, scratch.moves.shape[1], LANES):
            store(scratch.moves, (row, y), load(state.moves, (row, y)))


@step
def _descend(weights: Floats, row: int, at: int, gradient: Lanes, rate: float, damping: float) -> None:
    """AdaGrad's step, on the lanes from column `at`."""
    beside = at + weights.shape[1] // 2
    squares = multiply_add(gradient, gradient, load_like(gradient, weights, (row, beside)))
    store(weights, (row, beside), squares)
    store(
        weights, (row, at), load_like(gradient, weights, (row, at)) - gradient * rate / square_root(squares + damping)
    )


@step
def _size(gradients: Floats, j: int, k: int) -> float:
    size = fill(0.0)
    for y in range(0, gradients.shape[2], LANES):
        gradient = load(gradients, (j, k, y))
        size = maximum(size, maximum(gradient, 0.0 - gradient))
    return float(largest(size))


@step
def _descend_token(state: State, feature: int, column: Floats, value: np.float32, rates: Rates) -> None:
    if state.rows[feature] == 0:
        state.rows[feature] = state.used[0]
        state.used[0] += 1
    for at in range(0, len(column), WIDE_LANES):
        _descend(state.token, state.rows[feature], at, load16(column, (at,)) * value, rates.token, rates.damping)


@step
def _descend_segment(state: State, feature: int, span: Floats, j: int, k: int, value: float, rates: Rates) -> None:
    for y in range(0, span.shape[2] if feature and value != 0 else 0, LANES):
        _descend(state.segment, feature, y, load(span, (j, k, y)) * value, rates.segment, rates.damping)


@step
def _update_token(
    data: Data, state: State, scratch: Scratch, rates: Rates, first: int, n: int, j: int, noise: int
) -> None:
    column, columns, side = scratch.column, state.columns, len(state.dense) // 2
    for at in range(0, len(column), WIDE_LANES):
        store(column, (at,), fill16(0.0))
    for role in range(len(ROLES)):
        for y in range(columns.shape[1]):
            for shared in columns[role, y]:
                column[shared] += scratch.counts.token[j, role, y]
    for slot in range(scratch.sizes[j]):
        _descend_token(state, scratch.kept[j, slot], column, np.float32(1), rates)
    for clue in _clues_of(data.clues.tokens, first + j):
        value = _shown(data.clues.tokens, clue, rates, noise)
        if value != 0:
            _descend_token(state, data.clues.tokens.numbers[clue], column, value, rates)
    for neighbour in range(max(j - side, 0), min(j + side + 1, n) if len(state.dense) else 0):
        vector, gradients = (
            data.vectors[data.features.word_of_token[first + neighbour]],
            scratch.dense[neighbour - j + side],
        )
        for k in range(len(vector)):
            for at in range(0, len(column), WIDE_LANES):
                store(gradients, (k, at), multiply_add(load16(column, (at,)), vector[k], load16(gradients, (k, at))))


@step
def _update(data: Data, state: State, scratch: Scratch, rates: Rates, first: int, n: int, noise: int) -> None:
    counts, named, changed = scratch.counts, state.columns.shape[1], False
    width = counts.span.shape[2]
    for j in range(n):
        if (
            max(
                max(_size(counts.token, j, 0), _size(counts.token, j, 1)),
                max(_size(counts.token, j, 2), _size(counts.token, j, 3)),
            )
            < rates.negligible
        ):
            continue
        changed = True
        _update_token(data, state, scratch, rates, first, n, j, noise)
        if named < width:
            counts.span[j, 0, named] = 0.0
        for k in range(min(counts.span.shape[1], n - j)):
            if _size(counts.span, j, k) >= rates.negligible:
                for feature in scratch.segments[j, k]:
                    _descend_segment(state, feature, counts.span, j, k, 1.0, rates)
                for clue in _clues_of(data.clues.segments, (first + j) * SEGMENT_TOKENS + k):
                    value = np.float64(_shown(data.clues.segments, clue, rates, ~noise))
                    _descend_segment(state, data.clues.segments.numbers[clue], counts.span, j, k, value, rates)
    if not changed:
        return
    for row in range(len(state.moves)):
        for y in range(0, width, LANES):
            _descend(state.moves, row, y, load(scratch.move_counts, (row, y)), rates.moves, rates.damping)
    for neighbour in range(len(state.dense)):
        for k in range(state.dense.shape[1]):
            for at in range(0, len(scratch.column), WIDE_LANES):
                _descend(
                    state.dense[neighbour], k, at, load16(scratch.dense, (neighbour, k, at)), rates.dense, rates.damping
                )
                store(scratch.dense, (neighbour, k, at), fill16(0.0))


@kernel
def descend(
    ring: Semiring, data: Data, state: State, scratch: Scratch, rates: Rates, order: Ints, noise: Ints
) -> tuple[int, int, float]:
    """Take a step for each piece in `order`. Return why it stopped, how many it did, and the sum of their losses."""
    loss = 0.0
    for done in range(len(order)):
        first, n = data.firsts[order[done]], data.lengths[order[done]]
        clues = data.clues.tokens.bounds
        wanted = state.used[0] + n * scratch.kept.shape[1] + (clues[first + n] - clues[first] if len(clues) else 0)
        if min(wanted, len(state.rows)) > len(state.token):
            return OUT_OF_ROOM, done, loss
        _drop_out(data, state, scratch, rates, first, n, noise[done])
        _score(data, state, scratch, rates, first, n, noise[done])
        _expect_piece(data, order[min(done + 1, len(order) - 1)])
        unsure, log_z, gold = has_unknown(data, first, n), 0.0, 0.0
        for sweep in range(0 if unsure else 1, 2):  # with unknown labels, first over the paths that keep the known
            if sweep == 0:
                hold_to_known(data, state, scratch, first, n)
            else:
                if unsure:
                    gold = log_z + release(data, state, scratch, rates, first, n)
                add_margins(data, state, scratch, rates, first, n)
            for row in range(len(scratch.move_counts)):
                for y in range(0, scratch.move_counts.shape[1], LANES):
                    store(scratch.move_counts, (row, y), fill(0.0))
            log_z = forward(ring, scratch.parts, 0, n, scratch.chart)
            if math.isnan(log_z) or not backward(ring, scratch.parts, 0, n, scratch.chart, scratch.counts, 0):
                return OUT_OF_RANGE, done, loss
        if unsure:
            subtract_wanted(data, state, scratch, n)
        else:
            gold = subtract_gold(data, scratch, first, n)
        loss += log_z - gold
        _update(data, state, scratch, rates, first, n, noise[done])
    return FINISHED, len(order), loss


@kernel
def fold_columns(weights: Floats, cells: Ints, scale: np.float32, folded: Floats) -> None:
    """folded[row, cell] = scale * the sum of the columns that make up the cell."""
    for row in range(len(weights)):
        for cell in range(len(cells)):
            total = np.float32(0)
            for column in cells[cell]:
                total += weights[row, column]
            folded[row, cell] = scale * total
