"""Drives Numba, and spares it the work that makes a first run slow and that these kernels do not need.

The private methods overridden here only leave work out. If Numba renames one, it does that work again, and no more.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core import caching, codegen, compiler, registry
from numba.core.typing import templates
from numba.extending import lower_builtin

from semicrf.collector import collector_paused


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Optimised once. Numba does so three times, to prune reference counts."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = str(self.codegen.target_data)

    def _optimize_final_module(self) -> None:
        try:
            passes, builder = self.codegen._module_pass_manager()
            passes.run(self._final_module, builder)
        except (AttributeError, TypeError):
            super()._optimize_final_module()


class _StepLibrary(_Library):
    """Only ever linked into a kernel, so it needs no machine code of its own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with collector_paused():
            return super().compile_extra(function)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Loads a kernel without first importing all that Numba can compile, which takes longer than Numba's own import."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(AttributeError, OSError):
            found = self._load_overload(signature, context)
            # Two processes that save at the same moment can leave one's code under the other's signature.
            return found if found and found.signature.args == tuple(signature) else None
        return super().load_overload(signature, context)


def dispatcher_for(function: Callable[..., Any]) -> Callable[..., Any]:
    """Kernels run without Numba's reference counting, whose atomic operations cost more than a short row does."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    dispatcher = numba.njit(pipeline_class=_KernelCompiler, **options)(function)
    with suppress(RuntimeError):  # there is nowhere to write
        dispatcher._cache = _Cache(function)
    return dispatcher  # type: ignore[no-any-return]


@cache
def _compile_step(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    flags, typing, target = compiler.Flags(), registry.cpu_target.typing_context, registry.cpu_target.target_context
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.error_model, flags.nrt = "numpy", False
    library = _StepLibrary(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, kinds, None, flags, {}, library)


def inline_calls(handle: Callable[..., Any], function: Callable[..., Any]) -> None:
    """Make a call to `handle` in compiled code run `function`, which is compiled once for each list of types."""

    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        key = handle

        def generic(self, kinds: Any, keywords: Any) -> Any:
            return _compile_step(function, tuple(kinds)).signature

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = _compile_step(function, signature.args)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)

    templates.infer_global(handle, numba.types.Function(Typing))
    lower_builtin(handle, numba.types.VarArg(numba.types.Any))(lower)
