"""Where compiled kernels are kept between runs."""

import contextlib
import getpass
import os
import tempfile
import zlib
from functools import cache
from pathlib import Path

from footfall.systems.jit.cache_keys import folder_of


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
