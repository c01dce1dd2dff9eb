"""`TensorLattice`: a lattice whose scores are tensors."""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from importlib.metadata import PackageNotFoundError, version
from typing import Any, ParamSpec, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semicrf.lattice import Lattice, RankedPath
from semicrf.lattice.arrays import ROLES, SINGLE, Floats, Ints
from semicrf.lattice.assembly import MaxLength
from semicrf.lattice.inference import spans_by_row
from semicrf.lattice.paths import SpanRows, assemble_segments
from semicrf.lattice.shapes import Shape
from semicrf.nn.autograd import Constant, LogPartition, Marginals, Question, counts_of, wanted_shapes
from semicrf.nn.engine import SPAN, TOKEN, TRANSITIONS, Engine, Known, Scores, device_of
from semicrf.nn.host import HostEngine
from semicrf.spans import Span

Lengths = Tensor | Sequence[int] | NDArray[np.integer[Any]] | None
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_OLDEST_TRITON = (3, 6)


def uncompiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keep `torch.compile` out of a function that calls the kernels, without importing the compiler otherwise."""

    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        chosen: Callable[Arguments, Result] = function
        if torch.compiler.is_compiling():
            chosen = torch.compiler.disable(function)  # type: ignore[no-untyped-call]
        return chosen(*arguments, **options)

    return call


def on_host(lengths: Lengths) -> Any:
    return lengths.numpy(force=True) if isinstance(lengths, Tensor) else lengths


@cache
def _has_triton() -> bool:
    try:
        return tuple(map(int, version("triton").split(".")[:2])) >= _OLDEST_TRITON
    except PackageNotFoundError:
        return False


def suits_triton(device: torch.device) -> bool:
    return device.type == "cuda" and _has_triton()


def _engine_for(scores: Scores, lengths: Any, max_length: MaxLength, twins: int) -> Engine:
    if suits_triton(device_of(scores)) and (scores.transitions is None or scores.transitions.ndim < 5):
        from semicrf.nn.gpu.engine import TritonEngine

        if (engine := TritonEngine(scores, lengths, max_length, twins)).fits:
            return engine
    return HostEngine(scores, lengths, max_length, twins)


class TensorLattice:
    """The lattice of a layer, with the methods of `semicrf.Lattice`. It is worked out where its scores are."""

    @uncompiled
    def __init__(self, scores: Scores, lengths: Lengths = None, max_length: MaxLength = None, twins: int = 1) -> None:
        self._scores, self.engine = scores, _engine_for(scores, on_host(lengths), max_length, twins)
        self.rows = self.engine.rows

    def _plain(self) -> Lattice:
        return Lattice.of_parts(self.engine.parts, torch.get_num_threads())

    @uncompiled
    def log_loss(self, known: Known, share: float | None = None, *, strict: bool = True) -> Tensor:
        """log Z less the score of what is known. The arguments are as in `Question`."""
        shapes = wanted_shapes(self._scores) if torch.is_grad_enabled() else None
        question = Question(self.engine, known, strict, share, shapes)
        result: Tensor = LogPartition.apply(question, *self._scores)  # type: ignore[no-untyped-call]
        return result

    def _shape(self, size: int) -> Shape:
        """Of a part that has `size` scores for each position and label."""
        bulk = next(given for given in (self._scores.scores, self._scores.token_scores) if given is not None)
        return (*bulk.shape[:2], size, bulk.shape[-1])

    @uncompiled
    def _counts(self, part: int, size: int) -> Tensor:
        counts: Tensor = Marginals.apply(self.engine, part, self._shape(size), *self._scores)  # type: ignore[no-untyped-call]
        return counts if self.rows.twins == 1 else torch.unflatten(counts, -1, (-1, self.rows.twins)).sum(dim=-1)

    def log_partition(self) -> Tensor:
        """log Z, `[batch]`."""
        return self.log_loss(None)

    @uncompiled
    def log_prob(self, spans: SpanRows, *, outside: int | None = None) -> Tensor:
        """`[batch]`: the log probability of each row's path. Tokens in no span take the label `outside`."""
        return -self.log_loss(assemble_segments(spans, self.rows, whole_paths=True, outside=outside), strict=False)

    @uncompiled
    def marginals(self) -> Tensor:
        """`[batch, start, length - 1, label]`, for the lengths that are scored whole."""
        return self._counts(SPAN, self.rows.longest if self._scores.scores is None else self._scores.scores.shape[2])

    def token_marginals(self, *, roles: bool = False) -> Tensor:
        """`[batch, position, label]`, or with `roles` `[batch, position, role, label]`."""
        by_role = self._counts(TOKEN, len(ROLES))
        return by_role if roles else by_role.sum(dim=2)

    @torch.no_grad()
    def chain_marginals(self) -> tuple[Tensor, Tensor]:
        """In a chain, those of `[position, tag]` and `[position, previous, tag]`, in float64 and with no derivative."""
        singles, pairs = (
            counts_of(self.engine, part, self._shape(size), self._scores, np.float64).flatten(0, 1)
            for part, size in ((TOKEN, len(ROLES)), (TRANSITIONS, self.rows.labels))
        )
        return singles[:, SINGLE], pairs

    def constant(self, values: Floats, bounds: Ints) -> list[Tensor]:
        """Values that were worked out from this lattice, by row, as tensors that refuse to be differentiated."""
        joined: Tensor = Constant.apply(values, *self._scores)  # type: ignore[no-untyped-call]
        return list(torch.split(joined, np.diff(bounds).tolist()))

    @uncompiled
    def span_probabilities(self, spans: SpanRows) -> list[Tensor]:
        """For each row, the probability of each `(start, end, label)`. They have no derivative."""
        segments = assemble_segments(spans, self.rows, whole_paths=False)
        return self.constant(self.engine.segment_probabilities(segments), segments.bounds)

    @uncompiled
    def best(self) -> list[list[Span[int]]]:
        return spans_by_row(self.engine.best_paths())

    @uncompiled
    def top_k(self, k: int) -> list[list[RankedPath]]:
        return self._plain().top_k(k)

    @uncompiled
    def sample(self, count: int = 1, *, seed: int | None = None) -> list[list[list[Span[int]]]]:
        return self._plain().sample(count, seed=seed)
