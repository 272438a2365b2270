"""The one policy for compiling kernels.

Kernels release the GIL, never allocate and never raise: their callers own all memory. That lets
them go without Numba's reference counting.

Some of Numba's private methods are replaced, to shorten a first run. Beside each is what that run
would take longer without it, measured on the default k-means of 150 rows, which compiles for 5 s.
"""

import functools
import gc
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import codegen, compiler, extending, types
from numba.core.registry import cpu_target
from numba.core.typing import templates

from covey.kernels import CHECKED
from covey.kernels.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba checks the types inside kernels; docstrings give the shapes.
Array: TypeAlias = Any
Number: TypeAlias = Any

# In a kernel, `int` would leave a 32-bit integer as it is.
widen = cast(Callable[[Any], int], np.int64)


class _KernelCode(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that LLVM optimises once, whole. Numba's extra passes serve its reference counts."""

    def _optimize_functions(self, module: Any) -> None:  # 0.3 s
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:  # 0.15 s
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization, options.slp_vectorization = True, False
        options.loop_unrolling = False  # 0.6 s: the hot loops are as wide as they need be already
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperCode(_KernelCode):
    """Code that stays as it is until a kernel links it in."""

    def _optimize_final_module(self) -> None:  # 0.8 s
        pass

    def _finalize_final_module(self) -> None:  # 1.5 s, of machine code that nothing would call
        self._finalized = True


class _KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _KernelCode(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        # The collector would spend 0.5 s on Numba's many small objects.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    options = {
        "_nrt": False,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "boundscheck": CHECKED,
    }
    dispatcher = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **options)(function)
    dispatcher._cache = Cache(function)  # 0.2 s of every later run
    return cast(Function, dispatcher)


@functools.cache
def _compiled(function: Callable[..., Any], kinds: tuple[Any, ...], inlined: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", inlined
    flags.boundscheck = CHECKED
    typing, target = cpu_target.typing_context, cpu_target.target_context
    code = _HelperCode(target.codegen(), function.__name__)
    return compiler.compile_extra(typing, target, function, kinds, None, flags, {}, code)


def _widened(kind: Any) -> Any:
    """Signed integers and literals are all passed as int64, so that a helper's sums are too."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


def _for_kernels(body: Callable[[Any], Callable[..., Any]], inlined: bool) -> Callable[..., Any]:
    """A function that only compiled code can call. `body` picks it by its first argument's type.

    Numba's public `overload` does the same, but optimises and builds each one alone: 3.4 s.
    """

    def name(*arguments: Any) -> Any:
        raise TypeError("only kernels can call this")

    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        key = name

        def generic(self, kinds: tuple[Any, ...], keywords: Any) -> Any:
            return _compiled(body(kinds[0]), tuple(map(_widened, kinds)), inlined).signature

    templates.infer_global(name, types.Function(Typing))

    @extending.lower_builtin(name, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def _(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        result = _compiled(body(signature.args[0]), signature.args, inlined)
        context.add_linking_libs([result.library])
        if CHECKED:
            return context.call_internal(builder, result.fndesc, signature, operands)
        return context.call_internal_no_propagate(builder, result.fndesc, signature, operands)[1]

    return name


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _for_kernels(lambda kind: function, inlined=False))


def inline(function: Function) -> Function:
    """A helper for a hot loop, which LLVM must inline."""
    return cast(Function, _for_kernels(lambda kind: function, inlined=True))


def by_type(variants: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """An inline helper whose body is picked by the namedtuple class of its first argument.

    Passing functions as arguments would do the same, but would never hit the disk cache.
    """
    return _for_kernels(lambda kind: variants[kind.instance_class], inlined=True)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation by the LLVM IR that it emits."""
    return cast(Callable[..., Any], extending.intrinsic(function))
