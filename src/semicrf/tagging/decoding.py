"""From lattice parts to spans and their probabilities."""

import math
from dataclasses import dataclass

from semicrf.lattice import inference
from semicrf.lattice.arrays import Floats, Parts
from semicrf.lattice.kernels import Segments


@dataclass(frozen=True)
class Decoding:
    bonus: float = 0.0  # for each span other than O; it changes the chosen path, and no probability
    temperature: float = 1.0  # divides every score; it changes the probabilities, and not the chosen path

    def __post_init__(self) -> None:
        if not (math.isfinite(self.bonus) and 0 < self.temperature < math.inf):
            raise ValueError("the bonus must be finite, and the temperature positive")


def best_spans(parts: Parts, named: int, bonus: float) -> Segments:
    """The segments of each best path whose label is one of the first `named`."""
    if bonus:
        parts = parts._replace(length=parts.length.copy())
        parts.length[:, :named] += bonus
    return inference.best_paths(parts, below=named)


def span_probabilities(parts: Parts, spans: Segments, temperature: float) -> Floats:
    return inference.segment_probabilities(parts._replace(scale=1 / temperature), spans)
