"""A player who knows the way, and who has only the keys that you have."""

from math import dist

from shapely import LineString

from footfall.game import Agent, Simulation
from footfall.scenarios.adventure.hero import is_lantern_lit
from footfall.scenarios.adventure.quest import GOALS, REACH, Monster, Quest, Spot, Villager

WAYS = {"d": 1, "w": 1j, "a": -1, "s": -1j}
REACTION, READING = 0.13, 1.5  # s
WARY, TOO_NEAR = 7.0, 2.2  # m from a monster: to cover the lantern, and to veer off


async def play_through(sim: Simulation) -> None:
    while True:
        if sim.input.question:
            hold(sim, set())
            await sim.wait(READING)
            hold(sim, {"e"})
        else:
            hold(sim, best_keys(sim))
        await sim.wait(REACTION)


def hold(sim: Simulation, keys: set[str]) -> None:
    """Have these keys down, and no others."""
    for key in (*WAYS, "shift", "e", "f"):
        if key in keys and not sim.input.held(key):
            sim.input.press(key)
        elif key not in keys and sim.input.held(key):
            sim.input.release(key)


def best_keys(sim: Simulation) -> set[str]:
    """Head for the goal: in the dark near monsters, and at a run once they have seen you."""
    quest = sim.resource(Quest)
    hero, goal = quest.hero, place_of(sim, GOALS[quest.goal].where)
    monsters = [it for it in sim.group(Monster) if dist(it.position, hero.position) < WARY]
    is_hunted = any(it.component(Monster).mood == "alarm" for it in monsters)
    is_there = dist(hero.position, goal) < REACH - 0.2
    if is_there:
        keys = {"e"}
    elif is_hunted or "ember" in quest.bag:
        keys = {"shift", *keys_towards(sim, goal, avoiding=[])}
    else:
        keys = keys_towards(sim, goal, avoiding=monsters)
    if "lantern" in quest.bag and is_lantern_lit(hero) != (is_there or not monsters):
        keys.add("f")
    return keys - {key for key in "ef" if sim.input.held(key)}  # those two are tapped


def place_of(sim: Simulation, name: str) -> Spot:
    """Where a villager or a marker is."""
    villagers = (it.position for it in sim.group(Villager) if it.name == name)
    return next(villagers, sim.level.markers[name])


def keys_towards(sim: Simulation, goal: Spot, avoiding: list[Agent]) -> set[str]:
    start = sim.resource(Quest).hero.position
    route = LineString([start, *sim.pathfinder().find(start, goal, partial=True).points])
    way = complex(*route.interpolate(0.8).coords[0]) - complex(*start)
    for monster in avoiding:
        towards = complex(*monster.position) - complex(*start)
        bearing = towards * way.conjugate()  # ahead is positive, and so is left
        if abs(towards) < TOO_NEAR and bearing.real > 0:
            way *= 1 - 0.8j if bearing.imag > 0 else 1 + 0.8j
    return {key for key, it in WAYS.items() if (way / it).real > 0.38 * abs(way)}
