"""Launches the Triton kernels. Of all that they work out, only results come to the host: totals and paths."""

import copy
import math
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch
import triton.language as tl
from numpy.typing import NDArray
from torch import Tensor

from semicrf.lattice import inference
from semicrf.lattice.arrays import ROLES, Floats, Ints, Parts
from semicrf.lattice.assembly import MaxLength, caps_of, length_limits, longest_whole
from semicrf.lattice.kernels import Segments
from semicrf.lattice.shapes import Shape, row_lengths, sizes_of
from semicrf.nn.engine import Known, Scores, Shapes, Sums, device_of, widened
from semicrf.nn.gpu.cells import STATES, Cells, Layout, Tiling
from semicrf.nn.gpu.counting import count
from semicrf.nn.gpu.passes import sweep
from semicrf.nn.gpu.segments import take_paths, weigh_segments
from semicrf.nn.host import HostEngine

LARGEST_TILE = 8192  # cells that a block of threads holds at once; neither L nor the labels may pass it
_CELLS_IN_A_WARP, _MOST_WARPS = 128, 16
# Nothing is rescaled here, so float64 keeps the digits that marginals need only while log Z is below this.
_LARGEST_TOTAL = 1e9
_NO_COUNTS = Cells(*[None] * 6)


class _Rows(NamedTuple):
    firsts: Ints
    lengths: Ints
    positions: int
    labels: int
    twins: int
    longest: int


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


@lru_cache(maxsize=64)
def _plan(caps: tuple[int, ...], longest: int, device: torch.device) -> tuple[Tensor, Tiling, int]:
    """The length part with no scores but the caps, the tiling, and how many warps share a tile."""
    limits = length_limits(caps, longest)[:, : len(caps)]
    tail, every = int(limits[-1].max() == 0), _power_of_two(len(caps))
    depth = _power_of_two(longest + tail)
    width = min(max(LARGEST_TILE // max(depth, every), 1), every)
    warps = min(max(width * max(depth, every) // _CELLS_IN_A_WARP, 1), _MOST_WARPS)
    return torch.tensor(limits, dtype=torch.float32, device=device), Tiling(longest, tail, depth, every, width), warps


def _layout(labels: int, shapes: Shapes) -> Layout:
    span, transitions, token, length = (shape or () for shape in shapes[:4])
    roles = len(ROLES) if len(token) == 4 else 1
    return Layout(labels, span[2] if span else 0, int(len(transitions) == 4), roles, length[0] if length else 1)


def _shapes(tensors: Sequence[Tensor | None]) -> list[Shape | None]:
    return [None if tensor is None else tensor.shape for tensor in tensors]


def _in_range(totals: Floats) -> bool:
    return all(abs(total) < _LARGEST_TOTAL or total == -math.inf for total in totals.ravel().tolist())


class TritonEngine:
    """A total that is NaN or out of range sends the batch to the host, which names the bad score or rescales."""

    def __init__(self, scores: Scores, lengths: Any, max_length: MaxLength, twins: int) -> None:
        self.device = device = device_of(scores)
        span, transitions, token, length, start, end = shapes = _shapes(scores)
        batch, n, scored, labels = sizes_of(span, token, length, transitions, None, start, end)
        assert n is not None
        tokens = np.full(batch, n) if lengths is None else row_lengths(lengths, batch, n)
        caps = caps_of(max_length, labels, scored if span and not token else None)
        self._limits, self._tiling, self._warps = _plan(caps, longest_whole(caps, scored, n), device)
        self.rows = _Rows(np.arange(batch) * n, tokens, batch * n, labels // twins, twins, self._tiling.longest)
        self._layout = _layout(labels, shapes)
        self._scores = Cells(*[None if given is None else widened(given).to(device).contiguous() for given in scores])
        self._real = tl.float64 if any(s is not None and s.dtype == torch.float64 for s in scores) else tl.float32
        self._rows = self._sent(np.array([n, *tokens.tolist()]))
        self._host = cache(partial(HostEngine, scores, tokens, max_length, twins))

    @property
    def fits(self) -> bool:
        return self.rows.positions > 0 and max(self._tiling.depth, self._tiling.every) <= LARGEST_TILE

    @property
    def parts(self) -> Parts:
        return self._host().parts

    def _sent(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)

    def _new(self, *shape: int, dtype: torch.dtype = torch.float64) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=self.device)

    def _launch(self, kernel: Any, grid: tuple[int, ...], scores: Cells, *others: Any) -> None:
        with torch.cuda.device(self._rows.get_device()):
            kernel[grid](scores, self._limits, self._rows, *others, num_warps=self._warps, num_stages=1)

    def _sweep(self, scores: Cells, totals: Tensor, directions: int, path: Tensor | None = None) -> Tensor:
        chart = self._new(self.rows.positions, 2, STATES.value, self._layout.labels)
        choices = None if path is None else torch.empty_like(chart, dtype=torch.int16)
        grid = (len(totals), directions)
        self._launch(sweep, grid, scores, chart, totals, choices, path, self._layout, self._tiling, self._real)
        return chart

    def _send_segments(self, segments: Segments) -> tuple[Tensor, Tensor]:
        bounds, *columns = inference.twinned(self.rows, segments)
        return self._sent(bounds), self._sent(np.stack(columns, axis=1))

    def _take_paths(
        self, paths: tuple[Tensor, Tensor], totals: Tensor, weights: Tensor | None, counts: Cells, into: Layout
    ) -> None:
        others = (totals, weights, counts, self._layout, into, self._tiling)
        self._launch(take_paths, (len(totals),), self._scores, *paths, *others)

    def sums(self, known: Known, shapes: Shapes | None) -> Sums:
        totals, lattices, paths = self._new(2, len(self.rows.lengths)), [self._scores], None
        if isinstance(known, Segments):
            self._take_paths(paths := self._send_segments(known), totals[1], None, _NO_COUNTS, self._layout)
        elif known is not None:
            lattices.append(self._scores._replace(mask=self._sent(known.repeat(self.rows.twins, axis=2))))
        charts = [self._sweep(own, totals[at], 2 if shapes else 1) for at, own in enumerate(lattices)]
        if not _in_range(found := totals.numpy(force=True)[: 1 + (known is not None)]):
            return self._host().sums(known, shapes)

        def gradients(outer: Tensor, factor: float, dtype: type) -> list[Tensor | None]:
            assert shapes
            weights, into = outer.expand(totals.shape[1]).double() * factor, _layout(self._layout.labels, shapes)
            counts = Cells(*[shape and totals.new_zeros(shape) for shape in shapes])  # type: ignore[arg-type]
            grid = (self.rows.positions, -(-self._layout.labels // self._tiling.width))
            for at, (own, chart) in enumerate(zip(lattices, charts, strict=True)):
                others = (-weights if at else weights, counts, self._layout, into, self._tiling, self._real)
                self._launch(count, grid, own, chart, totals[at], *others)
            if paths:
                self._take_paths(paths, totals[1], weights, counts, into)
            return list(counts[: len(shapes)])

        return Sums(found[0].copy(), None if known is None else found[1].copy(), gradients)

    def path_scores(self, paths: Segments) -> Floats:
        totals = self._new(len(self.rows.lengths))
        self._take_paths(self._send_segments(paths), totals, None, _NO_COUNTS, self._layout)
        return totals.numpy(force=True)

    def best_paths(self) -> Segments:
        totals, path = self._new(len(self.rows.lengths)), self._new(self.rows.positions, 2, dtype=torch.int32)
        self._sweep(self._scores, totals, 1, path)
        if not _in_range(scores := totals.numpy(force=True)):
            return self._host().best_paths()
        inference.require_paths(scores)
        ends, labels = path.numpy(force=True).T.copy()
        return inference.walked_segments(self.rows, self.rows.firsts, self.rows.lengths, ends, labels)

    def segment_probabilities(self, segments: Segments) -> Floats:
        totals, answers = self._new(len(self.rows.lengths)), self._new(len(segments.starts))
        chart = self._sweep(self._scores, totals, 2)
        others = (chart, answers, _NO_COUNTS, self._layout, self._tiling)
        self._launch(weigh_segments, (len(totals),), self._scores, *self._send_segments(segments), *others)
        if not _in_range(log_z := totals.numpy(force=True)):
            return self._host().segment_probabilities(segments)
        inference.require_paths(log_z)
        probabilities: Floats = np.exp(np.minimum(answers.numpy(force=True) - log_z[inference.rows_of(segments)], 0))
        return probabilities

    def moved(self, part: int, change: Tensor) -> Self:
        moved, cells = copy.copy(self), list(self._scores)
        given = cells[part]
        cells[part] = (
            change if given is None else change + (given[:, :, None] if given.ndim == 3 else given)
        ).contiguous()
        moved._scores, moved._layout = Cells(*cells), _layout(self._layout.labels, _shapes(cells))
        moved._real, moved._host = tl.float64, cache(lambda: self._host().moved(part, change))
        return moved
