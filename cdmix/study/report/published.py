"""A run beside the paper's figures and their bands."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from cdmix.study.paper import SIZES, TABLE_NUMBERS
from cdmix.study.report.drawing import BLUE, GREY, INK, SKY, VERMILION, error_axis, legend, of_metric, panels
from cdmix.study.runs import Run
from cdmix.study.terms import GROUPS, METRICS


def published(run: Run) -> Figure:
    """Each row of a table gets its own stretch of the x axis, since the bands would hide each other on one."""
    comparison = run.comparison
    assert comparison
    x_label = f"in each curve, m = {', '.join(map(str, SIZES))}"
    figure, grid = panels([GROUPS[group] for group in run.groups], x_label, "mean error")
    x = np.arange(len(SIZES))[:, None] + np.linspace(-0.38, 0.38, len(SIZES))
    entries: dict[str, Artist] = {}
    for column, metric in zip(grid.T, METRICS, strict=True):
        shown = np.concatenate([of_metric(grids, metric) for grids in (run.means, *comparison)])
        for axes, group in zip(column, run.groups, strict=True):
            key = metric, group
            paper, outside = comparison.published[key], comparison.outside(key)
            for row, low, high in zip(x, comparison.low[key], comparison.high[key], strict=True):
                band = axes.fill_between(row, low, high, color=SKY, alpha=0.35, lw=0)
            entries = {
                "cdmix": axes.plot(x.T, run.means[key].T, color=BLUE)[0],
                "central 95% of repeats of the paper's design": band,
                "Cooper & Yoo (1999)": axes.plot(x[~outside], paper[~outside], "o", color=INK, ms=3.2)[0],
                "outside its band": axes.plot(x[outside], paper[outside], "X", color=VERMILION, ms=7, mew=0)[0],
            }
            table = f"Table {TABLE_NUMBERS[key]}"
            axes.text(0.99, 0.95, table, transform=axes.transAxes, ha="right", va="top", size=9, color=GREY)
            axes.set_xticks(range(len(SIZES)), [f"n={size}" for size in SIZES])
            error_axis(axes, metric, shown)
    legend(figure, entries)
    return figure
