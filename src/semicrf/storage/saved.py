"""A model as settings and arrays."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class Saved(NamedTuple):
    settings: dict[str, Any]
    arrays: Arrays


def pack_strings(strings: Iterable[str]) -> NDArray[np.uint8]:
    """Strings as an array, for safetensors: the bytes of a JSON list."""
    return np.frombuffer(json.dumps(list(strings), separators=(",", ":")).encode(), np.uint8)


def unpack_strings(array: NDArray[np.uint8]) -> list[str]:
    return [str(string) for string in json.loads(array.tobytes())]


def check_shapes(arrays: Arrays, **shapes: tuple[int | str, ...]) -> None:
    """Raise ValueError unless the arrays have these shapes. Axes of one name must be of one size."""
    sizes: dict[int | str, int] = {}
    for name, shape in shapes.items():
        found = arrays[name].shape
        expected = tuple(
            sizes.setdefault(axis, size) if isinstance(axis, str) else axis
            for axis, size in zip(shape, found, strict=True)
        )
        if found != expected:
            raise ValueError(f"{name} has shape {found}, not {expected}")
