"""Draws all that stands on the ground, in one order: agents, things, fixtures and tile objects."""

import numpy as np

from footfall.components.frame_parts import Records
from footfall.components.looks import APPEARANCES, FIXTURES, THINGS
from footfall.components.poses import POSES
from footfall.components.records import Array
from footfall.components.travel import STATUSES, Status
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.fixtures import FixtureLayers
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
        self._things = ThingLayers(scene) if THINGS in frame.parts else None
        has_fixtures = FIXTURES in frame.parts or len(frame.crates.ids)
        self._fixtures = FixtureLayers(scene) if has_fixtures else None
        table, strings = frame[APPEARANCES]
        at, sizes = frame.agents.at, sizes_of(table, 2 * frame.radii)
        self._is_hidden = table["is_hidden"]
        is_shown = in_view(scene.painter, at, sizes) & ~self._is_hidden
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
        things, fixtures, batches = self._things, self._fixtures, [self._agents()]
        if things:
            batches = [things.lying, *batches, things.carried, things.flying]
        if fixtures:
            fixtures.draw_flat()
            batches = [*fixtures.sprites, *batches]
        if self._standing:
            batches = [as_sprites(self._standing), *batches]
        draw_sprites(self._scene.painter, batches)
        if things:
            things.draw_streaks()
        if not self._scene.is_game:
            self._draw_rings()

    def draw_labels(self) -> None:
        """Write looks' labels, and in the viewer agents' names."""
        scene, (table, strings), stances = self._scene, self._looks, self._stances
        is_labelled = table["label"] != 0
        if scene.frame.names and not scene.is_game:
            is_labelled |= np.isin(stances.entities, list(scene.frame.names))
        rows = np.flatnonzero(is_labelled)
        places = stances.entities[rows], stances.at[rows], stances.sizes[rows] / 2
        groups = [EntityLabels(table["label"][rows], strings, *places)]
        for layers in (self._things, self._fixtures):
            groups += layers.labels() if layers else []
        draw_labels(scene, groups)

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
        troubled = np.flatnonzero((statuses == Status.UNREACHABLE) | (statuses == Status.BLOCKED))
        if len(troubled := troubled[~self._is_hidden[troubled]]):
            painter.discs(at[troubled], radii[troubled] + 4 * pixel, palette.VERMILION, ring=1.3)
        if self._scene.selected is not None:
            chosen = frame.agents.ids == self._scene.selected
            painter.discs(at[chosen], radii[chosen] + 7 * pixel, palette.TEXT, ring=2)
