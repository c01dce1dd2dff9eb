"""The forward and backward recurrences over one row, in any semiring: O(n (L C + C²)).

Every path takes exactly one token weight from each token. So dividing a token's weights by any constant rescales
all paths alike, whatever their segments' lengths, and the backward pass needs to know nothing of the scales.
"""

import math

from semicrf.compiled.decorators import step
from semicrf.compiled.lanes import LANES, Lanes, fill, largest, load, maximum, store, total
from semicrf.lattice.arrays import BEGIN, END, INSIDE, SINGLE, Chart, Counts, Floats, Parts
from semicrf.lattice.semirings import (
    MAX,
    SCORE_FLOOR,
    TRANSITION_FLOOR,
    Semiring,
    add_transition,
    inverse,
    lift,
    plus,
    plus_across,
    posterior,
    same,
    score_of,
    times,
)


@step
def _lift_tables(ring: Semiring, parts: Parts, first: int, n: int, chart: Chart) -> None:
    """The weights of the length part and the transitions."""
    positions, slots, labels, width = parts.transitions.shape
    for y in range(0, width, LANES):
        for k in range(len(parts.length)):
            store(chart.length, (k, y), lift(ring, load(parts.length, (k, y)) * parts.scale, SCORE_FLOOR))
        for i in range(1 if positions == 1 else n):
            for slot in range(slots):
                for p in range(labels):
                    scores = load(parts.transitions, (0 if positions == 1 else first + i, slot, p, y))
                    store(chart.transitions, (i, slot, p, y), lift(ring, scores * parts.scale, TRANSITION_FLOOR))


@step
def _lift_token(
    ring: Semiring, scores: Floats, position: int, scale: float, roles: int, weights: Floats, j: int
) -> float:
    """Token `j`'s weights in the first `roles` roles, relative to its best score, which is returned."""
    shift = 0.0
    if not same(ring, MAX):
        best = fill(-math.inf)
        for y in range(0, scores.shape[2], LANES):
            for role in range(roles):
                best = maximum(best, load(scores, (position, role, y)))
        shift = largest(best) * scale if largest(best) > -math.inf else 0.0
    for y in range(0, scores.shape[2], LANES):
        for role in range(4):
            weight = fill(ring.zero)
            if role < roles:
                weight = lift(ring, load(scores, (position, role, y)) * scale - shift, SCORE_FLOOR)
            store(weights, (j, role, y), weight)
    return shift


@step
def _whole(ring: Semiring, span: Floats, scale: float, length: Floats, position: int, k: int, y: int) -> Lanes:
    """The length and span weights of the segment of `k + 1` tokens that starts at `position`."""
    weight = load(length, (k, y))
    if k < span.shape[1]:
        weight = times(ring, weight, lift(ring, load(span, (position, k, y)) * scale, SCORE_FLOOR))
    return weight


@step
def forward(ring: Semiring, parts: Parts, first: int, n: int, chart: Chart) -> float:
    """Fill the chart for the `n` tokens from position `first`, and return log Z (in `MAX`, the best score).

    closed[j + 1, y] = tail[j, y] end[j, y] + sum over i of entering[i, y] weight(i..j, y)
    tail[j + 1, y] = tail[j, y] inside[j, y] + entering[i, y] opening(i..j, y), where i..j is L tokens
    entering[j, y] = sum over p of closed[j, p] transitions[p, y]

    NaN means that `PROBABILITY` ran out of range.
    """
    if n == 0:
        return 0.0
    token, length, transitions, entering, closed, tail = chart[:6]
    span, scale = parts.span, parts.scale
    slots, labels, width = transitions.shape[1:]
    longest = len(length) - 1
    tail_slot = min(longest, slots - 1)
    zero = fill(ring.zero)
    _lift_tables(ring, parts, first, n, chart)
    roles = 4 if longest > 1 else 1  # in a chain, every token is single
    for y in range(0, width, LANES):
        roles = 4 if largest(load(parts.length, (longest, y))) > -math.inf else roles
        store(tail, (0, y), zero)
        for slot in range(slots):
            store(entering, (0, slot, y), lift(ring, load(parts.start, (y,)) * scale, SCORE_FLOOR))

    log_z = 0.0
    for j in range(n):
        log_z += _lift_token(ring, parts.token, first + j, scale, roles, token, j)
        peak = zero
        for y in range(0, width, LANES):
            begin, inside = load(token, (j, BEGIN, y)), load(token, (j, INSIDE, y))
            ending = going_on = load(tail, (j, y))
            middle, opening = fill(ring.one), zero
            for k in range(1, min(longest, j + 1)):
                i = j - k
                opening = times(ring, middle, load(token, (i, BEGIN, y)))
                opened = times(ring, opening, load(entering, (i, min(k, slots - 1), y)))
                ending = plus(ring, ending, times(ring, opened, _whole(ring, span, scale, length, first + i, k, y)))
                going_on = maximum(going_on, opened)
                middle = times(ring, middle, load(token, (i, INSIDE, y)))

            long = times(ring, load(tail, (j, y)), inside)
            if j + 1 >= longest:
                opening = begin if longest == 1 else times(ring, opening, inside)
                opening = times(ring, opening, load(length, (longest, y)))
                long = plus(ring, long, times(ring, opening, load(entering, (j + 1 - longest, tail_slot, y))))
            entered = load(entering, (j, 0, y))
            single = times(ring, load(token, (j, SINGLE, y)), _whole(ring, span, scale, length, first + j, 0, y))
            done = plus(ring, times(ring, entered, single), times(ring, ending, load(token, (j, END, y))))
            store(closed, (j + 1, y), done)
            store(tail, (j + 1, y), long)
            under_way = maximum(times(ring, going_on, inside), times(ring, entered, begin))
            peak = maximum(maximum(under_way, maximum(done, long)), peak)

        # The scale counts segments under way too, so it is positive even where no segment can end.
        if not same(ring, MAX) and largest(peak) > ring.zero:
            shrink = inverse(ring, largest(peak))
            log_z -= score_of(ring, shrink)
            for y in range(0, width, LANES):
                store(closed, (j + 1, y), times(ring, load(closed, (j + 1, y)), fill(shrink)))
                store(tail, (j + 1, y), times(ring, load(tail, (j + 1, y)), fill(shrink)))
                for role in range(4):
                    store(token, (j, role, y), times(ring, load(token, (j, role, y)), fill(shrink)))

        if j + 1 < n:
            at = 0 if len(transitions) == 1 else j + 1
            for slot in range(slots):
                for y in range(0, width, LANES):
                    entered = zero
                    for p in range(labels):
                        moves = load(transitions, (at, slot, p, y))
                        entered = add_transition(ring, entered, fill(closed[j + 1, p]), moves)
                    store(entering, (j + 1, slot, y), entered)

    log_z += score_of(ring, _final_weight(ring, parts, closed, n))
    return log_z if log_z < math.inf else math.nan


@step
def _end_weights(ring: Semiring, parts: Parts, y: int) -> Lanes:
    return lift(ring, load(parts.end, (y,)) * parts.scale, SCORE_FLOOR)


@step
def _final_weight(ring: Semiring, parts: Parts, closed: Floats, n: int) -> float:
    weights = fill(ring.zero)
    for y in range(0, closed.shape[1], LANES):
        weights = plus(ring, weights, times(ring, load(closed, (n, y)), _end_weights(ring, parts, y)))
    return plus_across(ring, weights)


@step
def _count_segments(by_length: Floats, reach: int, position: int, row: int, y: int, counts: Counts) -> None:
    """Credit the segments that start at `position`, of up to `reach` tokens or in the tail, to each part."""
    token, span, length = counts[:3]
    longest = len(by_length) - 1
    longer = load(by_length, (longest, y))
    store(length, (row, longest, y), load(length, (row, longest, y)) + longer)
    for k in range(reach - 1, -1, -1):
        marginal = load(by_length, (k, y))
        store(length, (row, k, y), load(length, (row, k, y)) + marginal)
        if k < span.shape[1]:
            store(span, (position, k, y), marginal)
        if k == 0:
            store(token, (position, SINGLE, y), marginal)
            store(token, (position, BEGIN, y), longer)
        else:
            store(token, (position + k, INSIDE, y), load(token, (position + k, INSIDE, y)) + longer)
            store(token, (position + k, END, y), load(token, (position + k, END, y)) + marginal)
            longer = longer + marginal


@step
def backward(ring: Semiring, parts: Parts, first: int, n: int, chart: Chart, counts: Counts, row: int) -> bool:
    """Complete a chart whose log Z is finite, and write the row's counts unless `counts` is empty.

    after_closed[i, p] = sum over y of transitions[p, y] leaving[y]
    leaving[y] = sum over j of weight(i..j, y) after_closed[j + 1, y] + opening(i..i + L - 1, y) after_tail[i + L, y]

    The weights are divided by Z, so a forward weight times its backward weight is a probability.
    False means that `PROBABILITY` ran out of range.
    """
    if n == 0:
        return True
    token, length, transitions, entering, closed, tail, after_closed, after_tail, leaving, by_length = chart
    span, scale, move_counts = parts.span, parts.scale, counts.transitions
    slots, labels, width = transitions.shape[1:]
    longest = len(length) - 1
    tail_slot = min(longest, slots - 1)
    counting = len(counts.length) > 0
    zero = fill(ring.zero)
    share = fill(inverse(ring, _final_weight(ring, parts, closed, n)))
    for y in range(0, width, LANES):
        store(after_closed, (n, y), times(ring, _end_weights(ring, parts, y), share))
        store(after_tail, (n, y), zero)
        if counting:
            store(counts.end, (row, y), posterior(ring, load(closed, (n, y)), load(after_closed, (n, y))))
            store(counts.start, (row, y), fill(0.0))
            for k in range(longest + 1):
                store(counts.length, (row, k, y), fill(0.0))

    check = fill(0.0)  # a sum of marginals, into which every NaN and overflow finds its way
    for i in range(n - 1, -1, -1):
        reach = min(longest, n - i)
        for y in range(0, width, LANES):
            by_end = times(ring, load(token, (i, END, y)), load(after_closed, (i + 1, y)))
            by_inside = times(ring, load(token, (i, INSIDE, y)), load(after_tail, (i + 1, y)))
            store(after_tail, (i, y), plus(ring, by_end, by_inside))
            store(after_closed, (i, y), zero)
            for slot in range(slots):
                store(leaving, (slot, y), zero)

            opening = load(token, (i, BEGIN, y))
            for k in range(reach):
                if k == 0:
                    after = load(token, (i, SINGLE, y))
                else:
                    after = times(ring, opening, load(token, (i + k, END, y)))
                    opening = times(ring, opening, load(token, (i + k, INSIDE, y)))
                after = times(ring, after, _whole(ring, span, scale, length, first + i, k, y))
                after = times(ring, after, load(after_closed, (i + k + 1, y)))
                slot = min(k, slots - 1)
                store(leaving, (slot, y), plus(ring, load(leaving, (slot, y)), after))
                store(by_length, (k, y), posterior(ring, load(entering, (i, slot, y)), after))
            after = zero
            if i + longest < n:
                after = times(
                    ring, times(ring, opening, load(length, (longest, y))), load(after_tail, (i + longest, y))
                )
            store(leaving, (tail_slot, y), plus(ring, load(leaving, (tail_slot, y)), after))
            store(by_length, (longest, y), posterior(ring, load(entering, (i, tail_slot, y)), after))

            in_tail = load(tail, (i, y))
            tail_ends, tail_goes_on = posterior(ring, in_tail, by_end), posterior(ring, in_tail, by_inside)
            starts_here = fill(0.0)
            for slot in range(slots):
                starts_here = starts_here + posterior(ring, load(entering, (i, slot, y)), load(leaving, (slot, y)))
            check = check + starts_here + tail_ends + tail_goes_on
            if counting:
                store(counts.token, (first + i, END, y), tail_ends)
                store(counts.token, (first + i, INSIDE, y), tail_goes_on)
                _count_segments(by_length, reach, first + i, row, y, counts)
                if i == 0:
                    store(counts.start, (row, y), starts_here)

        if i > 0:
            at, into = (0, row) if len(transitions) == 1 else (i, first + i)
            afresh = len(transitions) > 1 or i == n - 1
            for p in range(labels):
                onward = zero
                for slot in range(slots):
                    for y in range(0, width, LANES):
                        move = add_transition(ring, zero, load(leaving, (slot, y)), load(transitions, (at, slot, p, y)))
                        onward = plus(ring, onward, move)
                        if counting:
                            so_far = fill(0.0) if afresh else load(move_counts, (into, slot, p, y))
                            store(move_counts, (into, slot, p, y), so_far + posterior(ring, fill(closed[i, p]), move))
                after_closed[i, p] = plus_across(ring, onward)
    return bool(total(check) < math.inf)
