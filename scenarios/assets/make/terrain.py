"""Tiles of the ground, the water, the cliff and the dungeon.

Those with edges are drawn from `around`: which of the 3 × 3 cells about theirs are of their kind.
"""

from random import Random

import numpy as np
from numpy.typing import NDArray

from footfall.scenarios.assets.make.pixels import (
    TILE,
    Mask,
    Pixels,
    blank,
    drawn,
    oval,
    paste,
    recoloured,
    scatter,
    shifted,
)

PHASES = 4  # frames in each animation
MIDDLE = np.s_[TILE : 2 * TILE, TILE : 2 * TILE]
# How much each of three cells in a line counts for each of their pixels, and a tile's unevenness.
NEARNESS = np.array(
    [
        np.convolve(cell, np.convolve([1] * 11, [1] * 11), "same")
        for cell in np.eye(3, dtype=int).repeat(TILE, 1)
    ]
).T
BUMPS = (
    np.tile(
        np.kron(np.reshape(Random(0).choices(range(-4, 5), k=64), (8, 8)), np.ones((2, 2))), (3, 3)
    )
    / 4
)
TUFTS = ["d.d .d.", "b.b .b.", "..d d.d .d.", "d", "b", "dd"]
BLOOMS = [".W. WyW .W. .b.", ".P. PzP .P. .b.", ".y. yuy .y. .b.", ".q. qWq .q. .b."]
LILIES = [
    "..ddd.d. .ddcc.cc dccccccb .bccccb. ..nnnn..",
    "...W.... ..PyPdd. .dxPxccc dccccccb .bccccb. ..nnnn..",
]
FLAMES = [
    "..u... ..uu.. .uyu.. .uyyu. uyzzyu uyWzyu .uzzu.",
    "...u.. ...u.. ..uyu. .uyyu. uyzzyu uyzWyu .uzzu.",
    ".t.... ...uu. ..uyu. .uyzu. uyzzyu uyWWyu .uzzu.",
    "....t. .u.... .uuu.. .uzyu. uyzzyu uyWzyu .uzzu.",
]
BANNER = """
    llllllllll .ssssssrr. .ssssssrr. .sssyysrr. .ssyzyyrr. .ssyyyurr. .sssyusrr.
    .ssssssrr. .ssssssrr. .sss..srr. .ss....rr.
"""
BONES = ".555....... 5W555....5. 51515...54. .555...5... .4.4.45.... ......4...."
CABBAGE = "..bbbb.. .bdeedb. bdeddedb bcdeedcb abcddcba .aabbaa."
CARROT = ".d.e.d.. ..dedc.. .cdcdc.. ..bcb... ..uut... ..jtj..."


def grass(seed: int) -> Pixels:
    chance = Random(seed)
    return scatter(blank(colour="c"), chance.sample(TUFTS, seed % 5), chance)


def flowers(seed: int, phase: int) -> Pixels:
    tile, bloom = blank(), drawn(BLOOMS[seed % len(BLOOMS)])
    for n, (x, y) in enumerate(Random(seed).sample([(1, 2), (9, 1), (5, 7), (11, 9), (1, 11)], 3)):
        paste(tile, bloom[3:], x, y + 3)
        paste(tile, bloom[:3], x + ((phase + n) % PHASES < 2), y)
    return tile


def blurred(around: Mask, roughness: float) -> NDArray[np.float64]:
    """From 0 outside to 1 inside, over all nine cells. An edge at 0.5 has round corners."""
    cover = NEARNESS @ around @ NEARNESS.T
    return np.asarray(cover / NEARNESS[TILE].sum() ** 2 + BUMPS * roughness)


def meadow(around: Mask) -> Pixels:
    """Lighter grass, in patches."""
    tile = scatter(blank(colour="d"), ["e.e .e.", "c.c .c."], Random(int(around.sum())))
    return np.where(blurred(around, 0.22)[MIDDLE] > 0.55, tile, ".")


def path(around: Mask, seed: int) -> Pixels:
    inside, tile = blurred(around, 0.07) > 0.5, blank(3 * TILE, 3 * TILE)
    tile[inside] = "h"
    scatter(tile[MIDDLE], ["ii gg", "g", "i", "gg", "ii"][seed % 3 :], Random(seed))
    tile[~shifted(inside, 0, 1) | ~shifted(inside, 1, 0) | ~shifted(inside, -1, 0)] = "g"
    tile[~inside] = "."
    tile[~inside & shifted(inside, 0, -1)] = "b"
    return tile[MIDDLE]


def cobbles(around: Mask, seed: int) -> Pixels:
    """They thin out towards the edge of their patch."""
    tile, depth, chance = blank(), blurred(around, 0.1)[MIDDLE], Random(seed)
    for y in range(0, TILE, 4):
        for x, width in ((0, 5), (5, 6), (11, 5)) if y % 8 else ((0, 3), (3, 5), (8, 4), (12, 4)):
            if depth[y + 2, x + 2] > chance.uniform(0.3, 0.9):
                stone = tile[y : y + 4, x : x + width]
                stone[:], stone[:3, :-1] = "g", chance.choice("55554i")
                stone[2, :-1], stone[0, 0] = "4", "h"
    return tile


def lily(seed: int) -> Pixels:
    return scatter(blank(), [LILIES[seed % 2]], Random(seed))


def water(around: Mask, seed: int, phase: int) -> Pixels:
    depth, tile = blurred(around, 0.02), blank(3 * TILE, 3 * TILE)
    inside = depth > 0.42
    tile[inside] = "o"
    for n, (x, y) in enumerate([(1 + seed * 3, 3), (9 - seed * 3, 11)]):
        ripple = [".pp..", "pqqp.", "pp.pp", "....."][(phase + 2 * n + seed) % PHASES]
        paste(tile[MIDDLE], drawn(ripple), x, y)
    tile[depth < 0.7 + 0.04 * (0, 1, 2, 1)[phase]] = "p"
    tile[depth < 0.5 + 0.03 * (0, 1, 2, 1)[phase]] = "q"
    for drop, colour in ((5, "n"), (4, "n"), (3, "k"), (2, "f"), (1, "g")):  # the far bank
        tile[~shifted(inside, 0, drop)] = colour
    tile[~inside] = np.where(depth > 0.33, "b", ".")[~inside]
    return tile[MIDDLE]


def waterfall(is_foot: bool, phase: int) -> Pixels:
    chance, tile = Random(3), blank(colour="p")
    for x in range(TILE):
        streak = np.array(list("qqWpppppoooopppp" if x % 2 else "ppqqpppoopppoppp"))
        tile[:, x] = np.roll(streak, chance.randrange(TILE) + phase * TILE // PHASES)
    for x in range(0, TILE + 1, 4) if is_foot else ():
        tile[oval(tile, x, 16, 3.5, 5 + (x // 4 + phase) % 2 * 2)] = "q"
        tile[oval(tile, x, 16, 2.5, 3 + (x // 4 + phase) % 2 * 2)] = "W"
    return tile


def bridge(around: Mask) -> Pixels:
    tile = np.tile(drawn("immk"), (TILE, 4))
    if not around[0, 1]:
        tile[:4] = np.tile(drawn("jmmjjjjj jlljmmmm jkkjllll jkkjkkkk"), 2)
    if not around[2, 1]:
        tile[-5:] = np.tile(drawn("jmmjjjjj jlljmmmm jlljllll jkkjjjjj jkkjnnnn"), 2)
    return tile


def crops(seed: int) -> Pixels:
    tile = np.tile(drawn("f g f f f f k k"), (2, TILE))
    for x in (0, 8):
        for y in (0, 8):
            paste(tile, drawn(CARROT if seed % 2 else CABBAGE), x, y)
    return tile


def fence(around: Mask) -> Pixels:
    tile, rails = blank(), np.tile(drawn("j m l j . j m l j . %"), 8)
    for x, is_joined in ((0, around[1, 0]), (8, around[1, 2])):
        if is_joined:
            paste(tile, rails, x, 4)
    for y, is_joined in ((0, around[0, 1]), (8, around[2, 1])):
        if is_joined:
            paste(tile, np.tile(drawn("jmlj%"), (8, 1)), 6, y)
    post = ".jjjj. jiimmj" + " jmmllj" * 9 + " jllkkj %jjjj% .%%%%."
    return paste(tile, drawn(post), 5, 1)


def cliff(around: Mask, seed: int) -> Pixels:
    tile, chance = blank(colour="j"), Random(seed)
    for y in (17, 12, 6, 0):
        for x in (0, 8, 16) if y % 12 else (4, 12):
            middle = y + (chance.randint(-1, 1) if 0 < x < TILE else 0)
            tile[oval(tile, x, middle + 1, 5, 5)] = "k"
            tile[oval(tile, x - 0.5, middle - 0.5, 4, 4)] = "f"
            tile[oval(tile, x - 1, middle - 2, 2.5, 1.3)] = "g"
    if not around[0, 1]:
        paste(tile, np.tile(drawn("cccccccc dccddccd bddbbddb abbaabba jaajjaaj .jj..jj."), 2))
    if not around[2, 1]:
        paste(tile, np.tile(drawn("..b...j. jbbjjbjj bbbbbbbb"), 2), 0, 13)
    return tile


def bricks(width: int, height: int, ramp: str) -> Pixels:
    """`ramp` is four colours, from the mortar's to that of a brick's lit edge."""
    course = drawn("33333220 22222210 22222110 00000000")
    courses = np.vstack([course, np.roll(course, 4, axis=1)])
    return recoloured(np.tile(courses, (height, width))[:height, :width], "0123", ramp)


def wall_face(seed: int) -> Pixels:
    tile = bricks(TILE, TILE, "1234")
    tile[:2] = recoloured(tile[:2], "234", "122")
    tile[12:] = recoloured(tile[12:], "34", "23")
    return scatter(tile, [".bb. bcbb .b.a", "1. .1 .1"][: max(seed - 3, 0)], Random(seed))


def wall_top(around: Mask) -> Pixels:
    """Dark rock, with a rim of stones where it meets anything else."""
    solid, tile = np.kron(around, np.ones((TILE, TILE), bool)), blank(3 * TILE, 3 * TILE, "0")
    for width, colour in ((6, "1"), (5, "3"), (4, "4"), (2, "5"), (1, "2")):
        steps = [(x, y) for x in (-width, 0, width) for y in (-width, 0, width)]
        tile[~np.all([shifted(solid, *step) for step in steps], axis=0)] = colour
    for joints in (tile[7::8], tile[:, 7::8]):
        joints[:] = recoloured(joints, "45", "33")
    return tile[MIDDLE]


def flagstones(seed: int) -> Pixels:
    tile, chance = blank(colour="6"), Random(seed)
    slabs = [[(0, 0, 16, 16)], [(0, 0, 16, 8), (0, 8, 8, 8), (8, 8, 8, 8)]]
    slabs += [[(0, 0, 8, 16), (8, 0, 8, 8), (8, 8, 8, 8)]]
    for x, y, width, height in slabs[seed % 3]:
        tile[y : y + height - 1, x : x + width - 1] = chance.choice("778")
        tile[y, x + 1 : x + 4] = "9"
        tile[y + height - 2, x + width - 2] = tile[y, x] = "6"
    return scatter(tile, chance.sample(["6.. .66", "9", "6", "b. ab", "6"], seed % 3), chance)


def carpet(around: Mask) -> Pixels:
    tile = np.tile(drawn("ssssssss sssrssss ssrsrsss sssrssss" + " ssssssss" * 4), (2, 2))
    for edge, is_joined in ((tile, around[1, 0]), (np.fliplr(tile), around[1, 2])):
        if not is_joined:
            edge[:, :4] = list("ryus")
    return tile


def stairs() -> Pixels:
    return np.tile(drawn("2 3 3 3 4 4 5 1"), (2, TILE))


def shade() -> Pixels:
    """What a wall casts on the ground at its foot."""
    return paste(blank(), np.tile(drawn("% % % ' '"), TILE))


def torch(phase: int) -> Pixels:
    tile = paste(blank(), drawn("KmllkK .KlkK. .K44K. .KlkK. ..KK.."), 5, 8)
    return paste(tile, drawn(FLAMES[phase]), 5, 1)
