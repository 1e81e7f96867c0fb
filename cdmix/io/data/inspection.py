"""A look at the data before any analysis."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.gaps import gap_patterns, gap_predictors, never_together, never_together_notes
from cdmix.data.regime import Regime
from cdmix.io.data.reader import Source, examine
from cdmix.io.data.summary import targets_of
from cdmix.runtime.arrays import Floats, Ints, mean_and_sd
from cdmix.runtime.names import counted, listed, spelled
from cdmix.runtime.results import Listing, Part, Result

Distribution = dict[str, int]
Summary = dict[str, float]  # Of a continuous variable: its cases, mean, standard deviation, least and greatest.
MOST_STATES_SHOWN = 8
MOST_PATTERNS = 10
MOST_ROWS_SHOWN = 100


@dataclass(frozen=True, repr=False)
class Inspection(Result):
    """What was read. Every number counts cases. Columns with `problems` are missing from the rest."""

    cases: int
    variables: dict[str, Any]  # Each one's Distribution or, if it is `continuous`, its Summary.
    continuous: list[str]
    transforms: dict[str, str]
    regimes: dict[frozenset[str], int]  # By their targets alone.
    sources: dict[Regime, int]  # The same cases, by condition and batch too.
    manipulations: dict[str, dict[str, Any]]  # Each target, `with` and `without` its manipulation or intent.
    intents: dict[str, str]
    gaps: dict[str, int]
    gap_patterns: list[dict[str, Any]]  # The commonest: the variables that are `blank` together, and their `cases`.
    gap_predictors: dict[str, list[str]]
    never_together: list[tuple[str, str]]
    left_out: int
    cut_points: dict[str, list[float]]
    notes: list[str]
    problems: dict[str, str]  # From a column to why it would stop an analysis.

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "regimes": [{"targets": sorted(regime), "cases": cases} for regime, cases in self.regimes.items()],
            "sources": [
                regime._asdict() | {"targets": sorted(regime.targets), "cases": cases}
                for regime, cases in self.sources.items()
            ],
            "cut_points": {
                name: [c if np.isfinite(c) else str(c) for c in cuts] for name, cuts in self.cut_points.items()
            },
            "problems": [{"column": name, "message": message} for name, message in self.problems.items()],
        }

    def _parts(self) -> Iterator[Part]:
        for part in self._whole_parts():
            if isinstance(part, Listing) and (more := len(part.rows) - MOST_ROWS_SHOWN) > 0:
                footer = f"And {counted(more, 'more row')}. The JSON has them all."
                yield part._replace(rows=part.rows[:MOST_ROWS_SHOWN], footer=footer)
            else:
                yield part

    def _whole_parts(self) -> Iterator[Part]:
        if self.variables:
            left_out = f" {self.left_out:,} more have gaps and are left out." if self.left_out else ""
            yield f"{counted(self.cases, 'case')} of {counted(len(self.variables), 'variable')}.{left_out}"
            rows = [
                (
                    name,
                    "continuous" if name in self.continuous else len(n),
                    f"{self.gaps.get(name, 0):,}",
                    self._described(name, n)[1],
                )
                for name, n in self.variables.items()
            ]
            yield Listing(["variable", "states", "gaps", "distribution"], rows, left=(0, 3))
            yield _sources_table(self.sources)
        if self.manipulations:
            sides = [
                (name, side, *self._described(name, counts))
                for name, both in self.manipulations.items()
                for side, counts in both.items()
            ]
            yield Listing(["target", "manipulation", "cases", "distribution"], sides, left=(0, 1, 3))
        if self.gap_patterns:
            patterns = [(listed(each["blank"]) or "(nothing)", f"{each['cases']:,}") for each in self.gap_patterns]
            yield Listing(["blank together", "cases"], patterns)
        if self.gap_predictors:
            predictors = [(name, listed(others)) for name, others in self.gap_predictors.items()]
            yield Listing(["gaps in", "depend on"], predictors, left=(0, 1))
        if self.cut_points:
            cuts = [(name, ", ".join(map(spelled, points))) for name, points in self.cut_points.items()]
            yield Listing(["variable", "cut points"], cuts, left=(0, 1))
        yield "\n".join(self.notes)
        problems = "".join(f"\n- {problem}" for problem in dict.fromkeys(self.problems.values()))
        yield f"These would stop an analysis:{problems}" if problems else "Nothing here would stop an analysis."

    def _described(self, name: str, found: Any) -> tuple[str, str]:
        """The cases, and their distribution."""
        if name not in self.continuous:
            return f"{sum(found.values()):,}", _shares(found)
        shown = {key: f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}" for key, value in found.items()}
        shape = "mean {mean}, sd {sd}, from {min} to {max}".format(**shown) if found["cases"] else ""
        return f"{found['cases']:,}", shape


def inspect(source: Source, **options: Any) -> Inspection:
    """Describe data, and list every column that would stop an analysis, where `read` would raise an error.

    Args:
        source: Anything that `read` takes.
        **options: Any keyword of `read`, such as `manipulated=` or `columns=`.

    Returns:
        What was read: the `cases`, each of the `variables` with its distribution, the `regimes` and the `gaps`. Its
        `problems` map each such column to the reason and the remedy.

    Example:
        >>> found = cdmix.inspect(cdmix.simulate("asia", observe=100))
        >>> found.cases, found.problems
        (100, {})
    """
    reading = examine(source, {name: value for name, value in options.items() if value is not None})
    data = reading.data
    variables = {name: _distribution(data, name, True) for name in data.columns} if data else {}
    manipulations = _manipulations(data) if data else {}
    apart = never_together(data) if data else []
    return Inspection(
        cases=data.cases if data else 0,
        variables=variables,
        continuous=list(data.continuous) if data else [],
        transforms=working_scale(data).described() if data and data.complete else {},
        regimes={regime.targets: cases for regime, cases in data.pooled().regime_cases.items()} if data else {},
        sources=data.regime_cases if data else {},
        manipulations=manipulations,
        intents=data.intents if data else {},
        gaps=reading.gaps,
        gap_patterns=[{"blank": names, "cases": n} for names, n in gap_patterns(data, MOST_PATTERNS)] if data else [],
        gap_predictors=gap_predictors(data) if data else {},
        never_together=apart,
        left_out=reading.left_out,
        cut_points=reading.cuts,
        notes=[*_notes(data, variables, manipulations), *never_together_notes(apart)] if data else [],
        problems=reading.problems,
    )


def _sources_table(sources: dict[Regime, int]) -> Listing:
    columns = {
        "manipulated": [targets_of(regime) or "(nothing)" for regime in sources],
        "condition": [regime.name for regime in sources],
        "batch": [regime.batch for regime in sources],
        "cases": [f"{cases:,}" for cases in sources.values()],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    return Listing(list(shown), list(zip(*shown.values(), strict=True)), left=tuple(range(len(shown) - 1)))


def _distribution(data: Dataset, name: str, rows: Any) -> Distribution | Summary:
    rows = rows & data.measured(name)
    column, weights = data.recorded(name)[rows], None if data.weights is None else data.weights[rows]
    if name in data.continuous:
        return _summary(column.astype(float), weights)
    counts = np.bincount(column, weights, len(data.states[name])).astype(np.int64)
    return dict(zip(data.states[name], counts.tolist(), strict=True))


def _summary(values: Floats, weights: Ints | None) -> Summary:
    if not (cases := len(values) if weights is None else int(weights.sum())):
        return {"cases": 0}
    mean, sd = mean_and_sd(values, weights)
    return {
        "cases": cases,
        "mean": mean,
        "sd": sd,
        "min": float(values.min()),
        "max": float(values.max()),
    }


def _manipulations(data: Dataset) -> dict[str, dict[str, Any]]:
    setting = defaultdict(list)
    for i, regime in enumerate(regime.targets for regime in data.regimes):
        for name in regime:
            setting[name].append(i)
    found = {}
    for name in filter({*setting, *data.intents.values()}.__contains__, data.columns):
        rows = np.isin(data.regime, setting[name])
        for intent in (intent for intent, target in data.intents.items() if target == name):
            rows |= data.intended(intent)
        found[name] = {"with": _distribution(data, name, rows), "without": _distribution(data, name, ~rows)}
    return found


def _notes(data: Dataset, variables: dict[str, Any], manipulations: dict[str, dict[str, Any]]) -> Iterator[str]:
    yield from working_scale(data).notes() if data.complete else ()
    for name, shares in data.selection.shares.items():
        declared = listed(f"{state}: {100 * share:g}%" for state, share in shares.items())
        yield f"Analyses weight the cases to the population's shares of {name} ({declared}). These tables do not."
    if (weights := data.selection.weights) is not None:
        effective = (data.row_cases @ weights) ** 2 / (data.row_cases @ weights**2)
        yield f"Analyses use the sampling weights, which leave {effective:,.0f} effective cases. These tables do not."
    if constant := [name for name in variables if not data.varies[data.index[name]]]:
        yield f"Constant, so related to nothing: {listed(constant, 20)}."
    forced = (name for name in manipulations if name not in data.intents.values())
    if always := [name for name in forced if not any(manipulations[name]["without"].values())]:
        yield f"Manipulated in every case, so their causes cannot be learned: {listed(always, 20)}."
    for intent, target in data.intents.items():
        if target in data.states:
            rows = data.intended(intent) & data.measured(target)
            same = data.recorded(intent) == data.recorded(target)
            intended, complied = (int(data.row_cases @ some) for some in (rows, rows & same))
            yield f"{target} took the state that {intent} intended in {complied:,} of {counted(intended, 'case')}."


def _shares(counts: Distribution) -> str:
    total = sum(counts.values())
    return listed((f"{state}: {n / total:.1%}" for state, n in counts.items()), MOST_STATES_SHOWN) if total else ""
