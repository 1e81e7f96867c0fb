"""Mean errors over the grid of m and n, laid out as the tables are."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from cdmix.runtime.arrays import Floats
from cdmix.study.report.drawing import CASES, INK, of_metric, panels, suits_logs
from cdmix.study.report.sizes import short, spread
from cdmix.study.runs import Run
from cdmix.study.terms import GROUPS, METRICS

_MOST_LABELS = 7  # Along a side.


def heat_maps(run: Run) -> Figure:
    m, n = run.config.m, run.config.n
    numbered = max(len(m), len(n)) <= _MOST_LABELS
    figure, grid = panels([GROUPS[group] for group in run.groups], CASES["m"], CASES["n"], 0 if numbered else 0.55)
    columns, rows = spread(len(m), _MOST_LABELS), spread(len(n), _MOST_LABELS)
    for column, metric in zip(grid.T, METRICS, strict=True):
        means = of_metric(run.means, metric)
        norm = LogNorm(means.min(), means.max()) if suits_logs(metric, means) else Normalize(0, means.max() or 1)
        for axes, values in zip(column, means, strict=True):
            mesh = axes.pcolormesh(values, norm=norm, cmap="YlGnBu", edgecolors="white" if numbered else "none")
            axes.invert_yaxis()
            axes.spines[:].set_visible(False)
            axes.set_xticks(np.add(columns, 0.5), [short(m[j]) for j in columns])
            axes.set_yticks(np.add(rows, 0.5), [short(n[i]) for i in rows])
            if numbered:
                _write_values(axes, values, norm)
        if not numbered:
            box, inch = column[-1].get_position(), 1 / figure.get_figheight()
            bar = figure.add_axes((box.x0, 0.35 * inch, box.width, 0.12 * inch))
            figure.colorbar(mesh, bar, orientation="horizontal", format="{x:g}")
            bar.xaxis.set_minor_locator(NullLocator())
            bar.tick_params(labelsize=8.5)
    return figure


def _write_values(axes: Axes, values: Floats, norm: Normalize) -> None:
    dark = norm(values) > 0.62
    for (i, j), value in np.ndenumerate(values):
        colour = "white" if dark[i, j] else INK
        axes.text(j + 0.5, i + 0.5, f"{value:.3f}", ha="center", va="center", size=8.5, color=colour)
