"""What the printed tables of a study of whole networks say."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product

import numpy as np

from cdmix.runtime.arrays import Floats
from cdmix.runtime.names import counted
from cdmix.study.layout import ABSENT, GRID_NOTE, Page, Sheet, with_errors
from cdmix.study.networks.config import NetworksConfig, Row
from cdmix.study.networks.results import NetworksResults
from cdmix.study.terms import GRAPH_METRICS, PROBABILITY_BINS

_MOST_FAILURES = 20


def networks_page(run: NetworksResults) -> Page:
    sheets = []
    for network, record in run.record.networks.items():
        rows, place = [row for row in run.rows if row.network == network], f"on {network} ({record.arcs:,} arcs)"
        for metric in run.metrics:
            shown = [row for row in rows if metric != "brier" or np.isfinite(run.means[metric, *row.key]).any()]
            grids = {row: (run.means[metric, *row.key], run.standard_errors[metric, *row.key]) for row in shown}
            places = 2 if metric.endswith(("precision", "recall")) else 1
            sheets.append(_grid_sheet(f"{GRAPH_METRICS[metric]} {place}", run.config, grids, places))
        if run.has("replicates"):
            sheets.append(_paired_sheet(run, rows, place))
        if run.has("calibration"):
            sheets.append(_calibration_sheet(run, rows))
    notes = [*_notes(run), *failure_notes(run)]
    return Page(run.name, _summary(run.config), [sheet for sheet in sheets if sheet.rows], notes)


def failure_notes(run: NetworksResults) -> list[str]:
    """A sentence for each method that failed, with its first error."""
    if not run.has("replicates") or run.failures.empty:
        return []
    lines, notes = [name for name in ("method", "policy") if name in run.config.labels], []
    totals = run.replicates.value_counts(lines)
    for line, failures in list(run.failures.groupby(lines, sort=False))[:_MOST_FAILURES]:
        first, share = failures.iloc[0], f"{len(failures):,} of {counted(totals[line], 'data set')}"
        notes.append(
            f"{' with '.join(line)} failed on {share}, first on {first['network']} at n = {first['n']} and "
            f"m = {first['m']}: {first['error']}."
        )
    return [*notes, "The means leave out those data sets. replicates.csv has every error."]


def _summary(config: NetworksConfig) -> str:
    if isinstance(config.targets, tuple):
        targets = ", ".join(config.targets)
    else:
        targets = (
            "every variable" if config.targets == "all" else f"{counted(config.targets, 'variable')} drawn at random"
        )
    design = f"The experimental cases are spread over {targets}."
    if config.policies:
        design = f"A policy chooses each experiment of {counted(config.experiment_size, 'case')}, from {targets}."
    return (
        f"Whole networks, {config.model} model, seed {config.seed}, ess {config.ess:g}, alpha {config.alpha:g}, "
        f"{counted(config.replicates, 'data set')} for each. {design}"
    )


def _notes(run: NetworksResults) -> Iterator[str]:
    yield GRID_NOTE
    yield (
        "Each graph is judged as `cdmix compare` judges it: a class by the truth's class, fci by the true ancestral "
        "graph, and lcd by all the true ancestral relations. The distance from the true DAG counts unoriented edges."
    )
    if run.config.flaws:
        yield (
            "Flaws: hidden and shifts count variables, soft is the share of manipulations that fail, and gaps the "
            "share of cells that are blank. With hidden variables the truth is the ancestral graph of the rest."
        )
    if run.has("calibration"):
        yield "Calibration gives the share of arcs that are true, and their number, for each range of probability."


def _grid_sheet(title: str, config: NetworksConfig, grids: Mapping[Row, tuple[Floats, Floats]], places: int) -> Sheet:
    lines = (
        (_labels(row, str(n)), with_errors(means[i], errors[i], places))
        for flaws, (i, n) in product(config.flaws_by_label or [""], enumerate(config.n))
        for row, (means, errors) in grids.items()
        if row.flaws == flaws
    )
    return _sheet(title, _labels(_headings(config), "n"), [f"m = {m}" for m in config.m], lines)


def _paired_sheet(run: NetworksResults, rows: list[Row], place: str) -> Sheet:
    config = run.config
    baseline = {"policy": rows[0].policy} if len(config.policies) > 1 else {"method": rows[0].method}
    grids = {}
    for key, found in run.differences("shd_dag", **baseline).groupby(config.labels, sort=False):
        if (row := Row(**dict(zip(config.labels, key, strict=True)))) in rows:
            means, errors = found[["difference", "se"]].to_numpy().T.reshape(2, len(config.n), len(config.m))
            grids[row] = means, errors
    title = f"{GRAPH_METRICS['shd_dag']} {place}, less that of {', '.join(baseline.values())} in the same replicate"
    return _grid_sheet(title, config, grids, 1)


def _calibration_sheet(run: NetworksResults, rows: list[Row]) -> Sheet:
    n, m, bins = run.config.n[-1], run.config.m[-1], list(pairwise(PROBABILITY_BINS))
    lines = []
    for row in rows:
        found = run.calibration_of(row)
        if cells := {bin.low: f"{bin.true:.3f} ({bin.arcs:,})" for bin in found.itertuples()}:
            lines.append((_labels(row), [cells.get(low, ABSENT) for low, _ in bins]))
    title = f"Calibration of arcs on {rows[0].network}, at n = {n} and m = {m}"
    return _sheet(title, _labels(_headings(run.config)), [f"{low:g} to {high:g}" for low, high in bins], lines)


def _headings(config: NetworksConfig) -> Row:
    return Row(**{name: name for name in config.labels})


def _labels(row: Row, n: str = "") -> list[str]:
    return list(filter(None, [row.flaws, n, row.method, row.policy]))


def _sheet(
    title: str, labels: list[str], columns: list[str], lines: Iterable[tuple[list[str], Sequence[str]]]
) -> Sheet:
    """Labels that go on from the row above are left blank."""
    rows, above = [], [""] * len(labels)
    for own, cells in lines:
        rows.append([*("" if own[: i + 1] == above[: i + 1] else label for i, label in enumerate(own)), *cells])
        above = own
    return Sheet(title, [*labels, *columns], rows, len(labels))
