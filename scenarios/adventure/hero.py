"""What the keys do, and what that gives away."""

from math import hypot

import numpy as np

from footfall.components import Light
from footfall.game import Agent, Simulation
from footfall.scenarios.adventure import art
from footfall.scenarios.adventure.quest import MOST_HEARTS, REACH, Heart, Quest, Villager

KEYS = {"direction": "Walk", "shift": "Run, noisily", "e": "Talk, or use", "f": "Lantern on or off"}
WALK, RUN = 2.8, 4.8  # m/s
LANTERN = 6.5  # m that it lights
STRIDE = 0.3  # s between noises
EARSHOT = {"step": 5.0, "shove": 4.5}  # m that each noise carries
RECOVERY, KNOCKBACK = 2.0, 5.0  # s in which no second blow counts; m/s


def steer(sim: Simulation, dt: float) -> None:
    quest = sim.resource(Quest)
    if quest.talking_to:
        quest.hero.stop()
        if sim.input.pressed("e") and sim.input.question:
            sim.input.choose(0)
        return
    way, is_running = np.array(sim.input.direction), sim.input.held("shift")
    quest.hero.drive(way * (RUN if is_running else WALK))
    if way.any() and sim.tick % round(STRIDE / dt) == 0:
        ahead = sim.raycast(quest.hero.position, quest.hero.position + way / 2, agents=False)
        if ahead and ahead.thing in quest.crates:
            make_noise(sim, "shove")
        elif is_running:
            make_noise(sim, "step")
    if sim.input.pressed("f") and "lantern" in quest.bag:
        set_lantern(quest.hero, not is_lantern_lit(quest.hero))
    if sim.input.pressed("e"):
        quest.talking_to = villager_in_reach(sim)


def make_noise(sim: Simulation, name: str) -> None:
    quest = sim.resource(Quest)
    sim.noise(quest.hero.position, EARSHOT[name])  # for the monsters
    sim.draw.sound(art.sound(name))  # and for the player
    quest.last_noise = sim.time, EARSHOT[name]


def is_lantern_lit(hero: Agent) -> bool:
    return hero.component(Light).range > 0


def set_lantern(hero: Agent, is_lit: bool) -> None:
    hero.component(Light).range = LANTERN if is_lit else 0
    hero.add(art.figure("hero_with_lantern" if is_lit else "hero"))


def villager_in_reach(sim: Simulation) -> Agent | None:
    villager = sim.resource(Quest).hero.nearest(sim.group(Villager), within=REACH)
    return villager if isinstance(villager, Agent) else None


def receive(sim: Simulation, item: str, goal: str) -> None:
    quest = sim.resource(Quest)
    quest.bag.append(item)
    quest.goal = goal
    sim.draw.sound(art.sound("pick_up"))


def gather_hearts(sim: Simulation, dt: float) -> None:
    quest = sim.resource(Quest)
    if quest.hearts < MOST_HEARTS and (heart := quest.hero.nearest(sim.things(Heart), within=0.7)):
        quest.hearts += 1
        sim.remove(heart)
        sim.draw.sound(art.sound("pick_up"))


def hurt(sim: Simulation, by: Agent) -> None:
    quest = sim.resource(Quest)
    if sim.time < quest.safe_until:
        return
    away = np.subtract(quest.hero.position, by.position)
    quest.hero.push(away * KNOCKBACK / hypot(*away))
    quest.hearts, quest.safe_until = quest.hearts - 1, sim.time + RECOVERY
    sim.draw.sound(art.sound("hit"))
    if quest.hearts == 0:
        sim.draw.banner("The dark has you\nWalk softly, and hide your light", color=art.RED)
        sim.draw.sound(art.sound("lose"))
        sim.stop()
