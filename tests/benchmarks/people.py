"""Pedestrians against measurements of real ones, and against JuPedSim."""

import itertools
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from footfall.components import Pedestrian
from tests.benchmarks.harness import benchmark, data, report, seconds
from tests.benchmarks.ticks import Throng, medians
from tests.people import experiments
from tests.people.experiments import Trial
from tests.people.figures import EXPERIMENTS, SPEEDS

PLOT = Path(__file__).parents[2] / "docs" / "speed-density.png"
SEEDS, RATES = range(3), (20, 60)
DEFAULTS = ("time_gap", "look_ahead", "half_speed_density", "speed", "radius")


def means(pool, run, settings):
    """Over the seeds: a row for each (tick rate, default to move, factor)."""
    trials = [Trial(seed, *setting) for setting in settings for seed in SEEDS]
    return np.reshape(list(pool.map(run, trials)), (len(settings), len(SEEDS), -1)).mean(axis=1)


def against_the_measurements(pool):
    moved = [(20, *pair) for pair in itertools.product(DEFAULTS, (0.95, 1.05))]
    for name, (run, figures) in EXPERIMENTS.items():
        run = partial(run, data=data()) if name == "gate" else run
        results = means(pool, run, [*((rate,) for rate in RATES), *moved])
        for figure, (slow, fast, *rest) in zip(figures, results.T, strict=True):
            report(
                f"{name}: {figure.name}",
                f"{slow:.2f}, {fast:.2f}; moved {min(rest):.2f} to {max(rest):.2f}",
                f"{figure.least:.3g} to {figure.most:.3g}",
                all(map(figure.holds, (slow, fast, *rest))),
            )


def clogging(pool):
    for width in (0.5, 0.6, 0.75, 1.0):
        trials = [Trial(seed, RATES[seed % 2]) for seed in range(50)]
        times = [last for last, _ in pool.map(partial(experiments.gate, width=width), trials)]
        figure = f"{min(times):.0f} to {max(times):.0f} s"
        report(f"a gate of {width} m, 50 seeds", figure, "no clog", max(times) < 1.5 * min(times))


def plot_speed_against_density(pool):
    from matplotlib.figure import Figure

    axes, densities = Figure((6, 3.6), layout="constrained").subplots(), np.arange(0.25, 3.6, 0.25)
    for width, style in ((1.8, "-"), (3.6, "--")):
        runs = (partial(experiments.corridor_speed, density=it, width=width) for it in densities)
        speeds = [means(pool, run, [(20,)]).item() for run in runs]
        axes.plot(densities, speeds, style, color="C0", label=f"Footfall, {width} m wide")
    measured = np.transpose(list(SPEEDS.items()))
    axes.errorbar(*measured, 0.15, fmt="ko", label="Measured, 1.8 m wide, ± 0.15")
    axes.set(xlabel="People per m²", ylabel="Speed, m/s", ylim=0, xlim=0)
    axes.legend()
    axes.figure.savefig(PLOT, dpi=110)


def jupedsim_at_the_gate(radius=0.2, seconds_allowed=300, **tuned):
    """Its collision-free speed model, with its own defaults unless given others."""
    import jupedsim

    ground, starts = experiments.real_gate(data())
    # It refuses bodies that overlap, as some in the real crowd would at its default 0.2 m.
    gaps = np.linalg.norm(starts[:, None] - starts, axis=2) + np.eye(len(starts))
    to_walls = shapely.distance(ground.boundary, shapely.points(starts))
    radii = np.minimum(radius, 0.99 * np.minimum(gaps.min(axis=1) / 2, to_walls))
    sim = jupedsim.Simulation(model=jupedsim.CollisionFreeSpeedModel(), geometry=ground)
    stage = sim.add_exit_stage(shapely.box(-3, -1.99, 3, -1.5))
    journey = sim.add_journey(jupedsim.JourneyDescription([stage]))
    for start, radius in zip(starts.tolist(), radii, strict=True):
        sim.add_agent(
            jupedsim.CollisionFreeSpeedModelAgentParameters(
                position=tuple(start), radius=radius, journey_id=journey, stage_id=stage, **tuned
            )
        )
    while sim.elapsed_time() < seconds_allowed:
        sim.iterate(10)
        if not (left := sum(agent.position[1] > 0 for agent in sim.agents())):
            return f"{sim.elapsed_time():.1f} s"
    return f"{left} left after {seconds_allowed} s"


@benchmark
def validation():
    """Means of three seeds at 20 and 60 ticks a second, and at 20 with each default moved by 5%."""
    with ProcessPoolExecutor() as pool:
        against_the_measurements(pool)
        clogging(pool)
        plot_speed_against_density(pool)
    ours = partial(experiments.gate, Trial(tick_rate=60), data())
    for name, run in (
        ("Footfall", lambda: f"{ours()[0]:.1f} s"),
        ("JuPedSim", jupedsim_at_the_gate),
        ("JuPedSim, radius 0.18", partial(jupedsim_at_the_gate, 0.18)),
        ("JuPedSim, radius 0.15, time gap 0.8", partial(jupedsim_at_the_gate, 0.15, time_gap=0.8)),
    ):
        results = []
        took = seconds(lambda: results.append(run()))  # noqa: B023
        report(f"the gate in {name}", f"{results[0]}, computed in {took:.2f} s")


@benchmark
def pedestrians():
    """The 10,000 of `tick`, as pedestrians and as game agents; and both packed on 71 × 71 m."""
    for side in (200, 71):
        agents, people = Throng(10_000, side), Throng(10_000, side, Pedestrian())
        base, time = medians(
            agents.until_routed().sim.step, people.until_routed().sim.step, each=30
        )
        figure = f"{time:.1f} ms against {base:.1f} ms, {time / base:.2f}×"
        report(f"on {side} m", figure, "1.3×", time <= 1.3 * base)
