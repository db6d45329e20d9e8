"""The calls that games make: formations, looks, input and marks."""

from footfall.components import Look
from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, attributes, rows
from tests.driver.vocabulary.values import one_of, value

one_of("formation", ["line", "column", "box", "wedge", [(0, 0), (1, 1)]], ["blob", 3, [1, 2]])
one_of("spacing", [None, None, 0.7, 3], junk.NUMBERS)
one_of("heading", [None, None, 0, 135], junk.NUMBERS)
one_of(
    "color",
    [None, "tomato", "#0f08", (0, 128, 255), (1.0, 0.5, 0.0, 0.5)],
    ["", "reed", (300, 0, 0), (1,), 7, {}],
)
one_of("words", [None, "", "7 hp", "guard.png", "näme\n"], [7, b"x", "x" * 2000])
one_of("overlays", [(), ["vision", "paths", "density"], ["search", "queue"]], [["cones"], 7])
one_of("button", ["w", "Space", "left", "shift"], ["", "spacebar", 32, None])


@value(junk.COMPONENTS)
def look(driver, drawn):
    return Look(driver.dice.choice([None, "gold"]), label=f"no. {driver.dice.randint(0, 999)}")


PLAY = [
    *rows(
        Promise.COMMAND,
        1.5,
        "group.go_to(place, partial=flag, formation=formation, spacing=spacing, facing=heading)",
    ),
    *rows(
        Promise.COMMAND,
        0.4,
        "agent.add(look)",
        "group.add(Look(color, words, words))",
        "agent.component(Look).color = color",
        "agent.component(Look).label = words",
        "agent.discard(Look)",
        "sim.input.press(button)",
        "sim.input.release(button)",
        "sim.input.click(spot)",
        "sim.input.drag(spot, spot2)",
    ),
    *rows(Promise.QUERY, 0.06, "sim.render(64, overlays)"),
    *rows(
        Promise.QUERY,
        0.15,
        "sim.input.held(button), sim.input.pressed(button)",
        *attributes("sim.input", "direction mouse clicks right_clicks drags dragging"),
        "sim.draw.text(spot, words, color=color), sim.draw.caption(words)",
        "sim.draw.circle(spot, radius, fill=flag), sim.draw.line(spot, spot2)",
        "sim.draw.shape(shape)",
    ),
]
