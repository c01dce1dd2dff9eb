"""The forward and backward recurrences over one row, in any semiring: O(n (L C + C²)).

Every path takes exactly one token weight from each token. So dividing a token's weights by any constant rescales
all paths alike, whatever their segments' lengths. The chart keeps the scales, from which the backward pass makes the
same weights again: they would take more memory than all the rest of it.
"""

import math

from semicrf.compiled.decorators import step
from semicrf.compiled.lanes import LANES, Lanes, fill, largest, load, maximum, store, total
from semicrf.lattice.arrays import BEGIN, END, INSIDE, OFFSET, SHIFT, SHRINK, SINGLE, Chart, Counts, Floats, Parts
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
def _roles(length: Floats) -> int:
    """How many roles have weights. In a chain, every token is single."""
    roles = 4 if len(length) > 2 else 1
    for y in range(0, length.shape[1], LANES):
        roles = 4 if largest(load(length, (len(length) - 1, y))) > -math.inf else roles
    return roles


@step
def _best_score(scores: Floats, position: int, roles: int) -> float:
    best = fill(-math.inf)
    for y in range(0, scores.shape[2], LANES):
        for role in range(roles):
            best = maximum(best, load(scores, (position, role, y)))
    return float(largest(best)) if largest(best) > -math.inf else 0.0


@step
def _lift_token(
    ring: Semiring, scores: Floats, position: int, scale: float, shift: float, roles: int, weights: Floats, at: int
) -> None:
    for y in range(0, scores.shape[2], LANES):
        for role in range(4):
            weight = fill(ring.zero)
            if role < roles:
                weight = lift(ring, load(scores, (position, role, y)) * scale - shift, SCORE_FLOOR)
            store(weights, (at, role, y), weight)


@step
def _shrink_token(ring: Semiring, weights: Floats, at: int, shrink: float) -> None:
    for y in range(0, weights.shape[2], LANES):
        for role in range(4):
            store(weights, (at, role, y), times(ring, load(weights, (at, role, y)), fill(shrink)))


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
    token, scales, length, transitions, entering, closed, tail = chart[:7]
    span, scale, roles, wrap = parts.span, parts.scale, _roles(parts.length), len(token) - 1
    slots, labels, width = transitions.shape[1:]
    longest = len(length) - 1
    tail_slot = min(longest, slots - 1)
    zero = fill(ring.zero)
    _lift_tables(ring, parts, first, n, chart)
    for y in range(0, width, LANES):
        store(tail, (0, y), zero)
        for slot in range(slots):
            store(entering, (0, slot, y), lift(ring, load(parts.start, (y,)) * scale, SCORE_FLOOR))

    log_z = 0.0
    for j in range(n):
        shift = 0.0 if same(ring, MAX) else _best_score(parts.token, first + j, roles) * scale
        _lift_token(ring, parts.token, first + j, scale, shift, roles, token, j & wrap)
        peak, shrink, shrunk = zero, ring.one, 0.0
        for y in range(0, width, LANES):
            begin, inside = load(token, (j & wrap, BEGIN, y)), load(token, (j & wrap, INSIDE, y))
            ending = going_on = load(tail, (j, y))
            middle, opening = fill(ring.one), zero
            for k in range(1, min(longest, j + 1)):
                i = j - k
                opening = times(ring, middle, load(token, (i & wrap, BEGIN, y)))
                opened = times(ring, opening, load(entering, (i, min(k, slots - 1), y)))
                ending = plus(ring, ending, times(ring, opened, _whole(ring, span, scale, length, first + i, k, y)))
                going_on = maximum(going_on, opened)
                middle = times(ring, middle, load(token, (i & wrap, INSIDE, y)))

            long = times(ring, load(tail, (j, y)), inside)
            if j + 1 >= longest:
                opening = begin if longest == 1 else times(ring, opening, inside)
                opening = times(ring, opening, load(length, (longest, y)))
                long = plus(ring, long, times(ring, opening, load(entering, (j + 1 - longest, tail_slot, y))))
            entered = load(entering, (j, 0, y))
            single = times(ring, load(token, (j & wrap, SINGLE, y)), _whole(ring, span, scale, length, first + j, 0, y))
            done = plus(ring, times(ring, entered, single), times(ring, ending, load(token, (j & wrap, END, y))))
            store(closed, (j + 1, y), done)
            store(tail, (j + 1, y), long)
            under_way = maximum(times(ring, going_on, inside), times(ring, entered, begin))
            peak = maximum(maximum(under_way, maximum(done, long)), peak)

        # The scale counts segments under way too, so it is positive even where no segment can end.
        if not same(ring, MAX) and largest(peak) > ring.zero:
            shrink = inverse(ring, largest(peak))
            shrunk = score_of(ring, shrink)
            _shrink_token(ring, token, j & wrap, shrink)
            for y in range(0, width, LANES):
                store(closed, (j + 1, y), times(ring, load(closed, (j + 1, y)), fill(shrink)))
                store(tail, (j + 1, y), times(ring, load(tail, (j + 1, y)), fill(shrink)))
        scales[j, SHIFT], scales[j, SHRINK], scales[j, OFFSET] = shift, shrink, shift - shrunk
        log_z = log_z + shift - shrunk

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
def backward(ring: Semiring, parts: Parts, first: int, n: int, chart: Chart, counts: Counts | None, row: int) -> bool:
    """Complete a chart whose log Z is finite, and write the row's counts, if there are any.

    after_closed[i, p] = sum over y of transitions[p, y] leaving[y]
    leaving[y] = sum over j of weight(i..j, y) after_closed[j + 1, y] + opening(i..i + L - 1, y) after_tail[i + L, y]

    The weights are divided by Z, so a forward weight times its backward weight is a probability.
    False means that `PROBABILITY` ran out of range.
    """
    if n == 0:
        return True
    token, scales, length, transitions, entering, closed, tail, after_closed, after_tail, leaving, by_length = chart
    span, scale, roles, wrap = parts.span, parts.scale, _roles(parts.length), len(token) - 1
    slots, labels, width = transitions.shape[1:]
    longest = len(length) - 1
    tail_slot = min(longest, slots - 1)
    zero = fill(ring.zero)
    share = fill(inverse(ring, _final_weight(ring, parts, closed, n)))
    for y in range(0, width, LANES):
        store(after_closed, (n, y), times(ring, _end_weights(ring, parts, y), share))
        store(after_tail, (n, y), zero)
        if counts is not None:
            store(counts.end, (row, y), posterior(ring, load(closed, (n, y)), load(after_closed, (n, y))))
            store(counts.start, (row, y), fill(0.0))
            for k in range(longest + 1):
                store(counts.length, (row, k, y), fill(0.0))

    check = fill(0.0)  # a sum of marginals, into which every NaN and overflow finds its way
    for i in range(n - 1, -1, -1):
        reach = min(longest, n - i)
        _lift_token(ring, parts.token, first + i, scale, scales[i, SHIFT], roles, token, i & wrap)
        _shrink_token(ring, token, i & wrap, scales[i, SHRINK])
        for y in range(0, width, LANES):
            by_end = times(ring, load(token, (i & wrap, END, y)), load(after_closed, (i + 1, y)))
            by_inside = times(ring, load(token, (i & wrap, INSIDE, y)), load(after_tail, (i + 1, y)))
            in_tail = load(tail, (i, y))
            store(after_tail, (i, y), plus(ring, by_end, by_inside))
            store(after_closed, (i, y), zero)
            for slot in range(slots):
                store(leaving, (slot, y), zero)

            opening = load(token, (i & wrap, BEGIN, y))
            for k in range(reach):
                if k == 0:
                    after = load(token, (i & wrap, SINGLE, y))
                else:
                    after = times(ring, opening, load(token, ((i + k) & wrap, END, y)))
                    opening = times(ring, opening, load(token, ((i + k) & wrap, INSIDE, y)))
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

            tail_ends, tail_goes_on = posterior(ring, in_tail, by_end), posterior(ring, in_tail, by_inside)
            starts_here = fill(0.0)
            for slot in range(slots):
                starts_here = starts_here + posterior(ring, load(entering, (i, slot, y)), load(leaving, (slot, y)))
            check = check + starts_here + tail_ends + tail_goes_on
            if counts is not None:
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
                        if counts is not None:
                            so_far = fill(0.0) if afresh else load(counts.transitions, (into, slot, p, y))
                            so_far = so_far + posterior(ring, fill(closed[i, p]), move)
                            store(counts.transitions, (into, slot, p, y), so_far)
                after_closed[i, p] = plus_across(ring, onward)
    return bool(total(check) < math.inf)
