"""What all the figures share: colours, panels, axes and the image format."""

import io
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import NDArray

from cdmix.runtime.arrays import Floats
from cdmix.study.report.files import SIGNATURE
from cdmix.study.runs import NetworksRun, Run
from cdmix.study.terms import METRICS

# From Okabe and Ito's palette, whose colours stay apart in the common kinds of colour blindness.
BLUE, SKY, ORANGE, VERMILION = "#0072b2", "#56b4e9", "#e69f00", "#d55e00"
INK, GREY = "#1f2933", "#66717d"

CASES = {"m": "m, experimental cases", "n": "n, observed cases"}

_MEANINGS = {"serr": "structure", "operr": "predicting observations", "mperr": "predicting manipulations"}
_TITLES = tuple(f"{name}: {_MEANINGS[metric]}" for metric, name in METRICS.items())
_WIDTH, _ROW_HEIGHT, _DPI = 11.0, 2.75, 100
_LETTERS_ACROSS = 140  # Of a legend.


def png(draw: Callable[[Any], Figure], run: Run | NetworksRun) -> bytes:
    image = io.BytesIO()
    # Neither a matplotlibrc nor a notebook's theme may change the bytes. The caller's settings come back afterwards.
    with style.context("default"):
        draw(run).savefig(image, format="png", dpi=_DPI, metadata={"Software": SIGNATURE})
    return image.getvalue()


def panels(
    rows: Sequence[str], x_label: str, y_label: str, footer: float = 0.4, titles: Sequence[str] = _TITLES
) -> tuple[Figure, NDArray[Any]]:
    """Axes with a column for each title and a row for each name, over `footer` inches for a legend."""
    height = _ROW_HEIGHT * len(rows) + 0.55 + footer
    figure = Figure(figsize=(_WIDTH, height))
    # Fixed margins, because a layout engine draws everything twice.
    margins = {"left": 0.09, "right": 0.985, "top": 1 - 0.4 / height, "bottom": (footer + 0.55) / height}
    grid = figure.subplots(len(rows), len(titles), squeeze=False, gridspec_kw=margins | {"hspace": 0.17})
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color("#b8c0c8")
        axes.tick_params(labelsize=8.5, length=0, pad=4, labelcolor=INK)
        axes.set_axisbelow(True)
    for top, bottom, title in zip(grid[0], grid[-1], titles, strict=True):
        top.set_title(title, loc="left", y=1.01, size=10.5, weight="bold", color=INK)
        bottom.set_xlabel(x_label, size=9.5, color=GREY)
    for axes, name in zip(grid[:, 0], rows, strict=True):
        axes.set_ylabel(y_label, size=9.5, color=GREY)
        middle = axes.get_position().intervaly.mean()
        figure.text(
            0.018,
            middle,
            name,
            rotation=90,
            ha="center",
            va="center",
            size=10.5,
            weight="bold",
            color=INK,
            parse_math=False,
        )
    return figure, grid


def legend(figure: Figure, entries: dict[str, Artist]) -> None:
    columns = _legend_columns(entries)
    drawn = figure.legend(entries.values(), entries, loc="lower center", ncols=columns, frameon=False, fontsize=9.5)
    for text in drawn.get_texts():
        text.set_parse_math(False)


def legend_height(names: Collection[str]) -> float:
    return 0.2 + 0.2 * math.ceil(len(names) / _legend_columns(names))


def _legend_columns(names: Collection[str]) -> int:
    return max(1, min(len(names), _LETTERS_ACROSS // (max(map(len, names), default=0) + 9)))


def suits_logs(metric: str, values: Floats) -> bool:
    """Prediction errors span powers of ten, where SErr is a probability."""
    return metric != "serr" and bool(values.min() > 0 and values.max() > 5 * values.min())


def error_axis(axes: Axes, metric: str, values: Floats) -> None:
    """Scale the y axis for these values. Call it after plotting."""
    if suits_logs(metric, values):
        axes.set_yscale("log")
        axes.set_ylim(values.min() / 1.25, values.max() * 1.25)
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if values.max() < 300 * values.min() else (1,)))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        top = 1 if metric == "serr" else 1.1 * values.max() or 1
        axes.set_ylim(-0.02 * top, 1.02 * top)
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(axis="y", color="#e6e9ec")


def of_metric(grids: dict[tuple[str, ...], Floats], metric: str) -> Floats:
    """The grids of every group, so that they can share a scale."""
    return np.stack([grid for key, grid in grids.items() if key[0] == metric])
