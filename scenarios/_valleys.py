"""Makes the Tiled maps that `battle` and `colony` are played on, from the adventure's tiles.

Run it with `python -m footfall.scenarios._valleys`, and again whenever those tiles change.
"""

from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, indent, parse

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

from footfall.scenarios.assets.make import terrain
from footfall.scenarios.assets.make.pixels import PALETTE, TILE, Mask, Pixels
from footfall.scenarios.assets.make.tiled_map import MapMaker, around
from footfall.scenarios.assets.make.tilesets import add_properties, child

ASSETS = Path(__file__).parent / "assets"
LAYERS = "Ground", "Meadows", "Paths", "Water", "Structures", "Details"
Plan = NDArray[np.str_]  # in the letters of the adventure's layout


def meadows(width: int, height: int, rng: np.random.Generator) -> Plan:
    plan = np.where(gaussian_filter(rng.normal(size=(height, width)), 1.6) > 0.12, ",", ".")
    plan[rng.random(plan.shape) < 0.025] = "*"
    return plan


def plant(plan: Plan, where: Mask, kinds: str, rng: np.random.Generator) -> None:
    """Put trees and the like on some of the grass, with room to walk between them."""
    for row, column in rng.permutation(np.argwhere(where)).tolist():
        if np.isin(
            plan[max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 3], [*".,*"]
        ).all():
            plan[row, column] = rng.choice([*kinds])


def battlefield() -> Plan:
    """A river with two bridges, between two woods."""
    plan = meadows(84, 52, rng := np.random.default_rng(1))
    rows, columns = np.indices(plan.shape)
    bridges = np.isin(rows, [12, 13, 38, 39])
    bend = np.round(1.4 * np.sin((rows - 12.5) * np.pi / 13))
    plan[bridges] = ":"
    is_river = abs(columns - 41.5 - bend) < 3
    plan[is_river] = np.where(bridges, "H", "~")[is_river]
    is_rim = (abs(rows - 25.5) > 23) | (abs(columns - 41.5) > 37)
    plant(plan, is_rim, "PPPTTM", rng)
    plant(plan, (abs(columns - 41.5) < 13) & (rng.random(plan.shape) < 0.012), "Tru", rng)
    return plan


def clearing() -> Plan:
    """A village green in a forest, with a road from the pass in the west."""
    plan = meadows(72, 50, rng := np.random.default_rng(2))
    rows, columns = np.indices(plan.shape)
    plan[20:22, :54], plan[29:31, 18:54], plan[20:31, 16:18] = ":", ":", ":"
    plan[38:40, 18:54], plan[30:40, 16:18] = ":", ":"
    outside = np.maximum(abs(columns - 35.5) - 22, abs(rows - 24.5) - 17)
    is_wood = (rng.random(plan.shape) < 0.012 * outside) & ((columns > 3) | (abs(rows - 24.5) > 8))
    plant(plan, is_wood, "PPPTTTMCur", rng)
    plan[24, 56], plan[27, 14], plan[18, 14] = "W", "F", "s"
    return plan


class TileFinder:
    """The adventure's tileset has only what its map needs, so this finds the most alike."""

    def __init__(self, adventure: Element) -> None:
        pixels = np.asarray(Image.open(ASSETS / "tiles.png").convert("RGBA"), int)
        grid = pixels.reshape(-1, TILE, pixels.shape[1] // TILE, TILE, 4).swapaxes(1, 2)
        self.tiles, self.found = grid.reshape(-1, TILE, TILE, 4), dict[bytes, int]()
        self.gids = {
            layer.get("name"): sorted({*map(int, layer.findtext("data", "").split(","))} - {0})
            for layer in adventure.iter("layer")
        }

    def gid(self, layer: str, picture: Pixels) -> int:
        if (key := picture.tobytes()) not in self.found:
            wanted, gids = (
                np.array([[PALETTE[it] for it in row] for row in picture]),
                self.gids[layer],
            )
            errors = abs(self.tiles[np.subtract(gids, 1)] - wanted).sum(axis=(1, 2, 3))
            self.found[key] = gids[errors.argmin()] if errors.min() < abs(wanted).sum() else 0
        return self.found[key]


def lay(plan: Plan, finder: TileFinder) -> dict[str, NDArray[np.int64]]:
    """The tiles of each layer."""
    layers = {name: np.zeros(plan.shape, np.int64) for name in LAYERS}
    light, trodden, wet, planks = (np.isin(plan, [*it]) for it in (",", ":H", "~H", "H"))
    for (row, column), seed in np.ndenumerate(
        np.random.default_rng(0).integers(6, size=plan.shape)
    ):
        pictures, seed = {"Ground": terrain.grass(int(seed))}, int(seed)
        if (near := around(light, column, row)).any():
            pictures["Meadows"] = terrain.meadow(near)
        if (near := around(trodden, column, row)).any():
            pictures["Paths"] = terrain.path(near, 2)
        if (near := around(wet, column, row)).any():
            pictures["Water"] = terrain.water(near, seed % 3 * int(near.all()), 0)
        if planks[row, column]:
            pictures["Structures"] = terrain.bridge(around(planks, column, row))
        if plan[row, column] == "*":
            pictures["Details"] = terrain.flowers(seed, 0)
        for name, picture in pictures.items():
            layers[name][row, column] = finder.gid(name, picture)
    return layers


def add_objects(root: Element, plan: Plan) -> None:
    """What stands on the ground, and the river's terrain as a strip for each row."""
    group = child(root, "objectgroup", name="Scenery")
    for letter, (gid, size) in MapMaker().scenery().items():
        for row, column in np.argwhere(plan == letter).tolist():
            x, y = column * TILE + (TILE - size) // 2, (row + 1) * TILE
            child(group, "object", id=len(group) + 1, gid=gid, x=x, y=y, width=size, height=size)
    for row, wet in enumerate(plan == "~"):
        if wet.any():
            box = {
                "x": wet.argmax() * TILE,
                "y": row * TILE,
                "width": wet.sum() * TILE,
                "height": TILE,
            }
            strip = child(group, "object", id=len(group) + 1, name="river", type="terrain", **box)
            add_properties(strip, {"speed": 0.6})


def write(plan: Plan, path: Path) -> None:
    adventure, (height, width) = parse(ASSETS / "adventure.tmx").getroot(), plan.shape
    shape = {"orientation": "orthogonal", "width": width, "height": height}
    root = child(Element("file"), "map", version="1.8", **shape, tilewidth=TILE, tileheight=TILE)
    ground, props, _ = adventure.findall("tileset")
    for tile, tag in product(ground.findall("tile"), ("objectgroup", "properties")):
        tile[:] = [it for it in tile if it.tag != tag]  # here, water can be waded
    ground[:] = [it for it in ground if it.tag != "tile" or len(it)]
    root.extend([ground, props])
    for image in root.iter("image"):
        image.set("source", f"../assets/{image.get('source')}")
    for name, gids in lay(plan, TileFinder(adventure)).items():
        if gids.any():
            data = child(
                child(root, "layer", name=name, width=width, height=height), "data", encoding="csv"
            )
            data.text = "\n" + ",\n".join(",".join(map(str, row)) for row in gids.tolist()) + "\n"
    add_objects(root, plan)
    indent(root, " ")
    ElementTree(root).write(path, "UTF-8", xml_declaration=True)


MAPS = {"battle/river.tmx": battlefield, "colony/clearing.tmx": clearing}

if __name__ == "__main__":
    for file, make_plan in MAPS.items():
        write(make_plan(), ASSETS.parent / file)
