"""Saying what was read."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from cdmix.data.dataset import NOT_INTENDED, Dataset
from cdmix.data.regime import Regime
from cdmix.io.data.assembly import Reading
from cdmix.io.data.labels import Labels, counted, natural_key, number, shared_by_columns
from cdmix.runtime.names import listed, spelled

MOST_LISTED = 20


def summary(reading: Reading) -> Iterator[str]:
    if (data := reading.data) is None:
        return
    read = f"Read {counted(data.cases, 'case')} of {counted(len(data.variables), 'variable')}"
    yield f"{read}: {_kinds_of_cases(data)}."
    if data.continuous:
        others = f" Discrete: {listed(data.discrete)}." if data.discrete else ""
        yield f"Continuous: {listed(data.continuous) if others else 'all'}.{others}"
    if names := sorted({regime.name for regime in data.regimes} - {""}, key=natural_key):
        yield f"{counted(len(names), 'condition')}: {listed(names)}."
    if batches := sorted({regime.batch for regime in data.regimes} - {""}, key=natural_key):
        unlabelled = sum(cases for regime, cases in data.regime_cases.items() if not regime.batch)
        rest = f" Another holds the {counted(unlabelled, 'case')} with none given." if unlabelled else ""
        yield f"{len(batches):,} {'batch' if len(batches) == 1 else 'batches'}: {listed(batches)}.{rest}"
    for intent, target in data.intents.items():
        intended = int(data.intended(intent) @ (np.ones(data.rows, int) if data.weights is None else data.weights))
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
    for regime in reading.lost_regimes[:MOST_LISTED]:
        which = f"of {regime}" if regime.name or regime.batch else f"that manipulates {targets_of(regime) or 'nothing'}"
        yield f"That is every case {which}."
    for name, cuts in islice(reading.cuts.items(), MOST_LISTED):
        yield f"Cut {name} into {counted(len(cuts) + 1, 'bin')} at {', '.join(map(spelled, cuts))}."
    if len(reading.cuts) > MOST_LISTED:
        yield f"Cut {counted(len(reading.cuts) - MOST_LISTED, 'more column')}; `cdmix inspect` gives every cut point."
    if reading.cuts:
        yield (
            "Bins lose part of what a variable passes on, which can leave false edges. "
            "Without `discretize=`, the numbers themselves are used."
        )


def _kinds_of_cases(data: Dataset) -> str:
    by_targets = Counter[str]()
    for regime, cases in data.regime_cases.items():
        by_targets[targets_of(regime)] += cases
    observed = by_targets.pop("", 0)
    parts = [f"{cases:,} manipulate {targets}" for targets, cases in by_targets.items()]
    if len(parts) > MOST_LISTED:
        parts = [f"{data.cases - observed:,} experimental, in {len(parts):,} regimes ({listed(parts, 3)})"]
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
