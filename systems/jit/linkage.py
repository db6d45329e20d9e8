"""Compiles a tree of small kernels as one unit.

Left to itself, numba optimises and generates machine code for every function together with all
that it calls, so each level of calls repeats the work of the levels below. Here an inner kernel is
only translated, and the entry kernel is optimised once, whole, which is several times quicker.

This leans on numba's internals, so `pyproject.toml` allows only versions it has been run on.
"""

import gc
import os
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from footfall.systems.jit.lowering import EntryLowering, KernelLowering

Function = Callable[..., Any]

# With bounds checks, an overrun is an IndexError rather than a crash or a quiet wrong answer.
IS_CHECKED = os.environ.get("FOOTFALL_CHECKED", "") not in ("", "0")


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _InnerLibrary(_Library):
    """Holds one function's code and a list of those it calls. Only an entry links them."""

    def finalize(self) -> None:
        self._finalized = True


class _EntryLibrary(_Library):
    def add_linking_library(self, library: Any) -> None:
        if library not in self._linking_libraries:
            super().add_linking_library(library)
            for callee in library._linking_libraries if isinstance(library, _InnerLibrary) else ():
                self.add_linking_library(callee)

    def _optimize_final_module(self) -> None:
        # Private functions can be merged into their only caller, and dropped afterwards.
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        # numba's extra first round of passes serves reference counting, which kernels lack.
        passes, builder = self._codegen._module_pass_manager(opt=2)
        passes.run(self._final_module, builder)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lower(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "footfall_kernel_lowering"
    lowering_class = KernelLowering


@register_pass(mutates_CFG=False, analysis_only=False)
class _LowerEntry(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "footfall_entry_lowering"
    lowering_class = EntryLowering


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """Only the passes that kernels need: they have no closures, `with` or array expressions."""

    def define_pipelines(self) -> list[Any]:
        passes = PassManager("kernel")
        for each in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.GenericRewrites,
            untyped_passes.InlineInlinables,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            _Lower if self.state.flags.no_compile else _LowerEntry,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(each)
        passes.finalize()
        return [passes]


def compile_entry(function: Function, kinds: tuple[Any, ...]) -> Any:
    """Machine code that Python can call."""
    flags = _flags()
    flags.release_gil = True
    library = _EntryLibrary(cpu_target.target_context.codegen(), function.__qualname__)
    library.enable_object_caching()
    # Compiling makes millions of objects that all stay alive, so collecting only wastes time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _compile(function, kinds, flags, library)
    finally:
        if was_collecting:
            gc.enable()


def teach(name: Function, choose: Callable[[Any], Function], always_inline: bool) -> None:
    """Let kernels call `name`, which runs the function that `choose` picks for the first
    argument's type."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(name)

        def generic(self, arguments: tuple[Any, ...], keywords: object) -> Any:
            kinds = tuple(_widened(kind) for kind in arguments)
            return _translate(choose(kinds[0]), kinds, always_inline).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = signature.args
        callee = _translate(choose(kinds[0]), kinds, always_inline)
        context.add_linking_libs([callee.library])
        if IS_CHECKED:
            return context.call_internal(builder, callee.fndesc, signature, arguments)
        # Kernels neither raise nor check bounds, so there is no error status to pass on.
        return context.call_internal_no_propagate(builder, callee.fndesc, signature, arguments)[1]

    infer_global(name, types.Function(Typing))
    lower_builtin(name, types.VarArg(types.Any))(call)


def _widened(kind: Any) -> Any:
    """One version of a kernel serves every width of integer, and every constant."""
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


@cache
def _translate(function: Function, kinds: tuple[Any, ...], always_inline: bool) -> Any:
    flags = _flags()
    flags.no_compile = flags.no_cpython_wrapper = True
    flags.forceinline = always_inline
    library = _InnerLibrary(cpu_target.target_context.codegen(), function.__qualname__)
    return _compile(function, kinds, flags, library)


def _flags() -> Any:
    flags = compiler.Flags()
    flags.nrt, flags.error_model, flags.boundscheck = False, "numpy", IS_CHECKED
    flags.no_cfunc_wrapper = True
    return flags


def _compile(function: Function, kinds: tuple[Any, ...], flags: Any, library: Any) -> Any:
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compiler.compile_extra(*contexts, function, kinds, None, flags, {}, library, _Compiler)
