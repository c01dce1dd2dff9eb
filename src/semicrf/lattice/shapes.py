"""Checks that a caller's arrays fit together, and names their sizes."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semicrf.errors import InputError
from semicrf.lattice.arrays import ROLES, Floats, Ints

Shape = tuple[int, ...]

# The layouts that each may have.
ARRAYS = {
    "scores": ["batch, position, L, label"],
    "token_scores": ["batch, position, role, label", "batch, position, label"],
    "length_scores": ["L + 1, label"],
    "transitions": ["label, label", "batch, position, label, label", "batch, position, L, label, label"],
    "lengths": ["batch"],
    "start_scores": ["label"],
    "end_scores": ["label"],
}
_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


def real(name: str, values: ArrayLike) -> Floats:
    """As float32 or float64."""
    try:
        array: NDArray[Any] = np.asarray(values)
        return array if array.dtype in _FLOATS else array.astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def _fit(name: str, shape: Shape, sizes: dict[str, int]) -> dict[str, int]:
    """`sizes`, with those that the shape adds."""
    for layout in ARRAYS[name]:
        axes, found = layout.split(", "), dict(sizes)
        if len(axes) == len(shape) and tuple(map(found.setdefault, axes, shape)) == shape:
            return found
    expected = " or ".join(
        "[" + ", ".join(f"{axis}={sizes[axis]}" if axis in sizes else axis for axis in layout.split(", ")) + "]"
        for layout in ARRAYS[name]
    )
    raise InputError(f"{name} has shape {shape}; expected {expected}.")


@lru_cache(maxsize=1024)
def sizes_of(*shapes: Shape | None) -> tuple[int, int | None, int, int]:
    """The batch, positions, L and labels, from the shapes of the arrays in the order of `ARRAYS`."""
    sizes, given = {"role": len(ROLES)}, dict(zip(ARRAYS, shapes, strict=True))
    for name, shape in given.items():
        if shape is not None:
            sizes = _fit(name, shape, sizes)
        if "L" in sizes or "L + 1" in sizes:
            sizes["L + 1"] = sizes.setdefault("L", sizes.get("L + 1", 0) - 1) + 1
    if "batch" not in sizes:
        raise InputError("A lattice needs scores, token_scores or lengths, to know how long its rows are.")
    if not sizes.get("label"):
        raise InputError("The arrays have no labels; expected a last axis with one entry for each label.")
    if sizes.get("L", 1) < (given["scores"] is not None or len(given["transitions"] or ()) == 5):
        raise InputError("An axis of segment lengths is empty; expected room for length 1 at least.")
    return sizes["batch"], sizes.get("position"), sizes.get("L", 0), sizes["label"]


def row_lengths(lengths: ArrayLike, batch: int, positions: int | None) -> Ints:
    given, limit = real("lengths", lengths), 2**62 if positions is None else positions
    if given.shape != (batch,):
        _fit("lengths", given.shape, {"batch": batch})
    for row, n in enumerate(given.tolist()):
        if not (0 <= n <= limit and n.is_integer()):
            most = "any size" if positions is None else positions
            raise InputError(f"lengths[{row}] is {n:g}; expected a whole number from 0 to {most}.")
    return given.astype(np.int64)
