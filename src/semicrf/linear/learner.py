"""Holds the weights while they are trained, and runs the epochs."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from semicrf.compiled.lanes import WIDE_LANES, aligned_zeros, padded
from semicrf.lattice.arrays import BEGIN, END, ROLES, SINGLE, Counts, Floats, Ints, new_chart
from semicrf.lattice.semirings import LOG, PROBABILITY, Semiring
from semicrf.linear.clues import NO_NUMBERED_CLUES, NumberedClues
from semicrf.linear.descent import OUT_OF_RANGE, OUT_OF_ROOM, descend, fold_columns
from semicrf.linear.features import Features
from semicrf.linear.scoring import Weights, parts_with
from semicrf.linear.state import Data, Rates, Scratch, State
from semicrf.linear.templates import REACH
from semicrf.linear.words import MOST_SPELLINGS
from semicrf.spans import named_labels
from semicrf.tagging.corpus import Corpus, Partial

# A longer row, such as a whole document, is cut between segments into pieces, each of which is a step.
_LONGEST_ROW, _PIECE = 200, 50


def pieces_of(corpus: Corpus) -> tuple[Ints, Ints]:
    """The first position and the length of each. Together they hold every token."""
    batch, starts = corpus.batch, np.append(np.flatnonzero(corpus.ends), len(corpus.ends))
    long = batch.lengths > _LONGEST_ROW
    wanted = [
        np.arange(first, first + n, _PIECE) for first, n in zip(batch.firsts[long], batch.lengths[long], strict=True)
    ]
    cuts = np.unique(starts[starts.searchsorted(np.concatenate([batch.firsts, starts[-1:], *wanted]))])
    return cuts[:-1], np.diff(cuts)


def _shared_columns(named: int) -> Ints:
    role, label = np.indices((len(ROLES), named))
    after = len(ROLES) * named
    starts, ends = np.isin(role, (SINGLE, BEGIN)), np.isin(role, (SINGLE, END))
    return np.stack([role * named + label, after + label, after + named + starts, after + named + 2 + ends], axis=-1)


class Examples(NamedTuple):
    """A corpus as numbers."""

    corpus: Corpus
    features: Features
    clues: NumberedClues | None
    vectors: Floats


class Shape(NamedTuple):
    """What there are weights for."""

    token_features: int  # with the clues, and number 0
    segment_features: int
    own_templates: int


class Learner:
    def __init__(self, examples: Examples, shape: Shape, rates: Rates, seed: int, firsts: Ints, lengths: Ints) -> None:
        self._rates, self._random = rates, np.random.default_rng(seed)
        corpus, features, clues, vectors = examples
        partial = Partial(*map(float, corpus.partial or (0, 0, 0)))
        gold = (corpus.ends, corpus.token_labels)
        self._data = Data(
            features,
            vectors,
            shape.own_templates,
            firsts,
            lengths,
            *gold,
            clues or NO_NUMBERED_CLUES,
            corpus.unknown,
            partial,
        )

        named, labels = len(corpus.named), len(corpus.labels)
        shared = _shared_columns(named)
        columns, width = padded(int(shared.max()) + 1, WIDE_LANES), padded(labels)
        longest, neighbours = features.of_segments.shape[1], 2 * REACH + 1 if vectors.size else 0
        moves = np.zeros((labels + 2 + longest + 1, 2 * width))
        moves[:, labels:width] = moves[labels + 3 :, named:labels] = -np.inf
        count = shape.token_features
        self._state = State(
            rows=np.zeros(count, np.int32),
            used=np.ones(1, np.int64),
            token=aligned_zeros((count // 3 + 1, 2 * columns), np.float32),
            dense=aligned_zeros((neighbours, vectors.shape[1], 2 * columns), np.float32),
            segment=aligned_zeros((shape.segment_features, 2 * width), np.float32),
            moves=moves,
            columns=shared,
            cost=np.array([partial.cost]),
        )

        n, slots = int(lengths.max()), MOST_SPELLINGS + features.of_tokens.shape[1] + 1
        scores, counts = np.empty((2, len(moves), width))
        token, span = (aligned_zeros((n, size, width), np.float32) for size in (len(ROLES), longest))
        parts = parts_with(scores, labels, token, span, firsts, lengths)
        transitions, start, end, length = (
            counts[None, a:b] for a, b in pairwise([0, labels, labels + 1, labels + 2, len(moves)])
        )
        self._scratch = Scratch(
            parts=parts,
            moves=scores,
            chart=new_chart(None, parts, n, True),
            counts=Counts(np.zeros(token.shape), np.zeros(span.shape), length, transitions[None], start[0], end[0]),
            move_counts=counts,
            kept=np.zeros((n, slots), np.int32),
            rows=np.zeros((n, slots), np.int32),
            sizes=np.zeros(n, np.int64),
            segments=np.zeros((n, *features.of_segments.shape[1:]), np.int32),
            column=aligned_zeros((columns,), np.float32),
            dense=aligned_zeros((neighbours, vectors.shape[1], columns), np.float32),
            free=np.empty_like(token),
            wanted=(np.zeros(token.shape), np.zeros(span.shape), np.zeros(counts.shape)),
        )

    def start_from(self, old: Weights, labels: list[str], token_features: Ints, segment_features: Ints) -> None:
        """Take over the weights of a model with those labels. The rows of its arrays are these features."""
        state, named, keep = self._state, len(named_labels(labels)), self._rates.keep
        cells, count = state.columns[:, :named, 0].ravel(), len(token_features)
        token = aligned_zeros((max(len(state.token), count), state.token.shape[1]), np.float32)
        token[:count, cells] = old.token[:, : len(cells)] / keep
        state.rows[token_features], state.used[0] = np.arange(count), count
        state.dense[..., cells] = old.dense[..., : len(cells)]
        state.segment[segment_features, :named] = old.segment[:, :named] / keep
        total = self._scratch.parts.transitions.shape[2]
        places = [*range(named), total - 1][: len(labels)]
        state.moves[np.ix_([*places, *range(total, len(state.moves))], places)] = old.moves[:, : len(labels)]
        self._state = state._replace(token=token)

    def epoch(self) -> float:
        """One pass in a new order. Returns the mean loss."""
        order = self._random.permutation(len(self._data.firsts))
        noise = self._random.integers(2**62, size=len(order))
        done, total = 0, 0.0
        ring: Semiring = PROBABILITY
        while done < len(order):
            part = slice(done, done + 1 if ring is LOG else None)
            stop, steps, loss = descend(
                ring, self._data, self._state, self._scratch, self._rates, order[part], noise[part]
            )
            if stop == OUT_OF_ROOM:
                rows, columns = self._state.token.shape
                larger = aligned_zeros((min(2 * rows, len(self._state.rows)), columns), np.float32)
                larger[: self._state.used[0]] = self._state.token[: self._state.used[0]]
                self._state = self._state._replace(token=larger)
            elif stop == OUT_OF_RANGE and ring is LOG:
                raise FloatingPointError("Training diverged: a score is no longer finite.")
            done, total, ring = done + steps, total + loss, LOG if stop == OUT_OF_RANGE else PROBABILITY
        return total / len(order)

    def weights(self) -> tuple[Ints, Weights]:
        """A copy of the weights so far, with the shared columns added in; and for each feature, its row in them."""
        state, keep = self._state, np.float32(self._rates.keep)
        cells = state.columns.reshape(-1, state.columns.shape[2])

        def folded(weights: Floats, scale: np.float32) -> Floats:
            result = aligned_zeros((*weights.shape[:-1], padded(len(cells), WIDE_LANES)), np.float32)
            fold_columns(weights.reshape(-1, weights.shape[-1]), cells, scale, result.reshape(-1, result.shape[-1]))
            return result

        width = state.moves.shape[1] // 2
        token, dense = folded(state.token[: state.used[0]], keep), folded(state.dense, np.float32(1))
        return state.rows.copy(), Weights(token, dense, state.segment[:, :width] * keep, state.moves[:, :width].copy())
