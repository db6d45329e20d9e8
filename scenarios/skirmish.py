"""Three kinds of unit cross a river, each in its own way. With `play`, you command them."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import box

from footfall.components import Access, Team
from footfall.game import Group, Level, Simulation, scenario

RIVER = shapely.LineString([(21, -2), (19, 8), (22, 16), (20, 26)]).buffer(2.2)
BRIDGE = box(16, 17.5, 26, 21)
NEXT_FORMATION = {"box": "line", "line": "wedge", "wedge": "column", "column": "box"}


@dataclass
class Army:
    units: dict[str, Group]
    chosen: Group
    formation: str = "box"


def valley(play: bool = False) -> Level:
    level = Level(44, 24)
    level.add_terrain(RIVER, math.inf, name="water", speed=0.35)
    level.add_terrain(BRIDGE, name="bridge")
    level.add_terrain(shapely.Point(30, 14).buffer(3), name="mud", speed=0.5)
    level.add_box((12, 10), (0.5, 9), angle=10, see_through=True)
    level.add_box((29, 5), (3, 3), angle=20)
    level.add_marker("camp", box(1, 2, 9, 14))
    level.add_marker("hill", box(33.5, 1, 43.5, 16) if play else box(35, 3, 43, 14))
    return level


def muster(sim: Simulation, infantry: int, tanks: int, fliers: int) -> Army:
    """Infantry wade. Tanks need the bridge, but think nothing of mud."""
    spots, kit = sim.random_points(tanks, "camp", 0.9), (Team("tanks"), Access(terrain={"mud": 1}))
    heavy = sim.spawn_many(spots, *kit, radius=0.8, speed=2, mass=40, turn_rate=70, acceleration=2)
    spots = sim.random_points(infantry, "camp")
    foot = sim.spawn_many(spots, Team("infantry"), Access(terrain={"water": 1.5}))
    spots = sim.random_points(fliers, "camp", 0.4)
    air = sim.spawn_many(spots, Team("fliers"), Access(flies=True), radius=0.4, speed=4, layer=1)
    return Army({"tanks": heavy, "infantry": foot, "fliers": air}, chosen=foot[:0])


def command(sim: Simulation, dt: float) -> None:
    """A drag selects, and a click sends the selection there in formation."""
    army = sim.resource(Army)
    if sim.input.pressed("f"):
        army.formation = NEXT_FORMATION[army.formation]
    for start, end in sim.input.drags:
        army.chosen = sim.group()[shapely.contains_xy(box(*start, *end), sim.group().positions)]
    for click in sim.input.clicks:
        for units in army.units.values():
            is_hit = np.linalg.norm(units.positions - click, axis=1) <= units.radii
            if is_hit.any() and not len(army.chosen):
                army.chosen = units
                break
        else:
            is_on_hill = shapely.contains_xy(sim.level.markers["hill"], *click)
            army.chosen.go_to(
                "hill" if is_on_hill else click, partial=True, formation=army.formation
            )


def show_progress(sim: Simulation, dt: float) -> None:
    army, there, everyone = sim.resource(Army), len(sim.agents_in("hill")), len(sim.group())
    if (drag := sim.input.dragging) and (area := box(*drag[0], *drag[1])).area:
        sim.draw.shape(area)
    for position, radius in zip(army.chosen.positions, army.chosen.radii, strict=True):
        sim.draw.circle(position, radius + 0.15)
    sim.metrics["won"] = there == everyone
    if there == everyone:
        sim.draw.caption(f"The hill is yours, in {sim.time:.0f} s!", color="gold")
        sim.stop()
    else:
        sim.draw.caption(f"Get everyone to the hill: {there} of {everyone}", color="gold")
        sim.draw.caption(f"Drag to select. Click to send. F changes formation: {army.formation}")


def note_arrivals(sim: Simulation, dt: float) -> None:
    for name, units in sim.resource(Army).units.items():
        if (units.statuses == "arrived").all():
            sim.metrics.setdefault(f"{name}_seconds", sim.time)


@scenario(level=valley, seconds=lambda play: 1800 if play else 70, tick_rate=30)
def skirmish(
    sim: Simulation, infantry: int = 24, tanks: int = 4, fliers: int = 5, play: bool = False
) -> None:
    """Infantry, heavy tanks that turn, and fliers cross a river with one bridge."""
    army, water = sim.add_resource(muster(sim, infantry, tanks, fliers)).units, RIVER - BRIDGE
    if play:
        sim.add_system(command)
        sim.add_system(show_progress)
        return
    for units in army.values():
        units.go_to("hill")
    sim.add_system(note_arrivals)
    sim.expect.never(lambda: bool(shapely.contains_xy(water, army["tanks"].positions).any()))
    sim.expect.eventually(lambda: bool((sim.group().statuses == "arrived").all()))
