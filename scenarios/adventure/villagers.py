"""Villagers, who go about their day until they are spoken to."""

from footfall.game import Agent, Simulation
from footfall.scenarios.adventure import art
from footfall.scenarios.adventure.hero import receive, set_lantern
from footfall.scenarios.adventure.quest import ELDER, WARDEN, Quest, Villager

HOUR = 16.0  # s that each spends at each place of its day
GOSSIP = {  # before the Ember is found, and after
    ELDER: ("The lamps burn lower by the hour. Go softly, child.",),
    WARDEN: (
        "The gate stays shut unless Maud says otherwise. It's the skeletons, you see.",
        "You kept the lantern in one piece! Go on, Maud is waiting.",
    ),
    "Odo": (
        "Bats can't see past their noses, but they'd hear a carrot grow. Don't run near them.",
        "Careful with that by the cabbages.",
    ),
    "Pip": (
        "I put crates in all the doorways down there! You can shove them, but it's ever so loud.",
        "Can I hold it? I won't drop it in the well. Not again.",
    ),
    "Nessa": (
        "Skeletons are like trout. Keep still in the dark, and they soon forget you.",
        "That's the best thing anyone has caught here all year.",
    ),
}


async def live(me: Agent, sim: Simulation) -> None:
    quest = sim.resource(Quest)
    while True:
        await me.first(keep_hours(me, sim), lambda: quest.talking_to == me)
        me.look_at(quest.hero)
        await talk(me, sim, quest)
        me.look_at(None)
        quest.talking_to = None
        await me.wait(0.5)


async def keep_hours(me: Agent, sim: Simulation) -> None:
    day = me.component(Villager).day
    while True:
        await me.go_to(day[int(sim.time / HOUR) % len(day)])
        await me.wander(radius=0.8, pause=4).until(timeout=HOUR - sim.time % HOUR)


async def say(me: Agent, sim: Simulation, line: str, *answers: str) -> int:
    sim.draw.sound(art.sound("talk"))
    answer: int = await sim.ask(line, answers or ["Goodbye"], speaker=me.name)
    return answer


async def talk(me: Agent, sim: Simulation, quest: Quest) -> None:
    if (me.name, quest.goal) == (ELDER, "errand"):
        plea = "Our Ember was carried off to the crypt, and the lamps are failing."
        if await say(me, sim, plea, "I'll bring it back", "After supper, perhaps") == 0:
            await say(me, sim, "Bless you. Ask Bram at the gate for his lantern.", "I will")
            quest.goal = "lantern"
    elif (me.name, quest.goal) == (WARDEN, "lantern"):
        advice = "Take my lantern. Mind, it shows you to the skeletons too. F covers it."
        await say(me, sim, advice, "Thank you")
        receive(sim, "lantern", goal="key")
        set_lantern(quest.hero, is_lit=True)
    elif (me.name, quest.goal) == (ELDER, "home"):
        await say(me, sim, "Oh, the warmth of it! Come, there is soup.", "Give her the Ember")
        quest.won = True
    else:
        await say(me, sim, GOSSIP[me.name][-1 if "ember" in quest.bag else 0])


async def peck(me: Agent, sim: Simulation) -> None:
    """A hen's day."""
    hero = sim.resource(Quest).hero
    while True:
        me.speed = 0.8
        await me.wander(within="yard", pause=2.5).until(me.at(hero, within=0.8))
        me.speed = 3.5
        await me.flee(hero, distance=3).until(timeout=2)
