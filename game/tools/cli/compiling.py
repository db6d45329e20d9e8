"""`footfall compile`."""

from footfall.components.errors import FootfallError
from footfall.game.tools.cli.output import say
from footfall.systems.jit import kernel_cache
from footfall.systems.jit.entries import BUILDS
from footfall.systems.jit.precompile import prepare


def compile_kernels() -> None:
    """Compile every kernel into the cache, so that no later run has to."""
    compiled = prepare(BUILDS) if kernel_cache.writable_root() else None
    if not all(kernel_cache.file_of(build.name) for build in BUILDS):
        raise FootfallError(
            "cannot write to the kernel cache; set FOOTFALL_CACHE_DIR to a folder that has room"
        )
    where = kernel_cache.writable_root()
    say(f"{len(BUILDS)} kernels are ready; {compiled or 0} were compiled now. The cache is {where}")
