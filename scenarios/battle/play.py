"""The played battle: you lead the blues against a larger army, and must make use of the river."""

from pathlib import Path

import numpy as np
import shapely

from footfall.components import Columns
from footfall.game import Group, Level, Simulation
from footfall.scenarios.battle.armies import BREAKING_POINT, COLORS, SPEAR, Soldier, War
from footfall.scenarios.shared import strategy as ui

ODDS = 1.1  # reds for each blue
WADERS_WOUND = 5  # health that an arrow takes from one in the river, besides the usual
MOST_MEN = 700  # of yours, that the map has room for
SWING, WADING = 0.5, 0.3  # s: that an attack is shown; before one who has left the river can strike
HINT = "Drag to select; right-click to march. Waders are easy prey for archers."
KEYS = {
    "drags": "select",
    "clicks": "select one",
    "right clicks": "march",
    "space": "attack or hold",
}


class Swing(Columns):
    ready_at: float = 0.0  # s: the soldier's, when last looked at
    ends_at: float = 0.0  # s


def river_map() -> Level:
    return Level.load(Path(__file__).parent / ui.asset("river.tmx"))


def those(sim: Simulation, men: Group, reach_is_spear: bool) -> Group:
    """The swordsmen among some, or else the archers."""
    with sim.columns(Soldier) as (soldier,):
        is_chosen = (soldier.reach[soldier.index(men.entities)] == SPEAR) == reach_is_spear
    chosen: Group = men[is_chosen]
    return chosen


def select(sim: Simulation, dt: float) -> None:
    men = (war := sim.resource(War)).armies[0].men
    for start, end in sim.input.drags:
        war.chosen = men[shapely.contains_xy(shapely.box(*start, *end), men.positions)]
    for click in sim.input.clicks:
        war.chosen = men[np.linalg.norm(men.positions - click, axis=1) < 0.7][:1]
    ui.draw_drag(sim)


def march(sim: Simulation, dt: float) -> None:
    """The selection goes to a right click in the order that it stands in."""
    chosen = sim.resource(War).chosen
    for click in sim.input.right_clicks if chosen else ():
        chosen.go_to(chosen.positions - chosen.positions.mean(0) + click, partial=True)
        sim.draw.sound(ui.asset("talk.wav"))
        with sim.columns(Soldier) as (soldier,):
            soldier.has_orders[soldier.index(chosen.entities)] = True


def show_blows(sim: Simulation, dt: float) -> None:
    """Whoever has just struck turns to the enemy, and is seen and heard to attack."""
    everyone, war = sim.group(Soldier, Swing), sim.resource(War)
    with sim.columns(Soldier, Swing) as (soldier, swing):
        has_struck = (soldier.ready_at != swing.ready_at) & (soldier.ready_at > sim.time + WADING)
        swing.ready_at[:], swing.ends_at[has_struck] = soldier.ready_at, sim.time + SWING
    everyone[swing.ends_at <= sim.time].animate(None)
    if strikers := everyone[has_struck]:  # all of one army, since the squads take turns
        enemies = war.armies[int(strikers[0].entity in war.armies[0].men.entities)].men
        x, y = (strikers.nearest(enemies).position - strikers.positions).T
        strikers.facings = np.degrees(np.arctan2(y, x))
        strikers.animate("attack")
        if sim.tick % 3 == 0 and (swordsmen := those(sim, strikers, reach_is_spear=True)):
            sim.draw.sound(ui.asset("hit.wav"), at=swordsmen[0], volume=0.3)


def draw_health(sim: Simulation, dt: float) -> None:
    with sim.columns(Soldier) as (soldier,):
        shares = soldier.health / Soldier().health
    sim.draw.bar(sim.group(Soldier)[shares < 1], shares[shares < 1], size=0.7, color=ui.GOLD)
    sim.draw.circle(sim.resource(War).chosen, 0.5, color=(255, 255, 255, 130), fill=True)


def draw_hud(sim: Simulation, dt: float) -> None:
    (blue, red), broken = (war := sim.resource(War)).armies, BREAKING_POINT * war.size
    ui.draw_panels(sim, HINT)
    for army, side, size in ((blue, 1, war.size), (red, -1, round(ODDS * war.size))):
        spirit, color = (len(army.men) - broken) / (size - broken), COLORS[army.name][0]
        sim.draw.bar((12 * side, 12), spirit, color=color, screen=True)
        sim.draw.text((182 * side, 8), f"{len(army.men)} {army.name}s", screen=True)
    if sim.draw.button((12, -12), "All", width=90):
        war.chosen = blue.men[:]
    for x, label in ((108, "Swords"), (204, "Archers")):
        if sim.draw.button((x, -12), label, width=90):
            war.chosen = those(sim, blue.men, reach_is_spear=label == "Swords")
    sim.draw.text((306, -16), f"{len(war.chosen)} selected", size=14, screen=True)
    label, fill = ("Hold!", None) if blue.attacks else ("Attack!", ui.RED)
    is_clicked = sim.draw.button((-12, -12), label, color=fill, width=110)
    blue.attacks ^= is_clicked or sim.input.pressed("space")
    if war.winner:
        is_won = war.winner == blue.name
        ui.end_game(sim, is_won, "The reds break and run." if is_won else "Your army has fled.")


def take_command(sim: Simulation, war: War) -> None:
    river = shapely.union_all([patch.shape for patch in sim.level.terrain])
    shapely.prepare(river)

    def wade(sim: Simulation, dt: float) -> None:
        is_wet = shapely.contains_xy(river, sim.group(Soldier).positions)
        with sim.columns(Soldier) as (soldier,):
            soldier.ready_at[is_wet] = soldier.ready_at[is_wet].clip(min=sim.time + WADING)
            is_struck = np.isin(soldier.entities, sim.events("hit").other)
            soldier.health[is_wet & is_struck] -= WADERS_WOUND

    for army in war.armies:
        those(sim, army.men, reach_is_spear=True).add(ui.figure(f"{army.name}_soldier"), Swing())
        those(sim, army.men, reach_is_spear=False).add(ui.figure(f"{army.name}_archer"), Swing())
    x, y = war.armies[0].men.positions.mean(axis=0)
    ui.set_up_camera(sim, (x + 12, y), height=30)
    sim.camera.fog = war.armies[0].fog
    for key, does in KEYS.items():
        sim.input.describe(key, does)
    for system in (select, march, show_blows, wade, ui.show_arrows, draw_health, draw_hud):
        sim.add_system(system)
