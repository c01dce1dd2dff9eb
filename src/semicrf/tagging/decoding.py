"""From lattice parts to spans and their probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from semicrf.lattice import inference, joint
from semicrf.lattice.arrays import Floats, Parts
from semicrf.lattice.kernels import Segments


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
