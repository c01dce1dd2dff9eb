"""The lattice under autograd. The gradient of log Z is the marginals, which the kernels already give."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from semicrf.errors import InputError
from semicrf.lattice import inference
from semicrf.lattice.arrays import NO_COUNTS, ROLES, Counts, Floats, Parts
from semicrf.lattice.copying import weigh_counts
from semicrf.lattice.kernels import Segments

_NUDGE = 1e-5  # balances a central difference's own error against float64's rounding


class Scores(NamedTuple):
    """As the arguments of `semicrf.Lattice` with the same names."""

    scores: Tensor | None
    transitions: Tensor | None
    token_scores: Tensor | None = None
    length_scores: Tensor | None = None
    start_scores: Tensor | None = None
    end_scores: Tensor | None = None


class Question(NamedTuple):
    parts: Parts  # the values of the inputs
    known: Segments | Parts | None  # a path for each row, or a lattice of the paths that may be right
    strict: bool  # whether a forbidden path raises, or gives infinity
    share: float | None  # with it, the answer is the rows' sum times this
    counting: bool  # whether a gradient may be asked for


def _result(values: Any, inputs: Sequence[Tensor | None]) -> Tensor:
    """On the inputs' device, in float64 if any of them is, and otherwise in float32."""
    given = [tensor for tensor in inputs if tensor is not None]
    result = torch.from_numpy(np.asarray(values, precision(given)))
    return result if given[0].is_cpu else result.to(given[0].device)


def precision(inputs: Sequence[Tensor | None]) -> type:
    return np.float64 if torch.float64 in [given.dtype for given in inputs if given is not None] else np.float32


def _gradients(counts: Counts, inputs: Sequence[Tensor | None], weights: Floats) -> list[Tensor | None]:
    """The rows' counts, weighted, in the shape of each input. Autograd brings them to its type."""
    if torch.is_grad_enabled():
        raise NotImplementedError("The lattice has no second derivative; call backward without create_graph.")
    token, span, length, transitions, start, end = counts
    rows, width, dtype = len(weights), token.shape[2], precision(inputs)
    gradients: list[Tensor | None] = []
    for given, count in zip(inputs, (span, transitions, token, length, start, end), strict=True):
        if given is None or not given.requires_grad:
            gradients.append(None)
            continue
        gradient: Floats = np.zeros(tuple(given.shape), dtype)
        if gradient.size and count.size:
            folded = len(ROLES) if count is token and gradient.ndim == 3 else 1
            total = gradient.reshape(rows if gradient.ndim > 2 else 1, -1, gradient.shape[-1])
            weigh_counts(count.reshape(rows, -1, folded, width), weights, total)
        gradients.append(torch.from_numpy(gradient) if given.is_cpu else torch.from_numpy(gradient).to(given))
    return gradients


def _refuse_forbidden(parts: Parts, paths: Segments, row: int) -> None:
    """Name the first segment of the row's path that scores -inf, by scoring each in turn."""
    alone = parts._replace(firsts=parts.firsts[row : row + 1], lengths=parts.lengths[row : row + 1])
    for index in range(paths.bounds[row], paths.bounds[row + 1]):
        if inference.path_scores(alone, paths._replace(bounds=np.array([index, index + 1])))[0] == -np.inf:
            span = tuple(int(column[index]) for column in paths[1:])
            raise InputError(
                f"Row {row}: the layer forbids the gold span {span}. It is too long, or the move into or out of it "
                "is illegal. Offsets leave out masked positions."
            )


class LogPartition(torch.autograd.Function):
    """log Z of each row, less the score of what is known of it."""

    @staticmethod
    def forward(ctx: Any, question: Question, *inputs: Tensor | None) -> Tensor:
        (parts, paths, strict, ctx.share, counting), threads = question, torch.get_num_threads()
        if counting:
            result, ctx.counts = inference.expected_counts(parts, threads)
        else:
            result, ctx.counts = inference.log_partition(parts, threads), NO_COUNTS
        if isinstance(paths, Segments):
            gold = inference.path_scores(parts, paths, ctx.counts)
            if -np.inf in gold.tolist():
                if strict:
                    _refuse_forbidden(parts, paths, int(gold.argmin()))
                inference.require_paths(result)
            result -= gold
        elif paths is not None:
            gold, counts = inference.expected_counts(paths, threads)
            if -np.inf in gold.tolist():
                raise InputError(
                    f"Row {gold.argmin()}: the layer forbids every path that has the gold spans. One is too long, or "
                    "the move into or out of it is illegal."
                )
            result, ctx.counts = result - gold, Counts(*map(np.subtract, ctx.counts, counts)) if counting else NO_COUNTS
        ctx.save_for_backward(*inputs)
        return _result(result if ctx.share is None else sum(result.tolist()) * ctx.share, inputs)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        weights = outer[0].tolist() if ctx.share is None else [outer[0].item() * ctx.share] * len(ctx.counts.start)
        return None, *_gradients(ctx.counts, ctx.saved_tensors, np.array(weights, float))


class Marginals(torch.autograd.Function):
    """The counts of one part, by position.

    They are a gradient of log Z, so their own gradient is its Hessian times a vector. That is how all the counts
    change as the part moves along the vector, which a central difference in float64 gives to 1e-8 or better.
    """

    @staticmethod
    def forward(ctx: Any, parts: Parts, part: str, *inputs: Tensor | None) -> Tensor:
        log_z, counts = inference.expected_counts(parts, torch.get_num_threads())
        inference.require_paths(log_z)
        ctx.parts, ctx.part, ctx.labels = parts, part, parts.transitions.shape[2]
        ctx.save_for_backward(*inputs)
        return _result(getattr(counts, part)[..., : ctx.labels], inputs)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        parts, rows = ctx.parts, len(ctx.parts.lengths)
        scores = getattr(parts, ctx.part).astype(np.float64)
        direction = np.zeros(scores.shape)
        direction[..., : ctx.labels] = outer[0].numpy(force=True)
        by_row = direction.reshape(rows, direction.size // max(rows, 1))
        sizes = np.maximum(np.abs(by_row).max(axis=1, initial=0), 1e-300)
        by_row *= _NUDGE / sizes[:, None]
        nudged = (parts._replace(**{ctx.part: scores + sign * direction}) for sign in (1, -1))
        (_, up), (_, down) = (inference.expected_counts(moved, torch.get_num_threads()) for moved in nudged)
        change = Counts(*map(np.subtract, up, down))
        return None, None, *_gradients(change, ctx.saved_tensors, sizes / (2 * _NUDGE))


class Constant(torch.autograd.Function):
    """Values that depend on `inputs` in a way that has no derivative here, so asking for one raises."""

    @staticmethod
    def forward(ctx: Any, values: Floats, *inputs: Tensor | None) -> Tensor:
        return _result(values, inputs)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> None:
        raise NotImplementedError("span_probabilities has no derivative. Train through marginals or log_prob.")
