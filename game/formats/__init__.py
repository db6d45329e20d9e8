"""Level files."""

from footfall.components.errors import FootfallError, positive
from footfall.game.formats import movingai, native
from footfall.game.formats.files import as_path, blaming, read_text
from footfall.game.level import Level


def load_level(path: object, *, scale: float | None = None) -> Level:
    """Read a level in any format, telling which by its content."""
    file = as_path(path)
    metres = 1.0 if scale is None else positive(scale, "scale")
    with blaming(file):
        text = read_text(file)
        if not text.strip():
            raise FootfallError("the file is empty")
        if file.suffix.lower() == ".json" or text.lstrip().startswith("{"):
            if metres != 1:
                raise FootfallError("a Footfall level is in metres already; leave out scale")
            return native.read_level(native.parse_json(text))
        return movingai.read_map(text, metres)
