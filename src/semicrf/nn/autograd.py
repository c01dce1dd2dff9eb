"""The one autograd function. The gradient of log Z is the marginals, which the kernels already give."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from semicrf.errors import InputError
from semicrf.lattice import inference
from semicrf.lattice.arrays import NO_COUNTS, Counts, Parts
from semicrf.lattice.kernels import Segments


class Scores(NamedTuple):
    """As the arguments of `semicrf.Lattice` with the same names."""

    scores: Tensor | None
    transitions: Tensor | None
    token_scores: Tensor | None = None
    length_scores: Tensor | None = None
    start_scores: Tensor | None = None
    end_scores: Tensor | None = None


def _gradients(counts: Counts, inputs: Scores, weights: Tensor, labels: int) -> list[Tensor | None]:
    """The rows' counts, weighted, in the shape of each input."""
    token, span, length, transitions, start, end = (torch.from_numpy(count[..., :labels]) for count in counts)
    gradients: list[Tensor | None] = []
    for name, given, count in zip(Scores._fields, inputs, (span, transitions, token, length, start, end), strict=True):
        if given is None or not given.requires_grad:
            gradients.append(None)
            continue
        if given.ndim > 2:
            count = count.sum(1) if name == "token_scores" and given.ndim == 3 else count
            gradient = count.reshape(given.shape) * weights.view(-1, *[1] * (given.ndim - 1))
        else:
            gradient = torch.tensordot(weights, count, 1)
            if name == "length_scores":  # where a cap widened L, the last row was repeated
                gradient = torch.cat([gradient[: len(given) - 1], gradient[len(given) - 1 :].sum(0, keepdim=True)])
        gradients.append(gradient.reshape(given.shape).to(given))
    return gradients


def _refuse_forbidden(parts: Parts, paths: Segments, row: int) -> None:
    """Name the first segment of the row's path that scores -inf, by scoring each in turn."""
    alone = parts._replace(firsts=parts.firsts[row : row + 1], lengths=parts.lengths[row : row + 1])

    for last in range(paths.bounds[row], paths.bounds[row + 1]):
        if inference.path_scores(alone, paths._replace(bounds=np.array([last, last + 1])))[0] == -np.inf:
            span = tuple(int(column[last]) for column in paths[1:])
            raise InputError(f"Row {row}: the layer forbids the gold span {span}: it is too long, or may not be there.")


class LogPartition(torch.autograd.Function):
    """log Z of each row, less the score of its path if `paths` are given. `parts` holds the values of `inputs`."""

    @staticmethod
    def forward(ctx: Any, parts: Parts, paths: Segments | None, differentiate: bool, *inputs: Tensor | None) -> Tensor:
        threads = torch.get_num_threads()
        if differentiate:
            result, ctx.counts = inference.expected_counts(parts, threads)
        else:
            result, ctx.counts = inference.log_partition(parts, threads), NO_COUNTS
        if paths is not None:
            gold = inference.path_scores(parts, paths, ctx.counts)
            for row in np.flatnonzero(gold == -np.inf).tolist():
                _refuse_forbidden(parts, paths, row)
            result -= gold
        ctx.labels = parts.transitions.shape[2]
        ctx.save_for_backward(*inputs)
        like = max((given for given in inputs if given is not None), key=lambda given: given.element_size())
        return torch.from_numpy(result).to(like.device, torch.promote_types(like.dtype, torch.float32))

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise NotImplementedError("The lattice has no second derivative; call backward without create_graph.")
        weights = outer[0].cpu().double()
        return None, None, None, *_gradients(ctx.counts, Scores(*ctx.saved_tensors), weights, ctx.labels)
