"""What can be picked up, opened, shoved, built or shot. A sheet's frames are in one row."""

import numpy as np

from footfall.scenarios.assets.make.pixels import (
    Pixels,
    blank,
    centred,
    drawn,
    outlined,
    oval,
    paste,
    recoloured,
    shadowed,
    sheet,
)
from footfall.scenarios.assets.make.props import OAK, tree
from footfall.scenarios.assets.make.terrain import bricks

HEART = """
    .ttt...ttt.
    tWPtt.tttts
    tPtttttttts
    tttttttttss
    sttttttttss
    .sttttttss.
    ..sttttss..
    ...sttss...
    ....sss....
    .....s.....
"""
EMBER = """
    ....z.....
    ....zy....
    ...zzy..y.
    .y.zyyu.u.
    .uzzyyuuu.
    .yzWzyyuut
    uyzWWzyuut
    uyzWWzyutt
    uuyzzyuuts
    .tuyyuuts.
    ..sttsss..
"""
LANTERN = """
    ..llll..
    ..l..l..
    .mmmllk.
    mllllkkk
    .kyzzyk.
    .kzWWzk.
    .kzWWzk.
    .kyzzyk.
    .kuyyuk.
    mllllkkk
"""
CRATE = """
    .KKKKKKKKKKKKKK.
    KiiiiiiiiiiiiimK
    KimmmmmmmmmmmmlK
    KillllllllllllmK
    KimmmmmmmmmmmmlK
    KiiiiiiiiiiiiimK
    K4mmmmmmmmmmmm4K
    KmjjjjjjjjjmmllK
    KmkllkllkmmlkjlK
    KmkllklmmlkklklK
    KmkllmmlkkkllklK
    KmkmmlkkklkllklK
    KmmlkkklklkllklK
    K4llllllllllll3K
    KkkkkkkkkkkkkkkK
    %KKKKKKKKKKKKKK%
"""
CHEST = "ujjjjjyyjjjjju ylllllyKlllllu ylllllyulllllu ykkkkkkkkkkkku uuuuuuuuuuuuul"
SHUT_LID = ".ymmmmmmmmmmu. ymiiiiimmmmmmu ymmmmmmmmmmmlu yllllllllllllu yyyyyyzzyyyyyu"
OPEN_LID = """
    .yyyyyyyyyyyu. ykkkkkkkkkkkku ykjjjjjjjjjjku ykjjjjjjjjjjku yuuuuuuuuuuuuu
    yKKKKKKKKKKKKu yKjjjjjjjjjjKu yyyyyyyyyyyyyu
"""
ICONS = {
    "heart": HEART,
    "empty_heart": HEART.translate(str.maketrans("WPts", "3321")),
    "lantern": LANTERN,
    "dark_lantern": LANTERN.translate(str.maketrans("Wzyu", "3221")),
    "key": ".zzy........ zy.yu....... y...yzzzyyyy yu.uu...u.u. .uuu....u.u.",
    "jewel": "..qWqqpp.. .qWqppppo. qqqqpppoon .ppppooon. ..pppoon.. ...ppon... ....on....",
    "log": ".mmmmmmmmii. llllklllihhi lkllllllihgi kkkkjkkkkii.",
    "berries": "...dc.cd.. ..cbdcbc.. .Ptbcb.Pt. .tsPt..ts. ...tsPt... .....ts...",
    "arrow": "Wt........5.. .Wtmmmmmmm5WW Wt........4..",
}
BUBBLE = ".WWWWWW. " + "WWWWWWWW " * 7 + ".55WW55. ...5...."
EXCLAMATION, QUESTION = ".##. .##. .##. .##. .... .##.", "###. ..## .##. .#.. .... .#.."
COIN = "..zzyy.. .zyyyyu. zyyzuyyu zyyzuyyu zyyzuyyu yyyzuyyu .yyyyuu. ..uuuu.."


def icon(text: str) -> Pixels:
    return outlined(centred(drawn(text)))


def bubble(sign: str, colour: str) -> Pixels:
    """With room below it, so that it is over the head of whoever it is centred on."""
    frame = paste(blank(16, 64), drawn(BUBBLE), 4, 2)
    return outlined(paste(frame, recoloured(drawn(sign), "#", colour), 6, 3))


def chest(lid: str) -> Pixels:
    frame = paste(blank(), drawn(CHEST), 1, 9)
    return shadowed(outlined(paste(frame, drawn(lid), 1, 9 - len(lid.split()))), 14, 8.5, 2)


def door() -> Pixels:
    frame = blank(32, 32)
    frame[3:24] = np.tile(drawn("mllk"), (21, 8))
    frame[:, 15:17][3:24] = "j"
    for y in (7, 19):
        frame[y : y + 2] = np.tile(drawn("4544 2222"), 8)
    frame[23] = "j"
    paste(frame, drawn(".KKKKKK. KzyyyyuK KyyKKyuK KyyKKyuK KyyyKyuK KuuuuuuK .KKKKKK."), 12, 11)
    return framed(frame)


def portcullis() -> Pixels:
    frame = blank(32, 32)
    frame[3:24] = np.tile(drawn(".43K"), (21, 8))
    for y in (9, 17):
        frame[y : y + 2] = np.tile(drawn("3533 KKKK"), 8)
    return framed(frame)


def framed(leaf: Pixels) -> Pixels:
    """A door in its stone frame, and the frame alone, as it is when the door is open."""
    frame = blank(32, 32)
    frame[:24] = bricks(32, 24, "2345")
    frame[oval(frame, 16, 10, 14, 7)] = frame[10:24, 2:30] = "."
    return sheet([paste(leaf, frame), frame])


def tower() -> Pixels:
    frame = blank(32, 32)
    frame[10:29, 7:25] = bricks(18, 19, "2345")
    frame[10:29, 21:25] = recoloured(frame[10:29, 21:25], "345", "234")
    frame[3:12, 5:27], frame[4:8, 7:25], frame[12, 7:25] = "4", "k", "2"
    frame[6:8, 7:25], frame[8, 5:27], frame[11, 5:27] = "l", "5", "3"
    for x in (5, 11, 17, 23):
        paste(frame, drawn("WWW5 5554 4443"), x, 1)
        paste(frame, drawn("WWW5 5554 5444"), x, 7)
    paste(frame, drawn("oppo oyyo oyyo oooo n..n"), 14, 13)
    paste(frame, drawn(".jjjj. jllkkj jlkkkj jlkkyj jlkkkj jlkkkj"), 13, 23)
    return shadowed(outlined(frame), 28.5, 13, 3.5)


def sheets() -> dict[str, Pixels]:
    ember, coin = drawn(EMBER), drawn(COIN)
    flicker = np.vstack([np.fliplr(ember[:4]), ember[4:]])
    flames = [outlined(centred(each), "r") for each in (ember, flicker)]
    turns = [coin, coin[:, [0, 2, 3, 4, 5, 7]], coin[:, [2, 5]], coin[:, [7, 5, 4, 3, 2, 0]]]
    return {name: icon(text) for name, text in ICONS.items()} | {
        "ember": flames[0],
        "burning_ember": sheet(flames),
        "alarm": bubble(EXCLAMATION, "s"),
        "doubt": bubble(QUESTION, "n"),
        "news": bubble(EXCLAMATION, "u"),
        "coin": sheet([outlined(centred(each)) for each in turns]),
        "chest": sheet([chest(SHUT_LID), chest(OPEN_LID)]),
        "crate": drawn(CRATE),
        "door": door(),
        "portcullis": portcullis(),
        "tower": tower(),
        "tree": tree(OAK, seed=1),
    }
