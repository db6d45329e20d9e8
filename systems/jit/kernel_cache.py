"""Where compiled kernels are kept between runs.

numba's own cache goes stale without notice when a callee in another file changes, and raises
where the package's folder is read-only. So each system gets a per-user folder that is named
after every source file its kernels can reach.
"""

import contextlib
import getpass
import hashlib
import os
import pickle
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from footfall import components
from footfall.systems.jit.linkage import IS_CHECKED

_SYSTEMS = Path(__file__).parent.parent
_SHARED = Path(components.__file__).parent, _SYSTEMS / "jit", _SYSTEMS / "spatial"


def folder_for(source: Path) -> Path | None:
    """The cache folder for the kernels in a source file; None if nowhere is writable."""
    return _folder_of(source.relative_to(_SYSTEMS).parts[0])


@cache
def _folder_of(system: str) -> Path | None:
    root = _root()
    if root is None:
        return None
    sources = sorted(_SYSTEMS.glob("*.py"))
    for folder in (*_SHARED, _SYSTEMS / system):
        sources += sorted(folder.rglob("*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
    return root / f"{system}-{digest.hexdigest()[:16]}{'-checked' * IS_CHECKED}"


def load_lightly(dispatcher: Any) -> Any:
    """Have a cached kernel load without first importing all of numba's compiler, and SciPy with it.

    Only code that allocates would need any of that.
    """
    stored = dispatcher._cache
    if hasattr(stored, "_load_overload"):

        def load(signature: Any, context: Any) -> Any:
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                return stored._load_overload(signature, context)

        stored.load_overload = load
    return dispatcher


@cache
def _root() -> Path | None:
    for locate in (_chosen_folder, _user_folder, _temporary_folder):
        try:
            folder = locate()
            if folder is not None and _is_usable(folder):
                return folder
        except (OSError, RuntimeError, KeyError):  # no home, no user name, or read-only
            continue
    return None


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


def _is_usable(folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder):
        return True
