"""Methods side by side on the same cases, with error bars."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cdmix.runtime.arrays import Floats
from cdmix.study.grid_config import GridConfig
from cdmix.study.layout import PAPERS_METHOD, method_name
from cdmix.study.report.curves import places, roomy
from cdmix.study.report.drawing import BLUE, CASES, GREY, INK, ORANGE, SKY, VERMILION, error_axis, legend, panels
from cdmix.study.report.sizes import short
from cdmix.study.runs import Run
from cdmix.study.terms import GROUPS, METRICS

Lines = Mapping[str, tuple[Floats, Floats]]  # Means and their standard errors, by name.

_DASHES = ("-", "--", ":", "-.")
_LOOKS = list(zip([BLUE, VERMILION, "#009e73", INK, ORANGE, "#cc79a7", SKY, GREY], "osD^vP<X", strict=True))


def beside_papers_method(run: Run) -> Figure:
    figure, grid = panels([GROUPS[group] for group in run.groups], along(run.config), "mean error")
    for row, group in zip(grid, run.groups, strict=True):
        for axes, metric in zip(row, METRICS, strict=True):
            lines = {
                method_name(run): (run.means[metric, group], run.standard_errors[metric, group]),
                PAPERS_METHOD: (run.papers_method["mean", metric, group], run.papers_method["se", metric, group]),
            }
            entries, drawn = draw_along(axes, run.config, lines, list(lines))
            error_axis(axes, metric, drawn)
    legend(figure, entries)
    return figure


def along(config: GridConfig) -> str:
    return (
        f"{CASES['m']} (n = {short(config.n[-1])})" if len(config.m) > 1 else f"{CASES['n']} (m = {short(config.m[0])})"
    )


def draw_along(axes: Axes, config: GridConfig, lines: Lines, names: list[str]) -> tuple[dict[str, Artist], Floats]:
    """A line for each grid of means and errors, along m at the largest n. Returns legend entries, and bars' ends."""
    sizes, cells = (config.m, np.s_[-1, :]) if len(config.m) > 1 else (config.n, np.s_[:, 0])
    x = places(sizes)
    axes.set_xticks(x[roomy(x)], [short(sizes[i]) for i in roomy(x)])
    return draw_lines(axes, x, {name: (means[cells], errors[cells]) for name, (means, errors) in lines.items()}, names)


def look(name: str, names: list[str]) -> dict[str, Any]:
    round, place = divmod(names.index(name), len(_LOOKS))
    colour, marker = _LOOKS[place]
    return {"color": colour, "marker": marker, "ms": 4, "lw": 1.2, "ls": _DASHES[round % len(_DASHES)]}


def draw_lines(axes: Axes, x: Floats, lines: Lines, names: list[str]) -> tuple[dict[str, Artist], Floats]:
    entries: dict[str, Artist] = {}
    ends = []
    for name, (means, errors) in lines.items():
        # Each line is shifted a little, so that equal results do not hide one another.
        shift = (names.index(name) - len(names) / 2) * np.ptp(x) / 100
        bars = np.nan_to_num(errors)
        entries[name] = axes.errorbar(x + shift, means, bars, **look(name, names))[0]
        # A bar that nears 0 would stretch a log scale without limit.
        ends += [np.maximum(means - bars, means / 2), means + bars]
    return entries, np.array(ends)
