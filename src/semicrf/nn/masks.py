"""Removes masked positions from a batch, so that their neighbours meet, and puts results back in place."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semicrf.errors import InputError
from semicrf.lattice.shapes import row_lengths
from semicrf.nn.lattice import Lengths, on_host
from semicrf.spans import Span


def flags(name: str, given: Tensor, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    if given.shape != shape:
        raise InputError(f"{name} has shape {tuple(given.shape)}; expected [batch={shape[0]}, position={shape[1]}].")
    if given.dtype != torch.bool and not ((given == 0) | (given == 1)).all():
        raise InputError(f"{name} holds values other than 0 and 1; expected true or false at each position.")
    return given.bool().numpy(force=True)


def kept_positions(inputs: Tensor, lengths: Lengths, mask: Tensor | None) -> NDArray[np.bool_]:
    """`[batch, position]`: true where a position is within its row's length and is not masked."""
    if inputs.ndim < 3:
        raise InputError(f"The input has shape {tuple(inputs.shape)}; expected [batch, position, ...].")
    batch, n = inputs.shape[:2]
    kept = np.ones((batch, n), bool) if mask is None else flags("mask", mask, (batch, n))
    return kept if lengths is None else kept & (np.arange(n) < row_lengths(on_host(lengths), batch, n)[:, None])


class Kept:
    """Moves each row's kept positions to its front. Without holes in the mask, nothing moves."""

    def __init__(self, kept: NDArray[np.bool_]) -> None:
        self.mask, self.lengths = kept, kept.sum(axis=1)
        holes = np.count_nonzero(kept[:, 1:] > kept[:, :-1])
        self._order = np.argsort(~kept, axis=1, kind="stable") if holes else None

    def _take(self, values: Tensor, order: NDArray[Any]) -> Tensor:
        return values[torch.arange(len(values))[:, None], torch.from_numpy(order)]

    def pack(self, values: Tensor) -> Tensor:
        return values if self._order is None else self._take(values, self._order)

    def pack_flags(self, name: str, given: Tensor) -> NDArray[np.bool_]:
        array = flags(name, given, self.mask.shape)
        return array if self._order is None else np.take_along_axis(array, self._order, axis=1)

    def unpack(self, values: Tensor) -> Tensor:
        return values if self._order is None else self._take(values, self._order.argsort(axis=1))

    def pack_spans(self, spans: Iterable[Iterable[Any]]) -> list[list[Any]]:
        """Spans at the caller's offsets, each cut down to the kept positions that it holds."""
        rows = [list(row) for row in spans]
        if self._order is None or len(rows) != len(self.mask):
            return rows
        before = np.pad(self.mask.cumsum(axis=1), ((0, 0), (1, 0))).tolist()
        for row, (given, places) in enumerate(zip(rows, before, strict=True)):
            for index, (start, end, label) in enumerate(given):
                if not 0 <= start < end < len(places) or places[start] == places[end]:
                    raise InputError(f"Row {row}: the span {(start, end, label)} is outside the row, or wholly masked.")
                given[index] = (places[start], places[end], label)
        return rows

    def unpack_spans(self, row: int, spans: Iterable[Span[int]]) -> list[Span[int]]:
        if self._order is None:
            return list(spans)
        order = self._order[row]
        return [Span(int(order[start]), int(order[end - 1]) + 1, label) for start, end, label in spans]
