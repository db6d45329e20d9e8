"""Draws a sweep's summaries: a panel for each metric, against the first parameter that varies."""

import importlib.util
import io
from pathlib import Path
from typing import Any

from footfall.components.errors import FootfallError
from footfall.game.files import write_atomically
from footfall.game.outputs import REMEDY, STAMP, check_replaceable, excerpt, is_stamped
from footfall.game.tools.sweeps.summaries import Summary

_FORMATS = (".png", ".svg", ".pdf")
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's
_COLUMNS = 3


def check_can_plot(path: Path, *, resume: bool, overwrite: bool) -> None:
    """For before the sweep, rather than after it."""
    if path.suffix.lower() not in _FORMATS:
        raise FootfallError(f"{path}: a plot's name must end in one of {', '.join(_FORMATS)}")
    if importlib.util.find_spec("matplotlib") is None:
        raise FootfallError(
            '--plot needs matplotlib; install the extra, as in pip install ".[plot]"'
        )
    check_replaceable(
        path,
        # The sweep that is being resumed may have drawn its plot without a stamp.
        lambda it: is_stamped(it) or (resume and b"Matplotlib" in excerpt(it)),
        f"Footfall did not draw it; {'choose another name' if resume else REMEDY}",
        overwrite=overwrite,
    )


def plot(summaries: list[Summary], title: str, path: Path) -> None:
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
            lines.setdefault(
                ", ".join(f"{name}={each.setting[name]}" for name in others), []
            ).append(each)
    for number, (label, members) in enumerate(lines.items()):
        members.sort(key=lambda each: each.setting[across] if is_numeric else 0)
        xs = [
            each.setting[across] if is_numeric else str(each.setting.get(across, ""))
            for each in members
        ]
        found = [each.estimates[metric] for each in members]
        spans = [max(e.mean - e.low, 0) for e in found], [max(e.high - e.mean, 0) for e in found]
        style = {"fmt": "o-" if is_numeric else "o", "color": _COLOURS[number % len(_COLOURS)]}
        axes.errorbar(xs, [e.mean for e in found], spans, capsize=3, label=label, **style)
    axes.set(xlabel=across, ylabel=metric)
    axes.spines[["top", "right"]].set_visible(False)
    if others:
        axes.legend(frameon=False, fontsize="small")
