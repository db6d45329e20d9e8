"""What stands on the ground, so that one can walk behind it. Each has its foot at the bottom."""

from random import Random

import numpy as np

from footfall.scenarios.assets.make.pixels import (
    Pixels,
    blank,
    drawn,
    outlined,
    oval,
    paste,
    recoloured,
    scatter,
    shadowed,
    shifted,
)
from footfall.scenarios.assets.make.terrain import FLAMES, bricks

PROP, HOUSE = 48, 80  # px, both ways
OAK, MAPLE, CHERRY = "abcde", "rstuy", "wxPPW"  # leaves, from dark to light
TRUNK = "..jjjjjj.. " * 4 + "..kjkjjj.. " + "..llkkkj.. ..lmlkkj.. " * 3 + ".llklkkjj. lk.lkkj.jj"
BARREL = """
    ..mmmmmmmm.. .mkkkkkkkkl. mklllllllkkl .mkkkkkkkkl. lmmmmmmmllkk 455444443332
    lmmlmmkllkkj lmmlmmkllkkj lmmlmmkllkkj 455444443332 .lmlmmkllkj. ..kkkkkkjj..
"""
URN = """
    ..hhhggg.. ..hjjjjf.. ...gggf... ..hhgggf.. .hihggggf. hihggggffk rsssssrrrj
    hhgggggffk .ggggfffk. ..ffffkk..
"""
ROCK = "....5554.... ..55W55444.. .5555544443. 455444444332 444444333332 3bc333333222 .bbb222222b."
BENCH = """
    .mmmmmmmmmmmmmmmmmmii. mllllkklllllmmllllihhi lllllllllkklllllllihgi lkklllllllllllkkllighi
    .kkkkjjkkkkkkkkkkkkii.
"""
SIGN = """
    ......ml...... iiiiiiiiiiiim. mmkkmkkkmkmmmm mmmmmmmmmmmmmm mmkkkmkkmmmmml llllllllllllk.
    ......kj...... ......mk...... ......mk...... ......mk...... .....bmkb.....
"""
LAMP = (
    "...11... ..1221.. .122221. 11111111 .1yzzy1. .1zWWz1. .1zWWz1. .1yzzy1. .111111. ..1221.. "
    + "...21... " * 14
    + "..3221.. .332211."
)
WINDOW = """
    .jjjjjjjjjj. .jzzzkzzyyj. .jzzykzyyyj. .jzyykyyyyj. .jkkkkkkkkj. .jyyykyyuuj.
    .jyyukyuuuj. .cPcbtcbWcP. cbcbcbcbcbcb mmmmmmmmmmml .kkkkkkkkkk.
"""
HEARTH = """
    ...45.45.45.4... .45333jjjj33345. 453jjKKKKKKjj343 43jKlmKKKKmlKj33 45jKKklmmlkKKj45
    3345lmkkkkml4533 .33345.45.45333. ...333.33.33....
"""


def standing(part: Pixels, shadow: float) -> Pixels:
    frame = paste(blank(PROP, PROP), part, (PROP - part.shape[1]) // 2, PROP - 3 - len(part))
    return shadowed(outlined(frame), PROP - 3, shadow, 3)


def foliage(width: int, height: int, ramp: str, seed: int) -> Pixels:
    """Clumps of leaves, which are lighter towards the top left."""
    crown, chance = blank(width, height), Random(seed)
    middles = oval(crown, width / 2, height / 2, width / 2 - 4, height / 2 - 3.5)
    crown[middles] = ramp[0]
    for row in range(height - 5, 2, -4):
        for column in range(4 + row // 4 % 2 * 3, width - 3, 5):
            x, y = column + chance.randint(-1, 1), row + chance.randint(-1, 1)
            if middles[y, x]:
                light = 3.5 - 2.7 * y / height - 1.3 * x / width + chance.uniform(-0.2, 0.2)
                tone = min(max(round(light), 1), 3)
                crown[oval(crown, x, y + 0.8, 4.5, 4)] = ramp[tone - 1]
                crown[oval(crown, x - 0.3, y - 0.5, 4, 3.2)] = ramp[tone]
                paste(crown, recoloured(drawn(".## #.."), "#", ramp[tone + 1]), x - 2, y - 2)
    return crown


def tree(ramp: str, seed: int) -> Pixels:
    whole = paste(blank(40, 44), drawn(TRUNK), 15, 31)
    return standing(paste(whole, foliage(40, 36, ramp, seed)), 14)


def pine() -> Pixels:
    whole = paste(blank(30, 44), drawn(TRUNK)[:, 1:-1], 11, 31)
    rows, columns = np.indices(whole.shape)
    across = columns - 14.5
    for top, height, spread in ((18, 19, 0.8), (11, 17, 0.72), (5, 14, 0.66), (0, 11, 0.55)):
        hem = top + height - abs(across) // 4 - (columns % 4 < 2)
        tier = np.logical_and(abs(across) < (rows - top + 1) * spread, rows <= hem)
        whole[shifted(tier, 0, 2) & (whole != ".")] = "a"
        whole[tier] = "a"
        whole[tier & (across < (rows - top) * 0.35 - (columns + rows) % 3)] = "b"
        whole[tier & (across < -(rows - top) * 0.15 - (columns + rows) % 3) & (rows < hem)] = "c"
    return standing(whole, 12)


def bush(seed: int) -> Pixels:
    leaves = foliage(20, 16, OAK, seed)
    scatter(leaves[3:12, 4:16], ["Pt ts"] * 3, Random(seed))
    return standing(leaves[: np.nonzero(leaves != ".")[0].max() + 1], 10)


def shingles(width: int, height: int, ramp: str) -> Pixels:
    """`ramp` is three colours, from dark to light."""
    course = drawn("011111 012211 011111 011111 101110")
    rows = [np.roll(np.tile(course, width), 3 * n, axis=1) for n in range(height // 5 + 1)]
    roof, chance = np.vstack(rows)[:height, :width], Random(width)
    for _ in range(width * height // 150):
        y = chance.randrange(height // 5)
        paste(
            roof,
            drawn("22222 22222 22221"),
            chance.randrange(width // 6) * 6 + y % 2 * 3 + 1,
            y * 5,
        )
    roof[:2], roof[2], roof[-1] = "2", "0", "0"
    return recoloured(roof, "012", ramp)


def well() -> Pixels:
    whole = blank(26, 36)
    whole[24:35, 2:24] = bricks(22, 11, "2345")
    whole[~oval(whole, 13, 27, 12.5, 8.5)] = "."
    for across, down, colour in ((11, 5, "5"), (8, 3.2, "1"), (6, 1.6, "n")):
        whole[oval(whole, 13, 23 + (colour == "n"), across, down)] = colour
    whole[8:25, 2:4] = whole[8:25, 22:24] = list("mk")
    whole[13, 4:22] = "l"
    paste(whole, drawn("..ii.. ..11.. .1111. .yzzy. .zWWz. .yzzy. .1111."), 10, 13)
    return standing(paste(whole, shingles(26, 10, "rst"))[:35], 14)


def pillar() -> Pixels:
    shaft = drawn("..4554544332.. " * 17)
    cap = drawn("55555555555554 5WW55555555554 55555555555544 44444444443333 .222222222222.")
    return standing(
        np.vstack([cap, shaft, drawn(".555554444433. 45544444433332 33333333222222")]), 9
    )


def tomb() -> Pixels:
    whole = bricks(14, 24, "1234")
    whole[:19], whole[0], whole[:19, 0], whole[18], whole[19] = "4", "5", "5", "3", "1"
    paste(whole, drawn("..33.. ..35.. 333333 553555 " + "..35.. " * 7), 4, 3)
    return standing(whole, 9)


def campfire(phase: int) -> Pixels:
    frame, flame = standing(drawn(HEARTH), 10), drawn(FLAMES[phase])
    for x, y, ahead in ((19, 35, 1), (23, 35, 2)):
        paste(frame, recoloured(drawn(FLAMES[(phase + ahead) % 4]), "uyzW", "tuyy"), x, y)
    paste(frame, flame[[0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6]], 21, 30)
    return paste(frame, drawn("y"), (22, 26, 21, 25)[phase], 28 - 2 * phase)


def house(roof: str) -> Pixels:
    frame = blank(HOUSE, HOUSE)
    frame[44:77, 6:74], frame[44:51, 6:74] = "i", "g"
    frame[71:77, 6:74] = bricks(68, 6, "2345")
    for x in (6, 28, 50, 72):
        frame[44:71, x : x + 2] = list("lk")
    frame[70, 6:74], frame[51, 8:72] = "k", recoloured(frame[51, 8:72], "i", "h")
    for x in (12, 56):
        paste(frame, drawn(WINDOW), x, 55)
    frame[oval(frame, 40, 60, 8, 7)] = frame[60:76, 32:48] = "j"
    leaf = oval(frame, 40, 60, 7, 6)
    leaf[60:75, 33:47] = True
    frame[leaf] = np.tile(drawn("lmlk"), (HOUSE, HOUSE // 4))[leaf]
    paste(frame, drawn("jjjj jzyj jyuj jjjj"), 38, 58)
    paste(frame, drawn("y u"), 44, 66)
    frame[75, 31:49], frame[76, 31:49] = "5", "3"

    tiles = shingles(76, 36, roof)
    rows, columns = np.indices(tiles.shape)
    inset = np.minimum(columns, 75 - columns) - (35 - rows) // 5
    tiles[inset < 2], tiles[inset == 2], tiles[inset < 0] = roof[2], roof[0], "."
    paste(frame, tiles, 2, 11)
    frame[47, 2:78] = "j"
    draw_gable(frame, roof)
    paste(frame, bricks(9, 14, "2345"), 56, 7)
    paste(frame, drawn("55555555554 51111111114 44444444433"), 55, 4)
    ground = blank(HOUSE, HOUSE)
    ground[60:79, 4:78], ground[79, 6:76] = "%", "'"
    return paste(ground, outlined(frame))


def draw_gable(frame: Pixels, roof: str) -> None:
    rows, columns = np.indices(frame.shape)
    under = np.where(rows < 50, rows - 25 - abs(columns - 39.5) * 1.2, -1)
    for depth, colour in ((0, "j"), (1.2, roof[2]), (3.5, roof[1]), (5, "j"), (6.5, "g"), (9, "i")):
        frame[under >= depth] = colour
    frame[49, 25:55] = "k"
    paste(frame, drawn(".jjjj. jzzyyj jzyyyj jyyyuj jyyuuj .jjjj."), 37, 40)
