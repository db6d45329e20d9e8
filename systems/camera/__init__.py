"""The camera plugin: keeps what the game view looks at, and puts it in frames."""

import math
from collections.abc import Sequence

import numpy as np

from footfall.components import Position
from footfall.components.body import bodies_of
from footfall.components.camera import (
    CAMERA,
    LEAST_HEIGHT,
    CameraMotion,
    CameraState,
    CameraView,
    can_be_followed,
)
from footfall.components.fields import FieldEntity, Fields
from footfall.components.things import positions_of
from footfall.systems.arguments import as_pair
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase

# A change is a cut if it is larger than a gentle start and a speeding up can account for.
_GENTLE_START = 0.1  # of the view's height, in one tick
_MOST_SPEEDING_UP = 3.0  # times as far as in the tick before


class CameraSystem:
    """Says where the camera is, and tells its cuts from its pans and zooms."""

    def __init__(self, world: PluginHost) -> None:
        self._world, self.state = world, world.add_resource(CameraState())
        self._let_go = 0  # an entity, until the change that took its `Position` is complete

    @property
    def center(self) -> complex:
        state, store = self.state, self._world.store
        if state.followed in store.agents.row_of:
            return complex(bodies_of(store.agents).at[store.agents.row_of[state.followed]])
        if state.followed:
            return complex(positions_of(store, np.array([store.others.row_of[state.followed]]))[0])
        left, bottom, right, top = self._world.space.layout.bounds
        return complex(left + right, bottom + top) / 2 if state.center is None else state.center

    @property
    def height(self) -> float:
        _, bottom, _, top = self._world.space.layout.bounds
        return self.state.height or max(float(top - bottom), LEAST_HEIGHT)

    def before_change(self) -> None:
        """Call this before moving it. From the first time on, its motion is noted in each tick."""
        self.state.motion = self.state.motion or CameraMotion(self.center, self.height)

    def follow(self, entity: int) -> None:
        """Cut to an agent or a thing; or with 0, stay where it is."""
        state = self.state
        if entity != state.followed:
            self.before_change()
            state.center, state.followed = None if entity else self.center, entity
            state.cuts += bool(entity)

    def let_go(self, entity: int, row: int) -> None:
        """Stop following one that is losing its `Position`."""
        if entity == self.state.followed:
            self.follow(0)
            self._let_go = entity

    def follow_again(self, changed: Sequence[int]) -> None:
        """Go on following one whose `Position` has only been replaced."""
        entity, self._let_go = self._let_go, 0
        if entity and can_be_followed(self._world.store, entity):
            self.state.center, self.state.followed = None, entity

    def note_motion(self, dt: float) -> None:
        state, center, height = self.state, self.center, self.height
        last = state.motion or CameraMotion(center, height)
        pan, zoom = abs(center - last.center), abs(math.log(height / last.height))
        jumps = not state.followed and pan > _GENTLE_START * height + _MOST_SPEEDING_UP * last.pan
        state.cuts += jumps or zoom > _GENTLE_START + _MOST_SPEEDING_UP * last.zoom
        state.motion = CameraMotion(center, height, pan, zoom)

    def view(self) -> tuple[CameraView] | None:
        state = self.state
        if not (state.motion or state.fog or state.bounds):
            return None
        team = self._world.resource(Fields).fogs[state.fog].team if state.fog else None
        center = as_pair(self.center)
        return (CameraView(state.followed, center, state.height, team, state.bounds, state.cuts),)


def install(world: PluginHost) -> None:
    camera = world.provide(CameraSystem(world))
    state = camera.state

    def forget_fog(entity: int, row: int) -> None:
        if entity == state.fog:
            state.fog = 0

    world.hooks.on_removed[Position].insert(0, camera.let_go)  # while it is still carried
    world.hooks.on_changed.append(camera.follow_again)
    world.hooks.on_removed[FieldEntity].append(forget_fog)
    world.add_system(camera.note_motion, Phase.OBSERVERS, when=lambda: state.motion)
    world.hooks.frame[CAMERA] = camera.view
