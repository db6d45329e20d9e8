"""The played colony: you say what to build and whom to arm, before three growing raids."""

from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from shapely import MultiPoint, Polygon, box

from footfall.components import Columns, Light, Look
from footfall.game import Level, Sheet, Simulation
from footfall.scenarios.colony import village as rules
from footfall.scenarios.colony.village import Blueprint, Needs, Raider, Village, Wounds
from footfall.scenarios.shared import strategy as ui

RAIDS, LEAST_SHARE = 3, 0.6  # of the colonists, who must outlive them
BOW_COST = 25  # tiles built
DUSK, NIGHT = 4.0, 0.5  # s that it takes to fall; the light during a raid
TOOLS = {
    "hut": "Click a plot to mark a hut. People run to the plots when they see a raider.",
    "wall": f"Drag to mark walls, which stop arrows. Every {BOW_COST} tiles built earn a bow.",
    "door": "Click to mark a door, which opens only for your own people.",
}
PLOTS = [box(x, y, x + 7, y + 6) for x, y in rules.PLOTS]
WALL = Look(image=ui.asset("crate.png"))
DOOR = Look(image=Sheet(ui.asset("door.png"), 32, idle=0, open=1), size=1.3)
BEDS = MultiPoint(rules.BEDS).buffer(0.45, cap_style="square")


class Guard(Columns): ...


@dataclass
class Campaign:
    fewest: int  # colonists, below which the game is lost
    raid_at: float = 0.0  # s
    armed: int = 0
    floor: Any = field(default_factory=Polygon)  # all that has been laid
    is_won: bool = False


def clearing() -> Level:
    return rules.with_places(Level.load(Path(__file__).parent / ui.asset("clearing.tmx")))


async def siege(sim: Simulation, raiders: int, lull: float) -> None:
    village, state = sim.resource(Village), sim.resource(Campaign)
    while village.raids < RAIDS:
        state.raid_at = sim.time + lull
        await sim.wait(lull)
        band = rules.call_raiders(sim, raiders * (village.raids + 1))
        band.add(ui.figure("red_archer"), Light(3, color="#ffd49c"))
        sim.draw.sound(ui.asset("growl.wav"))
        await sim.wait_until(lambda: not sim.group(Raider))
        village.raids += 1
    state.is_won = True


def finish(sim: Simulation, done: rules.WorkDone) -> None:
    if built := rules.build(sim, done):
        built.add(WALL if done.blueprint.component(Blueprint).kind == "wall" else DOOR)
    else:
        state, (x, y) = sim.resource(Campaign), done.blueprint.position
        state.floor = (state.floor | box(x - 0.5, y - 0.5, x + 0.5, y + 0.5)).simplify(0)
    sim.draw.sound(ui.asset("build.wav"), at=done.blueprint.position, volume=0.4)


def mark_plans(sim: Simulation, dt: float) -> None:
    village, before = sim.resource(Village), len(sim.resource(Village).marked)
    for corners in [*sim.input.drags, *([click] for click in sim.input.clicks)]:
        xs, ys = np.clip(corners, 0, rules.WIDTH).astype(int).T.tolist()
        left, right, bottom, top = min(xs), max(xs), min(ys), max(ys)
        if village.tool == "hut":
            for (x, y), plot in zip(rules.PLOTS, PLOTS, strict=True):
                if plot.intersects(box(left + 0.1, bottom + 0.1, right + 0.9, top + 0.9)):
                    rules.mark_hut(sim, x, y)
        else:
            tiles = product(range(left, right + 1), range(bottom, top + 1))
            rim = ((x, y) for x, y in tiles if x in (left, right) or y in (bottom, top))
            rules.mark(sim, village.tool, rim)
    if len(village.marked) > before:
        sim.draw.sound(ui.asset("pick_up.wav"))
    ui.draw_drag(sim)


def arm_a_guard(sim: Simulation) -> None:
    """A colonist gives way to a guard with the same needs, who stands where he did."""
    recruit = sim.group(Needs, without=Guard)[0]
    needs, spot = recruit.component(Needs), recruit.position
    kit = rules.kit(Needs(needs.hunger, needs.tiredness))
    sim.remove(recruit)
    sim.spawn(spot, *kit, *guard_gear(), speed=2).start(rules.guard, sim)
    sim.resource(Campaign).armed += 1
    sim.draw.sound(ui.asset("talk.wav"))


def guard_gear() -> tuple[object, ...]:
    return Guard(), ui.figure("blue_archer"), Light(4)


def draw_village(sim: Simulation, dt: float) -> None:
    """Night falls for each raid. Free plots show while huts are being marked."""
    village, change = sim.resource(Village), dt / DUSK * (-1 if sim.group(Raider) else 1)
    sim.ambient = min(max(sim.ambient + change, NIGHT), 1)
    floor = sim.resource(Campaign).floor
    for area, color in ((floor, "#c49a62"), (floor & BEDS, "#b5483f")):
        if area.area:
            sim.draw.shape(area.buffer(0), color=color, fill=True)
    for corner, plot in zip(rules.PLOTS, PLOTS, strict=True):
        if corner not in village.marked and village.tool == "hut":
            sim.draw.shape(plot, color=(255, 255, 255, 45), fill=True)
            sim.draw.shape(plot, color=(255, 255, 255, 150))
    with sim.columns(Wounds) as (wounds,):
        health = 1 - wounds.count / rules.FATAL
    sim.draw.bar(sim.group(Wounds)[health < 1], health[health < 1], color=ui.GOLD, size=0.8)
    if len(struck := sim.events("hit").other) and np.isin(struck, wounds.entities).any():
        sim.draw.sound(ui.asset("hit.wav"), volume=0.4)


def draw_hud(sim: Simulation, dt: float) -> None:
    village, state, people = sim.resource(Village), sim.resource(Campaign), len(sim.group(Needs))
    ui.draw_panels(sim, TOOLS[village.tool])
    sim.draw.image((10, 6), ui.asset("heart.png"), size=28, screen=True)
    sim.draw.text((44, 8), f"{people} colonists. Keep {state.fewest} alive", screen=True)
    raid, wait = f"Raid {min(village.raids + 1, RAIDS)} of {RAIDS}", state.raid_at - sim.time
    news = f"{raid} in {wait:.0f} s" if wait > 0 else f"{raid}: {len(sim.group(Raider))} left"
    sim.draw.text((-12, 8), news, color=ui.GOLD if wait > 0 else ui.RED, screen=True)
    for place, tool in enumerate(TOOLS):
        key, color = str(place + 1), "#3d7fc4" if tool == village.tool else None
        is_clicked = sim.draw.button((12 + 96 * place, -12), tool.title(), color=color, width=90)
        village.tool = tool if is_clicked or sim.input.pressed(key) else village.tool
    bows = village.built // BOW_COST - state.armed
    sim.draw.text((-154, -16), f"Bows: {bows}", size=14, screen=True)
    can_arm = bows > 0 and bool(sim.group(Needs, without=Guard))
    is_clicked = sim.draw.button((-12, -12), "Arm a guard", width=130, enabled=can_arm)
    if (sim.input.pressed("g") or is_clicked) and can_arm:
        arm_a_guard(sim)
    if people < state.fewest:
        ui.end_game(sim, False, "Too few are left, and the colony is abandoned.")
    elif state.is_won:
        ui.end_game(sim, True, f"The colony stands, with {people} of its people.")


def take_charge(sim: Simulation, guards: int, raiders: int, lull: float) -> None:
    people = sim.group(Needs)
    people[:guards].add(*guard_gear())
    people[guards:].add(ui.figure("colonist"))
    for kind, name in ((rules.Log, "log"), (rules.Berries, "berries")):
        sim.things(kind).add(Look(image=ui.asset(f"{name}.png"), size=1))
    sim.resource(Village).tool = "hut"
    sim.add_resource(Campaign(fewest=max(round(LEAST_SHARE * len(people)), 1)))
    sim.start(siege, raiders, lull)
    sim.on(rules.WorkDone, partial(finish, sim))
    ui.set_up_camera(sim, (33, 24), height=33)
    keys = {str(place): f"mark {tool}s" for place, tool in enumerate(TOOLS, 1)}
    for key, does in (keys | {"g": "arm a guard", "clicks": "mark", "drags": "mark many"}).items():
        sim.input.describe(key, does)
    for system in (mark_plans, ui.show_arrows, draw_village, draw_hud):
        sim.add_system(system)
