"""The two ways in which a function is compiled: as a kernel that Python calls, or as a step of one."""

import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels work in arrays that the caller allocates, so they run without Numba's reference counting (`_nrt`), whose
# atomic operations would cost more than a short row's arithmetic.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


# Numba compiles a step anew for a literal argument. Passing this in place of 0 spares that.
ZERO = cast(int, np.int64(0))


@cache
def _source_digest(module_name: str) -> int:
    """A checksum of a module's source, and of the package's modules whose names it has imported."""
    module = sys.modules[module_name]
    homes = {getattr(value, "__module__", None) for value in vars(module).values()}
    imported = sorted(home for home in homes if isinstance(home, str) and home.startswith("semicrf."))
    digests = [_source_digest(home) for home in imported if home != module_name]
    return zlib.crc32(Path(str(module.__file__)).read_bytes() + repr(digests).encode())


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk if there is anywhere to write it."""
    # Numba's cache is keyed by name and notices edits to the kernel's own file only, not to its steps in others.
    function.__qualname__ += f"_{_source_digest(function.__module__):08x}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))


def step(function: Function) -> Function:
    """Compile into the kernels that call it. Python cannot call a step."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
