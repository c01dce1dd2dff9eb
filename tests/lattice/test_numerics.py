"""Rows too long to enumerate, on which probability space alone goes wrong."""

import numpy as np
import pytest

from semicrf import Lattice

APART = np.array([[0, -np.inf], [-np.inf, 0]])


@pytest.mark.parametrize("max_length", [1, 3, None])
def test_a_label_that_falls_800_nats_behind_still_wins(max_length):
    token = np.zeros((1, 100, 2))
    token[0, :40, 1], token[0, 40:, 1] = -20, 20
    lattice = Lattice(None, APART, token_scores=token, max_length=max_length)
    segmentations = Lattice(None, np.zeros((1, 1)), lengths=[100], max_length=max_length).log_partition()
    assert lattice.log_partition() == pytest.approx(400 + segmentations)
    assert lattice.token_marginals()[0, :, 1] == pytest.approx(1)


def test_an_unreachable_state_that_scores_well_leaves_marginals_finite():
    outside, begin, inside = range(3)
    transitions = np.zeros((3, 3))
    transitions[outside, inside] = -np.inf
    scores = np.zeros((1, 800, 1, 3))
    scores[..., begin], scores[..., inside] = -np.inf, 1
    lattice = Lattice(scores, transitions, start_scores=[0, 0, -np.inf])
    assert lattice.log_partition() == pytest.approx(0, abs=1e-9)
    assert lattice.marginals()[0, :, 0] == pytest.approx(np.tile([1.0, 0, 0], (800, 1)))


def test_one_segment_of_50_000_tokens():
    token = np.random.default_rng(0).normal(size=(1, 50_000, 4, 2))
    token[0, :-1, [0, 3]] = -np.inf
    lattice = Lattice(None, np.zeros((2, 2)), token_scores=token)
    totals = token[0, 0, 1] + token[0, 1:-1, 2].sum(axis=0) + token[0, -1, 3]
    assert lattice.log_partition() == pytest.approx(np.logaddexp(*totals))
    assert [tuple(span) for span in lattice.best()[0]] == [(0, 50_000, totals.argmax())]
    assert lattice.span_probabilities([[(0, 50_000, totals.argmax())]])[0] == pytest.approx(1)


def test_log_space_and_probability_space_agree_on_a_long_row():
    random = np.random.default_rng(1)
    scores, token, moves = (
        random.normal(size=(1, 3000, 5, 4)),
        random.normal(size=(1, 3000, 4, 4)),
        random.normal(size=(4, 4)),
    )
    fast = Lattice(scores, moves, token_scores=token)
    slow = Lattice(scores, moves, token_scores=token, start_scores=np.full(4, -5000.0))
    assert slow.log_partition() + 5000 == pytest.approx(fast.log_partition(), rel=1e-12)
    np.testing.assert_allclose(slow.marginals(), fast.marginals(), atol=1e-10)
    np.testing.assert_allclose(fast.token_marginals().sum(axis=2), 1)


def test_threads_change_no_bit():
    random = np.random.default_rng(2)
    scores, moves, lengths = (
        random.normal(size=(40, 200, 4, 9)),
        random.normal(size=(9, 9)),
        random.integers(0, 200, 40),
    )
    scores[::7] *= 1000
    one, many = (Lattice(scores, moves, lengths, threads=threads) for threads in (1, 5))
    for verb in ("log_partition", "marginals", "entropy"):
        assert np.array_equal(getattr(one, verb)(), getattr(many, verb)())
    assert one.best() == many.best()
    assert one.top_k(3) == many.top_k(3)
    assert one.sample(3, seed=0) == many.sample(3, seed=0)


def test_top_k_is_quick_when_every_path_ties():
    ranked = Lattice(np.zeros((1, 500, 3, 3)), np.zeros((3, 3))).top_k(20)[0]
    assert len({tuple(spans) for spans, _ in ranked}) == 20


def test_a_huge_k_gives_every_path_once():
    ranked = Lattice(np.random.default_rng(3).normal(size=(1, 7, 7, 2)), np.zeros((2, 2))).top_k(10**12)[0]
    log_probs = [log_prob for _, log_prob in ranked]
    assert len({tuple(spans) for spans, _ in ranked}) == len(ranked) == 2 * 3**6
    assert (log_probs, np.exp(log_probs).sum()) == (sorted(log_probs, reverse=True), pytest.approx(1))
