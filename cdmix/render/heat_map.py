"""A picture of a probability for each ordered pair of variables."""

import io
import logging
import textwrap
import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib import font_manager, style
from matplotlib.figure import Figure
from numpy.typing import NDArray

from cdmix.runtime.names import listed

_MOST_NUMBERED = 40  # Variables. Past this, a cell has no room for its number.
_MOST_INCHES = 24
_LONGEST_NAME = 30
# The user's settings may not change the bytes, and a $ in a name is not mathematics.
_STYLE: list[Any] = ["default", {"text.parse_math": False, "svg.hashsalt": "cdmix"}]
_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}

log = logging.getLogger(__name__)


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
    count, image = len(names), io.BytesIO()
    side = min(max(0.42 * count, 3.5), _MOST_INCHES)
    font = min(9, 0.8 * 72 * side / count)
    labels = [_label(name) + " *" * (name in manipulated) for name in names]
    keys = ["* Manipulated in some cases."] * bool(manipulated) + ["? The chains disagree."] * bool(doubtful.any())
    with style.context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        if unwritable := _outside_font(names):
            style.use({"svg.fonttype": "none"})  # The viewer's fonts then draw the text.
            if format != "svg":
                log.info("The heat map's font lacks letters of %s. An .svg file keeps them.", listed(unwritable))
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
        footer = "\n".join([*textwrap.wrap(caption, int(16 * side)), *keys])
        under_label = ("axes fraction", axes.xaxis.label)
        axes.annotate(footer, (0, 0), (0, -8), xycoords=under_label, textcoords="offset points", va="top", size=8)
        figure.savefig(image, format=format, dpi=130, bbox_inches="tight", metadata=_UNDATED[format])
    return image.getvalue()


def _outside_font(names: Sequence[str]) -> list[str]:
    letters = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    return [name for name in names if any(ord(letter) not in letters for letter in _label(name))]


def _label(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    half = _LONGEST_NAME // 2
    return printable if len(printable) <= _LONGEST_NAME else f"{printable[:half]}…{printable[1 - half :]}"
