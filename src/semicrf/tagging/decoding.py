"""From lattice parts to spans and their probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semicrf.compiled.room import Room, empty, kernel_with_room
from semicrf.lattice import inference, joint
from semicrf.lattice.arrays import Floats, Ints, Parts, new_chart
from semicrf.lattice.backtrace import new_walk
from semicrf.lattice.kernels import Segments, best_row, list_row, longest_of, sum_row, written_segments
from semicrf.lattice.semirings import PROBABILITY


@dataclass(frozen=True)
class Decoding:
    bonus: float = 0.0  # for each span other than O; it changes the chosen path, and no probability
    temperature: float = 1.0  # divides every score; it changes the probabilities, and not the chosen path
    layers: Sequence[int] = (0,)  # the model's lattices that choose the path; the first gives the probabilities

    def __post_init__(self) -> None:
        if not (math.isfinite(self.bonus) and 0 < self.temperature < math.inf):
            raise ValueError("the bonus must be finite, and the temperature positive")


def with_bonus(parts: Parts, named: int, bonus: float) -> Parts:
    length = parts.length.copy()
    length[:, : named * parts.twins] += bonus
    return parts._replace(length=length)


def best_spans(lattices: Sequence[Parts], named: int, bonus: float) -> Segments:
    """The segments of each best path whose label is one of the first `named`."""
    return joint.best_paths([with_bonus(parts, named, bonus) for parts in lattices] if bonus else lattices, named)


def span_probabilities(parts: Parts, spans: Segments, temperature: float) -> Floats:
    return inference.segment_probabilities(parts._replace(scale=1 / temperature), spans)


@kernel_with_room
def _decode(
    room: Room, parts: Parts, named: int, bonus: float, scale: float, bounds: Ints, columns: Ints, sure: Floats
) -> int:
    """Both of the above, a row at a time in one chart. Returns how many spans, or -1 if a row is out of range."""
    length, longest = empty(room, parts.length.shape, np.float64), longest_of(parts.lengths)
    for k in range(len(length)):
        for y in range(length.shape[1]):
            length[k, y] = parts.length[k, y] + bonus * (y < named)
    token, span, _, transitions, start, end, firsts, lengths, own_scale, twins = parts
    favoured = Parts(token, span, length, transitions, start, end, firsts, lengths, own_scale, twins)
    tempered = Parts(token, span, parts.length, transitions, start, end, firsts, lengths, scale, twins)
    ends, labels = empty(room, (len(token),), np.int32), empty(room, (len(token),), np.int32)
    chart, walk = new_chart(room, parts, longest, False), new_walk(room, parts, longest, ends, labels)
    found, bounds[0] = Segments(bounds, columns[0], columns[1], columns[2]), 0
    for row in range(len(lengths)):
        if not best_row(favoured, row, chart, walk) > -math.inf:
            return -1
        list_row(firsts[row], lengths[row], ends, labels, twins, named, found, row)
        if (
            len(sure)
            and bounds[row + 1] > bounds[row]
            and math.isnan(sum_row(PROBABILITY, tempered, row, chart, None, found, sure))
        ):
            return -1
    return int(bounds[len(lengths)])


def decode(lattices: Sequence[Parts], named: int, decoding: Decoding, rated: bool) -> tuple[Segments, Floats | None]:
    """The best spans and, if they are to be `rated`, their probabilities."""
    parts = lattices[0]
    if len(lattices) == 1 and parts.twins == 1:
        bounds, columns = np.empty(len(parts.lengths) + 1, np.int64), np.empty((3, len(parts.token)), np.int64)
        sure = np.empty(len(parts.token) * rated)
        count = _decode(parts, named, float(decoding.bonus), 1 / decoding.temperature, bounds, columns, sure)
        if count >= 0:
            return written_segments(bounds, columns, count), sure[:count] if rated else None
    found = best_spans(lattices, named, decoding.bonus)
    return found, span_probabilities(parts, found, decoding.temperature) if rated else None
