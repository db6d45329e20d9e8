"""Monsters, who hunt by sight and by sound, and who give up."""

from math import inf
from typing import NamedTuple

from footfall.components import Access, Hearing, Light, Look, Vision
from footfall.game import Agent, Simulation
from footfall.scenarios.adventure import art
from footfall.scenarios.adventure.hero import hurt
from footfall.scenarios.adventure.quest import Monster, Quest, Spot, objects


class Species(NamedTuple):
    sight: float  # m, of a hero who is in the light
    dark_sight: float  # m, of one who is not
    fov: float  # degrees
    hearing: float  # times as far as a noise carries
    pace: float  # m/s in a chase, which is faster than the hero walks and slower than he runs
    glow: str


SPECIES = {
    "skeleton": Species(sight=8, dark_sight=1.6, fov=120, hearing=0.8, pace=3.1, glow="#9fd8ff"),
    "bat": Species(sight=3, dark_sight=1.0, fov=360, hearing=1.4, pace=3.4, glow="#e0a8ff"),
}
PROWL, SEARCH = 1.1, 1.9  # m/s
WARNING, REST, PATIENCE = 0.5, 1.5, 5.0  # s: before it sets off, after a blow, and of a search


def summon(sim: Simulation, kind: str) -> None:
    """Spawn a monster to walk each of the map's lines of this class."""
    for _, beat, properties in objects(sim, kind):
        species = SPECIES[name := properties["sheet"]]
        monster = sim.spawn(
            beat[0],
            Monster(name),
            Vision(species.sight, species.fov, dark_range=species.dark_sight, only="heroes"),
            Hearing(species.hearing),
            Access(terrain={"stairs": inf}),  # so the stairs are safe
            Light(1.4, color=species.glow),  # so the player sees it coming
            art.figure(name),
            turn_rate=540,
            layer=1,  # so it cannot pin the hero in a corner
        )
        monster.start(haunt, sim, beat)


async def haunt(me: Agent, sim: Simulation, beat: list[Spot]) -> None:
    monster, hero = me.component(Monster), sim.resource(Quest).hero
    alarm = me.sees(hero) | me.hears()
    while True:
        monster.mood, me.speed = "", PROWL
        await me.patrol(beat, pause=sim.rng.uniform(0.5, 2)).until(alarm)
        while alarm:
            trail = me.last_heard
            if me.can_see(hero):
                await hunt(me, sim, hero)
                trail = me.last_seen(hero)
            if trail:
                monster.mood, me.speed = "doubt", SEARCH
                await me.wait(WARNING)
                await me.search(trail.position, radius=2).until(me.sees(hero), timeout=PATIENCE)


async def hunt(me: Agent, sim: Simulation, hero: Agent) -> None:
    monster, look = me.component(Monster), me.component(Look)
    monster.mood, me.speed = "alarm", SPECIES[monster.species].pace
    sim.draw.sound(art.sound("growl"), at=me)
    await me.wait(WARNING)
    is_close = me.at(hero, within=0.1)
    await me.chase(hero).until(is_close | me.loses(hero, after=1), timeout=2 * PATIENCE)
    if is_close:
        hurt(sim, by=me)
        look.animation = "attack"
        await me.wait(0.5)
        look.animation = None
        await me.wait(REST)
