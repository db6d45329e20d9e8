"""Draws all that stands on the ground, in one order: agents, things, fixtures and tile objects."""

import numpy as np

from footfall.components.frame_parts import Records
from footfall.components.looks import APPEARANCES
from footfall.components.poses import POSES
from footfall.components.records import Array
from footfall.components.travel import STATUSES, Status
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.fixtures import FixtureLayers
from footfall.game.tools.viewer.drawing.fixtures import crate_figure as crate_figure
from footfall.game.tools.viewer.drawing.looks import (
    EntityLabels,
    Stances,
    draw_labels,
    sizes_of,
    sprites_of,
)
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.sprite_shaders import Shape
from footfall.game.tools.viewer.drawing.sprites import (
    Sprites,
    StandingPictures,
    as_sprites,
    draw_sprites,
    in_view,
)
from footfall.game.tools.viewer.drawing.things import ThingLayers


class EntityLayers:
    """The entities of one picture."""

    def __init__(self, scene: Scene, standing: StandingPictures | None) -> None:
        self._scene, self._standing, frame = scene, standing, scene.frame
        self._things, self._fixtures = ThingLayers(scene), FixtureLayers(scene)
        table, strings = frame[APPEARANCES]
        at, sizes = frame.agents.at, sizes_of(table, 2 * frame.radii)
        is_shown = in_view(scene.painter, at, sizes) & ~table["is_hidden"]
        # The rest is only of the agents in view.
        self._rows = rows = slice(None) if is_shown.all() else np.flatnonzero(is_shown)
        self._looks = Records(table if is_shown.all() else table.compress(is_shown), strings)
        columns = frame.agents.ids, at, frame.facings, frame[POSES], sizes
        self._stances = Stances._make(column[rows] for column in columns)

    def draw(self) -> None:
        """Draw every entity, the lower in front. Fog and darkness go over this, and labels last.

        Agents and moving things that the fog hides are left out here. Crates, doors, walls, tile
        objects and things at rest are drawn wherever they are, and count on the fog to cover them.
        """
        things, standing = self._things, [as_sprites(self._standing)] if self._standing else []
        self._fixtures.draw_flat()
        behind = *standing, *self._fixtures.sprites, things.lying
        draw_sprites(self._scene.painter, [*behind, self._agents(), things.carried, things.flying])
        things.draw_streaks()
        if not self._scene.is_game:
            self._draw_rings()

    def draw_below_fog(self) -> None:
        """Superseded by `draw`."""

    def draw_above_fog(self) -> None:
        """Superseded by `draw`."""
        self.draw()

    def draw_labels(self) -> None:
        """Write looks' labels, and in the viewer agents' names."""
        scene, (table, strings), stances = self._scene, self._looks, self._stances
        is_labelled = table["label"] != 0
        if scene.frame.names and not scene.is_game:
            is_labelled |= np.isin(stances.entities, list(scene.frame.names))
        rows = np.flatnonzero(is_labelled)
        places = stances.entities[rows], stances.at[rows], stances.sizes[rows] / 2
        own = EntityLabels(table["label"][rows], strings, *places)
        draw_labels(scene, [own, *self._things.labels(), self._fixtures.labels()])

    def _agents(self) -> Sprites:
        scene, stances = self._scene, self._stances
        usual: Array | Colour = palette.DIM_TEXT
        if not scene.is_game:
            usual = palette.STATUSES.take(scene.frame[STATUSES][self._rows], axis=0)
        return sprites_of(scene, self._looks, stances, Shape.DISC, usual, stances.sizes / 2)

    def _draw_rings(self) -> None:
        """Mark trouble, by a ring as well as by colour, and the selected agent."""
        painter, frame = self._scene.painter, self._scene.frame
        at, radii, pixel = frame.agents.at, frame.radii, 1 / painter.camera.zoom
        statuses = frame[STATUSES]
        troubled = (statuses == Status.UNREACHABLE) | (statuses == Status.BLOCKED)
        troubled &= ~frame[APPEARANCES].table["is_hidden"]
        painter.discs(at[troubled], radii[troubled] + 4 * pixel, palette.VERMILION, ring=1.3)
        if self._scene.selected is not None:
            chosen = frame.agents.ids == self._scene.selected
            painter.discs(at[chosen], radii[chosen] + 7 * pixel, palette.TEXT, ring=2)
