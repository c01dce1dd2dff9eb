"""Arrays for a kernel's own use, cut one after another from a buffer that each thread keeps.

A step that takes a `Room` also runs in Python, where the room is `None` and its arrays are NumPy's own.
"""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from semicrf.compiled.decorators import kernel

Room = NDArray[np.int64] | None  # the first cell says how many bytes are taken
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_KEPT = 2**26  # bytes, of which only those that are used take memory
_CACHE_LINE = 64


class _Rooms(threading.local):
    def __init__(self) -> None:
        self.room = np.empty(_KEPT // 8, np.int64)
        self.large: Room = None  # kept only until a call does not need it, since fresh memory is slow


_thread = _Rooms()


class _Full(Exception):
    pass


def empty(room: Room, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    return np.empty(shape, dtype)


def zeros(room: Room, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    return np.zeros(shape, dtype)


def _cut(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, room = signature.return_type, context.make_array(signature.args[0])(context, builder, values[0])
    sizes = zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True)
    shape = [context.cast(builder, size, given, types.intp) for size, given in sizes]
    strides = [cgutils.intp_t(kind.dtype.bitwidth // 8)]
    for size in reversed(shape):
        strides.insert(0, builder.mul(strides[0], size))
    base = builder.ptrtoint(room.data, cgutils.intp_t)
    start = builder.add(builder.add(base, builder.load(room.data)), cgutils.intp_t(_CACHE_LINE - 1))
    start = builder.and_(start, cgutils.intp_t(-_CACHE_LINE))
    taken = builder.sub(builder.add(start, strides[0]), base)
    builder.store(taken, room.data)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", taken, builder.mul(room.nitems, room.itemsize))):
        context.call_conv.return_user_exc(builder, _Full, ())
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(start, array.data.type)
    context.populate_array(array, data=data, shape=shape, strides=strides[1:], itemsize=strides[-1], meminfo=None)
    return array, strides[0]


def _define(function: Callable[..., Any]) -> None:
    def typer(room: Any, shape: Any, dtype: Any) -> Any:
        return types.Array(dtype.instance_type, len(shape), "C")

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, size = _cut(context, builder, signature, values)
        if function is zeros:
            cgutils.memset(builder, array.data, size, 0)
        return array._getvalue()

    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.Array, types.BaseTuple, types.NumberClass)(lower)


_define(empty)
_define(zeros)


def kernel_with_room(function: Callable[Concatenate[Room, Arguments], Result]) -> Callable[Arguments, Result]:
    """A kernel whose first argument is filled in. If the room runs out it starts again, so that must do no harm."""
    compiled: Callable[..., Result] = kernel(function)

    @wraps(function)
    def call(*arguments: Any) -> Result:
        room = _thread.large if _thread.large is not None else _thread.room
        while True:
            room[0] = 8
            try:
                result = compiled(room, *arguments)
            except _Full:
                size, room, _thread.large = 2 * int(room[0]), _thread.room, None
                room = np.empty(size // 8, np.int64)
            else:
                _thread.large = room if room[0] > _KEPT else None
                return result

    return call  # type: ignore[return-value]
