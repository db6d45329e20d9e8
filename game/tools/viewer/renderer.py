"""Draws a frame, in a window or into a picture. Replays and rendered files come through here."""

from pathlib import Path

from footfall.game.levels.level import artwork_of
from footfall.game.overlay_names import Overlay, Overlays
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import Frame
from footfall.game.recording.reading import FrameReader
from footfall.game.tools.viewer.drawing.blockers import Blockers
from footfall.game.tools.viewer.drawing.entities import EntityLayers
from footfall.game.tools.viewer.drawing.fixtures import crate_figure
from footfall.game.tools.viewer.drawing.fog import FogFade, FogView, shown_fog
from footfall.game.tools.viewer.drawing.marks import draw_hud, draw_marks_above, draw_marks_below
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.scenery import Scenery
from footfall.game.tools.viewer.drawing.sites import draw_counts, draw_sites
from footfall.game.tools.viewer.drawing.sprites import draw_sprites
from footfall.game.tools.viewer.drawing.things import ThingLayers
from footfall.game.tools.viewer.overlays import live
from footfall.game.tools.viewer.overlays.cones import draw_cones
from footfall.game.tools.viewer.overlays.fields import draw_fields, draw_keys
from footfall.game.world import World


class FrameRenderer:
    """Draws the frames of a world or a recording.

    A world's images are sought in `folder`, then the current one. `is_still` is for one picture.
    """

    def __init__(self, source: World | FrameReader, folder: Path = Path(), is_still: bool = False):
        self.level, self._source = source.level, source
        self.live: live.LiveOverlays | None = None
        if isinstance(source, FrameReader):
            self._art, self.assets = source.artwork(), source.assets
        else:
            self._art, self.assets = artwork_of(source.level), Assets(folder, Path())
            self.live = live.LiveOverlays(source, is_still)
        self._scenery, self._fade = Scenery(self.level, self._art), FogFade()
        self._blockers: tuple[object, Blockers] | None = None

    def draw(
        self,
        painter: Painter,
        whole: Frame,
        shown: Overlays,
        selected: int | None,
        is_game: bool = False,
    ) -> None:
        """Draw the level, the overlays and all that a frame holds. `selected` is an entity."""
        fog, parts = self._fog_in(whole, shown, is_game), (whole, self.assets, shown, selected)
        scene = Scene(painter, *parts, is_game, fog=fog, blockers_in=self._blockers_in)
        self._scenery.show(whole.built)
        entities = self._draw_world(scene)
        entities.draw_labels()
        if not is_game:
            draw_counts(painter, scene.frame)
        draw_marks_above(scene)
        if not is_game:
            draw_keys(painter, scene.frame, shown)
        if self.live:
            self.live.draw_above(painter, shown, scene.selected)
        draw_hud(scene)

    def _draw_world(self, scene: Scene) -> EntityLayers:
        """Draw all that fog and darkness lie on, and then those."""
        painter, frame, art = scene.painter, scene.frame, self._scenery.art
        entities = EntityLayers(scene, art.standing(painter, frame.time) if art else None)
        # Overlays lie on the ground, unless they would be dimmed there. A game's fog hides them.
        is_under_fog = scene.is_game and scene.fog is not None
        are_overlays_low = is_under_fog or not (scene.fog or scene.is_dark)
        are_cones_low, has_cones = (
            are_overlays_low and not scene.is_dark,
            Overlay.VISION in scene.shown,
        )
        self._scenery.draw_ground(painter, scene)
        if are_overlays_low:
            self._draw_overlays(scene)
        if has_cones and are_cones_low:
            draw_cones(scene, through_fog=False)
        self._scenery.draw_walls(painter, frame.doors, scene)
        if not scene.is_game:
            draw_sites(painter, frame)
        draw_marks_below(scene)
        entities.draw()
        if art:
            art.draw_above(painter, frame.time)
        painter.flush()
        if scene.shade:
            scene.shade.draw(has_art=bool(art))
        if not are_overlays_low:
            self._draw_overlays(scene)
        if has_cones and not are_cones_low:
            draw_cones(scene, through_fog=is_under_fog)
        if shots := scene.of_shots_over_fog():
            things = ThingLayers(shots)
            draw_sprites(painter, [things.flying])
            things.draw_streaks()
        return entities

    def _fog_in(self, frame: Frame, shown: Overlays, is_game: bool) -> FogView | None:
        """A game's fades from one renewal to the next. The viewer's is just as the tick has it."""
        if (grid := shown_fog(frame, shown, is_game)) is None:
            return None
        return self._fade.view_of(grid, frame) if is_game else FogView(grid)

    def _draw_overlays(self, scene: Scene) -> None:
        painter, frame, shown = scene.painter, scene.frame, scene.shown
        draw_fields(painter, frame, shown)
        if Overlay.DENSITY in shown:
            live.draw_density(painter, frame)
        if self.live:
            self.live.draw_below(painter, frame, shown, scene.selected)
        elif Overlay.PATHS in shown and isinstance(self._source, FrameReader):
            live.draw_tracks(painter, frame, *self._source.tracks_ahead(frame.tick))

    def _blockers_in(self, frame: Frame) -> Blockers:
        """The outline of the floor, less shut doors and crates. It is kept while those stay put."""
        crates = frame.crates.at.tobytes(), frame.crate_shapes, frame.clear_crates
        state = frame.built, frame.doors, crates
        if self._blockers is None or self._blockers[0] != state:
            floor = Blockers(*self._scenery.blockers(dict.fromkeys(frame.doors, True)))
            doors = (ends[len(floor.a) :] for ends in self._scenery.blockers(frame.doors))
            opaque = crate_figure(frame, frame.clear_crates)
            self._blockers = state, floor.with_holes(*doors).with_holes(opaque.a, opaque.b)
        return self._blockers[1]
