"""The cache of compiled kernels on disk: where it is, and the key of each system's folder in it.

numba's own cache goes stale without notice when a callee in another file changes, and serves only
the install that filled it. This key covers every module that a system's kernels can reach, the
compiler, its settings and the processor; but no path or date.
"""

import getpass
import hashlib
import marshal
import os
import pkgutil
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from importlib import machinery, metadata
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
import platformdirs
from numba.core.registry import cpu_target

from footfall import components, systems
from footfall.systems.jit.compiler import IS_CHECKED, LLVMLITE_SETTINGS, NUMBA_SETTINGS

_SHARED = "jit", "spatial"
_PLAIN_MARSHAL = 2  # later versions also write which objects happen to be shared
_DIGESTS: dict[str, bytes] = {}


def load(name: str) -> bytes | None:
    """A kernel's object code, from any of the folders. None if it is not there, or is damaged."""
    for root in _roots():
        with suppress(OSError, zlib.error):
            return zlib.decompress((root / relative_path(name)).read_bytes())
    return None


def file_of(name: str) -> Path | None:
    """The file that holds this kernel, if any does."""
    return next(filter(Path.is_file, (root / relative_path(name) for root in _roots())), None)


def save(name: str, code: bytes) -> None:
    """Write a kernel's object code, whole or not at all. A full disk only means compiling again."""
    if (root := writable_root()) is not None:
        path = root / relative_path(name)
        draft = path.with_name(f"{path.name}.{os.getpid()}")
        with suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            draft.write_bytes(zlib.compress(code))  # for its checksum
            draft.replace(path)


def relative_path(name: str) -> Path:
    """A kernel's path within the cache. The first call for a system fixes that system's key."""
    system, _, rest = name.removeprefix("footfall.systems.").partition(".")
    return Path(_folder_of(system), rest)


@cache
def writable_root() -> Path | None:
    return next(filter(_is_writable, _roots()), None)


@cache
def _roots() -> list[Path]:
    """The folders to read: the chosen, the user's and a temporary, up to one that is writable."""
    chosen = os.environ.get("FOOTFALL_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    roots = [Path(chosen)] if chosen else []
    for locate in (_user_folder, _temporary_folder):
        if not (roots and _is_writable(roots[-1])):
            with suppress(OSError, RuntimeError, KeyError):  # no home, or no user name
                roots.append(locate())
    return roots


def _user_folder() -> Path:
    # With no home, older platformdirs leave the `~`, for which `expanduser` raises.
    return platformdirs.user_cache_path("footfall", appauthor=False, opinion=False).expanduser()


def _temporary_folder() -> Path:
    folder = Path(tempfile.gettempdir()) / f"footfall-{getpass.getuser()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if hasattr(os, "getuid") and folder.lstat().st_uid != os.getuid():
        raise PermissionError(folder)  # machine code that someone else put there is not trusted
    return folder


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return True
    return False


@cache
def _folder_of(system: str) -> str:
    """The name of a system's folder, with a hash of all that decides its machine code."""
    digest = hashlib.sha256(_describe_tools().encode() + _digest_of(components.__spec__))
    for spec in _modules_in(systems.__spec__):
        is_package = spec.submodule_search_locations is not None
        if not is_package or spec.name.rpartition(".")[2] in (*_SHARED, system):
            digest.update(_digest_of(spec))
    return f"{system}-{digest.hexdigest()[:16]}{'-checked' * IS_CHECKED}"


@cache
def _describe_tools() -> str:
    """The versions of Footfall, Python and the compiler, their settings, and the processor."""
    version = None
    with suppress(metadata.PackageNotFoundError):  # it was copied or bundled, not installed
        version = metadata.version("footfall")
    python = sys.version_info, machinery.EXTENSION_SUFFIXES, sys.flags.optimize
    libraries = np.__version__, numba.__version__, llvmlite.__version__
    llvm = llvmlite.binding.llvm_version_info, cpu_target.target_context.codegen().magic_tuple()
    return repr((version, python, libraries, llvm, NUMBA_SETTINGS, LLVMLITE_SETTINGS))


def _digest_of(spec: Any) -> bytes:
    """A hash of a module or a whole package, even one in an archive or without sources."""
    if (name := spec.name) not in _DIGESTS:
        source = spec.loader.get_source(name)
        code = spec.loader.get_code(name) if source is None else source
        contents = name, code, [_digest_of(each) for each in _modules_in(spec)]
        _DIGESTS[name] = hashlib.sha256(marshal.dumps(contents, _PLAIN_MARSHAL)).digest()
    return _DIGESTS[name]


def _modules_in(spec: Any) -> list[Any]:
    found = pkgutil.iter_modules(spec.submodule_search_locations or [], f"{spec.name}.")
    return [each.module_finder.find_spec(each.name, None) for each in found]
