"""What the printed tables of a run say, apart from any output format."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from cdmix.runtime.arrays import Floats
from cdmix.runtime.names import counted
from cdmix.study import paper
from cdmix.study.stored import PairsResults
from cdmix.study.terms import GROUP_OF_RELATION, GROUPS, METRICS

OUTSIDE_MARK = "*"
ABSENT = "\N{EN DASH}"
PAPERS_METHOD = "paper's method"

GRID_NOTE = "Rows are n observed cases, columns are m experimental cases, and ± is one standard error."
_SHORT_RELATIONS = ["X causes Y", "Y causes X", "unrelated", "X causes Y, conf.", "Y causes X, conf.", "confounded"]


@dataclass(frozen=True)
class Sheet:
    """A table of text. Its first `labels` columns name the rows."""

    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int


@dataclass(frozen=True)
class Page:
    title: str
    summary: str
    sheets: list[Sheet]
    notes: list[str]


def method_name(run: PairsResults) -> str:
    parts = ["six hypotheses"] * (run.config.hypotheses == 6) + ["all measured"] * (run.config.measured == "all")
    return ", ".join(parts) or PAPERS_METHOD


def pairs_page(run: PairsResults) -> Page:
    config, compared = run.config, run.comparison is not None
    network = run.record.network
    summary = (
        f"Network {config.network} ({network.variables} variables, {network.arcs} arcs), seed {config.seed}, "
        f"ess {config.ess:g}, {config.sampler} sampler, {counted(config.replicates, 'data set')} for each pair."
    )
    if config.hypotheses == 6:
        summary += " Six hypotheses allow for a common cause."
    if config.measured == "all":
        summary += " The learner sees every variable, and averages over networks."
    studied = "Pairs studied, each in both orders" if config.pairs == "all" else "Pairs studied"
    sheets = [
        _pairs_sheet("Table 2. Pairs in the network", network.pairs, paper.TABLE_2 if compared else None),
        _pairs_sheet(f"Table 3. {studied}", run.record.pairs, paper.TABLE_3 if compared else None),
        *(_errors_sheet(run, key) for key in run.means),
    ]
    notes = [GRID_NOTE]
    if run.papers_method:
        sheets += [_confusion_sheet(run, "this", method_name(run)), _confusion_sheet(run, "paper", PAPERS_METHOD)]
        notes.append("The paper's method has three hypotheses and sees only the pair. It learns from the same cases.")
    if run.comparison:
        source = f"this run's {config.repeats:,} repeats" if config.repeats else "the alarm-all-pairs study's repeats"
        notes += [
            "The paper is Cooper & Yoo, UAI 1999. Its pairs were not published, so these are other pairs.",
            f"{OUTSIDE_MARK} marks a published cell outside the central 95% of {source} of the paper's design.",
            run.comparison.verdict,
        ]
    return Page(run.name, summary, sheets, notes)


def _pairs_sheet(title: str, counts: Mapping[str, int], published: Mapping[str, int] | None) -> Sheet:
    sources = {"cdmix": counts, "paper": published} if published else {"": counts}
    rows = []
    for name, kinds in ("related", ["related"]), ("unrelated", ["unrelated"]), ("total", ["related", "unrelated"]):
        lines = {}
        for source, sizes in sources.items():
            confounded, clear = (sum(sizes[kind + suffix] for kind in kinds) for suffix in ("_confounded", ""))
            total = sum(sizes.values())
            lines[source] = [f"{size} ({size / total:.1%})" for size in (confounded, clear, confounded + clear)]
        rows += _labelled(name, lines)
    labels = ["", ""] if published else [""]
    return Sheet(title, [*labels, "confounded", "not confounded", "total"], rows, len(labels))


def _errors_sheet(run: PairsResults, key: tuple[str, ...]) -> Sheet:
    (metric, group), comparison = key, run.comparison
    rows = []
    for i, n in enumerate(run.config.n):
        ours = with_errors(run.means[key][i], run.standard_errors[key][i], 3)
        lines = {"": ours}
        if comparison:
            cells = zip(comparison.published[key][i], comparison.outside(key)[i], strict=True)
            lines = {"cdmix": ours, "paper": [f"{value:.3f}{OUTSIDE_MARK * int(outside)}" for value, outside in cells]}
        elif run.papers_method:
            theirs = with_errors(run.papers_method["mean", *key][i], run.papers_method["se", *key][i], 3)
            lines = {method_name(run): ours, PAPERS_METHOD: theirs}
        rows += _labelled(str(n), lines)
    labels = ["n", ""] if comparison or run.papers_method else ["n"]
    title = f"Table {paper.table_number(*key)}. {METRICS[metric]} for {GROUPS[group]} ({run.groups[group]:,})"
    return Sheet(title, [*labels, *(f"m = {m}" for m in run.config.m)], rows, len(labels))


def _confusion_sheet(run: PairsResults, method: str, name: str) -> Sheet:
    rows = []
    for true, label in zip(GROUP_OF_RELATION, _SHORT_RELATIONS, strict=True):
        shares = [run.confusion[method, true, chosen][-1, -1] for chosen in GROUP_OF_RELATION]
        if not math.isnan(shares[0]):
            rows.append([label, *(f"{share:.0%}" for share in shares)])
    title = f"The most probable relation at m = {run.config.m[-1]} and n = {run.config.n[-1]}: {name}"
    return Sheet(title, ["true relation", *_SHORT_RELATIONS], rows, 1)


def with_errors(means: Floats, errors: Floats, places: int) -> list[str]:
    """Each mean with its standard error, which gets one more place where it would otherwise be all zeros."""
    return [
        (ABSENT if math.isnan(mean) else f"{mean:.{places}f}")
        + ("" if math.isnan(error) else f" ±{error:.{places + int(0 < error < 10.0**-places / 2)}f}")
        for mean, error in zip(means, errors, strict=True)
    ]


def _labelled(label: str, lines: Mapping[str, list[str]]) -> list[list[str]]:
    """A row for each source, with the label on the first. A lone source needs no name."""
    return [
        ["" if i else label, *([source] if source else []), *cells] for i, (source, cells) in enumerate(lines.items())
    ]
