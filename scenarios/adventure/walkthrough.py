"""A player who knows the way, and who has only the keys that you have."""

from math import dist

from shapely import LineString

from footfall.game import Agent, Simulation
from footfall.scenarios.adventure.hero import is_lantern_lit
from footfall.scenarios.adventure.quest import REACH, Monster, Quest, Villager
from footfall.scenarios.adventure.villagers import ELDER, WARDEN

WAYS = {"d": 1, "w": 1j, "a": -1, "s": -1j}
REACTION, READING = 0.13, 1.5  # s
WARY, TOO_NEAR = 7.0, 2.2  # m from a monster: to go quietly, and to give it a wide berth


async def walkthrough(sim: Simulation) -> None:
    quest, markers = sim.resource(Quest), sim.level.markers
    folk = {villager.name: villager for villager in sim.group(Villager)}
    stops = {"errand": folk[ELDER], "lantern": folk[WARDEN], "home": folk[ELDER]}
    spots = {"key": markers["chest"], "door": markers["keyhole"], "ember": markers["ember"]}
    while True:
        goal = stops[quest.goal].position if quest.goal in stops else spots[quest.goal]
        if sim.input.question:
            hold(sim, set())
            await sim.wait(READING)
            hold(sim, {"e"})
        else:
            hold(sim, keys_towards(sim, quest.hero, goal))
        await sim.wait(REACTION)


def keys_towards(sim: Simulation, hero: Agent, goal: tuple[float, float]) -> set[str]:
    monsters = [it for it in sim.group(Monster) if dist(it.position, hero.position) < WARY]
    is_hunted = any(it.component(Monster).mood == "alarm" for it in monsters)
    is_there = dist(hero.position, goal) < REACH - 0.2

    route = LineString(sim.pathfinder(0.35).find(hero.position, goal, partial=True).points)
    way = complex(*route.interpolate(0.8).coords[0]) - complex(*hero.position)
    for monster in () if is_hunted else monsters:
        away = complex(*hero.position) - complex(*monster.position)
        if abs(away) < TOO_NEAR and (away / way).real < 0:  # it is ahead, so veer off
            way *= 1 + (0.8j if (away / way).imag > 0 else -0.8j)
    keys = {key for key, it in WAYS.items() if (way / it).real > 0.38 * abs(way)}
    if is_there:
        keys = {"e"}
    elif is_hunted or "ember" in sim.resource(Quest).bag:
        keys.add("shift")
    if "lantern" in sim.resource(Quest).bag and is_lantern_lit(hero) != (is_there or not monsters):
        keys.add("f")
    return keys - {key for key in "ef" if sim.input.held(key)}  # those two are tapped


def hold(sim: Simulation, keys: set[str]) -> None:
    """Have these keys down, and no others."""
    for key in (*WAYS, "shift", "e", "f"):
        if key in keys and not sim.input.held(key):
            sim.input.press(key)
        elif key not in keys and sim.input.held(key):
            sim.input.release(key)
