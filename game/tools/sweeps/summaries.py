"""Means and 95% confidence intervals for each setting of a sweep, and their plot."""

import importlib.util
import io
import math
import statistics
from pathlib import Path
from typing import Any, NamedTuple

from footfall.components.errors import FootfallError
from footfall.game.files import write_atomically
from footfall.game.outputs import REMEDY, STAMP, check_replaceable, excerpt, is_stamped
from footfall.game.runner.runs import jsonable
from footfall.game.scripts.expectations import Verdict
from footfall.game.tools.sweeps.tables import SweepTable

_Z = statistics.NormalDist().inv_cdf(0.975)
_SMALL_T = (12.7062, 4.3027, 3.1824, 2.7764)  # by degrees of freedom; the series serves from 5
_FORMATS = (".png", ".svg", ".pdf")
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's
_COLUMNS = 3


class Estimate(NamedTuple):
    """A mean, with its 95% confidence interval."""

    mean: float
    low: float  # NaN if one value is all that there is to go on
    high: float
    samples: int


class Summary(NamedTuple):
    """The estimate of each metric for one setting of the parameters."""

    setting: dict[str, Any]  # only the parameters that vary
    runs: int
    errors: int
    estimates: dict[str, Estimate]


def summarise(table: SweepTable) -> list[Summary]:
    """A summary of each setting, leaving out runs with errors and values that are not numbers."""
    plan, names = table.plan, table.metric_names()
    settings = jsonable(plan.settings)
    varied = [key for key, first in settings[0].items() if any(it[key] != first for it in settings)]
    verdicts = {index: table.verdict(index) for index in table.outcomes}
    shown = [Verdict.HELD] + [Verdict.UNDECIDED] * (Verdict.UNDECIDED in verdicts.values())
    summaries = []
    for number, setting in enumerate(settings):
        indices = range(number * len(plan.seeds), (number + 1) * len(plan.seeds))
        outcomes = [table.outcomes[index] for index in indices if index in table.outcomes]
        finished = [outcome for outcome in outcomes if not outcome["error"]]
        columns = {name: [outcome["metrics"].get(name) for outcome in finished] for name in names}
        judged = [verdict for index in indices if (verdict := verdicts.get(index))]
        columns |= {f"expectations {kind}": [it == kind for it in judged] for kind in shown}
        estimates = {
            name: estimate(numbers)
            for name, values in columns.items()
            if (numbers := [value for value in values if isinstance(value, int | float)])
        }
        varying, errors = {name: setting[name] for name in varied}, len(outcomes) - len(finished)
        summaries.append(Summary(varying, len(outcomes), errors, estimates))
    return summaries


def estimate(values: list[Any]) -> Estimate:
    """The mean, with Wilson's interval for a share of true values, or else Student's."""
    count, mean = len(values), statistics.fmean(values)
    if all(isinstance(value, bool) for value in values):
        pull = _Z**2 / count
        centre = (mean + pull / 2) / (1 + pull)
        half = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
        return Estimate(mean, max(round(centre - half, 12), 0.0), min(centre + half, 1.0), count)
    if count == 1:
        return Estimate(mean, math.nan, math.nan, count)
    half = _student_t(count - 1) * statistics.stdev(values) / math.sqrt(count)
    return Estimate(mean, mean - half, mean + half, count)


def _student_t(freedom: int) -> float:
    """The 97.5th percentile of Student's t, by its Cornish-Fisher series: scipy loads slowly."""
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + math.fsum(term / freedom**power for power, term in enumerate(terms, 1))


def check_can_plot(path: Path, *, resume: bool, overwrite: bool) -> None:
    """Raise before the sweep, rather than after it, if its plot cannot be written to `path`."""
    if path.suffix.lower() not in _FORMATS:
        raise FootfallError(f"{path}: a plot's name must end in one of {', '.join(_FORMATS)}")
    if importlib.util.find_spec("matplotlib") is None:
        advice = 'install the extra, as in pip install ".[plot]"'
        raise FootfallError(f"--plot needs matplotlib; {advice}")
    check_replaceable(
        path,
        # The sweep that is being resumed may have drawn its plot without a stamp.
        lambda it: is_stamped(it) or (resume and b"Matplotlib" in excerpt(it)),
        f"Footfall did not draw it; {'choose another name' if resume else REMEDY}",
        overwrite=overwrite,
    )


def plot(summaries: list[Summary], title: str, path: Path) -> None:
    """Write a figure with a panel for each metric, against the first parameter that varies."""
    import matplotlib
    from matplotlib.figure import Figure

    metrics = list(dict.fromkeys(name for summary in summaries for name in summary.estimates))
    columns, rows = min(len(metrics), _COLUMNS) or 1, -(-len(metrics) // _COLUMNS) or 1
    with matplotlib.rc_context({"text.parse_math": False}):  # names are shown as they are
        figure = Figure((4.2 * columns, 3.2 * rows + 0.4), layout="constrained")
        figure.suptitle(f"{title}: means and 95% confidence intervals")
        for number, metric in enumerate(metrics, 1):
            _draw_panel(figure.add_subplot(rows, columns, number), summaries, metric)
        form, picture = path.suffix[1:].lower(), io.BytesIO()
        figure.savefig(picture, format=form, dpi=130, metadata={"Creator": STAMP})
    write_atomically(path, picture.getvalue())


def _draw_panel(axes: Any, summaries: list[Summary], metric: str) -> None:
    across, *others = list(summaries[0].setting) or [""]
    is_numeric = all(type(each.setting.get(across)) in (int, float) for each in summaries)
    lines: dict[str, list[Summary]] = {}
    for each in summaries:
        if metric in each.estimates:
            label = ", ".join(f"{name}={each.setting[name]}" for name in others)
            lines.setdefault(label, []).append(each)
    for number, (label, members) in enumerate(lines.items()):
        members.sort(key=lambda each: each.setting[across] if is_numeric else 0)
        values = [each.setting.get(across, "") for each in members]
        xs = values if is_numeric else list(map(str, values))
        found = [each.estimates[metric] for each in members]
        spans = [max(e.mean - e.low, 0) for e in found], [max(e.high - e.mean, 0) for e in found]
        style = {"fmt": "o-" if is_numeric else "o", "color": _COLOURS[number % len(_COLOURS)]}
        axes.errorbar(xs, [e.mean for e in found], spans, capsize=3, label=label, **style)
    axes.set(xlabel=across, ylabel=metric)
    axes.spines[["top", "right"]].set_visible(False)
    if others:
        axes.legend(frameon=False, fontsize="small")
