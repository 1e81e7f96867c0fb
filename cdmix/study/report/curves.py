"""Mean errors as the cases grow, with their standard errors."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from cdmix.runtime.arrays import Floats
from cdmix.study.report.drawing import CASES, error_axis, legend, of_metric, panels
from cdmix.study.report.sizes import short, spread
from cdmix.study.runs import Run
from cdmix.study.terms import GROUPS, METRICS

_MARKERS = "osD^v"  # One for each line, so that none is known by colour alone.


def curves(run: Run) -> Figure:
    sizes = {"m": run.config.m, "n": run.config.n}
    along, across = ("m", "n") if len(sizes["m"]) >= len(sizes["n"]) else ("n", "m")
    figure, grid = panels([GROUPS[group] for group in run.groups], CASES[along], "mean error")
    x, lines = places(sizes[along]), spread(len(sizes[across]), len(_MARKERS))
    colours, ticks = colormaps["viridis"](np.linspace(0, 0.82, len(lines))), roomy(x)
    entries: dict[str, Artist] = {}
    for column, metric in zip(grid.T, METRICS, strict=True):
        means, errors = of_metric(run.means, metric), of_metric(run.standard_errors, metric)
        if along == "n":
            means, errors = means.swapaxes(1, 2), errors.swapaxes(1, 2)
        for axes, mean, error in zip(column, means, errors, strict=True):
            for i, colour, marker in zip(lines, colours, _MARKERS, strict=False):
                low, high = mean[i] - error[i], mean[i] + error[i]
                if len(x) == 1:
                    axes.vlines(x, low, high, color=colour, alpha=0.2, lw=8)
                else:
                    axes.fill_between(x, low, high, color=colour, alpha=0.2, lw=0)
                label = f"{across} = {sizes[across][i]:,}"
                [entries[label]] = axes.plot(x, mean[i], color=colour, marker=marker, ms=4, markevery=ticks)
            axes.set_xticks(x[ticks], [short(sizes[along][j]) for j in ticks])
            error_axis(axes, metric, means)
    legend(figure, entries)
    return figure


def places(sizes: Sequence[int]) -> Floats:
    """A log scale, with 0 a step before the rest."""
    logs = np.log10([size for size in sizes if size])
    if sizes[0]:
        return np.asarray(logs)
    return np.array([logs[0] - max(0.3, np.ptp(logs) / 4), *logs] if len(logs) else [0.0])


def roomy(x: Floats) -> list[int]:
    """The places that have room for a label, starting from the last."""
    kept = [len(x) - 1]
    for i in reversed(range(len(x) - 1)):
        if x[kept[-1]] - x[i] >= np.ptp(x) / 8:
            kept.append(i)
    return kept[::-1]
