"""The story, from the gate to the end, as one script."""

import numpy as np

from footfall.components import Light, Look
from footfall.game import Simulation
from footfall.scenarios.adventure import art
from footfall.scenarios.adventure.hero import receive
from footfall.scenarios.adventure.monsters import summon
from footfall.scenarios.adventure.quest import REACH, Quest

DUSK, DARK = 0.55, 0.2  # the ambient light in the village, and in the crypt
ENOUGH_LIGHT = 0.5  # to work a lock by


async def tell_the_story(sim: Simulation) -> None:
    quest = sim.resource(Quest)
    chest = sim.place(sim.level.markers["chest"], art.chest())
    ember = sim.place(sim.level.markers["ember"], art.ember(), Light(5, color="#ffb070"))

    await sim.wait_until(lambda: "lantern" in quest.bag)
    open_door(sim, "gate")

    await use(sim, "chest", "Open")
    chest.component(Look).animation = "open"
    receive(sim, "key", goal="door")

    await use(sim, "keyhole", "Unlock")
    open_door(sim, "crypt door")
    quest.bag.remove("key")
    quest.goal = "ember"

    await use(sim, "ember", "Take")
    quest.hero.carry(ember)  # and there is no covering its light
    ember.component(Look).visible = False
    receive(sim, "ember", goal="home")
    open_door(sim, "portcullis")
    summon(sim, "ambush")
    sim.draw.sound(art.sound("growl"))

    await sim.wait_until(lambda: quest.won)
    sim.draw.banner("The Ember is home\nThe lamps will burn for another year", color=art.GOLD)
    sim.draw.sound(art.sound("win"))
    sim.stop()


async def use(sim: Simulation, marker: str, verb: str) -> None:
    """Wait until the hero stands by a marker, has light to see by, and presses E."""
    hero = sim.resource(Quest).hero
    while True:
        await hero.at(marker, within=REACH)
        is_lit = sim.light_at(hero.position) >= ENOUGH_LIGHT
        if is_lit and sim.input.pressed("e"):
            return
        sim.draw.text(
            hero, f"E  {verb}" if is_lit else "Too dark. F uncovers the lantern", size=art.PROMPT
        )


def open_door(sim: Simulation, name: str) -> None:
    sim.door(name).open()
    sim.draw.sound(art.sound("door"))


def dim_the_light(sim: Simulation, dt: float) -> None:
    """The dusk fades as the hero takes the stairs."""
    quest, markers = sim.resource(Quest), sim.level.markers
    ends = markers["mouth"].y, markers["depths"].y
    sim.ambient = 1 if quest.won else float(np.interp(quest.hero.position.y, ends, (DUSK, DARK)))
