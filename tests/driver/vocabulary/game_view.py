"""The calls of the game view: the camera, sheets and looks, marks, sounds and questions."""

from pathlib import Path

from footfall.components import Look
from footfall.game import Sheet
from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, rows
from tests.driver.vocabulary.values import draw, one_of, value

SHEETS = [
    Sheet("orc.png", 16, idle=0, walk=[1, 2], attack=[3, 4], once="attack"),
    Sheet("hero.png", (8, 16), walk=[[0], [1], [2], [3]], open=[1, 2], shut=[2, 1]),
]
NOT_PATHS = ["", "x" * 2000, "a\0b", "\ud800", 7]
NOT_FRAMES = [-1, 0.5, [[0], [1]], {"sideways": [0]}, range(10**30), *junk.NUMBERS]

one_of(
    "color",
    [None, "tomato", "#0f08", (0, 128, 255), (1.0, 0.5, 0.0, 0.5)],
    ["", "reed", (300, 0, 0), (1,), 7, {}],
)
one_of("words", [None, "", "7 hp", "guard.png", "näme\n"], [7, b"x", "x" * 2000])
one_of("file", ["smoke.png", "bow.wav", Path("art/smoke.png")], NOT_PATHS)
one_of("picture", [None, "guard.png", *SHEETS, *SHEETS], NOT_PATHS)
one_of("frame", [16, (8, 16)], [(1, 2, 3), (0, 4), *NOT_FRAMES])
one_of("frames", [0, [1, 2], range(3), [[0], [1], [2], [3]], {"up": 0, "side": [1]}], NOT_FRAMES)
one_of("animation", [None, "walk", "walk", "attack"], junk.NAMES)
one_of("turn", ["rotate", "flip", "none"], junk.NAMES)
one_of("size", [None, None, 1, 12], [*junk.NUMBERS, (3, 1), (1, 2, 3)])
one_of("edges", [None, (0, 0, 10, 8), [-5, 2, 1e4, 3]], [(0, 0, 0, 0), (0, 0, 1e300, 1), (1, 2)])
one_of("pixel", [(12, 12), (-12, -12), (0, -1)], junk.POINTS)
one_of("label", ["Yes", "Build"], [7, None, "x" * 2000, "\ud800"])
one_of("options", [["Yes"], ("Yes", "No")], ["Yes", {"Yes"}, ["Yes", 7], ["Yes"] * 21])
one_of("choice", [0, 0, 1, "Yes", "Build"], [*junk.NUMBERS, *junk.NAMES])
one_of("control", ["e", "direction", "right clicks"], junk.NAMES)


@value(junk.COMPONENTS)
def look(driver, drawn):
    dice = driver.dice
    image = dice.choice([None, "guard.png", *SHEETS])
    turn, animation = dice.choice(["rotate", "flip"]), dice.choice([None, None, "walk"])
    color, label = dice.choice([None, "gold"]), f"no. {dice.randint(0, 999)}"
    return Look(color, image, label, turn=turn, animation=animation, visible=dice.random() < 0.9)


@value([1, (1, 1)])
def target(driver, drawn):
    """An agent, a thing or a shot, which may be gone."""
    return _item_or("agent", driver, drawn)


@value(junk.POINTS)
def anchor(driver, drawn):
    return draw(driver.dice.choice(["point", "target"]), driver, drawn)


@value()
def wearer(driver, drawn):
    """Any kind of entity that a look goes on."""
    return _item_or("holder", driver, drawn)


def _item_or(name, driver, drawn):
    dice, items = driver.dice, driver.world.kept["item"]
    return dice.choice(items) if items and dice.random() < 0.3 else draw(name, driver, drawn)


@value()
def worn(driver, drawn):
    """A look that is or was on something; or else a new one."""
    return driver.dice.choice(driver.world.kept["worn"] or [Look(image=SHEETS[0])])


@value([7, "fog"])
def shown_fog(driver, drawn):
    return driver.dice.choice([None, *driver.world.kept["fog"]])


# These change nothing in the run, so they are held to what a query promises.
CAMERA = rows(
    Promise.QUERY,
    0.4,
    "sim.camera.follow(target)",
    "sim.camera.follow(None)",
    "sim.camera.center = point",
    "sim.camera.height = size",
    "sim.camera.bounds = edges",
    "sim.camera.fog = shown_fog",
)
MARKS = rows(
    Promise.QUERY,
    0.3,
    "sim.draw.text(anchor, words, color=color, size=size, screen=flag), sim.draw.caption(words)",
    "sim.draw.circle(anchor, radius, fill=flag, screen=flag2), sim.draw.line(anchor, anchor2)",
    "sim.draw.shape(shape, fill=flag, screen=flag2), sim.draw.line(pixel, pixel2, screen=True)",
    "sim.draw.image(anchor, file, size=size, opacity=number, screen=flag)",
    "sim.draw.bar(anchor, number, color=color, size=size, screen=flag)",
    "sim.draw.bar(group, number), sim.draw.circle(items, radius)",
    "sim.draw.sound(file, at=anchor, volume=number), sim.draw.sound(file)",
    "sim.draw.banner(words, color=color), sim.input.describe(control, label)",
)

GAME_VIEW = [
    *CAMERA,
    *MARKS,
    *rows(
        Promise.READING,
        0.3,
        "finite = [*sim.camera.center, sim.camera.height, *(sim.camera.bounds or ())]",
        "sim.camera.following, sim.camera.fog, repr(sim.camera), sim.input.question",
        "repr(worn), worn.image, worn.turn, worn.size, worn.animation, worn.visible",
    ),
    *rows(
        Promise.QUERY,
        0.3,
        "worn = Look(image=Sheet(file, frame, fps=number, margin=count, walk=frames))",
        "finite = Sheet(file, 8, once=animation, walk=frames, walk_up=0).duration('walk')",
    ),
    *rows(Promise.SEQUENCE, 2, "wearer.add(look); worn = wearer.component(Look)"),
    *rows(
        Promise.COMMAND,
        0.3,
        "group.add(Look(color, picture, words, turn=turn, size=size, animation=animation))",
        "items = sim.shoot(group, velocities, look)",
        "group.animate(animation), items.animate(animation)",
        "wearer.add(worn)",
        "wearer.discard(Look)",
        "worn.color = color",
        "worn.image = picture",
        "worn.label = words",
        "worn.turn = turn",
        "worn.size = size",
        "worn.animation = animation",
        "worn.visible = flag",
    ),
    *rows(
        Promise.COMMAND,
        0.7,
        "sim.input.choose(choice)",
        "sim.draw.button(pixel, label, color=color, size=size, width=size2, enabled=flag)",
    ),
]
