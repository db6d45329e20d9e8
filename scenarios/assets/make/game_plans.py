"""The maps of `heist`, `towers`, `battle` and `colony`, in the letters of the adventure's plan.

A place is a kind and a name, with its column, row, width and height.
"""

import numpy as np
from scipy.ndimage import gaussian_filter

from footfall.scenarios.assets.make.pixels import Mask, Pixels

MANOR = """
    ############################..P...P..P..
    ############################.P..P...P..P
    ####b##t#b#######b#t##b#####..........P.
    ##o________o##k__________o##*..T..,,,..P
    ##__________#b____________#t....,,,,,.P.
    ##______________I__==__I____:L....,,...P
    ##___####__________==_______::::::..u.P.
    ##___####__________==_______:::::::....P
    ##___####___##__I__==__I__##*...:::..M..
    ##___#tb#___##_____==_____##.u...::....P
    ##__________##o____==_____##.....::.,,P.
    ##__________#######__#######..W..::,,,.P
    ##__________####t##__##t####....:::...P.
    ##__I____I__###o________o###*...::..u..P
    ##__________###____==____###.C..::....P.
    ##o_______kk###____==____###...L::s....P
    ############################....::...P..
    ############################.P..::.P...P
"""
MANOR_PLACES = {
    ("door", "vault"): (19, 12, 2, 1),
    ("marker", "key"): (3, 9, 0, 0),
    ("marker", "jewels"): (20, 15, 0, 0),
    ("marker", "way out"): (33, 16.5, 0, 0),
}
MEADOW = """
    P..P..P...P..P...P..P....P..P..P
    P..P.P..P...P..P..P...P.P..P..P.
    ^SS^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    ^SS^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    .::.......*.......,,............
    .::.....,,,......,,,,..*........
    .::....,,,,,......,,............
    :::.....,,......*.......,,......
    ::::.*.........,,......,,,......
    ::::........*.,,,,...........1..
    :::::..........,,,...*.....L;;;L
    ::::....*................::;;;;.
    .::...........*......,,.:::;;;..
    ......,,............,,,,........
    ....*,,,,....,,,.....,,...*...T.
    .T....,,....,,,,,.*.........u...
    ...r.........,,,...........*...M
    P.........*...........*......C..
"""
MEADOW_PLACES = {("marker", "gate"): (0, 4, 4, 9), ("marker", "keep"): (28, 10, 3, 2)}


def meadows(width: int, height: int, rng: np.random.Generator) -> Pixels:
    plan = np.where(gaussian_filter(rng.normal(size=(height, width)), 1.6) > 0.12, ",", ".")
    plan[rng.random(plan.shape) < 0.025] = "*"
    return plan


def plant(plan: Pixels, where: Mask, kinds: str, rng: np.random.Generator) -> None:
    """Put trees and the like on some of the grass, with room to walk between them."""
    for row, column in rng.permutation(np.argwhere(where)).tolist():
        if np.isin(
            plan[max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 3], [*".,*"]
        ).all():
            plan[row, column] = rng.choice([*kinds])


def battlefield() -> Pixels:
    """A river with two bridges, between two woods."""
    plan = meadows(84, 52, rng := np.random.default_rng(1))
    rows, columns = np.indices(plan.shape)
    bridges = np.isin(rows, [12, 13, 38, 39])
    bend = np.round(1.4 * np.sin((rows - 12.5) * np.pi / 13))
    plan[bridges] = ":"
    is_river = abs(columns - 41.5 - bend) < 3
    plan[is_river] = np.where(bridges, "H", "~")[is_river]
    is_rim = np.maximum(abs(rows - 25.5) - 23, abs(columns - 41.5) - 37) > 0
    plant(plan, is_rim, "PPPTTM", rng)
    plant(plan, (abs(columns - 41.5) < 13) & (rng.random(plan.shape) < 0.012), "Tru", rng)
    return plan


def clearing() -> Pixels:
    """A village green in a forest, with a road from the pass in the west."""
    plan = meadows(72, 50, rng := np.random.default_rng(2))
    rows, columns = np.indices(plan.shape)
    plan[20:22, :54], plan[29:31, 18:54], plan[20:31, 16:18] = ":", ":", ":"
    plan[38:40, 18:54], plan[30:40, 16:18] = ":", ":"
    outside = np.maximum(abs(columns - 35.5) - 22, abs(rows - 24.5) - 17)
    is_wood: Mask = (rng.random(plan.shape) < 0.012 * outside) & (
        (columns > 3) | (abs(rows - 24.5) > 8)
    )
    plant(plan, is_wood, "PPPTTTMCur", rng)
    plan[24, 56], plan[27, 14], plan[18, 14] = "W", "F", "s"
    return plan
