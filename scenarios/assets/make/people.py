"""Everyone on two legs, from one figure, with a hat, a tool and colours of their own.

A sheet has a row each for down, left, right and up. A row has two frames of standing, four of
walking and two of attacking. The feet are just below the middle of a frame.
"""

from dataclasses import dataclass, replace

import numpy as np

from footfall.scenarios.assets.make.pixels import (
    Pixels,
    blank,
    drawn,
    outlined,
    paste,
    recoloured,
    shadowed,
    sheet,
)

FRAME = 40  # px
LEFT, TOP, SOLES = 14, 7, 23  # px: the figure's place in a frame
FRONT, SIDE, BACK = range(3)
# For each frame: how far the body sinks, which foot leads, and how far the tool is thrust.
POSES = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 0, 0), (0, -1, 0), (1, 0, 0), (0, 0, -1), (1, 1, 3)]

# Each part is drawn from the front, the side and the back. These letters take a person's colours:
HAIR, CLOTHES, SKIN, ACCENT, LEGS = "IHL", "DC", "TS", "A", "N"
HEAD = """
    ...HHHHHH... ...HHHHHH... ...HHHHHH...
    ..HLLLHHHH.. ..HLLLHHHHH. ..HLLLHHHH..
    .HLLHHHHHHI. .HLLHHHHHHHH .HLLHHHHHHI.
    .HHHHHHHHHI. .HHHHHHHHHI. .HHHHHHHHHI.
    .HHTHHTTHII. .HHHHHITTHT. .HHHHHHHHHI.
    .ITSSSSSSTI. .IHHHISSSSS. .IHHHHHHHII.
    .TSSKSSKSST. .IIHTSSSKSS. .TIHHHHHIIT.
    .TSSKSSKSST. .IIITSSSKSS. .TIIIHIIIIT.
    ..TPSSSSPT.. ..IITTSPSS.. ..TIIIIIIT..
"""
SKULL = """
    ............ ............ ............
    ...5WWWW5... ...5WWWW5... ...5WWWW5...
    ..WWWWWWW5.. ..WWWWWWWW.. ..WWWWWWW5..
    .5WWWWWWWW5. .5WWWWWWWWW. .5WWWW4WWW5.
    .5KKKWWKKK5. .5WWWWWKKKW. .5WWW4WWWW5.
    .5KtKWWKtK5. .55WWWWKKtW. .5WWWWWWW55.
    .45KWKKWK54. .455WWWWKWK. .455WWWW554.
    ..45WWWW54.. ..4455WWWWW. ..45555554..
    ...W4WW4W... .....4W4W4.. ...444444...
"""
TORSO = """
    ...AAAAAA... ...AAAAAA... ...AAAAAA...
    ...CCCACD... ..AACCCCC... ...CACCCD...
    ...CCCCCD... ....DCCCC... ...CCCCCD...
    ...kkyykk... ....kkkky... ...kkkkkk...
    ...DCCCDD... ...DDCCCC... ...DCCCDD...
"""
RIBS = """
    ...vw55wv... ...vww55.... ...vwwwwv...
    ...WWWWWW... ...vwWWWW... ...wwwwwv...
    ...K1551K... ...vw511.... ...wwvwwv...
    ...5WWWW5... ...v.5WW5... ...wvvwvv...
    ....4554.... .....455.... ...v4v5.v...
"""
# What is worn on the head begins three rows above it.
CAP = """
    .........W.. .W.......... ..W.........
    ........WW.. .WW......... ..WW........
    ....CCCCW... ..5WCCC..... ...WCCCC....
    ..CCCCCC5D.. ..C5CCCCC... ..C5CCCCCD..
    .CCCCCCCCDD. .CCCCCCCCCD. .CCCCCCCCDD.
    .DDDDDDDDDD. .DDDDDDDDDDD .DDCCCCCDDD.
    ............ ............ ...DDDDDD...
"""
STRAW_HAT = """
    ............ ............ ............
    ............ ............ ............
    ....zzyy.... ....zzyy.... ....zzyy....
    ...zyyyym... ...zyyyym... ...zyyyym...
    ...ssssrr... ...ssssrr... ...ssssrr...
    zzzyyyyyyyym zzzyyyyyyyym zzzyyyyyyyym
    .mmmmmmmmmm. .mmmmmmmmmm. .myyyyyyymm.
"""
HELMET = """
    .....AA..... ...AAA...... .....AA.....
    .....AA..... ..AAAAA..... .....AA.....
    ....5554.... ..A.5554.... ....5AA4....
    ..5WW55544.. ..5WW55544.. ..5WWAA544..
    .5WW5555443. .5WW5555544. .5WW5555443.
    .5555555443. .5555555544. .5555555443.
    .3333443333. .44433333333 .4555554443.
    .4........3. .4443....... .4444444433.
    .3........3. .333........ .3333333333.
"""
HOOD = """
    ............ ............ ............
    ............ ............ ............
    .....CC..... .CCC........ .....CC.....
    ...CCCCCD... ..CCCCCCC... ...CCCCCD...
    ..CCCCCCCD.. ..CCCCCCCCC. ..CCCCCCCD..
    .CCCCCCCCDD. .CCCCCCCCCCC .CCCCCCCCDD.
    .CCDDDDDDDD. .CCCCCDDDDD. .CCCCCCCCDD.
    .CD......DD. .CCCCD...... .CCCCCCCCDD.
    .D........D. .DCCD....... .DCCCCCCDDD.
    .D........D. .DDCD....... .DDCCCCDDDD.
    .D........D. .DDDD....... .DDDCCDDDDD.
    ..D......D.. ..DDD....... ..DDDDDDDD..
"""
BUN = """
    ............ ............ ............
    ....HLLH.... ..HLH....... ....HLLH....
    ....IHHI.... .HLHHA...... ....IHHI....
    ............ .IHHA....... .....AA.....
"""
PIGTAILS = """
    ............ ............ ............
    ............ ............ ............
    ............ ............ ............
    HL........LH .HL......... HL........LH
    HHA......AHH HHHA........ HHA......AHH
    HI........IH HI.......... HI........IH
    I..........I I........... I..........I
"""
TOOLS = {  # each is held by its third row from the bottom
    "spear": ".W. .W. 5W4 .4. .l. .l. .l. .l. .l. .l. .l. .l. .k. .k. .k.",
    "sword": ".W. .W4 .W4 .W4 .W4 yyu .k. .u. ...",
    "staff": "mm. l.l ..l .l. .l. .l. .k. .k. .k.",
    "bow": "m.. 5m. 5.l 5.l 5.k 5l. l..",
}
LANTERN = ".jj. juuj yzWy yzzy juuj"


@dataclass(frozen=True)
class Person:
    hair: str
    clothes: str
    accent: str
    hat: str = ""
    tool: str = ""
    skin: str = SKIN
    legs: str = "2"
    head: str = HEAD
    torso: str = TORSO


HERO = Person("kuy", "no", "t", CAP, legs="i")
PEOPLE = {
    "hero": HERO,
    "hero_with_lantern": replace(HERO, tool="lantern"),
    "elder": Person("45W", "vw", "y", BUN, "staff", legs="v"),
    "farmer": Person("jkl", "bc", "i", STRAW_HAT, skin="fg", legs="n"),
    "child": Person("stu", "xP", "W", PIGTAILS, legs="S"),
    "fisher": Person("K12", "uy", "W", HOOD, skin="lm"),
    "guard": Person("jkl", "rs", "y", HELMET, "spear"),
    "thief": Person("K12", "12", "p", HOOD, legs="1"),
    "colonist": Person("jkl", "gi", "o", STRAW_HAT, legs="n"),
    "red_soldier": Person("jkl", "st", "t", HELMET, "sword"),
    "blue_soldier": Person("jkl", "no", "p", HELMET, "sword"),
    "red_archer": Person("jkl", "st", "i", HOOD, "bow"),
    "blue_archer": Person("luy", "no", "i", HOOD, "bow"),
    "skeleton": Person("45W", "45", "w", "", "sword", "5W", "5", SKULL, RIBS),
}


def seen_from(view: int, part: str) -> Pixels:
    return drawn(" ".join(part.split()[view::3]))


def draw_legs(frame: Pixels, view: int, stride: int) -> None:
    if view == SIDE and stride:
        legs = ".NN.NN.. kN...Nkk jk...jj." if stride > 0 else "..NNNN.. .kN.Nkk. .jj..jj."
        paste(frame, drawn(legs), LEFT + 2, SOLES - 2)
    elif view == SIDE:
        paste(frame, drawn("NNN. NNN. jkkk"), LEFT + 5, SOLES - 2)
    else:
        for x, is_lifted in ((3, stride > 0), (7, stride < 0)):
            paste(frame, drawn("NN NN kk"), LEFT + x, SOLES - 2 - is_lifted)


def draw_tool(frame: Pixels, tool: str, x: int, y: int, is_thrust: bool) -> None:
    """(x, y) is the hand that holds it."""
    if tool == "lantern":
        paste(frame, drawn(LANTERN), x - 1, y)
    elif tool and is_thrust and tool != "bow":
        paste(frame, np.rot90(drawn(TOOLS[tool]), -1), x - 5, y - 1)
    elif tool:
        paste(frame, picture := drawn(TOOLS[tool]), x - 1, y + 3 - len(picture))


def figure(person: Person, view: int, sink: int, stride: int, thrust: int) -> Pixels:
    frame, top = blank(FRAME, FRAME), TOP + sink
    draw_legs(frame, view, stride)
    paste(frame, seen_from(view, person.torso), LEFT, top + 9)
    paste(frame, seen_from(view, person.head), LEFT, top)
    if person.hat:
        paste(frame, seen_from(view, person.hat), LEFT, top - 3)
    if view == SIDE:
        paste(frame, drawn("DD SS"), LEFT + 5 - stride + thrust, top + 11)
        draw_tool(frame, person.tool, LEFT + 11 + thrust, top + 11, thrust > 0)
    else:
        paste(frame, drawn(".C CD SS"), LEFT + 1, top + 10 + min(stride, 0))
        paste(frame, drawn("D. DD ST"), LEFT + 9, top + 10 - max(stride, 0))
        reach = thrust if view == FRONT else -thrust
        draw_tool(frame, person.tool, LEFT + 12, top + 12 + reach, is_thrust=False)
    colours = person.hair + person.clothes + person.skin + person.accent + person.legs
    frame = recoloured(frame, HAIR + CLOTHES + SKIN + ACCENT + LEGS, colours)
    if person.skin != SKIN:
        frame[top + 8] = recoloured(frame[top + 8], "P", person.skin[1])  # no blush
    return shadowed(outlined(frame), SOLES + 1, 6.5)


def sheet_of(person: Person) -> Pixels:
    down, right, up = ([figure(person, view, *pose) for pose in POSES] for view in range(3))
    return sheet([*down, *map(np.fliplr, right), *right, *up], len(POSES))


def sheets() -> dict[str, Pixels]:
    return {name: sheet_of(person) for name, person in PEOPLE.items()}
