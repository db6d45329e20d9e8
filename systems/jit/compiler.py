"""Compiles a tree of small kernels as one unit.

Left to itself, numba optimises and generates machine code for every function together with all
that it calls, so each level of calls repeats the work of the levels below. Here an inner kernel is
only translated, and the entry kernel is optimised once, whole, which is several times quicker.

This leans on numba's internals, so `pyproject.toml` allows only versions it has been run on.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from llvmlite import binding
from numba import config, types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from footfall.components.errors import FootfallError
from footfall.systems.jit import c_wrapper
from footfall.systems.jit.lowering import KernelLowering

# All the others count, so one that a later numba adds can only cost a compilation.
_NO_EFFECT_ON_CODE = re.compile(
    r"CUDA|THREAD|CACHE|WARN|DUMP|GDB_BINARY|COLOR_SCHEME|SHOW_HELP|DISABLE_JIT"
)


def _read_numba_settings() -> dict[str, Any]:
    config.reload_config()
    settings = sorted(vars(config).items())
    return {
        name: it for name, it in settings if name.isupper() and not _NO_EFFECT_ON_CODE.search(name)
    }


_NUMBA_SETTINGS = _read_numba_settings()
_LLVMLITE_SETTINGS = sorted(each for each in os.environ.items() if each[0].startswith("LLVMLITE_"))

SETTINGS_KEY = repr((_NUMBA_SETTINGS, _LLVMLITE_SETTINGS))


def require_jit() -> None:
    if config.DISABLE_JIT:
        raise FootfallError(
            "NUMBA_DISABLE_JIT is set, but Footfall has kernels to compile; unset it, "
            "or first run `footfall compile` without it"
        )


@contextmanager
def import_time_settings() -> Iterator[None]:
    """For compiling. The program's own numba code gets its current settings back afterwards."""
    current = _read_numba_settings()
    require_jit()
    vars(config).update(_NUMBA_SETTINGS)
    try:
        yield
    finally:
        vars(config).update(current)


Function = Callable[..., Any]

# With bounds checks, an overrun is an IndexError rather than a crash or a quiet wrong answer.
IS_CHECKED = os.environ.get("FOOTFALL_CHECKED", "") not in ("", "0")
_SIGNATURES: dict[tuple[Any, ...], Any] = {}


class _UnlinkedLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Holds one function's code and a list of those it calls. Only an entry links them."""

    def finalize(self) -> None:
        self._finalized = True

    def _optimize_functions(self, module: Any) -> None:
        """Tidied once here, rather than in every entry that it is linked into."""
        module.data_layout = self._codegen._data_layout
        passes, tuning = (
            binding.create_new_module_pass_manager(),
            binding.create_pipeline_tuning_options(0),
        )
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, binding.create_pass_builder(self._codegen._tm, tuning))


@register_pass(mutates_CFG=False, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):  # type: ignore[misc]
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
    """Object code, for `gateway.load`."""
    with _caching_signatures():
        callee = _translate(function, kinds, False)
        module = binding.parse_assembly(str(c_wrapper.build(name, callee)))
    for library in _linked_libraries(callee.library, {}):
        module.link_in(_module_of(library), preserve=True)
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
def _caching_signatures() -> Iterator[None]:
    """Inference asks what the same few sums give, again and again."""
    typing = cpu_target.typing_context
    resolve = typing.resolve_function_type

    def resolve_cached(function: Any, kinds: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, types.Function):
            return resolve(function, kinds, keywords)
        if (key := (function, *kinds)) not in _SIGNATURES:
            _SIGNATURES[key] = resolve(function, kinds, keywords)
        return _SIGNATURES[key]

    typing.resolve_function_type = resolve_cached
    try:
        yield
    finally:
        del typing.resolve_function_type


def _linked_libraries(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    """numba's own libraries have linked what they need already."""
    if library not in found:
        found[library] = None
        for callee in library._linking_libraries if isinstance(library, _UnlinkedLibrary) else ():
            _linked_libraries(callee, found)
    return found


def _module_of(library: Any) -> Any:
    is_ours = isinstance(library, _UnlinkedLibrary)
    return library._final_module if is_ours else library._get_module_for_linking()


def register_kernel(name: Function, choose: Callable[[Any], Function], always_inline: bool) -> None:
    """Let kernels call `name`, which runs the function that `choose` picks for the first
    argument's type."""

    class KernelTyping(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(name)

        def generic(self, arguments: tuple[Any, ...], keywords: object) -> Any:
            kinds = tuple(_widened(kind) for kind in arguments)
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


def _widened(kind: Any) -> Any:
    """One version of a kernel serves every width of integer, and every constant."""
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


@cache
def _translate(function: Function, kinds: tuple[Any, ...], always_inline: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", always_inline
    flags.boundscheck = IS_CHECKED
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _UnlinkedLibrary(target.codegen(), function.__qualname__)
    return compiler.compile_extra(
        typing, target, function, kinds, None, flags, {}, library, _KernelCompiler
    )
