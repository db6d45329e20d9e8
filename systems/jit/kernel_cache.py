"""Where compiled kernels are kept between runs."""

import contextlib
import getpass
import hashlib
import marshal
import os
import pkgutil
import sys
import tempfile
import zlib
from functools import cache
from importlib import machinery, metadata
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core.registry import cpu_target

from footfall import components, systems
from footfall.systems.jit import compiler
from footfall.systems.jit.compiler import IS_CHECKED


def load(name: str) -> bytes | None:
    """None if it is not there, or is damaged. Any of the folders will do, writable or not."""
    for root in _roots():
        with contextlib.suppress(OSError, zlib.error):
            return zlib.decompress((root / _place_of(name)).read_bytes())
    return None


def file_of(name: str) -> Path | None:
    return next(filter(Path.is_file, (root / _place_of(name) for root in _roots())), None)


def save(name: str, code: bytes) -> None:
    """Whole or not at all. A full disk only means compiling again."""
    if (root := writable_root()) is not None:
        path = root / _place_of(name)
        draft = path.with_name(f"{path.name}.{os.getpid()}")
        with contextlib.suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            draft.write_bytes(zlib.compress(code))  # for its checksum
            draft.replace(path)


def fix_key(name: str) -> None:
    """From the files as they are now, so that a later edit or upgrade gets none of the old code."""
    _place_of(name)


def _place_of(name: str) -> Path:
    system, *rest = name.removeprefix("footfall.systems.").split(".")
    return Path(folder_of(system), ".".join(rest))


@cache
def writable_root() -> Path | None:
    return next(filter(_is_writable, _roots()), None)


@cache
def _roots() -> list[Path]:
    """Those to read from: up to the first that is writable."""
    roots = []
    for locate in (_chosen_folder, _user_folder, _temporary_folder):
        with contextlib.suppress(OSError, RuntimeError, KeyError):  # no home, or no user name
            if (folder := locate()) is not None:
                roots.append(folder)
                if _is_writable(folder):
                    break
    return roots


def _chosen_folder() -> Path | None:
    chosen = os.environ.get("FOOTFALL_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen) if chosen else None


def _user_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return (Path(base) if base else Path.home() / ".cache") / "footfall"


def _temporary_folder() -> Path | None:
    folder = Path(tempfile.gettempdir()) / f"footfall-{getpass.getuser()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    # The cache holds machine code, so a folder that someone else put there is not trusted.
    foreign = hasattr(os, "getuid") and folder.lstat().st_uid != os.getuid()
    return None if foreign else folder


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return True
    except OSError:
        return False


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
    return repr((_own_version(), python, libraries, llvm, compiler.SETTINGS_KEY))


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
