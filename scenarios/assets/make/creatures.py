"""The bat, whose sheet is laid out as a person's is, and the creep and the hen, who face right."""

import numpy as np

from footfall.scenarios.assets.make.people import BACK, FRAME, FRONT, SIDE, SOLES
from footfall.scenarios.assets.make.pixels import (
    Pixels,
    blank,
    drawn,
    outlined,
    oval,
    paste,
    shadowed,
    sheet,
)

BAT = "x......x xP....Px wPw..wPw wwxxxxww wxxwwwww wwwwwwww wwwwwwww vwwwwwwv .vwwwwv. ..v..v.."
BAT_FACES = {
    FRONT: ".yy..yy. .yK..Ky. ........ ..WrrW..",
    SIDE: "...yy.yy ...yK.yK ........ ....WrrW",
}
BAT_WINGS = [  # the left one, with how far down it is
    ("xx..... wvxx... wvvvx.. .wvwvx. .w.wvvx ....wvv ......v", 0),
    ("..xxx.. .xvvvxx xvwvwvv wvwvwvv w.w.w.v", 4),
    (".....xx ...xxvv ..xvwvv .xvwvv. .xvw.v. .w.w...", 5),
]
FLAPS = [1, 2, 0, 1, 2, 1, 0, 2]  # the wing in each frame
HEN = "......ss.. .....WWW.. W....WKWu. WW..WWWWs. WWWWWWWW.. 5W555WWW.. .5WWWWW5.. ..55555..."
PECKING_HEN = (
    ".......... W......... WW........ WWWWWW.... WWWWWWWss. 5W555WWWW. .5WWWW5KW. ..5555..u."
)


def bat(view: int, flap: int) -> Pixels:
    frame, (wing, drop) = blank(FRAME, FRAME), BAT_WINGS[flap]
    left, top = FRAME // 2 - 4, SOLES - 13 - flap
    paste(frame, drawn(wing), left - 7, top + drop)
    paste(frame, np.fliplr(drawn(wing)), left + 8, top + drop)
    paste(frame, drawn(BAT), left, top)
    if view != BACK:
        paste(frame, drawn(BAT_FACES[view]), left, top + 4)
    return shadowed(outlined(frame), SOLES + 1, 5, 2)


def creep(squash: int) -> Pixels:
    frame, across, down = blank(), 6 + squash / 2, 9 - squash
    frame[oval(frame, 8, 12, across, down)] = "w"
    frame[oval(frame, 7.5, 11, across - 1, down - 1.5)] = "x"
    frame[12], frame[13:] = np.where(oval(frame, 8, 12, across - 1, down)[12], "w", "."), "."
    paste(frame, drawn(".PW P.."), 4, 5 + squash)
    paste(frame, drawn("WK.WK KK.KK ..r.."), 7, 7 + squash // 2)
    return shadowed(outlined(frame), 13, 8)


def hen(body: str, legs: str) -> Pixels:
    frame = paste(paste(blank(), drawn(body), 3, 2), drawn(legs), 5, 10)
    return shadowed(outlined(frame), 11.5, 5, 2)


def sheets() -> dict[str, Pixels]:
    down, right, up = ([bat(view, flap) for flap in FLAPS] for view in (FRONT, SIDE, BACK))
    steps = [(HEN, ".u.u."), (PECKING_HEN, ".u.u."), (HEN, "u...u"), (HEN, "..u..")]
    return {
        "bat": sheet([*down, *map(np.fliplr, right), *right, *up], len(FLAPS)),
        "creep": sheet([creep(squash) for squash in (0, 1, 2, 1)]),
        "hen": sheet([hen(*step) for step in steps]),
    }
