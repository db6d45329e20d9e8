"""How everything looks and sounds. The files are found from this folder."""

from footfall.components import Look
from footfall.game import Sheet
from footfall.scenarios.shared.figures import figure_from

TILE = 16  # px to a metre
PROMPT = 18  # px: the size of the text that says what E would do
FIRELIGHT, GOLD, RED = "#ffd49c", "#ffd45e", "#e0654c"


def picture(name: str) -> str:
    return f"../assets/{name}.png"


def sound(name: str) -> str:
    return f"../assets/{name}.wav"


def figure(name: str) -> Look:
    return figure_from(picture(name))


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
