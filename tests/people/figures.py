"""What each experiment has to give: the measured value, and the range that counts as matching."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.people import experiments as run

SPEEDS = {0.50: 1.33, 1.14: 1.19, 1.68: 0.95, 2.06: 0.64, 3.06: 0.30}  # m/s, by people a m²


class Figure(NamedTuple):
    name: str
    least: float
    most: float

    def holds(self, value):
        return self.least <= value <= self.most


class Experiment(NamedTuple):
    run: Callable  # takes a `Trial`, and gives a number for each figure
    figures: list[Figure]


def near(name, measured, slack):
    return Figure(name, measured - slack, measured + slack)


EXPERIMENTS = {
    **{
        f"corridor {density}": Experiment(
            partial(run.corridor_speed, density=density), [near("m/s", speed, 0.15)]
        )
        for density, speed in SPEEDS.items()
    },
    **{
        f"exit {width}": Experiment(
            partial(run.exit_flow, width=width), [near("people a second", flow, 0.2 * flow)]
        )
        for width, flow in ((0.7, 1.67), (1.2, 2.37))
    },
    "gate": Experiment(
        run.gate, [near("s", 65, 0.15 * 65), Figure("most walked, in route lengths", 0, 2)]
    ),
    "two ways": Experiment(run.two_way_speed, [near("m/s", 1, 0.15)]),
    **{
        f"second door, {who}": Experiment(
            partial(run.second_door, as_pedestrians=who == "people"),
            [Figure("share by the far door", 0.3, 1), Figure("most turns back", 0, 2)],
        )
        for who in ("people", "game agents")
    },
    "RiMEA 1": Experiment(run.forty_metres, [Figure("s", 26, 34)]),
    "RiMEA 6": Experiment(run.right_angle, [Figure("m into a wall", -math.inf, 1e-3)]),
    "RiMEA 9": Experiment(run.half_the_exits, [near("times as long", 2, 0.3)]),
    "RiMEA 11": Experiment(run.near_and_far_exits, [Figure("share by the further", 0.05, 0.5)]),
    "RiMEA 12": Experiment(
        run.two_bottlenecks,
        [Figure("peak a m², first room", 2.5, math.inf), Figure("peak a m², second room", 0, 2)],
    ),
    "RiMEA 15": Experiment(run.round_a_corner, [Figure("of the way from inner to outer", 0, 1)]),
}
