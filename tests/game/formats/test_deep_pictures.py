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
