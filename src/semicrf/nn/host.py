"""Runs the CPU kernels for the layers. Scores on another device are copied here."""

import copy
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from semicrf.lattice import inference
from semicrf.lattice.arrays import ROLES, Counts, Floats, Parts
from semicrf.lattice.assembly import MaxLength, assemble
from semicrf.lattice.copying import weigh_counts
from semicrf.lattice.kernels import Segments
from semicrf.lattice.masks import masked
from semicrf.nn.engine import TRANSITIONS, Known, Scores, Shapes, Sums, precision, widened


def _gradients(counts: Counts, shapes: Shapes, outer: Tensor, factor: float, dtype: type) -> list[Tensor | None]:
    token, span, length, transitions, start, end = counts
    rows, width = start.shape
    weights = np.array(outer.tolist() if outer.ndim else [outer.item()] * rows, float) * factor
    gradients: list[Tensor | None] = []
    for shape, count in zip(shapes, (span, transitions, token, length, start, end), strict=True):
        if shape is None:
            gradients.append(None)
            continue
        gradient: Floats = np.zeros(tuple(shape), dtype)
        if gradient.size and count.size:
            folded = len(ROLES) if count is token and gradient.ndim == 3 else 1
            total = gradient.reshape(rows if gradient.ndim > 2 else 1, -1, gradient.shape[-1])
            weigh_counts(count.reshape(rows, -1, folded, width), weights, total)
        gradients.append(torch.from_numpy(gradient))
    return gradients


class HostEngine:
    device = torch.device("cpu")

    def __init__(self, scores: Scores, lengths: Any, max_length: MaxLength, twins: int) -> None:
        arrays = [None if given is None else widened(given).numpy(force=True) for given in scores]
        parts = assemble(*arrays, lengths=lengths, max_length=max_length, dtype=precision(scores))
        self.rows = self.parts = parts if twins == 1 else parts._replace(twins=twins)
        self._threads = torch.get_num_threads()

    def _sum(self, parts: Parts, counting: bool) -> tuple[Floats, Any]:
        if counting:
            return inference.expected_counts(parts, self._threads)
        return inference.log_partition(parts, self._threads), None

    def sums(self, known: Known, shapes: Shapes | None) -> Sums:
        (log_z, counts), gold = self._sum(self.parts, shapes is not None), None
        if isinstance(known, Segments):
            gold = inference.path_scores(self.parts, known, counts)
        elif known is not None:
            gold, wanted = self._sum(masked(self.parts, known), shapes is not None)
            counts = counts and Counts(*map(np.subtract, counts, wanted))
        return Sums(log_z, gold, partial(_gradients, counts, shapes or ()))

    def path_scores(self, paths: Segments) -> Floats:
        return inference.path_scores(self.parts, paths)

    def best_paths(self) -> Segments:
        return inference.best_paths(self.parts, self._threads)

    def segment_probabilities(self, segments: Segments) -> Floats:
        return inference.segment_probabilities(self.parts, segments, self._threads)

    def moved(self, part: int, change: Tensor) -> Self:
        name, moved = ("span", "transitions", "token")[part], copy.copy(self)
        given, cells = getattr(self.parts, name), change.flatten(0, 1).numpy(force=True)
        cells = cells[:, None] if part == TRANSITIONS else cells
        scores = np.zeros((*cells.shape[:-1], given.shape[-1]))
        scores[..., : cells.shape[-1]] = cells
        changed: dict[str, Any] = {name: scores + given if given.size else scores}
        moved.rows = moved.parts = self.parts._replace(**changed)
        return moved
