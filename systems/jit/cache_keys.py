"""Names a system's folder in the kernel cache after all that decides its machine code.

numba's own cache goes stale without notice when a callee in another file changes, and serves only
the install that filled it. This key covers every module that a system's kernels can reach, the
compiler, its settings and the processor; but no path or date.
"""

import hashlib
import marshal
import pkgutil
import sys
from functools import cache
from importlib import machinery, metadata
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core.registry import cpu_target

from footfall import components, systems
from footfall.systems.jit import settings
from footfall.systems.jit.compiler import IS_CHECKED

_SHARED = "jit", "spatial"
_PLAIN_MARSHAL = 2  # later versions also write which objects happen to be shared
_DIGESTS: dict[str, bytes] = {}


@cache
def folder_of(system: str) -> str:
    """To be asked first while the system is imported, since its files may change later."""
    digest = hashlib.sha256(_describe_tools().encode() + _digest_of(components.__spec__))
    for spec in _modules_in(systems.__spec__):
        is_package = spec.submodule_search_locations is not None
        if not is_package or spec.name.rpartition(".")[2] in (*_SHARED, system):
            digest.update(_digest_of(spec))
    return f"{system}-{digest.hexdigest()[:16]}{'-checked' * IS_CHECKED}"


@cache
def _describe_tools() -> str:
    python = sys.version_info, machinery.EXTENSION_SUFFIXES, sys.flags.optimize
    libraries = np.__version__, numba.__version__, llvmlite.__version__
    llvm = llvmlite.binding.llvm_version_info, cpu_target.target_context.codegen().magic_tuple()
    return repr((_own_version(), python, libraries, llvm, settings.DESCRIPTION))


def _own_version() -> str | None:
    try:
        return metadata.version("footfall")
    except metadata.PackageNotFoundError:  # it was copied or bundled, rather than installed
        return None


def _digest_of(spec: Any) -> bytes:
    """Of a module or a whole package. Its loader knows it even in an archive, or as bytecode."""
    if (name := spec.name) not in _DIGESTS:
        source = spec.loader.get_source(name)
        code = spec.loader.get_code(name) if source is None else source
        contents = name, code, [_digest_of(each) for each in _modules_in(spec)]
        _DIGESTS[name] = hashlib.sha256(marshal.dumps(contents, _PLAIN_MARSHAL)).digest()
    return _DIGESTS[name]


def _modules_in(spec: Any) -> list[Any]:
    found = pkgutil.iter_modules(spec.submodule_search_locations or [], f"{spec.name}.")
    return [each.module_finder.find_spec(each.name, None) for each in found]
