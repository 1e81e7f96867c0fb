"""Saying what was read."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from cdmix.data.dataset import NOT_INTENDED, Dataset
from cdmix.data.regime import Regime
from cdmix.io.data.assembly import Reading
from cdmix.io.data.labels import Labels, number, shared_by_columns
from cdmix.runtime.names import counted, listed

MOST_LISTED = 20


def summary(reading: Reading, files: int) -> Iterator[str]:
    """One line for sound data, and one more for each thing that the user should check."""
    if (data := reading.data) is None:
        return
    variables = counted(len(data.variables), "variable" if data.discrete else "continuous variable")
    yield f"Read {counted(data.cases, 'case')} of {variables}{_sources(data)}: {_kinds_of_cases(data)}."
    if files > 1 and data.regimes == (Regime(),) and not data.intents:
        yield "The files were pooled. If one is an experiment, say what it sets in `conditions=`."
    if data.continuous and data.discrete:
        yield f"Continuous: {listed(data.continuous)}. Discrete: {listed(data.discrete)}."
    if 0 < (unlabelled := sum(n for regime, n in data.regime_cases.items() if not regime.batch)) < data.cases:
        yield f"One more batch holds the {counted(unlabelled, 'case')} with none given."
    for intent, target in data.intents.items():
        intended = int(data.intended(intent) @ data.row_cases)
        yield f"{intent} holds the state that {target} was meant to take in {counted(intended, 'case')}."
    if strays := list(_stray_words(data)):
        yield f"Read as a state, though it is in one row of a column of numbers: {listed(strays)}."
    if data.gaps:
        most = sorted(data.gaps, key=lambda name: (-reading.gaps[name], name))
        yield f"Kept the cases with a gap in {listed(f'{name} ({reading.gaps[name]:,})' for name in most)}."
        if 2 * reading.gaps[most[0]] > data.cases:
            yield f"If {most[0]} is empty wherever no state was intended, give `intent=`."
    if reading.left_out:
        worst = sorted(reading.gaps.keys() - reading.problems.keys(), key=lambda name: (-reading.gaps[name], name))
        gaps = listed(f"{name} ({reading.gaps[name]:,})" for name in worst)
        yield f"Left out {counted(reading.left_out, 'row' if data.weights is None else 'case')} with a gap in {gaps}."
    if reading.lost_regimes:
        yield f"That is every case {listed(map(_whose, reading.lost_regimes))}."
    if reading.cuts:
        yield (
            f"Cut {listed(reading.cuts)} into bins, which `cdmix inspect` lists. "
            "Bins can leave false edges: drop `discretize=` to use the numbers themselves."
        )


def _sources(data: Dataset) -> str:
    conditions = len({regime.name for regime in data.regimes} - {""})
    batches = len({regime.batch for regime in data.regimes} - {""})
    parts = [counted(conditions, "condition")] * bool(conditions)
    parts += [f"{batches:,} batch{'es' * (batches > 1)}"] * bool(batches)
    return f" in {' and '.join(parts)}" if parts else ""


def _whose(regime: Regime) -> str:
    return f"of {regime}" if regime.name or regime.batch else f"that manipulates {targets_of(regime) or 'nothing'}"


def _kinds_of_cases(data: Dataset) -> str:
    by_targets = Counter[str]()
    for regime, cases in data.regime_cases.items():
        by_targets[targets_of(regime)] += cases
    observed = by_targets.pop("", 0)
    parts = [f"{cases:,} manipulate {targets}" for targets, cases in by_targets.items()]
    if len(parts) > MOST_LISTED:
        parts = [f"{data.cases - observed:,} in {len(parts):,} experiments ({listed(parts, 3)})"]
    return ", ".join([f"{observed:,} observed", *parts]) if parts else "none manipulated"


def _stray_words(data: Dataset) -> Iterator[str]:
    for name in data.columns:
        for code in _words_among_numbers(data.states.get(name, ())):
            if np.count_nonzero(data.recorded(name)[data.measured(name)] == code) == 1:
                yield f"'{data.states[name][code]}' in {name}"


@shared_by_columns
def _words_among_numbers(states: Labels) -> list[int]:
    words = [code for code, state in enumerate(states) if number(state) is None and state != NOT_INTENDED]
    return words if len(words) * 2 < len(states) else []


def targets_of(regime: Regime) -> str:
    return " and ".join(sorted(regime.targets) + ["unknown targets"] * regime.unknown)
