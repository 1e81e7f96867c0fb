"""Each pair's error against the strength of its dependence."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cdmix.study.report.drawing import BLUE, GREY, ORANGE, VERMILION, error_axis, legend, panels
from cdmix.study.report.sizes import short
from cdmix.study.runs import Run
from cdmix.study.terms import GROUP_OF_RELATION, GROUPS, METRICS

# The many unrelated pairs lie underneath.
_LOOKS = {
    "unrelated": (ORANGE, "^"),
    "related": (BLUE, "o"),
    "unrelated_confounded": (GREY, "v"),
    "related_confounded": (VERMILION, "s"),
}
_WEAKEST, _ZERO = -6, -7.5  # Places on an axis of log10(bits).
_TICKS = {_ZERO: "0", _WEAKEST: "≤ 10⁻⁶", -4: "10⁻⁴", -2: "0.01", 0: "1"}


def dependence(run: Run) -> Figure:
    """With all the observed cases: a row for the fewest experimental ones, and a row for the most."""
    sizes, n = sorted({run.config.m[0], run.config.m[-1]}), run.config.n[-1]
    errors = run.errors[(run.errors["n"] == n) & run.errors["m"].isin(sizes)]
    names = [f"m = {short(m)}, n = {short(n)}" for m in sizes]
    figure, grid = panels(names, "mutual information of X and Y, in bits", "the pair's error")
    bits, groups = errors["dependence"].to_numpy(), errors["relation"].map(GROUP_OF_RELATION).to_numpy()
    x = np.where(bits > 0, np.log10(np.maximum(bits, 10.0**_WEAKEST)), _ZERO)
    # Independent pairs would all fall on one line. Steps of the golden ratio spread them with no random draws.
    x += (bits == 0) * 0.8 * (np.arange(len(x)) * 0.618034 % 1 - 0.5)
    size, alpha = (4.5, 0.7) if len(x) < 500 else (3.2, 0.5) if len(x) < 10_000 else (1.6, 0.25)
    for column, metric in zip(grid.T, METRICS, strict=True):
        y = errors[metric].to_numpy()
        for axes, m in zip(column, sizes, strict=True):
            for group, (colour, marker) in (look for look in _LOOKS.items() if look[0] in run.groups):
                chosen = (errors["m"].to_numpy() == m) & (groups == group)
                axes.plot(x[chosen], y[chosen], marker, color=colour, ms=size, mew=0, alpha=alpha)
            axes.set_xticks(list(_TICKS), _TICKS.values())
            axes.set_xlim(_ZERO - 0.7, max(0, x.max()) + 0.4)
            error_axis(axes, metric, y)
    legend(figure, {GROUPS[g]: Line2D([], [], color=_LOOKS[g][0], marker=_LOOKS[g][1], ls="") for g in run.groups})
    return figure
