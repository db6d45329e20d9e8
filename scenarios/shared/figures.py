"""The look of the people and monsters in the assets, whose sheets are all laid out alike."""

import numpy as np

from footfall.components import Look
from footfall.game import Sheet

FRAME, SIZE = 40, 2.5  # px; m
FIRST_FRAMES = np.c_[0:32:8]  # of the rows for down, left, right and up


def figure_from(path: str, breath: int = 4) -> Look:
    """`breath` is the frames for which each of its two idle poses is held."""
    frames = {"idle": [0] * breath + [1] * breath, "walk": [2, 3, 4, 5], "attack": [6, 7, 7, 7]}
    ways = {name: (FIRST_FRAMES + row).tolist() for name, row in frames.items()}
    return Look(image=Sheet(path, FRAME, fps=8, **ways), size=SIZE)
