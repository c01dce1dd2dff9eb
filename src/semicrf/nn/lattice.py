"""`TensorLattice`: a lattice whose scores are tensors."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semicrf.lattice import Lattice, RankedPath
from semicrf.lattice.arrays import Parts
from semicrf.lattice.assembly import MaxLength, SpanRows, assemble, assemble_segments
from semicrf.lattice.kernels import Segments
from semicrf.nn.autograd import Constant, LogPartition, Marginals, Question, Scores, precision
from semicrf.spans import Span

Lengths = Tensor | Sequence[int] | NDArray[np.integer[Any]] | None
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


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


def _array(tensor: Tensor | None) -> NDArray[Any] | None:
    return None if tensor is None else (tensor.float() if tensor.element_size() < 4 else tensor).numpy(force=True)


class TensorLattice:
    """The lattice of a layer, with the methods of `semicrf.Lattice`. Its sums are taken in float64 on the CPU."""

    @uncompiled
    def __init__(self, scores: Scores, lengths: Lengths = None, max_length: MaxLength = None, twins: int = 1) -> None:
        self._scores = scores
        arrays = map(_array, scores)
        self.parts = assemble(*arrays, lengths=on_host(lengths), max_length=max_length, dtype=precision(scores))
        if twins > 1:
            self.parts = self.parts._replace(twins=twins)

    def _plain(self) -> Lattice:
        return Lattice.of_parts(self.parts, torch.get_num_threads())

    @uncompiled
    def log_loss(self, known: Segments | Parts | None, share: float | None = None, *, strict: bool = True) -> Tensor:
        """log Z less the score of what is known. The arguments are as in `Question`."""
        counting = torch.is_grad_enabled() and True in [s.requires_grad for s in self._scores if s is not None]
        question = Question(self.parts, known, strict, share, counting)
        result: Tensor = LogPartition.apply(question, *self._scores)  # type: ignore[no-untyped-call]
        return result

    @uncompiled
    def _counts(self, parts: Parts, part: str) -> Tensor:
        counts: Tensor = Marginals.apply(parts, part, *self._scores)  # type: ignore[no-untyped-call]
        if parts.twins > 1:
            counts = torch.unflatten(counts, -1, (-1, parts.twins)).sum(dim=-1)
        bulk = next(given for given in (self._scores.scores, self._scores.token_scores) if given is not None)
        return counts.reshape(*bulk.shape[:2], *counts.shape[1:])

    def log_partition(self) -> Tensor:
        """log Z, `[batch]`."""
        return self.log_loss(None)

    @uncompiled
    def log_prob(self, spans: SpanRows, *, outside: int | None = None) -> Tensor:
        """`[batch]`: the log probability of each row's path. Tokens in no span take the label `outside`."""
        return -self.log_loss(assemble_segments(spans, self.parts, whole_paths=True, outside=outside), strict=False)

    @uncompiled
    def marginals(self) -> Tensor:
        """`[batch, start, length - 1, label]`, for the lengths that are scored whole."""
        parts = self.parts
        if self._scores.scores is None:
            shape = (len(parts.token), len(parts.length) - 1, parts.token.shape[2])
            parts = parts._replace(span=np.zeros(shape, parts.token.dtype))
        return self._counts(parts, "span")

    def token_marginals(self, *, roles: bool = False) -> Tensor:
        """`[batch, position, label]`, or with `roles` `[batch, position, role, label]`."""
        by_role = self._counts(self.parts, "token")
        return by_role if roles else by_role.sum(dim=2)

    def constant(self, rows: Sequence[NDArray[Any]]) -> list[Tensor]:
        """Arrays that were worked out from this lattice, as tensors that refuse to be differentiated."""
        joined: Tensor = Constant.apply(np.concatenate([np.zeros(0), *rows]), *self._scores)  # type: ignore[no-untyped-call]
        return list(torch.split(joined, [len(row) for row in rows]))

    @uncompiled
    def span_probabilities(self, spans: SpanRows) -> list[Tensor]:
        """For each row, the probability of each `(start, end, label)`. They have no derivative."""
        return self.constant(self._plain().span_probabilities(spans))

    @uncompiled
    def best(self) -> list[list[Span[int]]]:
        return self._plain().best()

    @uncompiled
    def top_k(self, k: int) -> list[list[RankedPath]]:
        return self._plain().top_k(k)

    @uncompiled
    def sample(self, count: int = 1, *, seed: int | None = None) -> list[list[list[Span[int]]]]:
        return self._plain().sample(count, seed=seed)
