"""Putting the page together."""

import os
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cdmix import __version__
from cdmix.io.files import typed_path
from cdmix.runtime.progress import Progress, no_progress
from cdmix.study.layout import OUTSIDE_MARK, Page, Sheet
from cdmix.study.networks.layout import failure_notes
from cdmix.study.report import files
from cdmix.study.report.summaries import hardest_sheet, overview_sheets, rates_sheet
from cdmix.study.runs import NetworksRun, Run, open_runs
from cdmix.study.tables import page_of


@dataclass(frozen=True)
class Section:
    """What the page shows of one run."""

    run: Run | NetworksRun
    slug: str
    tables: Page
    rates: Sheet | None
    hardest: Sheet | None
    figures: dict[str, bytes]


def report(
    folder: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] = "report.html",
    progress: Progress = no_progress,
) -> Path:
    """Write one self-contained HTML page with the figures and tables of finished runs.

    Parameters:
        folder: A run's folder, or a folder of runs.
        out: The page. Its figures are also saved beside it, in <its stem>-figures. An earlier report's files are
            replaced, and no others.
        progress: Called with the runs done and in all.

    Returns:
        The page's path.

    Example:
        >>> import tempfile, cdmix
        >>> config = {"networks": "asia", "methods": "hc", "m": 0, "n": 500}
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     run = cdmix.run(config, out=f"{folder}/first", jobs=1)
        ...     cdmix.report(folder, out=f"{folder}/asia.html").name
        'asia.html'
    """
    runs, page = open_runs(folder), typed_path(out)
    files.check_page(page)
    sections: list[Section] = []
    progress(0, len(runs))
    for run, slug in zip(runs, files.slugs(run.name for run in runs), strict=True):
        rates, hardest = (rates_sheet(run), hardest_sheet(run)) if isinstance(run, Run) else (None, None)
        sections.append(Section(run, slug, page_of(run), rates, hardest, _figures(run)))
        progress(len(sections), len(runs))
    figures = {f"{section.slug}-{name}.png": png for section in sections for name, png in section.figures.items()}
    files.write(page, _html(typed_path(folder).resolve().name, sections), figures)
    return page


def _figures(run: Run | NetworksRun) -> dict[str, bytes]:
    # Imported here so that a wrong path is reported without a wait for matplotlib.
    from cdmix.study.report import curves, dependence, drawing, heat_maps, networks, published, rivals

    drawings: dict[str, Callable[[Any], Any]]
    if isinstance(run, NetworksRun):
        drawings = {"distances": networks.distances, "precision-and-recall": networks.precision_and_recall}
        if len(run.config.flaws) > 1:
            drawings["flaws"] = partial(networks.by_flaws, metric="shd_dag")
            drawings["false-causes"] = partial(networks.by_flaws, metric="false_causes")
        if run.has("calibration"):
            drawings["calibration"] = networks.calibration
    else:
        drawings = {"heat-maps": heat_maps.heat_maps, "curves": curves.curves, "dependence": dependence.dependence}
        if run.comparison:
            drawings["published"] = published.published
        if run.papers_method:
            drawings["papers-method"] = rivals.beside_papers_method
    return {name: drawing.png(draw, run) for name, draw in drawings.items()}


def _html(name: str, sections: list[Section]) -> str:
    environment = Environment(
        loader=PackageLoader("cdmix.study.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda png: b64encode(png).decode()
    return environment.get_template("page.html").render(
        title=name if len(sections) > 1 else sections[0].run.name,
        sections=sections,
        overview=overview_sheets([section.run for section in sections if isinstance(section.run, Run)])
        if len(sections) > 1
        else [],
        signature=files.SIGNATURE,
        failure_notes=failure_notes,
        outside_mark=OUTSIDE_MARK,
        version=__version__,
    )
