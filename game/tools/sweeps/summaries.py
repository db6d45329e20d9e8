"""Means and 95% confidence intervals for each setting."""

import math
import statistics
from dataclasses import dataclass
from typing import Any

from footfall.game.runner.results import plain
from footfall.game.scripts.expectations import Verdict
from footfall.game.tools.sweeps.tables import Table

_Z = statistics.NormalDist().inv_cdf(0.975)
_SMALL_T = (12.7062, 4.3027, 3.1824, 2.7764)  # by degrees of freedom; the series serves from 5


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float  # NaN if one value is all that there is to go on
    high: float
    count: int


@dataclass(frozen=True)
class Summary:
    setting: dict[str, Any]  # only the parameters that vary
    runs: int
    errors: int
    estimates: dict[str, Estimate]


def summarise(table: Table) -> list[Summary]:
    """Runs with errors are left out, and so are values that are not numbers."""
    plan, names = table.plan, table.metric_names()
    settings = plain(plan.settings)
    varied = [
        name for name in settings[0] if any(each[name] != settings[0][name] for each in settings)
    ]
    verdicts = {index: table.verdict(index) for index in table.outcomes}
    shown = [Verdict.HELD] + [Verdict.UNDECIDED] * (Verdict.UNDECIDED in verdicts.values())
    summaries = []
    for number, setting in enumerate(settings):
        indices = range(number * len(plan.seeds), (number + 1) * len(plan.seeds))
        outcomes = [table.outcomes[index] for index in indices if index in table.outcomes]
        sound = [outcome for outcome in outcomes if not outcome["error"]]
        columns = {name: [outcome["metrics"].get(name) for outcome in sound] for name in names}
        judged = [verdict for index in indices if (verdict := verdicts.get(index))]
        columns |= {f"expectations {kind}": [it == kind for it in judged] for kind in shown}
        numbers = {
            name: [v for v in values if isinstance(v, int | float)]
            for name, values in columns.items()
        }
        estimates = {name: estimate(values) for name, values in numbers.items() if values}
        summaries.append(
            Summary(
                {name: setting[name] for name in varied},
                len(outcomes),
                len(outcomes) - len(sound),
                estimates,
            )
        )
    return summaries


def estimate(values: list[Any]) -> Estimate:
    """Wilson's interval for a share of true values, and Student's for anything else."""
    count, mean = len(values), statistics.fmean(values)
    if all(isinstance(value, bool) for value in values):
        pull = _Z**2 / count
        centre = (mean + pull / 2) / (1 + pull)
        half = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
        return Estimate(mean, max(round(centre - half, 12), 0.0), min(centre + half, 1.0), count)
    half = _t(count - 1) * statistics.stdev(values) / math.sqrt(count) if count > 1 else math.nan
    return Estimate(mean, mean - half, mean + half, count)


def _t(freedom: int) -> float:
    """The 97.5th percentile of Student's t, by its Cornish-Fisher series."""
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    z = _Z
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + math.fsum(term / freedom**power for power, term in enumerate(terms, 1))
