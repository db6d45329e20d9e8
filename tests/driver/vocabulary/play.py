"""The calls that games make: formations, input and pictures."""

from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, attributes, rows
from tests.driver.vocabulary.values import one_of

one_of("formation", ["line", "column", "box", "wedge", [(0, 0), (1, 1)]], ["blob", 3, [1, 2]])
one_of("spacing", [None, None, 0.7, 3], junk.NUMBERS)
one_of("heading", [None, None, 0, 135], junk.NUMBERS)
one_of("overlays", [(), ["vision", "paths", "density"], ["search", "queue"]], [["cones"], 7])
one_of("button", ["w", "Space", "left", "shift"], ["", "spacebar", 32, None])

PLAY = [
    *rows(
        Promise.COMMAND,
        1.5,
        "group.go_to(place, partial=flag, formation=formation, spacing=spacing, facing=heading)",
    ),
    *rows(
        Promise.COMMAND,
        0.4,
        "sim.input.press(button)",
        "sim.input.release(button)",
        "sim.input.click(spot)",
        "sim.input.drag(spot, spot2)",
    ),
    *rows(Promise.QUERY, 0.06, "sim.render(64, overlays, game=flag)"),
    *rows(
        Promise.QUERY,
        0.15,
        "sim.input.held(button), sim.input.pressed(button)",
        *attributes("sim.input", "direction mouse clicks right_clicks drags dragging"),
    ),
]
