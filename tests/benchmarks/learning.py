"""A small learning environment, against the best known one."""

import itertools

import numpy as np

from footfall.components import Team
from footfall.game import Level, learning_env, scenario
from tests.benchmarks.harness import benchmark, report, seconds

RUNS, EPISODES, STEPS = 5, 40, 25  # an episode of simple_spread has 25 steps


def arena():
    level = Level(10, 10)
    level.add_box((5, 5), (2, 2))
    return level


@scenario(level=arena, seconds=STEPS * 4 / 60)
def three_seekers(sim):
    sim.spawn_many(sim.random_points(3), Team("seekers"))


def time_an_episode(env, seed):
    """Seconds for the reset, and for a step on average. Choosing actions is left out."""
    reset = seconds(lambda: env.reset(seed=seed))
    plan = [{name: env.action_space(name).sample() for name in env.agents} for _ in range(STEPS)]
    return reset, seconds(lambda: [env.step(actions) for actions in plan]) / STEPS


def time_resets(env, seeds):
    return seconds(lambda: [env.reset(seed=next(seeds)) for _ in range(STEPS)]) / STEPS


@benchmark
def learning():
    """Three agents with lidar, 4 ticks a step, against MPE's simple_spread. Each seed is new."""
    from mpe2.simple_spread_v4 import parallel_env

    ours = learning_env(three_seekers, "seekers", lambda sim, group: -group.distances_walked)
    rivals, seeds = (ours, parallel_env(continuous_actions=True)), itertools.count()

    def run():
        turns = [
            [(*time_an_episode(env, next(seeds)), time_resets(env, seeds)) for env in rivals]
            for _ in range(EPISODES)
        ]
        return 1e6 * np.median(turns, axis=0)

    runs = np.array([run() for _ in range(RUNS)])  # [run, rival, figure]
    targets = ("a reset after an episode", 1), ("a step", 2), ("a reset after a reset", 1)
    for (what, target), (own, theirs) in zip(targets, runs.T, strict=True):
        ratios = theirs / own
        report(
            what,
            f"{np.median(own):.0f} µs against {np.median(theirs):.0f} µs, "
            f"{np.median(ratios):.2f}× ({ratios.min():.2f} to {ratios.max():.2f})",
            f"{target}×",
            np.median(ratios) >= target,
        )
