"""Reading text as people save it, and writing without ever leaving half a file."""

import io
import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from footfall.components.errors import FootfallError, brief
from footfall.game.outputs import check_writable, unwritable

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FILE_BYTES = 256 << 20

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise FootfallError(f"a file's name must be text or a path, not {brief(path)}")
    return Path(path)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            data = b"" if too_large else file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise FootfallError(f"{path}: no such file") from None
    except OSError as error:
        raise FootfallError(f"{path}: cannot be read: {error.strerror}") from None
    if too_large or len(data) > MAX_FILE_BYTES:
        raise FootfallError(f"{path}: too large; the limit is {MAX_FILE_BYTES >> 20} MB")
    return data


def read_text(path: Path) -> str:
    return as_text(read_bytes(path))


def as_text(data: bytes) -> str:
    """Decode text in any usual encoding, with every line ending in a plain newline."""
    # Not charset-normalizer: it judges by what looks like prose, and so misreads ASCII maps.
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    text = data.decode(found["encoding"] or "utf-8", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def as_png(image: "Image") -> bytes:
    image.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def referred_file(folder: Path, name: str, what: str) -> Path:
    """Find a file that another names. It may have been saved on a system that ignores case."""
    path = folder / as_path(name.replace("\\", "/"))
    with suppress(OSError, UnicodeError):
        if path.is_file():
            return path
        for other in sorted(path.parent.iterdir()):
            if _casefolded(other.name) == _casefolded(path.name) and other.is_file():
                return other
    raise FootfallError(f"its {what} {name!r} is missing")


def _casefolded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def prefix_errors(where: object) -> Iterator[None]:
    """Put a file's name, or a place in it, in front of any `FootfallError` from the block."""
    try:
        yield
    except FootfallError as error:
        if str(error).startswith(f"{where}:"):
            raise
        raise type(error)(f"{where}: {error}") from None


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def append(path: Path, data: bytes) -> None:
    check_writable(path)
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        raise unwritable(path, error.strerror) from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace the file whole, or leave it as it was. A link is followed, not replaced."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{secrets.token_hex(6)}.tmp"
    try:
        try:
            with temporary.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error.strerror) from None
