"""A picture of a probability for each ordered pair of variables."""

import textwrap
from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from cdmix.render.figures import add_footer, drawing, label, saved

_MOST_NUMBERED = 40  # Variables. Past this, a cell has no room for its number.
_MOST_INCHES = 24


def heat_map(
    values: NDArray[np.float64],
    names: Sequence[str],
    format: str,
    *,
    manipulated: Collection[str],
    doubtful: NDArray[np.bool_],
    caption: str,
) -> bytes:
    """Draw `values[source, target]` as "png", "svg" or "pdf"."""
    count = len(names)
    side = min(max(0.42 * count, 3.5), _MOST_INCHES)
    font = min(9, 0.8 * 72 * side / count)
    labels = [label(name) + " *" * (name in manipulated) for name in names]
    keys = ["* Manipulated in some cases."] * bool(manipulated) + ["? The chains disagree."] * bool(doubtful.any())
    with drawing("heat map", names, format):
        figure = Figure(figsize=(side, side))
        axes = figure.add_axes((0, 0, 1, 1), facecolor="#d9dde1")
        shown = np.ma.masked_where(np.eye(count, dtype=bool), values)
        cells = axes.pcolormesh(shown, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=font / 12)
        axes.invert_yaxis()
        axes.set_xticks(np.arange(count) + 0.5, labels, rotation=90)
        axes.set_yticks(np.arange(count) + 0.5, labels)
        axes.tick_params(length=0, labelsize=font)
        axes.spines[:].set_visible(False)
        axes.set(xlabel="to", ylabel="from")
        axes.set_title("Probability of each arc", loc="left", weight="bold")
        numbered = (values >= 0.005) & (count <= _MOST_NUMBERED)
        for row, column in np.argwhere(numbered | doubtful):
            value = values[row, column]
            text = f"{value:.2f}" * bool(numbered[row, column]) + "?" * bool(doubtful[row, column])
            colour = "white" if value > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=0.9 * font, color=colour)
        figure.colorbar(cells, cax=figure.add_axes((1 + 0.15 / side, 0, 0.15 / side, 1))).outline.set_visible(False)
        add_footer(axes, "\n".join([*textwrap.wrap(caption, int(16 * side)), *keys]))
        return saved(figure, format)
