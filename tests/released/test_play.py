"""The members of `sim.input` and `sim.draw`, and a scenario's overlays."""

from footfall.game import Level, Simulation, scenario


def test_input_and_drawing_keep_their_members():
    sim = Simulation(Level(5, 5))
    reading = {
        "direction",
        "held",
        "pressed",
        "mouse",
        "clicks",
        "right_clicks",
        "drags",
        "dragging",
    }
    assert reading | {"press", "release", "click", "drag"} <= set(dir(sim.input))
    assert {"text", "caption", "circle", "line", "shape"} <= set(dir(sim.draw))


def test_a_scenario_takes_overlays():
    assert scenario(Level(5, 5), overlays=["vision"])(lambda sim: None).overlays == ("vision",)
