"""Runs as text, Markdown, LaTeX or CSV."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from cdmix.io.sheets import as_text, csv_text
from cdmix.runtime.names import find_name
from cdmix.study import paper
from cdmix.study.grids import number
from cdmix.study.latex import latex
from cdmix.study.layout import Page, pairs_page
from cdmix.study.networks.layout import networks_page
from cdmix.study.networks.results import NetworksResults
from cdmix.study.stored import PairsResults

_COLUMNS = (
    "run",
    "table",
    "metric",
    "group",
    "n",
    "m",
    "value",
    "se",
    "published",
    "low",
    "high",
    "outside",
    "papers_method",
    "papers_se",
    "network",
    "method",
    "flaws",
    "policy",
)


def format_runs(runs: Sequence[PairsResults | NetworksResults], format: str) -> str:
    writers = {"text": _text, "markdown": _markdown, "latex": latex}
    format = find_name(format, [*writers, "csv"], "a format")
    if format == "csv":
        return csv_text(_csv(runs))
    return "\n\n".join(block for run in runs for block in writers[format](page_of(run))) + "\n"


def page_of(run: PairsResults | NetworksResults) -> Page:
    return pairs_page(run) if isinstance(run, PairsResults) else networks_page(run)


def _padded(rows: list[list[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]


def _text(page: Page) -> Iterator[str]:
    yield "\n".join([page.title, "=" * len(page.title), page.summary])
    for sheet in page.sheets:
        header, *rows = ("  ".join(row) for row in _padded([sheet.header, *sheet.rows]))
        yield "\n".join(line.rstrip() for line in [sheet.title, header, "-" * len(header), *rows])
    yield "\n".join(page.notes)


def _markdown(page: Page) -> Iterator[str]:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", text).replace("\n", " ")

    yield f"## {escaped(page.title)}"
    yield escaped(page.summary)
    for sheet in page.sheets:
        rows = [sheet.header, ["---"] * len(sheet.header), *sheet.rows]
        yield f"**{escaped(sheet.title)}**"
        yield "\n".join(f"| {' | '.join(row)} |" for row in _padded([list(map(escaped, row)) for row in rows]))
    yield from map(escaped, page.notes)


def _csv(runs: Sequence[PairsResults | NetworksResults]) -> Iterator[list[object]]:
    """One row for each cell of each table."""
    yield list(_COLUMNS)
    for run in runs:
        for cell in chain(_counts(run) if isinstance(run, PairsResults) else (), _means(run)):
            yield [as_text(run.name), *(cell.get(column, "") for column in _COLUMNS[1:])]


def _counts(run: PairsResults) -> Iterator[dict[str, object]]:
    for table, counts, published in (2, run.record.network.pairs, paper.TABLE_2), (3, run.record.pairs, paper.TABLE_3):
        for group, count in counts.items():
            theirs = published[group] if run.comparison else ""
            yield {"table": table, "metric": "pairs", "group": group, "value": count, "published": theirs}


def _means(run: PairsResults | NetworksResults) -> Iterator[dict[str, object]]:
    for key, means in run.means.items():
        grids = {"value": means, "se": run.standard_errors[key]}
        if isinstance(run, NetworksResults):
            labels: dict[str, object] = dict(zip(["metric", *run.config.labels], map(as_text, key), strict=True))
        else:
            labels = {"table": paper.table_number(*key), "metric": key[0], "group": key[1]}
            if run.comparison:
                grids |= {name: values[key] for name, values in run.comparison._asdict().items()}
                grids["outside"] = run.comparison.outside(key).astype(float)
            if run.papers_method:
                grids |= {"papers_method": run.papers_method["mean", *key], "papers_se": run.papers_method["se", *key]}
        for i, j in np.ndindex(means.shape):
            values = {name: number(grid.item(i, j), ".10g") for name, grid in grids.items()}
            yield {**labels, "n": run.config.n[i], "m": run.config.m[j], **values}
