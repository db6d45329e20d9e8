"""Draws the agents, things and crates of a frame."""

from collections.abc import Collection

from shapely import affinity

from footfall.components.looks import APPEARANCES
from footfall.components.travel import STATUSES, Status
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.looks import colours_of, draw_images, draw_labels
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.sprites import StandingPictures
from footfall.game.tools.viewer.drawing.things import ThingLayers


class EntityLayers:
    """The entities of one picture, in the layers that they are drawn in."""

    def __init__(self, scene: Scene, standing: StandingPictures | None) -> None:
        self._scene, self._standing = scene, standing
        self._things = ThingLayers(scene.painter, scene.frame, scene.assets, scene.fog)

    def draw_below_fog(self) -> None:
        scene = self._scene
        if scene.frame.crate_shapes:
            scene.painter.figure(crate_figure(scene.frame), palette.CRATE, palette.ORANGE)
        self._things.draw_below_agents()

    def draw_above_fog(self) -> None:
        scene = self._scene
        _draw_agents(scene.painter, scene.frame, scene.assets, scene.selected)
        self._things.draw_above_agents()

    def draw_labels(self) -> None:
        painter, frame = self._scene.painter, self._scene.frame
        self._things.draw_labels()
        tops, names = frame.agents.at + 1j * frame.radii, {} if self._scene.is_game else frame.names
        draw_labels(painter, frame[APPEARANCES], tops, frame.agents.ids, names)


def crate_figure(frame: Frame, but_for: Collection[int] = ()) -> Figure:
    crates = zip(frame.crates.ids.tolist(), frame.crates.at, strict=True)
    shown = [(frame.crate_shapes[number], at) for number, at in crates if number not in but_for]
    return Figure([affinity.translate(shape, at.real, at.imag) for shape, at in shown])


def _draw_agents(painter: Painter, frame: Frame, assets: Assets, selected: int | None) -> None:
    at, radii, facings = frame.agents.at, frame.radii, frame.facings
    looks, statuses, pixel = frame[APPEARANCES], frame[STATUSES], 1 / painter.camera.zoom
    colours = colours_of(looks, palette.STATUSES.take(statuses, axis=0))
    discs = draw_images(painter, looks, assets, at, radii, facings)
    painter.discs(at[discs], radii[discs], colours[discs], facings=facings[discs])
    # Trouble is marked by a ring as well as by colour.
    troubled = (statuses == Status.UNREACHABLE) | (statuses == Status.BLOCKED)
    painter.discs(at[troubled], radii[troubled] + 4 * pixel, palette.VERMILION, ring=1.3)
    chosen = frame.agents.ids == selected
    painter.discs(at[chosen], radii[chosen] + 7 * pixel, palette.TEXT, ring=2)
