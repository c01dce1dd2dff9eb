"""The lattice under autograd. The gradient of log Z is the marginals, which the kernels already give."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from semicrf.errors import InputError
from semicrf.lattice import inference
from semicrf.lattice.arrays import Floats, Parts
from semicrf.lattice.kernels import Segments
from semicrf.lattice.shapes import Shape
from semicrf.nn.engine import TOKEN, Engine, Known, Scores, Shapes, device_of, precision

_NUDGE = 1e-5  # balances a central difference's own error against float64's rounding


class Question(NamedTuple):
    engine: Engine  # holds the values of the inputs
    known: Known
    strict: bool  # whether a forbidden path raises, or gives infinity
    share: float | None  # with it, the answer is the rows' sum times this
    shapes: Shapes | None  # of the gradients that may be asked for


def wanted_shapes(inputs: Sequence[Tensor | None]) -> Shapes | None:
    shapes = [given.shape if given is not None and given.requires_grad else None for given in inputs]
    return shapes if any(shapes) else None


def _result(values: Any, inputs: Sequence[Tensor | None]) -> Tensor:
    """On the inputs' device, in float64 if any of them is, and otherwise in float32."""
    return torch.from_numpy(np.asarray(values, precision(inputs))).to(device_of(inputs))


def _beside(gradients: Iterable[Tensor | None], inputs: Sequence[Tensor | None]) -> list[Tensor | None]:
    """Each on its input's device. Autograd brings it to its type."""
    return [
        own if own is None or given is None or own.device == given.device else own.to(given)
        for own, given in zip(gradients, inputs, strict=True)
    ]


def _refuse_second_derivative() -> None:
    if torch.is_grad_enabled():
        raise NotImplementedError("The lattice has no second derivative; call backward without create_graph.")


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
        engine, known, strict, share, shapes = question
        result, gold, ctx.gradients = engine.sums(known, shapes)
        if gold is not None:
            if -np.inf in gold.tolist():
                if not isinstance(known, Segments):
                    raise InputError(
                        f"Row {gold.argmin()}: the layer forbids every path that has the gold spans. One is too long, "
                        "or the move into or out of it is illegal."
                    )
                if strict:
                    _refuse_forbidden(engine.parts, known, int(gold.argmin()))
                inference.require_paths(result)
            result -= gold
        ctx.factor = 1.0 if share is None else share
        ctx.save_for_backward(*inputs)
        return _result(result if share is None else sum(result.tolist()) * share, inputs)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        _refuse_second_derivative()
        inputs = ctx.saved_tensors
        return None, *_beside(ctx.gradients(outer[0], ctx.factor, precision(inputs)), inputs)


def counts_of(engine: Engine, part: int, shape: Shape, inputs: Sequence[Tensor | None], dtype: type) -> Tensor:
    """The marginals of one part, by position, even if it has no scores by position."""
    device, given = engine.device, inputs[part]
    if part != TOKEN and (given is None or given.shape != shape):
        engine = engine.moved(part, torch.zeros(shape, dtype=torch.float64, device=device))
    sums = engine.sums(None, [shape if index == part else None for index in range(len(Scores._fields))])
    inference.require_paths(sums.log_z)
    counts = sums.gradients(torch.ones((), device=device), 1.0, dtype)[part]
    assert counts is not None
    return counts


class Marginals(torch.autograd.Function):
    """`counts_of`, with a derivative.

    They are a gradient of log Z, so their own gradient is its Hessian times a vector. That is how all the counts
    change as the part moves along the vector, which a central difference in float64 gives to 1e-8 or better.
    """

    @staticmethod
    def forward(ctx: Any, engine: Engine, part: int, shape: Shape, *inputs: Tensor | None) -> Tensor:
        ctx.engine, ctx.part, dtype = engine, part, precision(inputs)
        ctx.save_for_backward(*inputs)
        counts = counts_of(engine, part, shape, inputs, dtype)
        return (counts if dtype is np.float64 else counts.float()).to(device_of(inputs))

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        _refuse_second_derivative()
        direction, shapes = outer[0].to(ctx.engine.device).double(), wanted_shapes(ctx.saved_tensors)
        sizes = torch.nn.functional.pad(direction.flatten(1).abs(), (0, 1), value=1e-300).amax(dim=1)
        nudge = direction * (_NUDGE / sizes)[:, None, None, None]
        up, down = (
            ctx.engine.moved(ctx.part, change).sums(None, shapes).gradients(sizes, 1 / (2 * _NUDGE), np.float64)
            for change in (nudge, -nudge)
        )
        changes = (None if a is None else a - b.to(a) for a, b in zip(up, down, strict=True))
        return None, None, None, *_beside(changes, ctx.saved_tensors)


class Constant(torch.autograd.Function):
    """Values that depend on `inputs` in a way that has no derivative here, so asking for one raises."""

    @staticmethod
    def forward(ctx: Any, values: Floats, *inputs: Tensor | None) -> Tensor:
        return _result(values, inputs)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> None:
        raise NotImplementedError("span_probabilities has no derivative. Train through marginals or log_prob.")
