"""The figures of a study of whole networks."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from cdmix.study.networks.config import Flaws, Row
from cdmix.study.report.drawing import GREY, legend, legend_height, panels
from cdmix.study.report.rivals import along, draw_along, draw_lines, look
from cdmix.study.runs import NetworksRun
from cdmix.study.terms import GRAPH_METRICS, USUAL_METRICS

_MOST_COLUMNS = 5
_FLAWS = {
    "hidden": "Hidden causes",
    "soft": "Failed manipulations",
    "shifts": "Shifted variables",
    "gaps": "Blank cells",
}


def distances(run: NetworksRun) -> Figure:
    return _by_cases(run, ["shd", "shd_dag"], "edges")


def precision_and_recall(run: NetworksRun) -> Figure:
    return _by_cases(run, [metric for metric in USUAL_METRICS if not metric.startswith("shd")], "share")


def by_flaws(run: NetworksRun, metric: str) -> Figure:
    """A column for each kind of flaw, with the most cases."""
    series = _series(run)
    entries: dict[str, Artist] = {}
    figure, grid = _panels(run, "", "edges", list(series))
    for row, network in zip(grid, run.record.methods, strict=True):
        for axes, degrees in zip(row, series.values(), strict=True):
            lines = {}
            for line in _lines(run, network, lcd=metric == "false_causes"):
                keys = [(metric, *line._replace(flaws=flaws.label).key) for flaws in degrees]
                means = np.array([run.means[key][-1, -1] for key in keys])
                lines[_name(run, line)] = means, np.array([run.standard_errors[key][-1, -1] for key in keys])
            x = np.arange(len(degrees), dtype=float)
            entries |= draw_lines(axes, x, lines, _names(run))[0]
            axes.set_xticks(x, ["\n".join(f"{d:g}" for d in flaws.degrees.values()) or "0" for flaws in degrees])
        top = max(axes.get_ylim()[1] for axes in row)
        for axes in row:
            _scale(axes, max(top, 1))
    legend(figure, entries)
    return figure


def calibration(run: NetworksRun) -> Figure:
    """A column for the last degree of each kind of flaw, after one for none."""
    ends = [flaws for flaws in run.config.flaws if not flaws.degrees] + [each[-1] for each in _series(run).values()]
    labels = [flaws.label for flaws in ends[:_MOST_COLUMNS]] or [""]
    entries: dict[str, Artist] = {}
    titles = [f"Flaws: {label}" if label == "none" else label or "Arcs" for label in labels]
    figure, grid = _panels(run, "probability given", "share that are true", titles)
    for row, network in zip(grid, run.record.methods, strict=True):
        for axes, label in zip(row, labels, strict=True):
            axes.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls=":")
            for line in _lines(run, network, lcd=True):
                if len(bins := run.calibration_of(line._replace(flaws=label))):
                    style, points = look(_name(run, line), _names(run)), (bins["probability"], bins["true"])
                    [entries[_name(run, line)]] = axes.plot(*points, **style | {"ms": 2})
                    axes.scatter(*points, 4 + 14 * np.log10(bins["arcs"]), style["color"], marker=style["marker"])
            _scale(axes, 1)
    legend(figure, entries)
    return figure


def _by_cases(run: NetworksRun, metrics: list[str], unit: str) -> Figure:
    entries: dict[str, Artist] = {}
    figure, grid = _panels(run, along(run.config), unit, [GRAPH_METRICS[metric] for metric in metrics])
    for row, network in zip(grid, run.record.methods, strict=True):
        for axes, metric in zip(row, metrics, strict=True):
            keys = {_name(run, line): (metric, *line.key) for line in _lines(run, network, lcd=unit == "share")}
            lines = {name: (run.means[key], run.standard_errors[key]) for name, key in keys.items()}
            entries |= draw_along(axes, run.config, lines, _names(run))[0]
            _scale(axes, 1 if unit == "share" else max(axes.get_ylim()[1], 1))
    legend(figure, entries)
    return figure


def _panels(run: NetworksRun, x_label: str, y_label: str, titles: list[str]) -> tuple[Figure, NDArray[Any]]:
    return panels(list(run.record.methods), x_label, y_label, legend_height(_names(run)), titles)


def _scale(axes: Axes, top: float) -> None:
    axes.set_ylim(-0.03 * top, 1.03 * top)  # Room for the markers of a perfect result.
    axes.grid(axis="y", color="#e6e9ec")


def _series(run: NetworksRun) -> dict[str, list[Flaws]]:
    """The degrees of each kind of flaw, by a title. Each starts from no flaw, if the study has that."""
    series: dict[str, list[Flaws]] = {}
    for flaws in run.config.flaws:
        if kinds := list(flaws.degrees):
            title = _FLAWS[kinds[0]] if len(kinds) == 1 else ", ".join(kinds)
            series.setdefault(title, [none for none in run.config.flaws if not none.degrees]).append(flaws)
    return {title: sorted(each, key=lambda flaws: list(flaws.degrees.values())) for title, each in series.items()}


def _lines(run: NetworksRun, network: str, lcd: bool) -> list[Row]:
    """Under the first flaws. LCD lists ancestral relations, whose distances are on another scale."""
    rows = [row for row in run.rows if row.network == network and row.flaws == run.rows[0].flaws]
    return [row for row in rows if lcd or run.config.method_choices[row.method].name != "lcd"] or rows


def _name(run: NetworksRun, row: Row) -> str:
    return (
        row.policy if row.policy and len(run.config.methods) == 1 else ", ".join(filter(None, [row.method, row.policy]))
    )


def _names(run: NetworksRun) -> list[str]:
    return list(dict.fromkeys(_name(run, row) for row in run.rows))
