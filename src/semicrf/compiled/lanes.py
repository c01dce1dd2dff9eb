"""SIMD values for Numba, which does not vectorise loops as short as a label set.

Lanes hold 8 float64 (`load`) or 16 float32 (`load16`). They take `+ - * /` and comparisons, with each other or with
a number. LLVM splits them into whatever registers the processor has. Indices are not checked and do not wrap.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

Lanes: TypeAlias = Any
LANES = 8
WIDE_LANES = 16
_CACHE_LINE = 64
_INT = ir.IntType(32)


def padded(count: int, lanes: int = LANES) -> int:
    """`count` rounded up to whole lanes."""
    return -(-count // lanes) * lanes


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % _CACHE_LINE)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


register_model(LanesType)(_LanesModel)
_DOUBLES = LanesType(types.float64, LANES)
_SINGLES = LanesType(types.float32, WIDE_LANES)


def _primitive(typer: Callable[..., tuple[Any, Callable[..., Any]]]) -> Callable[..., Any]:
    """An intrinsic from a function of argument types that returns the signature and the code generator."""
    return intrinsic(typer)  # type: ignore[no-any-return]


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    """`value` as lanes: itself, or a number repeated."""
    if isinstance(given, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(lanes), None)
    first = builder.insert_element(empty, context.cast(builder, value, given, lanes.dtype), _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, lanes.count), None))


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    lanes = _lanes_among(*kinds)
    return [_spread(context, builder, value, kind, lanes) for value, kind in zip(values, kinds, strict=True)]


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    vector = arguments[0].type
    signature = ir.FunctionType(vector, [vector] * len(arguments))
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), arguments)


def _define(operation: Any, emit: Callable[[Any, Any, Any], Any], *, compares: bool = False) -> None:
    def typer(left: Any, right: Any) -> Any:
        lanes = _lanes_among(left, right)
        return LanesType(types.boolean, lanes.count) if lanes and compares else lanes

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature.args, values))

    type_callable(operation)(lambda context: typer)
    for pair in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(operation, *pair)(lower)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.lt, lambda builder, left, right: builder.fcmp_ordered("<", left, right), compares=True)
_define(operator.gt, lambda builder, left, right: builder.fcmp_ordered(">", left, right), compares=True)


def _pointer(context: Any, builder: Any, kinds: Any, values: Any, count: int) -> Any:
    """A pointer to `count` elements from `array[index]` on, where the first two values are the array and index."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    element = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(element, ir.VectorType(context.get_value_type(kinds[0].dtype), count).as_pointer())


def _convert(builder: Any, value: Any, given: Any, wanted: Any, vector: Any) -> Any:
    if given == wanted:
        return value
    return builder.fpext(value, vector) if given.bitwidth < wanted.bitwidth else builder.fptrunc(value, vector)


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes, kinds = signature.return_type, signature.args[-2:]
    value = builder.load(_pointer(context, builder, kinds, values[-2:], lanes.count), align=4)
    return _convert(builder, value, kinds[0].dtype, lanes.dtype, context.get_value_type(lanes))


@_primitive
def load(typing: Any, array: Any, index: Any) -> Any:
    return _DOUBLES(array, index), _emit_load


@_primitive
def load16(typing: Any, array: Any, index: Any) -> Any:
    return _SINGLES(array, index), _emit_load


@_primitive
def load_like(typing: Any, lanes: Any, array: Any, index: Any) -> Any:
    return lanes(lanes, array, index), _emit_load


def _filler(lanes: LanesType) -> Callable[..., Any]:
    def fill(typing: Any, number: Any) -> Any:
        return lanes(number), lambda context, builder, _, values: _spread(context, builder, values[0], number, lanes)

    return _primitive(fill)


fill, fill16 = _filler(_DOUBLES), _filler(_SINGLES)


@_primitive
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = context.get_value_type(LanesType(array.dtype, lanes.count))
        value = _convert(builder, values[2], lanes.dtype, array.dtype, vector)
        builder.store(value, _pointer(context, builder, signature.args, values, lanes.count), align=4)

    return types.none(array, index, lanes), emit


@_primitive
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_pointer(context, builder, signature.args, values, 1), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, into every level, as data

    return types.none(array, index), emit


@_primitive
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], *_operands(context, builder, signature.args[1:], values[1:]))

    return _lanes_among(chosen, otherwise)(condition, chosen, otherwise), emit


@_primitive
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "fmuladd", *_operands(context, builder, signature.args, values))

    return _lanes_among(left, right, addend)(left, right, addend), emit


@_primitive
def square_root(typing: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda context, builder, _, values: _call(builder, "sqrt", values[0])


@_primitive
def as_exponent(typing: Any, lanes: Any) -> Any:
    """The float64 whose exponent field is the low 11 bits of each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), LANES)
        shifted = builder.shl(builder.bitcast(values[0], integers), ir.Constant(integers, [52] * LANES))
        return builder.bitcast(shifted, values[0].type)

    return lanes(lanes), emit


def _chooser(comparison: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, left, right: builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


def _pairwise(emit: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def pairwise(typing: Any, left: Any, right: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, *_operands(context, builder, signature.args, values))

        return _lanes_among(left, right)(left, right), lower

    return _primitive(pairwise)


def _across(emit: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def across(typing: Any, lanes: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value, half = values[0], lanes.count // 2
            while half:
                picks = (ir.Constant(ir.VectorType(_INT, half), list(range(at, at + half))) for at in (0, half))
                value = emit(builder, *[builder.shuffle_vector(value, value, pick) for pick in picks])
                half //= 2
            return builder.extract_element(value, _INT(0))

        return lanes.dtype(lanes), lower

    return _primitive(across)


# Where either side is NaN, these two give the right-hand one.
maximum, minimum = _pairwise(_chooser(">")), _pairwise(_chooser("<"))
largest, total = _across(_chooser(">")), _across(ir.IRBuilder.fadd)
