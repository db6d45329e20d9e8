"""What a window would show of a simulation, and all that it might do to one unnoticed."""

import numpy as np

from footfall.components.camera import CAMERA
from footfall.components.looks import APPEARANCES, FIXTURES, THINGS, StringTable
from footfall.components.poses import POSES
from footfall.game.recording.frames import frame_of
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.simulation import world_of
from tests.driver.rules import require


def view_of(sim):
    """The looks and the camera of its frame, which has to be one that a recording may hold."""
    frame = frame_of(world := world_of(sim))
    for part, value in frame.parts.items():
        require(part.is_valid(value), f"a frame has {part.noun} that a recording may not", value)
    require(world.get(Scheduler).tasks or not sim.input.question, "a question outlives its script")
    followed = sim.camera.following
    require(followed is None or followed.alive, "the camera follows what is gone")
    require(followed is None or followed.position == sim.camera.center, "the camera is elsewhere")
    things, fixtures = (frame.placed(it).table for it in (THINGS, FIXTURES))
    looks = frame[APPEARANCES].table.copy(), things, fixtures[fixtures["entity"].argsort()]
    own = [*world.resource(StringTable).strings]
    for table in looks[:2]:  # a team's colour goes by the order in which teams were first shown
        table["color"][(table["team"] != 0) & ~np.isin(table["color"], own)] = 0
    return [table.tolist() for table in looks], frame[POSES].tolist(), frame[CAMERA]


def watch(sim):
    """Move the camera, draw, describe and take a frame."""
    for target in [*sim.agents[-1:], *sim.things()[:1]]:
        sim.camera.follow(target)
        sim.draw.bar(target, 0.5)
        sim.draw.sound("step.wav", at=target)
    sim.camera.height = 1 + sim.tick % 7
    sim.input.describe("e", "talk")
    frame_of(world_of(sim))
