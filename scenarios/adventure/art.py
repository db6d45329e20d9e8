"""How everything looks and sounds. The files are found from this folder."""

from footfall.components import Look
from footfall.game import Sheet

TILE, FIGURE = 16, 40  # px: a metre, and a side of a figure's frame
PROMPT = 18  # px: the size of the text that says what E would do
FIRELIGHT, GOLD, RED = "#ffd49c", "#ffd45e", "#e0654c"
ROWS = {"down": 0, "left": 8, "right": 16, "up": 24}  # the first frame of each direction


def picture(name: str) -> str:
    return f"../assets/{name}.png"


def sound(name: str) -> str:
    return f"../assets/{name}.wav"


def each_way(*frames: int) -> dict[str, list[int]]:
    return {way: [first + frame for frame in frames] for way, first in ROWS.items()}


def figure(name: str) -> Look:
    sheet = Sheet(
        picture(name),
        frame=(FIGURE, FIGURE),
        fps=8,
        idle=each_way(0, 0, 0, 0, 1, 1, 1, 1),
        walk=each_way(2, 3, 4, 5),
        attack=each_way(6, 7, 7, 7),
    )
    return Look(image=sheet, size=FIGURE / TILE, turn="none")


def still(name: str) -> Look:
    return Look(image=picture(name), size=1)


def hen() -> Look:
    sheet = Sheet(picture("hen"), frame=(TILE, TILE), fps=6, idle=[0, 0, 0, 1, 0, 1], walk=[2, 3])
    return Look(image=sheet, size=1, turn="flip")


def door(name: str) -> Look:
    return Look(image=Sheet(picture(name), frame=(32, 32), idle=[0], open=[1]), size=2)


def chest() -> Look:
    return Look(image=Sheet(picture("chest"), frame=(TILE, TILE), idle=[0], open=[1]), size=1)


def ember() -> Look:
    return Look(
        image=Sheet(picture("burning_ember"), frame=(TILE, TILE), fps=5, idle=[0, 1]), size=1
    )
