"""Turns plans into Tiled maps, which share three tilesets."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from xml.etree.ElementTree import Element

import numpy as np

from footfall.scenarios.assets.make import game_plans, props, terrain
from footfall.scenarios.assets.make.layout import AREAS, BEATS, MARKERS, OBJECTS, PLAN
from footfall.scenarios.assets.make.pixels import TILE, Mask, Pixels, centred, drawn
from footfall.scenarios.assets.make.tilesets import (
    Box,
    DrawnTileset,
    add_properties,
    child,
    save_xml,
)

PHASES = range(terrain.PHASES)
WHOLE = (0, 0, TILE, TILE)
LOCKED: dict[str, str | bool] = {"key": "brass", "open": False}
WADING = 0.6  # of the speed on land
ROCK, FLOOR, WATER, PATH = "#tb", "_=xIomS", "~|H@", ":;WFHB"
LAYERS = ["Ground", "Meadows", "Paths", "Cobbles", "Water", "Structures", "Details"]
LIGHTS = {"t": (3.2, 0.4), "L": (4.2, -0.3), "F": (4.5, 0), "W": (5.0, 0)} | dict.fromkeys(
    "123", (3.0, -0.4)
)
"""For each letter that shines: its range, and how far south of the cell's middle it is, in m."""


def around(cells: Mask, column: int, row: int) -> Mask:
    return np.pad(cells, 1, "edge")[row : row + 3, column : column + 3]


def area(*cells: float) -> dict[str, float]:
    return dict(zip(("x", "y", "width", "height"), (it * TILE for it in cells), strict=True))


class MapMaker:
    """Lays out a plan, and adds the tiles that it needs to the tilesets."""

    def __init__(
        self, cells: Pixels, tilesets: Sequence[DrawnTileset], can_wade: bool = False
    ) -> None:
        self.cells, self.can_wade = cells, can_wade
        self.tiles, self.props, self.houses = tilesets
        self.layers = {name: np.zeros(cells.shape, int) for name in LAYERS}
        self.groups = {name: Element("objectgroup") for name in ("Scenery", "Lights", "Story")}
        self.object_count = 0
        self.masks: dict[str, Mask] = {}
        is_rock = np.isin(cells, list(ROCK))
        self.tops = is_rock & np.vstack([is_rock[1:], is_rock[-1:]])  # the rest shows its face
        chance = Random(0)
        for (row, column), letter in np.ndenumerate(cells):
            self.cell, seed = (column, row), chance.randrange(6)  # the cell in hand
            if letter in ROCK + FLOOR or (letter == "k" and self.near(FLOOR).any()):
                self.lay_dungeon(letter, seed)
            else:
                self.lay_land(letter, seed)
                self.lay_on_land(letter, seed)
        self.add_scenery()
        if can_wade:
            self.add_shallows()

    def near(self, letters: str) -> Mask:
        if letters not in self.masks:
            self.masks[letters] = np.isin(self.cells, list(letters))
        return around(self.masks[letters], *self.cell)

    def lay(
        self, layer: str, *frames: Pixels, solid: Box | None = None, opaque: bool = False
    ) -> None:
        if (frames[0] != ".").any():
            self.layers[layer][self.cell[::-1]] = self.tiles.gid(frames, solid, opaque)

    def lay_dungeon(self, letter: str, seed: int) -> None:
        if self.tops[self.cell[::-1]]:
            top = terrain.wall_top(around(self.tops, *self.cell))
            self.lay("Structures", top, solid=WHOLE, opaque=True)
        elif letter in ROCK:  # light passes into a wall's face, and so shows it
            self.lay("Structures", terrain.wall_face(seed), solid=WHOLE)
        elif letter == "=":
            self.lay("Ground", terrain.carpet(self.near("=")))
        else:
            self.lay("Ground", terrain.stairs() if letter == "S" else terrain.flagstones(seed))
        if letter in FLOOR and self.near(ROCK)[0, 1]:
            self.lay("Structures", terrain.shade())
        if letter == "t":
            self.lay("Details", *map(terrain.torch, PHASES))
        elif letter in "bx":
            self.lay("Details", centred(drawn(terrain.BANNER if letter == "b" else terrain.BONES)))

    def lay_land(self, letter: str, seed: int) -> None:
        self.lay("Ground", terrain.grass(seed))
        if (light := self.near(",")).any():
            self.lay("Meadows", terrain.meadow(light))
        if (trodden := self.near(PATH + "S")).any():
            self.lay("Paths", terrain.path(trodden, seed if trodden.all() else 2))
        if (paved := self.near(";W")).any():
            self.lay("Cobbles", terrain.cobbles(paved, seed % 3))
        if (wet := self.near(WATER)).any():
            frames = (terrain.water(wet, seed % 3 * int(wet.all()), phase) for phase in PHASES)
            is_deep = letter in "~@" and not self.can_wade
            self.lay("Water", *frames, solid=WHOLE if is_deep else None)

    def lay_on_land(self, letter: str, seed: int) -> None:
        if letter == "^":
            self.lay("Structures", terrain.cliff(self.near("^"), seed % 3), solid=WHOLE)
        elif letter == "|":
            frames = (terrain.waterfall(not self.near("|")[2, 1], phase) for phase in PHASES)
            self.lay("Structures", *frames, solid=WHOLE)
        elif letter == "H":
            self.lay("Structures", terrain.bridge(self.near("H")))
        elif letter == "+":
            self.lay("Structures", terrain.fence(self.near("+")), solid=(2, 2, 12, 12))
        elif letter == "c":
            self.lay("Structures", terrain.crops(self.cell[1] // 2 + self.cell[0] // 7))
        elif letter == "@":
            self.lay("Details", terrain.lily(seed))
        elif letter == "*":
            self.lay("Details", *(terrain.flowers(seed, phase) for phase in PHASES))

    def add(
        self, group: str, properties: Mapping[str, str | bool | float], **attributes: object
    ) -> Element:
        self.object_count += 1
        added = child(self.groups[group], "object", id=self.object_count, **attributes)
        add_properties(added, properties)
        return added

    def add_point(
        self,
        group: str,
        kind: str,
        name: str,
        column: float,
        row: float,
        properties: Mapping[str, str | bool | float],
    ) -> None:
        x, y = (round((each + 0.5) * TILE) for each in (column, row))
        child(self.add(group, properties, name=name, type=kind, x=x, y=y), "point")

    def add_scenery(self) -> None:
        for letter, (gid, size) in self.scenery().items():
            for row, column in np.argwhere(letter == self.cells).tolist():
                x, y = column * TILE + (TILE - size) // 2, (row + 1) * TILE
                self.add("Scenery", {}, gid=gid, x=x, y=y, width=size, height=size)
        for letter, (reach, south) in LIGHTS.items():
            for row, column in np.argwhere(letter == self.cells).tolist():
                self.add_point("Lights", "light", "", column, row + south, {"range": reach})

    def scenery(self) -> dict[str, tuple[int, int]]:
        """The tile for each letter that stands on the ground, and its size."""

        def prop(width: int, depth: int, *frames: Pixels, opaque: bool = False) -> tuple[int, int]:
            foot = (props.PROP - width) // 2, props.PROP - 2 - depth, width, depth
            return self.props.gid(frames, foot, opaque), props.PROP

        def house(roof: str) -> tuple[int, int]:
            return self.houses.gid([props.house(roof)], (6, 36, 68, 42)), props.HOUSE

        return {
            "T": prop(10, 8, props.tree(props.OAK, seed=1)),
            "M": prop(10, 8, props.tree(props.MAPLE, seed=2)),
            "C": prop(10, 8, props.tree(props.CHERRY, seed=3)),
            "P": prop(14, 12, props.pine()),
            "u": prop(14, 8, props.bush(seed=4)),
            "r": prop(12, 6, props.standing(drawn(props.ROCK), 8)),
            "k": prop(12, 8, props.standing(drawn(props.BARREL), 8)),
            "o": prop(10, 8, props.standing(drawn(props.URN), 7)),
            "L": prop(6, 6, props.standing(drawn(props.LAMP), 6)),
            "B": prop(20, 4, props.standing(drawn(props.BENCH), 12)),
            "s": prop(6, 4, props.standing(drawn(props.SIGN), 6)),
            "W": prop(22, 14, props.well()),
            "I": prop(14, 12, props.pillar(), opaque=True),
            "m": prop(14, 20, props.tomb()),
            "F": prop(16, 10, *map(props.campfire, PHASES)),
            "1": house("rst"),
            "2": house("nop"),
            "3": house("lmy"),
        }

    def add_story(self) -> None:
        for kind, objects in OBJECTS.items():
            for name, column, row, properties in objects:
                if kind == "door":
                    self.add("Story", properties, name=name, type=kind, **area(column, row, 2, 1))
                else:
                    self.add_point("Story", kind, name, column, row, properties)
        for kind, sheet, beat in BEATS:
            start, *_ = corners = np.round(np.add(beat, 0.5) * TILE).astype(int)
            line = self.add("Story", {"sheet": sheet}, type=kind, x=start[0], y=start[1])
            child(line, "polyline", points=" ".join(f"{x},{y}" for x, y in corners - start))
        for name, (kind, *cells) in AREAS.items():
            self.add("Story", {}, name=name, type=kind, **area(*cells))
        for name, (column, row) in MARKERS.items():
            self.add_point("Story", "marker", name, column, row, {})

    def add_places(self, places: Mapping[tuple[str, str], Sequence[float]]) -> None:
        for (kind, name), cells in places.items():
            properties = LOCKED if kind == "door" else {}
            added = self.add("Story", properties, name=name, type=kind, **area(*cells))
            if not cells[2]:
                child(added, "point")

    def add_shallows(self) -> None:
        """Terrain for a river that runs down the map, as a strip in each row."""
        for row, wet in enumerate(self.cells == "~"):
            if wet.any():
                strip = area(int(wet.argmax()), row, int(wet.sum()), 1)
                self.add("Story", {"speed": WADING}, name="river", type="terrain", **strip)

    def write(self, path: Path) -> None:
        height, width = self.cells.shape
        root = child(
            Element("file"),
            "map",
            version="1.8",
            tiledversion="1.8.2",  # some readers insist on one
            orientation="orthogonal",
            renderorder="right-down",
            width=width,
            height=height,
            tilewidth=TILE,
            tileheight=TILE,
            infinite=0,
            backgroundcolor="#120f1c",
            nextlayerid=len(self.layers) + len(self.groups) + 1,
            nextobjectid=self.object_count + 1,
        )
        for tileset in (self.tiles, self.props, self.houses):
            child(root, "tileset", firstgid=tileset.first_gid, source=f"{tileset.name}.tsx")
        for number, (name, gids) in enumerate(self.layers.items(), 1):
            if gids.any():
                layer = child(root, "layer", id=number, name=name, width=width, height=height)
                rows = ",\n".join(",".join(map(str, row)) for row in gids.tolist())
                child(layer, "data", encoding="csv").text = f"\n{rows}\n"
        for number, (name, objects) in enumerate(self.groups.items(), len(self.layers) + 1):
            child(root, "objectgroup", id=number, name=name).extend(objects)
        save_xml(root, path)


def write(folder: Path) -> None:
    tilesets = [
        DrawnTileset("tiles", TILE, first_gid=1, columns=24),
        DrawnTileset("props", props.PROP, first_gid=2001, columns=6),
        DrawnTileset("houses", props.HOUSE, first_gid=2101, columns=3),
    ]
    maps = {
        "adventure": MapMaker(drawn(PLAN), tilesets),
        "manor": MapMaker(drawn(game_plans.MANOR), tilesets),
        "meadow": MapMaker(drawn(game_plans.MEADOW), tilesets),
        "river": MapMaker(game_plans.battlefield(), tilesets, can_wade=True),
        "clearing": MapMaker(game_plans.clearing(), tilesets),
    }
    maps["adventure"].add_story()
    maps["manor"].add_places(game_plans.MANOR_PLACES)
    maps["meadow"].add_places(game_plans.MEADOW_PLACES)
    for name, maker in maps.items():
        maker.write(folder / f"{name}.tmx")
    for tileset in tilesets:
        tileset.write(folder)
