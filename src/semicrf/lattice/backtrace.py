"""Walks a forward chart of scores from its end to one path: the best, a sample, or a variation on another.

A walk is a series of decisions: the label before a boundary, the length of the segment that ends there, and within
the tail whether it began. Each option's score is recomputed from the chart, so no back-pointers are stored.
"""

import math
from typing import NamedTuple

import numpy as np

from semicrf.compiled.decorators import step
from semicrf.compiled.functions import uniform
from semicrf.compiled.room import Room, empty
from semicrf.lattice.arrays import BEGIN, END, INSIDE, SINGLE, Chart, Floats, Ints, Parts
from semicrf.lattice.segments import token_score

_LABEL, _LENGTH, _TAIL = range(3)
REGRET, DECISION, OPTION = range(3)


class Walk(NamedTuple):
    choices: Ints  # [decision]
    options: Floats  # their scores, at the decision in hand
    ends: Ints  # [position]: the end of the segment that starts there; other positions are left as they were
    labels: Ints  # [position]: that segment's label


@step
def new_walk(room: Room, parts: Parts, longest: int, ends: Ints, labels: Ints) -> Walk:
    widest = max(parts.transitions.shape[2], len(parts.length))
    return Walk(empty(room, (2 * longest + 2,), np.int32), empty(room, (widest,), np.float64), ends, labels)


@step
def _length_options(parts: Parts, first: int, chart: Chart, j: int, y: int, options: Floats) -> int:
    """The score of each length of a segment `y` that ends at boundary `j`, and last the tail's."""
    longest, slots = len(chart.length) - 1, chart.entering.shape[1]
    rest = token_score(parts, first, chart.scales, j - 1, END, y)
    options[longest] = chart.tail[j - 1, y] + rest
    for k in range(longest):
        i = j - 1 - k
        score = -math.inf
        if i >= 0:
            opening = token_score(parts, first, chart.scales, i, BEGIN if k else SINGLE, y)
            score = chart.entering[i, min(k, slots - 1), y] + chart.length[k, y] + (opening + rest if k else opening)
            rest += token_score(parts, first, chart.scales, i, INSIDE, y) if k else 0.0
            if k < parts.span.shape[1]:
                score += parts.span[first + i, k, y] * parts.scale
        options[k] = score
    return longest + 1


@step
def _tail_options(parts: Parts, first: int, chart: Chart, j: int, y: int, options: Floats) -> int:
    """The tail at boundary `j` either was one already, or began L tokens before."""
    longest, slots = len(chart.length) - 1, chart.entering.shape[1]
    i = j - longest
    options[0] = chart.tail[j - 1, y] + token_score(parts, first, chart.scales, j - 1, INSIDE, y)
    options[1] = chart.entering[i, min(longest, slots - 1), y] + chart.length[longest, y]
    for token in range(i, j):
        options[1] += token_score(parts, first, chart.scales, token, BEGIN if token == i else INSIDE, y)
    return 2


@step
def _note_variations(options: Floats, count: int, decision: int, choice: int, variations: Floats) -> None:
    """Keep in `variations[1]` the next way to differ after `variations[0]`, by regret, decision and option."""
    last = (variations[0, REGRET], variations[0, DECISION], variations[0, OPTION])
    for option in range(count):
        regret = options[choice] - options[option]
        if option != choice and regret < variations[1, REGRET] and (regret, float(decision), float(option)) > last:
            variations[1, REGRET], variations[1, DECISION], variations[1, OPTION] = regret, decision, option


@step
def trace(
    parts: Parts, first: int, n: int, chart: Chart, walk: Walk, fixed: int, noise: int | None, variations: Floats | None
) -> None:
    """Write a path into `walk`.

    The first `fixed` decisions repeat `walk.choices`, and the others take the best option. With a `noise` stream, they
    take the best after adding Gumbel noise, which in a `LOG` chart draws an exact sample.
    """
    closed, transitions, options = chart.closed, chart.transitions, walk.options
    slots, labels = transitions.shape[1:3]
    longest = len(chart.length) - 1
    asking, j, end, y, slot, decision, draws = _LABEL, n, n, 0, 0, 0, 0
    while j > 0:
        if asking == _LABEL:
            count, at = labels, 0 if len(transitions) == 1 else j
            for p in range(labels):
                options[p] = closed[j, p] + (parts.end[p] * parts.scale if j == n else transitions[at, slot, p, y])
        elif asking == _LENGTH:
            count = _length_options(parts, first, chart, j, y, options)
        else:
            count = _tail_options(parts, first, chart, j, y, options)

        if decision >= fixed:
            best, choice = -math.inf, 0
            for option in range(count):
                score = options[option]
                if noise is not None:
                    draws += 1
                    score -= math.log(-math.log(uniform(noise + draws)))
                if score > best:
                    best, choice = score, option
            walk.choices[decision] = choice
            if variations is not None:
                _note_variations(options, count, decision, choice, variations)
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
