"""Walks a forward chart of scores from its end to one path: the best, a sample, or a variation on another.

A walk is a series of decisions: the label before a boundary, the length of the segment that ends there, and within
the tail whether it began. Each option's score is recomputed from the chart, so no back-pointers are stored.
"""

import math
from typing import NamedTuple

import numpy as np

from semicrf.compiled.decorators import step
from semicrf.compiled.functions import uniform
from semicrf.lattice.arrays import BEGIN, END, INSIDE, SINGLE, Chart, Floats, Ints, Parts

NO_NOISE = 0
_LABEL, _LENGTH, _TAIL = range(3)


class Walk(NamedTuple):
    choices: Ints  # [decision]
    options: Floats  # [decision, option]: their scores, or only the last decision's if there is one row
    ends: Ints  # [position]: the end of the segment that starts there; other positions are left as they were
    labels: Ints  # [position]: that segment's label


def new_walk(parts: Parts, longest: int, ends: Ints, labels: Ints, *, keep_options: bool = False) -> Walk:
    decisions, widest = 2 * longest + 2, max(parts.transitions.shape[2], len(parts.length))
    return Walk(np.empty(decisions, np.int64), np.empty((decisions if keep_options else 1, widest)), ends, labels)


@step
def _length_options(parts: Parts, first: int, chart: Chart, j: int, y: int, options: Floats) -> int:
    """The score of each length of a segment `y` that ends at boundary `j`, and last the tail's."""
    token, length, _, entering = chart[:4]
    longest = len(length) - 1
    rest = token[j - 1, END, y]
    for k in range(longest):
        i = j - 1 - k
        score = -math.inf
        if i >= 0:
            score = entering[i, min(k, entering.shape[1] - 1), y] + length[k, y]
            score += token[i, SINGLE, y] if k == 0 else token[i, BEGIN, y] + rest
            rest += 0.0 if k == 0 else token[i, INSIDE, y]
            if k < parts.span.shape[1]:
                score += parts.span[first + i, k, y] * parts.scale
        options[k] = score
    options[longest] = chart.tail[j - 1, y] + token[j - 1, END, y]
    return longest + 1


@step
def _tail_options(chart: Chart, j: int, y: int, options: Floats) -> int:
    """The tail at boundary `j` either was one already, or began L tokens before."""
    token, length, _, entering = chart[:4]
    longest = len(length) - 1
    i = j - longest
    options[0] = chart.tail[j - 1, y] + token[j - 1, INSIDE, y]
    options[1] = entering[i, min(longest, entering.shape[1] - 1), y] + length[longest, y] + token[i, BEGIN, y]
    for inner in range(i + 1, j):
        options[1] += token[inner, INSIDE, y]
    return 2


@step
def trace(parts: Parts, first: int, n: int, chart: Chart, walk: Walk, fixed: int, noise: int) -> int:
    """Write a path into `walk` and return the number of decisions.

    The first `fixed` decisions repeat `walk.choices`, and the others take the best option. With a `noise` stream, they
    take the best after adding Gumbel noise, which in a `LOG` chart draws an exact sample.
    """
    closed, transitions = chart.closed, chart.transitions
    slots, labels = transitions.shape[1:3]
    longest = len(chart.length) - 1
    asking, j, end, y, slot, decision = _LABEL, n, n, 0, 0, 0
    while j > 0:
        options = walk.options[0 if len(walk.options) == 1 else decision]
        if asking == _LABEL:
            count, at = labels, 0 if len(transitions) == 1 else j
            for p in range(labels):
                options[p] = closed[j, p] + (parts.end[p] * parts.scale if j == n else transitions[at, slot, p, y])
        elif asking == _LENGTH:
            count = _length_options(parts, first, chart, j, y, options)
        else:
            count = _tail_options(chart, j, y, options)

        if decision >= fixed:
            best, choice = -math.inf, 0
            for option in range(count):
                score = options[option]
                if noise != NO_NOISE:
                    noise += 1
                    score -= math.log(-math.log(uniform(noise)))
                if score > best:
                    best, choice = score, option
            walk.choices[decision] = choice
        choice = walk.choices[decision]
        decision += 1

        if asking == _LABEL:
            asking, end, y = _LENGTH, j, choice
        elif choice == (longest if asking == _LENGTH else 0):
            asking, j = _TAIL, j - 1
        else:
            j -= choice + 1 if asking == _LENGTH else longest
            asking, slot = _LABEL, min(end - j - 1, longest, slots - 1)
            walk.ends[first + j], walk.labels[first + j] = end, y
    return decision
