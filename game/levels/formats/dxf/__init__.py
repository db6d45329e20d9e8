"""DXF drawings. The modules that read them need ezdxf, so they are imported only for one."""

import re
from pathlib import Path

from footfall.components.errors import FootfallError
from footfall.game.levels.base import BaseLevel
from footfall.game.levels.formats.reading import LoadContext

_START = r"(?:\s*999[ \t]*[\r\n]+[^\r\n]*)*\s*0[ \t]*[\r\n]+SECTION"
SIGNATURE = re.compile(
    rb"AutoCAD Binary DXF|(?! *[\r\n])(?![^\n]*\r[^\n])" + _START.encode() + rb"[\r\n]"
)
LOOKS_LIKE_DXF = re.compile(_START, re.IGNORECASE)  # saved again by a text editor


def read_drawing(source: Path | str, context: LoadContext) -> BaseLevel:
    """Read a DXF file, or its text."""
    try:
        import ezdxf  # noqa: F401
    except ImportError:
        raise FootfallError("DXF needs ezdxf: pip install 'footfall[dxf]'") from None
    from footfall.game.levels.formats.dxf.reader import level_from_drawing

    return level_from_drawing(source, context)
