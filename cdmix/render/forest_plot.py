"""A picture of an effect: each source alone, and all together."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from cdmix.effects.estimation.arms import Estimate
from cdmix.effects.estimation.result import Effect, figures
from cdmix.render.figures import add_footer, drawing, label, saved

_PART, _WHOLE = "#5b6770", "#08519c"


def forest_plot(effect: Effect, format: str) -> bytes:
    """Draw it as "png", "svg" or "pdf"."""
    rows = _rows(effect)
    ends = [end for _, row in rows for end in (0, row.value, *row.interval) if np.isfinite(end)] or [0]
    margin = 0.06 * (max(ends) - min(ends)) or 1
    limits = min(ends) - margin, max(ends) + margin
    with drawing("forest plot", [effect.x, effect.y, *effect.contrast, *(name for name, _ in rows)], format):
        figure = Figure(figsize=(4.5, 0.4 * len(rows) + 0.2))
        axes = figure.add_axes((0, 0, 1, 1), xlim=limits, ylim=(len(rows) - 0.4, -0.6))
        axes.axvline(0, color="#b8bec4", linewidth=1)
        for place, (_, row) in enumerate(rows):
            is_whole = place == len(rows) - 1
            colour = _WHOLE if is_whole else _PART
            axes.plot(np.clip(row.interval, *limits), [place] * 2, color=colour, solid_capstyle="butt")
            axes.plot(row.value, place, "D" if is_whole else "s", color=colour, markersize=8 if is_whole else 6)
            text, beside = "{} ({})".format(*figures(row)), axes.get_yaxis_transform()
            axes.text(1.03, place, text, transform=beside, va="center", size=9, weight="bold" if is_whole else "normal")
        axes.set_yticks(range(len(rows)), [label(name, 70) for name, _ in rows])
        axes.tick_params(axis="y", length=0)
        axes.tick_params(labelsize=9)
        axes.spines[["left", "right", "top"]].set_visible(False)
        axes.set_xlabel(f"difference, with its {100 * effect.level:g}% interval", size=9)
        axes.set_title(label(effect.title, 100), loc="left", weight="bold", size=11)
        add_footer(axes, textwrap.fill(label(effect.summary, 600), 100))
        return saved(figure, format)


def _percent(probability: float) -> str:
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"


def _rows(effect: Effect) -> list[tuple[str, Estimate]]:
    rows = [(f"if {answer.reading} ({_percent(answer.probability)})", answer.effect) for answer in effect.answers]
    if trial := effect.compliance:
        rows.append((f"assigning {trial.intent}={trial.arms[1]}", trial.assignment))
    sources = [(f"{source.name} ({source.cases:,} cases)", source.effect) for source in effect.sources]
    return rows + sources + ([("all together", effect.difference)] if effect.difference and len(sources) > 1 else [])
