"""The tables that only the report has: exchange rates, the hardest pairs, and runs side by side."""

from collections.abc import Sequence
from decimal import ROUND_UP, Context
from itertools import product

from cdmix.study.exchange import exchange_rate
from cdmix.study.layout import ABSENT, Sheet, method_name
from cdmix.study.report.sizes import spread
from cdmix.study.runs import Run
from cdmix.study.terms import GROUP_OF_RELATION, METRICS, UNCONFOUNDED

Key = tuple[str, ...]
Step = tuple[int, int]  # From the experimental cases held to those wanted.

_KEYS: list[Key] = list(product(METRICS, UNCONFOUNDED))
_COLUMNS = [f"{METRICS[metric]} {group}" for metric, group in _KEYS]


def rates_sheet(run: Run) -> Sheet | None:
    """None if the grid allows no exchange."""
    rows = [
        [f"{held:,}", f"{wanted - held:,}", *(_rate(run, key, (held, wanted)) for key in _KEYS)]
        for held, wanted in _steps(run)
    ]
    header = ["experimental cases in hand", "further ones to replace", *_COLUMNS]
    return Sheet("Observed cases for each experimental case replaced", header, rows, 2) if rows else None


def hardest_sheet(run: Run) -> Sheet:
    m, n, errors = run.config.m[-1], run.config.n[-1], run.errors
    cell, rows = errors[(errors["m"] == m) & (errors["n"] == n)], []
    groups = cell["relation"].map(GROUP_OF_RELATION)
    for metric, group in run.means:
        for pair in cell[groups == group].nlargest(1, metric).to_dict("records"):
            numbers = f"{pair[metric]:.3f}", f"{pair['dependence']:.2g}"
            rows.append([f"{METRICS[metric]} {group}", pair["x"], pair["y"], pair["relation"], *numbers])
    header = ["", "X", "Y", "relation", "error", "dependence (bits)"]
    return Sheet(f"The pair with the largest error, at m = {m:,} and n = {n:,}", header, rows, 4)


def overview_sheets(runs: Sequence[Run]) -> list[Sheet]:
    """Sheets with a row for each run."""
    errors, first, further = [], [], []
    for run in runs:
        pairs = sum(run.groups.get(group, 0) for group in UNCONFOUNDED)
        sizes = pairs, run.config.replicates, run.config.m[-1], run.config.n[-1]
        means = (f"{run.means[key][-1, -1]:.3f}" if key in run.means else ABSENT for key in _KEYS)
        errors.append([run.name, method_name(run), *(f"{size:,}" for size in sizes), *means])
        steps = _steps(run)
        first += _middle_row(run, [step for step in steps if not step[0]])
        further += _middle_row(run, [step for step in steps if step[0]])
    header = ["run", "in hand", "to replace", *_COLUMNS]
    design = ["run", "method", "pairs", "replicates", "m", "n"]
    sheets = [
        Sheet("Mean errors on unconfounded pairs, with the most cases", [*design, *_COLUMNS], errors, 2),
        Sheet("Observed cases for each experimental case, with no experiment in hand", header, first, 1),
        Sheet("Observed cases for each further experimental case, with a small experiment in hand", header, further, 1),
    ]
    return [sheet for sheet in sheets if sheet.rows]


def _middle_row(run: Run, steps: Sequence[Step]) -> list[list[str]]:
    # Small steps tend to be matched before the grid's first n, and large ones after its last.
    if not steps:
        return []
    held, wanted = step = steps[(len(steps) - 1) // 2]
    return [[run.name, f"{held:,}", f"{wanted - held:,}", *(_rate(run, key, step) for key in _KEYS)]]


def _steps(run: Run) -> list[Step]:
    """A few steps from no experiment, and a few from the smallest one."""
    m, n = run.config.m, run.config.n
    if n[0] != 0 or len(n) == 1:
        return []
    starts = m[:2] if m[0] == 0 else m[:1]
    return [(held, m[i + 1 + j]) for i, held in enumerate(starts) for j in spread(len(m) - i - 1, 4)]


def _rate(run: Run, key: Key, step: Step) -> str:
    if key not in run.means:
        return ABSENT
    kind, cases = exchange_rate(run.means[key], run.config.m, run.config.n, held=step[0], wanted=step[1])
    if kind in ("none", "no gain"):
        return kind
    # A bound is rounded up, so that it stays true.
    sign, rounding = ("≤ ", ROUND_UP) if kind == "at most" else ("", None)
    return f"{sign}{Context(prec=2, rounding=rounding).create_decimal(str(cases)):,f}"
