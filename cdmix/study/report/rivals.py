"""Methods side by side on the same cases, with error bars."""

from collections.abc import Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cdmix.runtime.arrays import Floats
from cdmix.study.config import Config, NetworksConfig
from cdmix.study.layout import PAPERS_METHOD, method_name
from cdmix.study.report.curves import places, roomy
from cdmix.study.report.drawing import BLUE, CASES, GREY, INK, ORANGE, SKY, VERMILION, error_axis, legend, panels
from cdmix.study.report.sizes import short
from cdmix.study.runs import NetworksRun, Run
from cdmix.study.terms import GRAPH_METRICS, GROUPS, METRICS

_LOOKS = list(zip([BLUE, VERMILION, "#009e73", INK, ORANGE, "#cc79a7", SKY, GREY], "osD^vP<X", strict=True))


def beside_papers_method(run: Run) -> Figure:
    figure, grid = panels([GROUPS[group] for group in run.groups], _along(run.config), "mean error")
    for row, group in zip(grid, run.groups, strict=True):
        for axes, metric in zip(row, METRICS, strict=True):
            lines = {
                method_name(run): (run.means[metric, group], run.standard_errors[metric, group]),
                PAPERS_METHOD: (run.papers_method["mean", metric, group], run.papers_method["se", metric, group]),
            }
            entries, drawn = _draw(axes, run.config, lines, list(lines))
            error_axis(axes, metric, drawn)
    legend(figure, entries)
    return figure


def distances(run: NetworksRun) -> Figure:
    return _methods(run, ["shd", "shd_dag"], "edges")


def precision_and_recall(run: NetworksRun) -> Figure:
    return _methods(run, [metric for metric in GRAPH_METRICS if not metric.startswith("shd")], "share")


def _methods(run: NetworksRun, metrics: list[str], unit: str) -> Figure:
    titles = [GRAPH_METRICS[metric] for metric in metrics]
    entries: dict[str, Artist] = {}
    figure, grid = panels(list(run.record.methods), _along(run.config), unit, titles=titles)
    for row, (network, methods) in zip(grid, run.record.methods.items(), strict=True):
        # LCD lists ancestral relations, whose distances are on another scale.
        shown = [method for method in methods if method != "lcd" or unit == "share"] or methods
        for axes, metric in zip(row, metrics, strict=True):
            lines = {
                name: (run.means[metric, network, name], run.standard_errors[metric, network, name]) for name in shown
            }
            entries |= _draw(axes, run.config, lines, list(run.config.methods))[0]
            top = 1 if unit == "share" else max(axes.get_ylim()[1], 1)
            axes.set_ylim(-0.03 * top, 1.03 * top)  # Room for the markers of a perfect result.
            axes.grid(axis="y", color="#e6e9ec")
    legend(figure, entries)
    return figure


def _along(config: Config | NetworksConfig) -> str:
    return (
        f"{CASES['m']} (n = {short(config.n[-1])})" if len(config.m) > 1 else f"{CASES['n']} (m = {short(config.m[0])})"
    )


def _draw(
    axes: Axes, config: Config | NetworksConfig, lines: Mapping[str, tuple[Floats, Floats]], names: list[str]
) -> tuple[dict[str, Artist], Floats]:
    """A line for each grid of means and errors, along m at the largest n. Returns legend entries, and bars' ends."""
    sizes, cells = (config.m, np.s_[-1, :]) if len(config.m) > 1 else (config.n, np.s_[:, 0])
    x = places(sizes)
    entries: dict[str, Artist] = {}
    ends = []
    for name, (means, errors) in lines.items():
        colour, marker = _LOOKS[names.index(name)]
        # Each line is shifted a little, so that equal results do not hide one another.
        shift = (names.index(name) - len(names) / 2) * np.ptp(x) / 100
        bars = np.nan_to_num(errors[cells])
        entries[name] = axes.errorbar(x + shift, means[cells], bars, color=colour, marker=marker, ms=4, lw=1.2)[0]
        # A bar that nears 0 would stretch a log scale without limit.
        ends += [np.maximum(means[cells] - bars, means[cells] / 2), means[cells] + bars]
    axes.set_xticks(x[roomy(x)], [short(sizes[i]) for i in roomy(x)])
    return entries, np.array(ends)
