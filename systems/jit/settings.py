"""The settings of numba and llvmlite that kernels are compiled with.

They are read once, on import. numba rereads its own whenever it compiles, but keeps earlier
translations and its code generator, so a later change would give code that fits no cache key.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba import config

from footfall.components.errors import FootfallError

# All the others count, so one that a later numba adds can only cost a compilation.
_NO_EFFECT_ON_CODE = re.compile(
    r"CUDA|THREAD|CACHE|WARN|DUMP|GDB_BINARY|COLOR_SCHEME|SHOW_HELP|DISABLE_JIT"
)


def _read_numbas() -> dict[str, Any]:
    config.reload_config()
    settings = sorted(vars(config).items())
    return {
        name: it for name, it in settings if name.isupper() and not _NO_EFFECT_ON_CODE.search(name)
    }


_NUMBAS = _read_numbas()
_LLVMLITES = sorted(each for each in os.environ.items() if each[0].startswith("LLVMLITE_"))

DESCRIPTION = repr((_NUMBAS, _LLVMLITES))


def require_jit() -> None:
    if config.DISABLE_JIT:
        raise FootfallError(
            "NUMBA_DISABLE_JIT is set, but Footfall has kernels to compile; unset it, "
            "or first run `footfall compile` without it"
        )


@contextmanager
def as_on_import() -> Iterator[None]:
    """For compiling. The program's own numba code gets its current settings back afterwards."""
    current = _read_numbas()
    require_jit()
    vars(config).update(_NUMBAS)
    try:
        yield
    finally:
        vars(config).update(current)
