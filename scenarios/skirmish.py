"""Three kinds of unit cross a river, each in its own way."""

import math

import shapely
from shapely import box

from footfall.components import Access, Team
from footfall.game import Group, Level, Simulation, scenario

RIVER = shapely.LineString([(21, -2), (19, 8), (22, 16), (20, 26)]).buffer(2.2)
BRIDGE = box(16, 17.5, 26, 21)


def valley() -> Level:
    level = Level(44, 24)
    level.add_terrain(RIVER, math.inf, name="water", speed=0.35)
    level.add_terrain(BRIDGE, name="bridge")
    level.add_terrain(shapely.Point(30, 14).buffer(3), name="mud", speed=0.5)
    level.add_box((12, 10), (0.5, 9), angle=10, see_through=True)
    level.add_box((29, 5), (3, 3), angle=20)
    level.add_marker("camp", box(1, 2, 9, 14))
    level.add_marker("hill", box(35, 3, 43, 14))
    return level


def muster(sim: Simulation, infantry: int, tanks: int, fliers: int) -> dict[str, Group]:
    """Infantry wade. Tanks need the bridge, but think nothing of mud."""
    return {
        "tanks": sim.spawn_many(
            sim.random_points(tanks, "camp", 0.9),
            Team("tanks"),
            Access(terrain={"mud": 1}),
            radius=0.8,
            speed=2.0,
            mass=40,
            turn_rate=70,
            acceleration=2,
        ),
        "infantry": sim.spawn_many(
            sim.random_points(infantry, "camp"), Team("infantry"), Access(terrain={"water": 1.5})
        ),
        "fliers": sim.spawn_many(
            sim.random_points(fliers, "camp", 0.4),
            Team("fliers"),
            Access(flies=True),
            radius=0.4,
            speed=4.0,
            layer=1,
        ),
    }


@scenario(level=valley, seconds=70, tick_rate=30)
def skirmish(sim: Simulation, infantry: int = 24, tanks: int = 4, fliers: int = 5) -> None:
    """Infantry, heavy tanks that turn, and fliers cross a river with one bridge."""
    army, water = muster(sim, infantry, tanks, fliers), RIVER - BRIDGE
    for units in army.values():
        units.go_to("hill")

    def note_arrivals(sim: Simulation, dt: float) -> None:
        for name, units in army.items():
            if (units.statuses == "arrived").all():
                sim.metrics.setdefault(f"{name}_seconds", sim.time)

    sim.add_system(note_arrivals)
    sim.expect.never(lambda: bool(shapely.contains_xy(water, army["tanks"].positions).any()))
    sim.expect.eventually(lambda: bool((sim.group().statuses == "arrived").all()))
