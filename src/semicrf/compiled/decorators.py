"""The two ways in which a function is compiled: as a kernel that Python calls, or as a step of one."""

import sys
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from semicrf.compiled.compiler import dispatcher_for, inline_calls

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _source_digest(module_name: str) -> int:
    """A checksum of a module's source, and of the package's modules whose names it has imported."""
    module = sys.modules[module_name]
    homes = {getattr(value, "__module__", None) for value in vars(module).values()}
    imported = sorted(home for home in homes if isinstance(home, str) and home.startswith("semicrf."))
    digests = [_source_digest(home) for home in imported if home != module_name]
    return zlib.crc32(Path(str(module.__file__)).read_bytes() + repr(digests).encode())


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk. To compiled code, it is a step."""

    @cache
    def compiled() -> Callable[..., Any]:
        # Numba's cache is keyed by name and notices edits to the kernel's own file only, not to its steps in others.
        function.__qualname__ = f"{function.__name__}_{_source_digest(function.__module__):08x}"
        return dispatcher_for(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled()(*arguments)

    inline_calls(call, function)
    return cast(Function, call)


def step(function: Function) -> Function:
    """Compile into the kernels that call it. Python may call it too, if it only calls kernels and such steps."""
    inline_calls(function, function)
    return function
