"""Where the lights of a frame fall on a picture."""

import numpy as np

from footfall.components.light import LIGHTS
from footfall.components.records import Array
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.blockers import Blockers
from footfall.game.tools.viewer.drawing.texels import Texels
from footfall.systems.looks.shade.polygons import LAMP, add_lamps
from footfall.systems.spatial.cell_grid import circle_round

_SIDES = 8  # of the polygon round a light's disc
_HORIZON = np.exp(2j * np.pi * (np.arange(_SIDES + 1) + 0.5) / _SIDES) / np.cos(np.pi / _SIDES)
_SHORTEST = 1e-3  # texels of range, under which a light could not be seen


def light_over(texels: Texels, frame: Frame, blockers: Blockers) -> Array:
    """Planes of the red, green and blue that lights add to each texel, with hard shadows."""
    lights, (centre, radius) = frame.placed(LIGHTS).table, circle_round(texels.box)
    gaps, light = np.abs(lights["at"] - centre), texels.planes("light", 3, 0)
    is_shown = (gaps < lights["range"] + radius) & (lights["range"] > _SHORTEST * texels.size)
    if not len(lights := lights.compress(is_shown)):
        return light
    ranges = lights["range"].astype(float)
    reaches = np.minimum(ranges, gaps[is_shown] + radius)  # no further than the picture
    fans, owners = blockers.fans(lights["at"], reaches[:, None] * _HORIZON)
    lamps, starts = np.empty(len(lights), LAMP), owners.searchsorted(np.arange(len(lights) + 1))
    lamps["at"], lamps["range"] = texels.of(lights["at"]), ranges / texels.size
    lamps["red"], lamps["green"], lamps["blue"] = _colours_of(lights).T
    add_lamps(lamps, texels.of(fans), starts, texels.planes("spare", 1, 0)[0], light)
    return light


def _colours_of(lights: Array) -> Array:
    """Each is made as bright as its hue can be, since the simulation counts all lights alike."""
    own = (lights["rgb"][:, None] >> np.array([16, 8, 0])) & 255
    most = own.max(axis=1, keepdims=True)
    return np.where(most > 0, own / np.maximum(most, 1), palette.LAMPLIGHT[:3])
