"""A small role-playing game: fetch the village's Ember back from the crypt, unseen and unheard.

With `play`, you are the hero. Without it, `walkthrough.py` presses the keys. This file sets the
game up from `assets/adventure.tmx`, which opens in Tiled. Read `story.py` next.
"""

from functools import partial

from shapely import Point

from footfall.components import Light, Look, Team
from footfall.game import Simulation, scenario
from footfall.scenarios.adventure import art
from footfall.scenarios.adventure.hero import KEYS, RUN, gather_hearts, steer
from footfall.scenarios.adventure.hud import draw_hud
from footfall.scenarios.adventure.monsters import summon
from footfall.scenarios.adventure.quest import Heart, Monster, Quest, Villager, objects
from footfall.scenarios.adventure.story import dim_the_light, tell_the_story
from footfall.scenarios.adventure.villagers import live, peck
from footfall.scenarios.adventure.walkthrough import play_through

VIEW = 15  # m from the top of the picture to its bottom
CRATE = 0.9  # m, so that it fills a doorway


def furnish(sim: Simulation, quest: Quest) -> None:
    for _, [point], properties in objects(sim, "light"):
        sim.place(point, Light(properties["range"], color=art.FIRELIGHT), Look(visible=False))
    for _, [point], _ in objects(sim, "heart"):
        sim.place(point, Heart(), art.still("heart"), Light(1, color="pink"))
    for _, [point], _ in objects(sim, "crate"):
        crate = sim.add_obstacle(Point(point).buffer(CRATE / 2, cap_style="square"))
        crate.add(art.still("crate"))
        quest.crates.append(crate)
    for name, _, properties in objects(sim, "door"):
        sim.door(name).add(art.door(properties["sheet"]))


def populate(sim: Simulation) -> None:
    for name, [point], properties in objects(sim, "villager"):
        parts = Villager(properties["day"].split(", ")), art.figure(properties["sheet"])
        sim.spawn(point, *parts, speed=1.1, facing=-90, mass=2, name=name).start(live, sim)
    for _, [point], _ in objects(sim, "hen"):
        sim.spawn(point, art.hen(), radius=0.2).start(peck, sim)
    summon(sim, "monster")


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
    sim.start(tell_the_story)

    sim.camera.follow(hero)
    sim.camera.height, sim.camera.bounds = VIEW, sim.level.bounds
    for key, does in KEYS.items():
        sim.input.describe(key, does)
    sim.add_system(steer, before="navigation")
    for system in (gather_hearts, dim_the_light, draw_hud):
        sim.add_system(system)
    sim.metrics |= {it: partial(getattr, quest, it) for it in ("won", "hearts")}
    sim.metrics["monsters"] = lambda: len(sim.group(Monster))
    if play:
        return

    sim.start(play_through)
    sim.expect.in_order(
        lambda: "lantern" in quest.bag,
        hero.at("depths", within=1.5),
        lambda: "key" in quest.bag,
        lambda: sim.door("crypt door").is_open,
        lambda: "ember" in quest.bag,
        hero.at("mouth", within=1.5),
        lambda: quest.won,
    )
    sim.expect.always(lambda: quest.hearts > 0)
