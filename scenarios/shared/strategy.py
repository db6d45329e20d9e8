"""What the played `battle` and `colony` share: their figures, their camera and their endings."""

import numpy as np
from shapely import box

from footfall.components import Look, Velocity
from footfall.game import Simulation
from footfall.scenarios.shared.figures import figure_from

GOLD, RED, PANEL = "#ffd45e", "#e0654c", (16, 14, 28, 215)
NEAREST, PAN, ZOOM = 12.0, 0.9, 3.0  # m of view; views a second; the factor in a second


def asset(name: str) -> str:
    """A file's path, from the folder of either game."""
    return f"../assets/{name}"


def figure(name: str) -> Look:
    return figure_from(asset(f"{name}.png"), breath=3)


def set_up_camera(sim: Simulation, center: tuple[float, float], height: float) -> None:
    sim.camera.center, sim.camera.height, sim.camera.bounds = center, height, sim.level.bounds
    for key, does in (("direction", "look around"), ("e", "zoom in"), ("q", "zoom out")):
        sim.input.describe(key, does)
    sim.add_system(steer_camera)


def steer_camera(sim: Simulation, dt: float) -> None:
    camera, keys, (low, high) = sim.camera, sim.input, np.reshape(sim.level.bounds, (2, 2))
    height = camera.height * ZOOM ** (dt * (keys.held("q") - keys.held("e")))
    camera.height = height = min(max(height, NEAREST), high[1] - low[1])
    center = camera.center + np.multiply(keys.direction, PAN * height * dt)
    margin = np.minimum(height * np.array([4 / 3, 1]), high - low) / 2
    camera.center = center.clip(low + margin, high - margin)


def show_arrows(sim: Simulation, dt: float) -> None:
    """Give the shots that have just been loosed a picture and a sound."""
    if arrows := sim.things(Velocity, without=Look):
        sim.draw.sound(asset("bow.wav"), at=arrows[0].position, volume=0.3)
        arrows.add(Look(image=asset("arrow.png"), size=1))


def draw_drag(sim: Simulation) -> None:
    if (drag := sim.input.dragging) and (area := box(*drag[0], *drag[1])).area:
        sim.draw.shape(area, color=(255, 255, 255, 50), fill=True)
        sim.draw.shape(area, color="white")


def draw_panels(sim: Simulation, hint: str) -> None:
    """A strip along the top for the score, and one along the foot for buttons and a hint."""
    for near, far in ((0, 40), (-0.01, -76)):
        corners = [(0, near), (-0.01, near), (-0.01, far), (0, far)]
        sim.draw.shape(corners, color=PANEL, fill=True, screen=True)
    sim.draw.text((12, -48), hint, size=14, screen=True)


def end_game(sim: Simulation, is_won: bool, words: str) -> None:
    sim.draw.banner(f"{'Victory!' if is_won else 'Defeat'}\n{words}", color=GOLD if is_won else RED)
    sim.draw.sound(asset("win.wav" if is_won else "lose.wav"))
    sim.stop()
