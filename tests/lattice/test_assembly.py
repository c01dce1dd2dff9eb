import re

import numpy as np
import pytest

from semicrf import Lattice

SCORES, MOVES = np.zeros((2, 4, 3, 2)), np.zeros((2, 2))


def spoiled(array, value):
    array = array.copy()
    array[(1,) * array.ndim] = value
    return array


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scores": SCORES[0]}, "scores has shape (4, 3, 2); expected [batch, position, L, label]"),
        ({"transitions": np.zeros((3, 3))}, "expected [label=2, label=2] or"),
        ({"token_scores": np.zeros((2, 4, 3, 2))}, "expected [batch=2, position=4, role=4, label=2]"),
        ({"length_scores": np.zeros((3, 2))}, "expected [L + 1=4, label=2]"),
        ({"start_scores": [0, 0, 0]}, "start_scores has shape (3,); expected [label=2]"),
        ({"scores": spoiled(SCORES, np.nan)}, "scores[1, 1, 1, 1] is nan; expected a finite score"),
        ({"transitions": spoiled(MOVES, np.inf)}, "transitions[1, 1] is inf"),
        ({"end_scores": ["a", "b"]}, "end_scores must be an array of real numbers"),
        ({"lengths": [4, 5]}, "lengths[1] is 5; expected a whole number from 0 to 4"),
        ({"lengths": [1.5, 2]}, "lengths[0] is 1.5"),
        ({"lengths": [4]}, "expected [batch=2]"),
        ({"max_length": 0}, "expected a positive integer"),
        ({"max_length": [1, 2, 3]}, "one for each of 2 labels"),
        ({"scores": None}, "needs scores, token_scores or lengths"),
        ({"scores": np.zeros((2, 4, 0, 2))}, "expected room for length 1"),
    ],
)
def test_a_bad_argument_says_what_was_expected(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Lattice(**{"scores": SCORES, "transitions": MOVES, **arguments})


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ([(0, 2, 0), (1, 4, 0)], "overlaps"),
        ([(0, 1, 0), (2, 4, 0)], "no span covers token 1"),
        ([(0, 3, 0)], "no span covers token 3"),
        ([(0, 5, 0)], "<= 4"),
        ([(0, 4, 2)], "label below 2"),
        ([(0, 4, "PER")], "label index"),
    ],
)
def test_a_bad_path_names_its_row(path, message):
    with pytest.raises(ValueError, match=f"Row 1.*{message}"):
        Lattice(SCORES, MOVES).log_prob([[(0, 2, 0), (2, 4, 1)], path])


def test_a_row_with_no_path_has_log_z_minus_infinity_and_is_named():
    scores = SCORES.copy()
    scores[1, 0] = -np.inf
    lattice = Lattice(scores, MOVES)
    assert np.isfinite(lattice.log_partition()).tolist() == [True, False]
    for ask in (lattice.best, lattice.marginals, lattice.entropy, lattice.sample, lambda: lattice.top_k(1)):
        with pytest.raises(ValueError, match="Row 1 has no legal path"):
            ask()


def test_cells_past_the_end_are_ignored_and_the_callers_array_is_not_touched():
    scores = SCORES.copy()
    scores[:, 3, 1:] = scores[1, 2:] = np.nan
    before = scores.copy()
    marginals = Lattice(scores, MOVES, lengths=[4, 2]).marginals()
    assert not marginals[np.isnan(scores)].any()
    assert np.array_equal(scores, before, equal_nan=True)


def test_a_cap_far_beyond_the_row_changes_nothing():
    token = np.ones((1, 5, 2))
    assert Lattice(token_scores=token, max_length=10**30).entropy() == Lattice(token_scores=token).entropy()
