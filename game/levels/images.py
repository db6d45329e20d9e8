"""Reading pictures of any depth as 8-bit RGBA."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.records import Array

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 8192 * 8192
TIFF_SIGNATURE = rb"II[*+]\0|MM\0[*+]"  # `+` is BigTIFF

_BITS, _COMPRESSION, _PHOTOMETRIC, _SAMPLE_FORMAT = 258, 259, 262, 339  # TIFF's tags
_WHITE_IS_ZERO, _SIGNED = 0, 2
_WHITES = (1, 2**8 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1)
_OVERSHOOT = 1.25  # resampling leaves values a little past white


def read_image(source: Path | BinaryIO, most_pixels: int = MAX_PIXELS) -> "Image":
    """As RGBA. A complaint lacks its subject, which the caller names."""
    import PIL.Image  # slow to import, and most runs have no pictures
    import PIL.ImageOps

    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(source) as image:
            if image.width * image.height > most_pixels:
                raise PIL.Image.DecompressionBombError
            PIL.ImageOps.exif_transpose(image, in_place=True)
            converted: Image = _in_8_bits(image).convert("RGBA")
            return converted
    except FootfallError:
        raise
    except PIL.Image.DecompressionBombError:
        raise FootfallError(f"is past the limit of {most_pixels:,} pixels") from None
    except PIL.UnidentifiedImageError:
        raise FootfallError(_why_unread(source)) from None
    except (OSError, ValueError, SyntaxError, TypeError, OverflowError) as error:
        raise FootfallError(f"cannot be read: {error}") from None


def _why_unread(source: Path | BinaryIO) -> str:
    with source.open("rb") if isinstance(source, Path) else source as file:
        file.seek(0)
        if not re.match(TIFF_SIGNATURE, file.read(4)):
            return "is no picture of a kind that Pillow reads"
    return (
        "is a TIFF that is damaged or that Pillow cannot read, such as a big-endian BigTIFF, or "
        "one of 64 bits, 16-bit floats or 32-bit colours; save it as a PNG"
    )


def _in_8_bits(image: "Image") -> "Image":
    """Pillow would clip deep greys, rather than scale them."""
    import PIL.Image

    tags: Any = getattr(image, "tag_v2", {})
    is_signed = tags.get(_SAMPLE_FORMAT, (1,))[0] == _SIGNED
    if not (image.mode[0] in "IF" or is_signed):
        return image
    if image.mode in ("I", "F") and tags.get(_COMPRESSION, 1) != 1 and tags.prefix == b"MM":
        raise FootfallError(
            "is a compressed big-endian TIFF of signed numbers or floats, whose bytes Pillow "
            "swaps; save it uncompressed, or as a PNG"
        )
    values = np.asarray(image)
    if tags and values.dtype.kind != "f":  # Pillow takes 8 bits as unsigned, and 32 as signed
        values = values.view(re.sub("[iu]", "i" if is_signed else "u", values.dtype.str))
    is_short = image.mode.startswith("I;16") or not (tags or image.mode == "F")
    black, white = _range_of(values, 2 ** tags.get(_BITS, (16,))[0] - 1 if is_short else None)
    shares = (values.astype(np.float32).clip(black, white) - black) / (white - black)
    if tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO:
        shares = 1 - shares
    grey = PIL.Image.fromarray(np.rint(shares * 255).astype(np.uint8))
    if (clear := image.info.get("transparency")) is not None:
        grey.putalpha(PIL.Image.fromarray(values != clear))
    return grey


def _range_of(values: Array, stated_white: int | None) -> tuple[float, float]:
    """Black and white. Files seldom fill the range of their type, and floats have none."""
    if np.isnan(values).any():
        raise FootfallError("has pixels that are NaN, so neither dark nor light; give them values")
    is_finite = np.isfinite(values)
    least, most = (float(end(values, initial=0, where=is_finite)) for end in (np.min, np.max))
    if stated_white is not None and most > stated_white / 16:  # any less looks black
        return 0, stated_white
    if most > _WHITES[-1]:
        raise FootfallError(f"has values up to {most:g}, which is no grey; save it as a PNG")
    usual = next(white for white in _WHITES if most <= white * _OVERSHOOT)
    white = usual if most > usual / 2 or usual == 1 else most
    # Signed values may lie either side of mid-grey. Any that are further down stand for no data.
    return -white if white / 2 < -least <= white * _OVERSHOOT else 0, white
