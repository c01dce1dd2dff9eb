"""The three arithmetics in which the one recurrence runs. A kernel is compiled apart for each that it is given.

`PROBABILITY` is fast. Wherever it would lose a legal path to underflow it gives NaN instead, which spreads to the
row's result, and the row is then redone in `LOG`. `MAX` gives Viterbi scores.
"""

import math
from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic

from semicrf.compiled.decorators import step
from semicrf.compiled.functions import exp, log_add
from semicrf.compiled.lanes import Lanes, fill, largest, maximum, minimum, multiply_add, total, where


class Probability(NamedTuple):
    zero: float = 0.0
    one: float = 1.0


class Log(NamedTuple):
    zero: float = -math.inf
    one: float = 0.0


class Max(NamedTuple):
    zero: float = -math.inf
    one: float = 0.0


Semiring = Probability | Log | Max
PROBABILITY, LOG, MAX = Probability(), Log(), Max()

# A weight is 0 or at least `_TINY`, and a transition is 0 or at least exp(`TRANSITION_FLOOR`). Their product is then
# a normal float64, so the loop over pairs of labels needs no check.
_TINY = 1e-250
SCORE_FLOOR = math.log(_TINY)
TRANSITION_FLOOR = -125.0


def _same_type(typing: Any, left: Any, right: Any) -> Any:
    return types.boolean(left, right), lambda context, *_: context.get_constant(types.boolean, left == right)


same = intrinsic(_same_type)


@step
def lift(ring: Semiring, scores: Lanes, floor: float) -> Lanes:
    """The weights of scores."""
    if same(ring, PROBABILITY):
        return where((scores < floor) & (scores > -math.inf), math.nan, exp(scores))
    return scores


@step
def score_of(ring: Semiring, weight: float) -> float:
    return math.log(weight) if same(ring, PROBABILITY) else weight


@step
def inverse(ring: Semiring, weight: float) -> float:
    return 1.0 / weight if same(ring, PROBABILITY) else -weight


@step
def times(ring: Semiring, a: Lanes, b: Lanes) -> Lanes:
    if same(ring, PROBABILITY):
        product = a * b
        return where((product < _TINY) & (minimum(a, b) > 0.0), math.nan, product)
    return a + b


@step
def plus(ring: Semiring, a: Lanes, b: Lanes) -> Lanes:
    if same(ring, PROBABILITY):
        return a + b
    return log_add(a, b) if same(ring, LOG) else maximum(a, b)


@step
def add_transition(ring: Semiring, so_far: Lanes, weight: Lanes, transition: Lanes) -> Lanes:
    """so_far + weight * transition."""
    if same(ring, PROBABILITY):
        return multiply_add(weight, transition, so_far)
    return plus(ring, so_far, weight + transition)


@step
def plus_across(ring: Semiring, weights: Lanes) -> float:
    """The sum of the lanes."""
    if same(ring, PROBABILITY):
        return float(total(weights))
    top = float(largest(weights))
    if same(ring, MAX) or top == -math.inf:
        return top
    return top + math.log(total(exp(weights - fill(top))))


@step
def posterior(ring: Semiring, before: Lanes, after: Lanes) -> Lanes:
    """A forward weight times a backward weight, as a probability. Underflow loses nothing here."""
    return before * after if same(ring, PROBABILITY) else exp(before + after)
