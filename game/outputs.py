"""Which files may be written over. `docs/reference/cli.md` gives the rules."""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from itertools import combinations
from pathlib import Path
from typing import Any, Self

from footfall.components.errors import FootfallError

STAMP = "Made by Footfall"  # in the metadata of every picture, film and plot
REMEDY = "choose another name, or give --overwrite"

_EXCERPT = 1 << 20  # bytes


class OutputIsInputError(FootfallError):
    """Work read a file that it was going to replace."""


class Outputs:
    """The files that some work will write. A `with` block raises at its end if it read one.

    It sees every file that Python opens, since a script can read any in a way of its own. A copy
    in another process guards the same files.
    """

    def __init__(self, *paths: Path | None) -> None:
        named = [path for path in paths if path is not None]
        keys = {it: _identity_of(it) or os.path.normcase(os.path.realpath(it)) for it in named}
        for one, other in combinations(named, 2):
            if keys[one] == keys[other]:
                raise FootfallError(f"{one} and {other} are the same file; give each its own name")
        self._existing = {key: path for path in named if (key := _identity_of(path))}
        self._read: Path | None = None

    def __enter__(self) -> Self:
        if self._existing:
            _install_open_hook()
            _guarded.append(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if not self._existing:
            return
        _guarded.remove(self)
        if self._read is not None and kind is None:
            raise OutputIsInputError(
                f"{self._read} is one of the inputs, so it cannot be an output; choose another name"
            )


_guarded: list[Outputs] = []


def is_guarding() -> bool:
    """Whether inputs matter just now, for a caller to whom finding them is work."""
    return bool(_guarded)


def note_input(file: object) -> None:
    """Count a file as read, for one that an input refers to and that might not be opened."""
    for outputs in _guarded:
        if (key := _identity_of(file)) in outputs._existing:
            outputs._read = outputs._existing[key]


@cache
def _install_open_hook() -> None:
    """Note every file opened for reading. Python cannot remove the hook, so it is added late."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _guarded and not arguments[2] & (os.O_WRONLY | os.O_TRUNC):
            note_input(file := arguments[0])
            if isinstance(file, str) and file.endswith(".pyc"):  # all that an import may open
                with suppress(ValueError):
                    note_input(source_from_cache(file))

    sys.addaudithook(hook)


def _identity_of(file: Any) -> tuple[int, ...] | None:
    """A key for a file by any name, or None. The date tells it from a later one of its inode."""
    try:
        found = os.stat(file)
    except (OSError, ValueError, TypeError):
        return None
    is_file = stat.S_ISREG(found.st_mode)
    return (found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns) if is_file else None


def check_writable(path: Path) -> None:
    """Raise unless a file can be written. Its mode counts even for root, and for a rename."""
    target = Path(os.path.realpath(path))
    try:
        mode = target.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        mode = None
    except OSError as error:
        raise unwritable(path, error.strerror) from None
    if mode is None:
        if not target.parent.is_dir():
            raise unwritable(path, "there is no such folder")
        if not os.access(target.parent, os.W_OK):
            raise unwritable(path, "its folder is read-only")
    elif not stat.S_ISREG(mode):
        raise unwritable(path, "it is a folder" if stat.S_ISDIR(mode) else "it is no plain file")
    elif not (mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        raise unwritable(path, "it is read-only")


def check_replaceable(
    path: Path, is_own: Callable[[Path], object], refusal: str, *, overwrite: bool = False
) -> None:
    """Raise unless a file is new, empty or passes `is_own`, or `overwrite` is set."""
    check_writable(path)
    if not overwrite and path.exists() and path.stat().st_size and not is_own(path):
        raise FootfallError(f"{path} exists already, and {refusal}")


def unwritable(path: Path, why: str | None) -> FootfallError:
    return FootfallError(f"{path}: cannot be written: {why}")


def excerpt(path: Path) -> bytes:
    """A file's start and its end, to tell what made it. Empty if it cannot be read."""
    try:
        with path.open("rb") as file:
            start = file.read(_EXCERPT)
            file.seek(max(file.seek(0, os.SEEK_END) - _EXCERPT, len(start)))
            return start + file.read(_EXCERPT)
    except OSError:
        return b""


def is_stamped(path: Path) -> bool:
    """Whether a picture, film or plot says that Footfall made it."""
    return STAMP.encode() in excerpt(path)
