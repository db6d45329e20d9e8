"""Pictures of more than 8 bits. The TIFFs are written here, since Pillow writes few kinds."""

import re
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from shapely import box

from footfall.game import FootfallError, Level
from tests.game.formats.test_pictures import GREYS, GROUND, YAML

pytestmark = pytest.mark.filterwarnings("error")
SHARES = GREYS / 255
MASK = np.pad(np.zeros((10, 20)), 10, constant_values=1)
ROUND_THE_BLOCK = box(0, 0, 40, 30) - box(10, 10, 30, 20)


def tiff(values, kind, *, is_big=False, white_is_zero=False, is_zipped=False):
    values = np.asarray(values).astype(kind)
    order, (rows, columns) = ">" if kind[0] == ">" else "<", values.shape
    head = struct.pack(f"{order}HHHQ", 43, 8, 0, 16) if is_big else struct.pack(f"{order}HI", 42, 8)
    count, entry, end = ("Q", "HHQH6x", "Q") if is_big else ("H", "HHIH2x", "I")
    start = 2 + len(head) + struct.calcsize(order + count + 9 * entry + end)
    data = zlib.compress(values.tobytes()) if is_zipped else values.tobytes()
    tags = {256: columns, 257: rows, 258: 8 * values.itemsize, 259: 8 if is_zipped else 1}
    tags |= {262: int(not white_is_zero)}
    tags |= {273: start, 278: rows, 279: len(data), 339: " uif".index(values.dtype.kind)}
    fields = [field for tag, value in tags.items() for field in (tag, 3, 1, value)]
    listing = struct.pack(order + count + 9 * entry + end, 9, *fields, 0)
    return (b"MM" if order == ">" else b"II") + head + listing + data


@pytest.fixture
def load(tmp_path):
    def write_and_load(data):
        (tmp_path / "plan").write_bytes(data)
        return Level.load(tmp_path / "plan", scale=1)

    return write_and_load


@pytest.mark.parametrize(
    ("kind", "black", "white"),
    [
        *[(kind, 0, white) for kind in ("<f4", ">f4") for white in (1, 1.1, 255, 65535)],
        *[("<u2", 0, white) for white in (255, 65535)],
        *[(kind, 0, white) for kind in ("<i4", ">i4", "<u4") for white in (255, 65535, 2**31 - 1)],
        *[(">u2", 0, 65535), ("<u4", 0, 2**32 - 1), ("<i2", 0, 32767)],
    ],
)
def test_dark_is_wall_at_any_depth(load, kind, black, white):
    assert load(tiff(black + SHARES * (white - black), kind)).walkable.equals(GROUND)


@pytest.mark.parametrize(
    ("kind", "black", "white"),
    [
        *[("<f4", 0, 100), (">f4", 0, 100), ("<f4", 0, 0.4), ("<u2", 0, 4095), ("<u2", 0, 20_000)],
        *[("i1", -128, 127), ("<i2", -32768, 32767), ("<i4", -(2**31), 2**31 - 1), ("<f4", -1, 1)],
    ],
)
def test_an_unusual_range_is_read_and_stated(load, kind, black, white):
    with pytest.warns(UserWarning, match=re.escape(f"run from {black:g} to {white:g},")):
        assert load(tiff(black + SHARES * (white - black), kind)).walkable.equals(GROUND)


@pytest.mark.parametrize("kind", ["u1", "<u2", "<i4", "<f4"])
def test_a_mask_in_a_compressed_big_tiff(load, kind):
    white = 255 if kind == "u1" else 1
    assert load(tiff((GREYS > 127) * white, kind, is_big=True, is_zipped=True)).walkable.equals(
        GROUND
    )


@pytest.mark.parametrize(("kind", "black"), [("u1", 255), ("<u2", 65535), ("<f4", 1)])
def test_white_may_be_zero(load, kind, black):
    assert load(tiff((1 - SHARES) * black, kind, white_is_zero=True)).walkable.equals(GROUND)


def test_values_far_out_of_range_do_not_shift_the_rest(load):
    with pytest.warns(UserWarning, match="from -9999 to inf"):
        assert load(tiff([[-9999, 1, np.inf], [0.4, 0.6, 1]], "<f4")).walkable.equals(GROUND)


def test_a_deep_png_has_its_transparent_grey(tmp_path, load):
    Image.fromarray(GREYS.astype(np.uint16) * 257).save(tmp_path / "a.png", transparency=25700)
    assert load((tmp_path / "a.png").read_bytes()).walkable.equals(GROUND | box(0, 0, 1, 1))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (tiff([[0, 1, np.nan]], "<f4"), "NaN"),
        (tiff([[0, 1, 3e38]], "<f4"), r"values up to 3e\+38"),
        (tiff(SHARES, "<f8"), "TIFF.*64 bits"),
        (tiff(GREYS, ">i2", is_zipped=True), "compressed big-endian"),
    ],
    ids=range(4),
)
def test_refusals_give_the_cause(load, data, cause):
    with pytest.raises(FootfallError, match=cause):
        load(data)


@pytest.mark.parametrize(
    ("old", "new"), [(": ", ":\t"), ("\n", "\t\n"), ("\n", "\t# note\n\t\n"), (", ", ",\t")]
)
def test_a_robot_map_may_have_tabs_and_floats(tmp_path, old, new):
    (tmp_path / "map.tif").write_bytes(tiff(np.array([[0, 205, 254]]) / 255, "<f4"))
    (tmp_path / "map.yaml").write_text(YAML.replace("pgm", "tif").replace(old, new))
    assert Level.load(tmp_path / "map.yaml").walkable.equals(box(0, 2, 0.5, 2.5))


@pytest.mark.parametrize(
    ("kind", "white", "outlier"),
    [
        *[("<f4", 255, 600), ("<f4", 255, -128), ("<f4", 1, -1), ("<f4", 1, 3), ("<f4", 1, 3e38)],
        *[("<u2", 255, 65535), ("<i2", 1, -1), ("<i4", 255, 2**31 - 1)],
    ],
)
def test_an_outlier_has_no_say_in_the_range(load, kind, white, outlier):
    values = MASK * white
    values[(0, 0) if outlier > 0 else (15, 15)] = outlier
    with pytest.warns(UserWarning, match=f"0 was taken as black and {white} as white"):
        assert load(tiff(values, kind)).walkable.equals(ROUND_THE_BLOCK)


def colour_png(values):
    """Of 16 bits, which Pillow cannot write."""
    rows = b"".join(b"\0" + row.repeat(3).astype(">u2").tobytes() for row in values)
    head = struct.pack(">IIBBBBB", *values.shape[::-1], 16, 2, 0, 0, 0)
    chunks = b"IHDR" + head, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks
    )


@pytest.mark.parametrize(
    "data",
    [
        *(tiff(MASK * white, "<u2") for white in (4096, 10_000, 16_383)),
        *(tiff(MASK, "u1"), tiff(MASK * 0.4, "<f4"), colour_png(MASK * 4095)),
    ],
    ids=range(6),
)
def test_the_lightest_of_a_dark_picture_is_white(load, data):
    with pytest.warns(UserWarning, match="range is unclear"):
        assert load(data).walkable.equals(ROUND_THE_BLOCK)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (colour_png(MASK * 255), "from 0 to 0.*top 8 bits"),
        (tiff(MASK * 0, "<f4"), "from 0 to 0"),
        (tiff(MASK * 10 + 100, "u1"), "from 100 to 110"),
    ],
    ids=range(3),
)
def test_a_dark_picture_without_contrast_is_refused_with_its_range(load, data, cause):
    with pytest.raises(FootfallError, match=f"dark all over.*{cause}"):
        load(data)


@pytest.mark.parametrize(("kind", "grey"), [("u1", 100), ("<u2", 10_000), ("<f4", 0.4)])
def test_a_robot_map_is_never_brightened(tmp_path, kind, grey):
    (tmp_path / "map.tif").write_bytes(tiff(MASK * grey, kind))
    (tmp_path / "map.yaml").write_text(YAML.replace("pgm", "tif"))
    with pytest.raises(FootfallError, match=f"no cell is free.*from 0 to {grey}"):
        Level.load(tmp_path / "map.yaml")


@pytest.mark.parametrize(("kind", "white", "no_data"), [("<f4", 1, 255), ("<u2", 255, 65535)])
def test_two_likely_whites_give_a_warning(load, kind, white, no_data):
    with pytest.warns(UserWarning, match=f"{no_data} as white"):
        load(tiff(np.pad(MASK * white, 5, constant_values=no_data), kind))
