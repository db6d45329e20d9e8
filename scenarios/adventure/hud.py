"""What is drawn over the world: hearts, the bag, the goal, and what everyone is up to."""

from footfall.components import Look
from footfall.game import Simulation
from footfall.scenarios.adventure import art
from footfall.scenarios.adventure.hero import STRIDE, is_lantern_lit, villager_in_reach
from footfall.scenarios.adventure.quest import GOALS, MOST_HEARTS, REACH, Monster, Quest, Villager

BUBBLE = 4.0  # m: the height of a speech bubble's picture
ICON, PITCH, MARGIN = 48, 42, 8  # px


def draw_hud(sim: Simulation, dt: float) -> None:
    quest = sim.resource(Quest)
    draw_icons(sim, 0, ["heart"] * quest.hearts + ["empty_heart"] * (MOST_HEARTS - quest.hearts))
    covered = {} if is_lantern_lit(quest.hero) else {"lantern": "dark_lantern"}
    draw_icons(sim, 1, [covered.get(item, item) for item in quest.bag])
    is_blinking = sim.time < quest.safe_until and sim.time % 0.2 < 0.07 and quest.hearts > 0
    quest.hero.component(Look).visible = not is_blinking
    if quest.hearts and not quest.won:
        sim.draw.caption(GOALS[quest.goal].text, color=art.GOLD)
        draw_hints(sim, quest)


def draw_icons(sim: Simulation, row: int, names: list[str]) -> None:
    for column, name in enumerate(names):
        spot = MARGIN + column * PITCH, MARGIN + row * ICON
        sim.draw.image(spot, art.picture(name), size=ICON, screen=True)


def draw_hints(sim: Simulation, quest: Quest) -> None:
    near = villager_in_reach(sim)
    for villager in () if quest.talking_to else sim.group(Villager):
        if villager == near:
            sim.draw.text(villager, f"E  {villager.name}", size=art.PROMPT)
        elif villager.name == GOALS[quest.goal].where:
            sim.draw.image(villager, art.picture("news"), size=BUBBLE)
    for monster in sim.group(Monster):
        if mood := monster.component(Monster).mood:
            sim.draw.image(monster, art.picture(mood), size=BUBBLE)
    if quest.goal == "key" and quest.hero.at("keyhole", within=REACH):
        sim.draw.text(quest.hero, "Locked", size=art.PROMPT)
    made, earshot = quest.last_noise
    if (spread := (sim.time - made) / STRIDE) < 1:
        sim.draw.circle(quest.hero, earshot * spread, color=(1.0, 1.0, 1.0, 0.3 * (1 - spread)))
