"""A small role-playing game: fetch the village's Ember back from the crypt, unseen and unheard.

With `play`, you are the hero. Without it, `walkthrough.py` presses the keys. The map is
`assets/adventure.tmx`, which opens in Tiled, and all that it holds is put in place here.
"""

from functools import partial
from math import inf
from typing import Any

from shapely import box

from footfall.components import Access, Hearing, Light, Look, Team, Vision
from footfall.game import Level, Simulation, scenario
from footfall.scenarios.adventure import art
from footfall.scenarios.adventure.hero import KEYS, RUN, gather_hearts, steer
from footfall.scenarios.adventure.hud import draw_hud
from footfall.scenarios.adventure.monsters import SPECIES, haunt
from footfall.scenarios.adventure.quest import Heart, Monster, Quest, Villager
from footfall.scenarios.adventure.story import dim_the_light, story
from footfall.scenarios.adventure.villagers import live, peck
from footfall.scenarios.adventure.walkthrough import walkthrough

MONSTERS = 1  # their layer, so that none can pin the hero in a corner
CRATE = 0.9  # m, so that it fills a doorway


def objects(level: Level, kind: str) -> list[tuple[str, tuple[float, ...], dict[str, Any]]]:
    """The name, the point and the properties of each of the map's objects of one class."""
    found = (it for it in level.objects if it.kind == kind)
    return [(it.name, it.shape.centroid.coords[0], it.properties) for it in found]


def furnish(sim: Simulation, quest: Quest) -> None:
    for _, point, properties in objects(sim.level, "light"):
        sim.place(point, Light(properties["range"], color=art.FIRELIGHT), Look(visible=False))
    for _, point, _ in objects(sim.level, "heart"):
        sim.place(point, Heart(), Look(image=art.picture("heart"), size=1), Light(1, color="pink"))
    for _, (x, y), _ in objects(sim.level, "crate"):
        crate = sim.add_obstacle(box(x - CRATE / 2, y - CRATE / 2, x + CRATE / 2, y + CRATE / 2))
        crate.add(Look(image=art.picture("crate"), size=1))
        quest.crates.append(crate)
    for name, _, properties in objects(sim.level, "door"):
        sim.door(name).add(art.door(properties["sheet"]))


def populate(sim: Simulation) -> None:
    for name, point, properties in objects(sim.level, "villager"):
        parts = Villager(properties["day"].split(", ")), art.figure(properties["sheet"])
        sim.spawn(point, *parts, speed=1.1, facing=-90, mass=2, name=name).start(live, sim)
    for _, point, _ in objects(sim.level, "hen"):
        sim.spawn(point, art.hen(), radius=0.2, speed=0.8).start(peck, sim)
    for _, point, properties in objects(sim.level, "monster"):
        species = SPECIES[name := properties["sheet"]]
        eyes = Vision(species.sight, species.fov, dark_range=species.dark_sight, only="heroes")
        senses = eyes, Hearing(species.hearing), Access(terrain={"stairs": inf})
        looks = art.figure(name), Light(1.4, color=species.glow)
        monster = sim.spawn(point, Monster(name), *senses, *looks, turn_rate=540, layer=MONSTERS)
        monster.start(haunt, sim, properties["beat"].split(", "))


@scenario(
    level="../assets/adventure.tmx",
    seconds=lambda play: 3600 if play else 180,
    tick_rate=30,
    game=True,
)
def adventure(sim: Simulation, play: bool = False) -> None:
    """A role-playing game: fetch the village's Ember from a dark crypt, unseen and unheard."""
    parts = Team("heroes"), art.figure("hero"), Light(0, color=art.FIRELIGHT)
    hero = sim.spawn(sim.level.markers["start"], *parts, speed=RUN, facing=-90, name="hero")
    quest = sim.add_resource(Quest(hero))
    furnish(sim, quest)
    populate(sim)
    sim.start(story)

    sim.camera.follow(hero)
    sim.camera.height, sim.camera.bounds = 15, sim.level.bounds
    for key, does in KEYS.items():
        sim.input.describe(key, does)
    sim.add_system(steer, before="navigation")
    for system in (gather_hearts, dim_the_light, draw_hud):
        sim.add_system(system)
    sim.metrics |= {it: partial(getattr, quest, it) for it in ("won", "goal", "hearts")}
    if play:
        return

    sim.start(walkthrough)
    sim.expect.in_order(
        lambda: "lantern" in quest.bag,
        hero.at("depths", within=1.5),
        lambda: "key" in quest.bag,
        lambda: sim.door("crypt door").is_open,
        lambda: "ember" in quest.bag,
        hero.at("stairs"),
        lambda: quest.won,
    )
    sim.expect.always(lambda: quest.hearts > 0)
