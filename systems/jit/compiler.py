"""Compiles a tree of small kernels as one unit, with the settings that numba had on import.

Left to itself, numba optimises and generates machine code for every function together with all
that it calls, so each level of calls repeats the work of the levels below. Here an inner kernel is
only translated, and the entry kernel is optimised once, whole, which is several times quicker.

This leans on numba's internals, so `pyproject.toml` allows only versions it has been run on.
"""

import gc
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from llvmlite import binding
from numba import config, types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from footfall.components.errors import FootfallError
from footfall.systems.jit.lowering import KernelLowering, build_wrapper

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

# With bounds checks, an overrun is an IndexError rather than a crash or a quiet wrong answer.
IS_CHECKED = os.environ.get("FOOTFALL_CHECKED", "") not in ("", "0")
_SIGNATURES: dict[tuple[Any, ...], Any] = {}
# Settings with no effect on code. Any that a later numba adds can only cost a compilation.
_IGNORED = re.compile(r"CUDA|THREAD|CACHE|WARN|DUMP|GDB_BINARY|COLOR_SCHEME|SHOW_HELP|DISABLE_JIT")
_NOTICE = "Compiling kernels. This happens once, and takes about half a minute."

_depth, _seconds = 0, 0.0
_has_announced = _always_announces = False


def _read_numba_settings() -> dict[str, Any]:
    config.reload_config()
    settings = sorted(vars(config).items())
    return {name: it for name, it in settings if name.isupper() and not _IGNORED.search(name)}


# Read once. numba rereads its own whenever it compiles, but keeps earlier translations and its
# code generator, so a later change would give code that fits no cache key.
NUMBA_SETTINGS = _read_numba_settings()
LLVMLITE_SETTINGS = sorted(each for each in os.environ.items() if each[0].startswith("LLVMLITE_"))


def require_jit() -> None:
    if config.DISABLE_JIT:
        raise FootfallError(
            "NUMBA_DISABLE_JIT is set, but Footfall has kernels to compile; unset it, "
            "or first run `footfall compile` without it"
        )


class _UnlinkedLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Holds one function's code and a list of those it calls. Only an entry links them."""

    def finalize(self) -> None:
        self._finalized = True

    def _optimize_functions(self, module: Any) -> None:
        """Simplify a function once here, rather than in every entry that it is linked into."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        tuning = binding.create_pipeline_tuning_options(0)
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, binding.create_pass_builder(self._codegen._tm, tuning))


@register_pass(mutates_CFG=False, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):  # type: ignore[misc]
    """The compiler pass that runs `KernelLowering`."""

    _name = "footfall_kernel_lowering"
    lowering_class = KernelLowering


class _KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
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
            _LoweringPass,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(each)
        passes.finalize()
        return [passes]


def compile_entry(name: str, function: Function, kinds: tuple[Any, ...]) -> bytes:
    """The object code of an entry and all that it calls. To be called under `kernel_settings`."""
    callee = _translate(function, kinds, False)
    module = binding.parse_assembly(str(build_wrapper(name, callee)))
    for part in _modules_for(callee.library, {}).values():
        module.link_in(part, preserve=True)
    # Private functions can be merged into their only caller, and dropped afterwards.
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != name:
            each.linkage = "internal"
    machine, tuning = callee.library.codegen._tm, binding.create_pipeline_tuning_options(1)
    # Level 2 takes longer and makes a tick no faster, but sight does need its loops vectorised.
    tuning.loop_unrolling, tuning.loop_vectorization = False, True
    builder = binding.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    code: bytes = machine.emit_object(module)
    return code


@contextmanager
def kernel_settings() -> Iterator[None]:
    """Give numba the settings that it had on import, and cache its type inference, for a while.

    Inference asks what the same few sums give, again and again.
    """
    current, typing = _read_numba_settings(), cpu_target.typing_context
    require_jit()
    resolve = typing.resolve_function_type

    def resolve_cached(function: Any, kinds: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, types.Function):
            return resolve(function, kinds, keywords)
        if (key := (function, *kinds)) not in _SIGNATURES:
            _SIGNATURES[key] = resolve(function, kinds, keywords)
        return _SIGNATURES[key]

    vars(config).update(NUMBA_SETTINGS)
    typing.resolve_function_type = resolve_cached
    try:
        yield
    finally:  # the program's own numba code gets its current settings back
        del typing.resolve_function_type
        vars(config).update(current)


def _modules_for(library: Any, found: dict[Any, Any]) -> dict[Any, Any]:
    """Add to `found` the LLVM module of `library` and of all that it calls, by library."""
    if not isinstance(library, _UnlinkedLibrary):  # numba's own have linked what they need
        found[library] = library._get_module_for_linking()
    elif library not in found:
        found[library] = library._final_module
        for callee in library._linking_libraries:
            _modules_for(callee, found)
    return found


def register_kernel(name: F, choose: Callable[[Any], Function], always_inline: bool) -> F:
    """Let kernels call `name`, as the function that `choose` gives for its first argument."""

    class KernelTyping(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(name)

        def generic(self, arguments: tuple[Any, ...], keywords: object) -> Any:
            # One build serves all integers, and all constants.
            plain = map(types.unliteral, arguments)
            kinds = tuple(types.int64 if isinstance(it, types.Integer) else it for it in plain)
            return _translate(choose(kinds[0]), kinds, always_inline).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = signature.args
        callee = _translate(choose(kinds[0]), kinds, always_inline)
        context.add_linking_libs([callee.library])
        if context.enable_boundscheck:  # which NUMBA_BOUNDSCHECK can decide too
            return context.call_internal(builder, callee.fndesc, signature, arguments)
        # Kernels neither raise nor check bounds, so there is no error status to pass on.
        return context.call_internal_no_propagate(builder, callee.fndesc, signature, arguments)[1]

    infer_global(name, types.Function(KernelTyping))
    lower_builtin(name, types.VarArg(types.Any))(call)
    return name


@cache
def _translate(function: Function, kinds: tuple[Any, ...], always_inline: bool) -> Any:
    """Turn one function into unoptimised LLVM code, for these argument types."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", always_inline
    flags.boundscheck = IS_CHECKED
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _UnlinkedLibrary(target.codegen(), function.__qualname__)
    return compiler.compile_extra(
        typing, target, function, kinds, None, flags, {}, library, _KernelCompiler
    )


def announce_without_terminal() -> None:
    """Print the notice even if stderr is no terminal, as a command may and a library should not."""
    global _always_announces
    _always_announces = True


@contextmanager
def compiling() -> Iterator[None]:
    """Count the time inside as compiling, and announce it once.

    The garbage collector is paused, since compiling makes millions of objects that all stay alive.
    """
    global _depth, _seconds, _has_announced
    if not _has_announced and sys.stderr and (_always_announces or sys.stderr.isatty()):
        print(_NOTICE, file=sys.stderr, flush=True)
    _has_announced, began = True, time.perf_counter()
    was_collecting = gc.isenabled()
    program_freezes = was_collecting and gc.get_freeze_count() > 0
    _depth += 1
    try:
        gc.disable()
        yield
    finally:
        if was_collecting:
            gc.freeze()
            if not program_freezes:
                gc.unfreeze()  # straight into the oldest generation, without a look at any
            gc.enable()
        _depth -= 1
        _seconds += 0.0 if _depth else time.perf_counter() - began


def is_compiling() -> bool:
    """Whether any thread is waiting for a kernel now."""
    return _depth > 0


def working_time() -> float:
    """A clock in seconds, for display only, that leaves out compiling."""
    return time.perf_counter() - _seconds
