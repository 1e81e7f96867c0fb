"""What all pictures share: a style that gives the same bytes everywhere, and names that stay text."""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cdmix.runtime.names import listed

_LONGEST_NAME = 30
# The user's settings may not change the bytes, and a $ in a name is not mathematics.
_STYLE: list[Any] = ["default", {"text.parse_math": False, "svg.hashsalt": "cdmix"}]
_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}

log = logging.getLogger(__name__)


@contextmanager
def drawing(kind: str, names: Sequence[str], format: str) -> Iterator[None]:
    """Draw and save within this. `names` are the user's words that the picture will show."""
    with style.context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        if unwritable := _outside_font(names):
            style.use({"svg.fonttype": "none"})  # The viewer's fonts then draw the text.
            if format != "svg":
                log.info("The %s's font lacks letters of %s. An .svg file keeps them.", kind, listed(unwritable))
        yield


def saved(figure: Figure, format: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=format, dpi=130, bbox_inches="tight", metadata=_UNDATED[format])
    return image.getvalue()


def _outside_font(names: Sequence[str]) -> list[str]:
    letters = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    return [name for name in names if any(ord(letter) not in letters for letter in label(name))]


def label(name: str, longest: int = _LONGEST_NAME) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    half = longest // 2
    return printable if len(printable) <= longest else f"{printable[:half]}…{printable[1 - half :]}"


def add_footer(axes: Axes, text: str) -> None:
    under_label = "axes fraction", axes.xaxis.label
    axes.annotate(text, (0, 0), (0, -8), xycoords=under_label, textcoords="offset points", va="top", size=8)
