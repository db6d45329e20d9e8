"""Reading pictures of any depth as 8-bit RGBA."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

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
_OVERSHOOT = 0.25  # of white; resampling leaves values a little out of range
_OUTLIERS = 0.01  # the share of pixels that have no say in the range


class DecodedImage(NamedTuple):
    """An image as 8-bit RGBA, and how its values were read."""

    image: "Image"  # RGBA
    value_range: str  # the range of its values, and what was taken as black and white
    is_ambiguous: bool = False  # whether another reading is likely too


def read_image(source: Path | BinaryIO, max_pixels: int = MAX_PIXELS) -> "Image":
    """Read a picture as RGBA. An error's message lacks its subject, which the caller names."""
    return decode(source, max_pixels).image


def decode(source: Path | BinaryIO, max_pixels: int, *, may_brighten: bool = False) -> DecodedImage:
    """Read a picture. With `may_brighten`, one that is all dark has its lightest made white."""
    import PIL.Image  # slow to import, and most runs have no pictures
    import PIL.ImageOps

    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(source) as image:
            if image.width * image.height > max_pixels:
                raise PIL.Image.DecompressionBombError
            is_cut = bool(re.search(";16[BLN]", str(image.tile)))  # by its raw mode
            PIL.ImageOps.exif_transpose(image, in_place=True)
            if image.mode[0] in "IF" or _is_signed(image):
                return _from_high_depth(image, may_brighten)
            return _from_8_bits(image.convert("RGBA"), may_brighten, is_cut)
    except FootfallError:
        raise
    except PIL.Image.DecompressionBombError:
        raise FootfallError(f"is past the limit of {max_pixels:,} pixels") from None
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


def _is_signed(image: "Image") -> bool:
    return bool(getattr(image, "tag_v2", {}).get(_SAMPLE_FORMAT, (1,))[0] == _SIGNED)


def _from_8_bits(image: "Image", may_brighten: bool, is_cut: bool) -> DecodedImage:
    """Describe an 8-bit image, and brighten it if need be. `is_cut` means that it had 16 bits."""
    greys = np.asarray(image.convert("L"))
    picture = DecodedImage(image, f"its greys run from {greys.min()} to {greys.max()}, of 255")
    if may_brighten and greys.max() < 128 and np.asarray(image.getchannel("A")).min() == 255:
        picture = _scale_greys(greys, (255,), may_brighten)
    cause = "Pillow keeps only the top 8 bits of 16-bit colours, so save it as greys"
    return picture._replace(value_range=f"{picture.value_range} ({cause})") if is_cut else picture


def _from_high_depth(image: "Image", may_brighten: bool) -> DecodedImage:
    """Scale greys that are signed, floats or over 8 bits. Pillow would clip them instead."""
    import PIL.Image

    tags: Any = getattr(image, "tag_v2", {})
    if image.mode in ("I", "F") and tags.get(_COMPRESSION, 1) != 1 and tags.prefix == b"MM":
        raise FootfallError(
            "is a compressed big-endian TIFF of signed numbers or floats, whose bytes Pillow "
            "swaps; save it uncompressed, or as a PNG"
        )
    values, whites, is_signed = np.asarray(image), list(_WHITES), _is_signed(image)
    if np.isnan(values).any():
        raise FootfallError("has pixels that are NaN, so neither dark nor light; give them values")
    if tags and values.dtype.kind != "f":  # Pillow takes 8 bits as unsigned, and 32 as signed
        values = values.view(re.sub("[iu]", "i" if is_signed else "u", values.dtype.str))
        top = 2 ** (tags[_BITS][0] - is_signed) - 1
        whites = [*(white for white in whites if white < top), top]
    picture = _scale_greys(values, whites, may_brighten, tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO)
    if (clear := image.info.get("transparency")) is not None:
        picture.image.putalpha(PIL.Image.fromarray(values != clear))
    return picture


def _scale_greys(
    values: Array, whites: Sequence[int], may_brighten: bool, is_inverted: bool = False
) -> DecodedImage:
    """Scale to 8 bits. Few files fill their range, so white is the first of `whites` that fits."""
    import PIL.Image

    least, most = float(values.min()), float(values.max())
    lit = values[(values > 0) & np.isfinite(values)]
    lightest = float(np.quantile(lit, 1 - _OUTLIERS, method="inverted_cdf")) if len(lit) else 0.0
    white: float = next((it for it in whites if lightest <= it * (1 + _OVERSHOOT)), 0)
    if not white:
        raise FootfallError(f"has values up to {most:g}, which is no grey; save it as a PNG")
    slack = white * _OVERSHOOT if values.dtype.kind == "f" else 0
    is_ambiguous = least < -slack or most > white + slack or 0 < lightest <= white / 2
    # As in a mask of 0 and 1 with much of 255 for no data.
    is_ambiguous |= values.max(initial=0, where=values <= white / 2) in whites
    if may_brighten and most <= white / 2 and least < lightest / 2 and lightest:
        white = lightest
    # Signed values may lie either side of mid-grey. Among zeros, they stand for no data.
    is_centred = least < 0 and values.all() and (values < 0).mean() > _OUTLIERS
    black: float = -white if is_centred and white / 2 < -least <= white * (1 + _OVERSHOOT) else 0
    shares = (values.astype(np.float32).clip(black, white) - black) / (white - black)
    if is_inverted:
        shares, black, white = 1 - shares, white, black
    grey = PIL.Image.fromarray(np.rint(shares * 255).astype(np.uint8))
    found = f"its values run from {least:g} to {most:g}"
    value_range = f"{found}, and {black:g} was taken as black and {white:g} as white"
    return DecodedImage(grey.convert("RGBA"), value_range, is_ambiguous)
