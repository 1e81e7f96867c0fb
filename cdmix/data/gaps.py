"""Where the gaps are: their patterns, what predicts them, and the pairs that they keep apart."""

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Ints, Mask, distinct_rows
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import listed

REGIME = "(regime)"  # Among the predictors.
_LEVEL = 0.01  # That any predictor is named where gaps fell at random.
_MOST_EXAMINED = 50
_ROWS_AT_ONCE = 4096


def gap_patterns(data: Dataset, most: int) -> list[tuple[list[str], int]]:
    """The commonest sets of variables that are blank together, each with its cases."""
    if not data.gaps:
        return []
    blank = np.array(list(data.gaps.values())).T
    first, place = distinct_rows(np.packbits(blank, axis=1))
    cases, names = np.bincount(place, data.weights), np.array(list(data.gaps))
    return [(names[blank[first[i]]].tolist(), int(cases[i])) for i in np.argsort(-cases, kind="stable")[:most]]


def gap_predictors(data: Dataset) -> dict[str, list[str]]:
    """For the variables with most gaps, what those depend on, strongest first. Each is one chi-square test."""
    from scipy.special import chdtrc

    weights = data.row_cases
    examined = sorted(data.gaps, key=lambda name: -(weights @ data.gaps[name]))[:_MOST_EXAMINED]
    found: dict[str, list[tuple[float, str]]] = {name: [] for name in sorted(examined)}
    for other in (*data.variables, REGIME) if examined else ():
        groups = data.regime if other == REGIME else coarse_codes(data, other)
        counted = weights if other == REGIME else weights * data.measured(other)
        sizes = np.bincount(groups, counted)
        for name in examined if (seen := sizes > 0).sum() > 1 else ():
            lost = np.bincount(groups[data.gaps[name]], counted[data.gaps[name]], len(sizes))[seen]
            if 0 < (share := lost.sum() / sizes.sum()) < 1:
                expected = share * sizes[seen]
                # The 1 keeps a lone gap in a rare state from counting for much.
                statistic = ((lost - expected) ** 2 / (expected * (1 - share) + 1)).sum()
                if chdtrc(seen.sum() - 1, statistic) * len(examined) * len(data.variables) < _LEVEL:
                    found[name].append((-statistic, other))
    return {name: [other for _, other in sorted(others)] for name, others in found.items() if others}


def coarse_codes(data: Dataset, name: str) -> Ints:
    """A discrete variable's codes, or a continuous one's quartiles."""
    column = data.recorded(name)
    if name in data.states or not data.measured(name).any():
        return column.astype(np.int64)
    return np.quantile(column[data.measured(name)], [0.25, 0.5, 0.75]).searchsorted(column)


def never_together(data: Dataset) -> list[tuple[str, str]]:
    """The pairs of variables that no case has both of."""
    if len(names := list(data.gaps)) < 2:
        return []
    measured: Mask = np.array([data.measured(name) for name in names])
    met = np.eye(len(names), dtype=bool)
    for start in range(0, data.rows, _ROWS_AT_ONCE):
        open_ = np.flatnonzero(~met.all(axis=1))
        block = measured[open_, start : start + _ROWS_AT_ONCE].astype(np.float32)
        met[np.ix_(open_, open_)] |= block @ block.T > 0
    return [(names[a], names[b]) for a, b in np.argwhere(np.triu(~met)).tolist()]


def unwatched(data: Dataset) -> list[tuple[str, str]]:
    """Each (target, variable) where no case that manipulated the first measured the second."""
    targets: list[int] = np.flatnonzero(data.set_in.any(axis=1)).tolist() if data.gaps else []
    return [
        (data.variables[target], name)
        for name in data.gaps
        for seen in [np.bincount(data.regime, data.measured(name)) > 0]
        if not seen.all()
        for target in targets
        if not (data.set_in[target] & seen).any() and data.variables[target] != name
    ]


def require_together(data: Dataset, x: str, y: str) -> None:
    if x in data.gaps and y in data.gaps and not (data.measured(x) & data.measured(y)).any():
        raise InputError(
            f"'{x}' and '{y}' were never measured together, so the data cannot say how they are related. "
            "Add cases that have both."
        )


def gap_details(data: Dataset) -> dict[str, list[list[str]]]:
    """For a result's JSON."""
    return {"never_together": list(map(list, never_together(data)))} if data.gaps else {}


def never_together_notes(pairs: list[tuple[str, str]]) -> list[str]:
    named = listed([f"{a} with {b}" for a, b in pairs])
    return [f"Never measured together, so the data cannot say if they are directly related: {named}."] * bool(pairs)
