"""`TensorLattice`: a lattice whose scores are tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semicrf.lattice import inference
from semicrf.lattice.assembly import MaxLength, SpanRows, assemble, assemble_segments
from semicrf.lattice.distribution import span_rows
from semicrf.lattice.kernels import Segments
from semicrf.nn.autograd import LogPartition, Scores
from semicrf.spans import Span

Lengths = Tensor | Sequence[int] | None


def _array(tensor: Tensor | None) -> NDArray[Any] | None:
    return None if tensor is None else tensor.to(torch.promote_types(tensor.dtype, torch.float32)).numpy(force=True)


class TensorLattice:
    """The lattice of a layer. Its sums are differentiable, and are taken in float64 on the CPU."""

    def __init__(self, scores: Scores, lengths: Lengths = None, max_length: MaxLength = None) -> None:
        self._scores = scores
        arrays: dict[str, Any] = {name: _array(tensor) for name, tensor in scores._asdict().items()}
        dtype = np.result_type(*(array for array in arrays.values() if array is not None)).type
        row_lengths = lengths.numpy(force=True) if isinstance(lengths, Tensor) else lengths
        self.parts = assemble(**arrays, lengths=row_lengths, max_length=max_length, dtype=dtype)

    def _sum(self, paths: Segments | None) -> Tensor:
        differentiate = torch.is_grad_enabled() and any(
            given is not None and given.requires_grad for given in self._scores
        )
        result: Tensor = LogPartition.apply(self.parts, paths, differentiate, *self._scores)  # type: ignore[no-untyped-call]
        return result

    def log_partition(self) -> Tensor:
        """log Z, `[batch]`."""
        return self._sum(None)

    def log_prob(self, spans: SpanRows, *, outside: int | None = None) -> Tensor:
        """`[batch]`: the log probability of each row's path. Tokens in no span take the label `outside`."""
        return -self._sum(assemble_segments(spans, self.parts, whole_paths=True, outside=outside))

    def best(self) -> list[list[Span[int]]]:
        """The Viterbi path of each row: every segment, with labels as indices."""
        return span_rows(inference.best_paths(self.parts, torch.get_num_threads()))
