"""From files or a DataFrame to a Dataset."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from cdmix.data.dataset import Dataset
from cdmix.data.intents import without_stray_intents
from cdmix.io.data.assembly import Reading, assemble
from cdmix.io.data.left_out_counts import with_depths
from cdmix.io.data.names import Names
from cdmix.io.data.options import GAP_CHOICES, Options, parse_options
from cdmix.io.data.roles import in_use
from cdmix.io.data.sources import load_tables
from cdmix.io.data.summary import summary
from cdmix.io.data.table import Table
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import listed

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData

type FilePath = str | os.PathLike[str]
type Source = FilePath | Sequence[FilePath] | pd.DataFrame | AnnData | Dataset
type OneOrMore = str | Iterable[str]

_log = logging.getLogger(__name__)


def read(
    source: Source,
    *,
    manipulated: str | None = None,
    conditions: FilePath | Mapping[Any, OneOrMore | None] | None = None,
    unmeasured: OneOrMore | None = None,
    batch: str | None = None,
    intent: OneOrMore | Mapping[str, str] | None = None,
    counts: str | None = None,
    weights: str | None = None,
    population: OneOrMore | Mapping[str, Mapping[Any, float]] | None = None,
    gaps: str | None = None,
    columns: OneOrMore | None = None,
    ignore: OneOrMore | None = None,
    states: OneOrMore | Mapping[str, Iterable[object]] | None = None,
    continuous: OneOrMore | None = None,
    discrete: OneOrMore | None = None,
    discretize: int | None = None,
    missing: OneOrMore | float | None = None,
    labels: str | None = None,
    encoding: str | None = None,
    sheet: OneOrMore | None = None,
    skip_rows: str | int | Iterable[int] | None = None,
    uses: Iterable[str] | None = None,
) -> Dataset:
    """Read cases from a file, several files or a DataFrame. A Dataset given with no option comes back as it is.

    Args:
        source: CSV, TSV or other separated text, gzipped or not; "-" for standard input; a workbook; a Parquet,
            Feather, SPSS, Stata or AnnData file; a DataFrame; or an AnnData.
        manipulated: The column of targets, as names or 1-based numbers; "none" if there is no such column. A pattern
            such as "do_*" names a 0/1 column for each target.
        conditions: A YAML file or a mapping, from a label, a 0/1 column or a file's stem to the variables that it sets.
            They may be "unknown".
        unmeasured: Targets that have no column.
        batch: The column that gives each row's site, plate or study. It is not a variable.
        intent: {M: X}, where M holds the state that X was meant to take and is empty where X was only observed.
        counts: The column that says how many cases each row stands for.
        weights: The column of sampling weights. Unlike counts, they add no evidence.
        population: "Y=state:share" or {Y: {state: share}}, where cases were sampled by Y, as in a case-control study.
        gaps: "model" keeps the rows that have gaps, "drop" leaves them out, and "state" makes a gap one more state.
        columns: The only variables to keep, with any intents that bear on them.
        ignore: Columns to leave out.
        states: {X: states}, in order, seen or not.
        continuous: Columns of numbers that are measurements, whatever they look like.
        discrete: Columns of numbers that are codes for states, whatever they look like.
        discretize: The number of quantile bins for each continuous column.
        missing: What marks a gap besides an empty cell; "" says that `NA`, `-99` and the like are states.
        labels: "merge" or "keep", for labels that differ only in case or number spelling.
        encoding: The files' encoding, if not UTF-8.
        sheet: The sheets to read, from a workbook that has several.
        skip_rows: Rows of a text file or a sheet that are not cases, numbered as a spreadsheet does.
        uses: The variables that one analysis needs, among those that `columns` and `ignore` leave. If they
            have gaps, the others are kept too, where they can be read.

    Returns:
        A `Dataset`, which every analysis takes.

    Example:
        >>> import pandas as pd
        >>> frame = pd.DataFrame({"dose": ["low", "high", "high"], "ill": [1, 1, 0], "set": ["", "", "dose"]})
        >>> cdmix.read(frame, manipulated="set")
        <Dataset of 2 variables and 3 cases, 1 experimental>
    """
    return read_part(**locals())[0]


def read_part(source: Source, **options: Any) -> tuple[Dataset, Callable[[], Dataset | None]]:
    """`read`, and a function that also reads what `uses` left out, for an analysis that turns out to need it."""
    reading = examine(source, {name: value for name, value in options.items() if value is not None})
    if reading.problems or reading.data is None:
        raise InputError(first_problem(reading.problems))
    return reading.data, reading.whole


def read_for(model: str | None, source: Source, **options: Any) -> Dataset:
    """`read`, for an analysis under this model. The paper's takes complete cases from one population."""
    if str(model).casefold() != "paper":
        return read(source, **options)
    options["gaps"] = options.get("gaps") or "drop"
    data = read(source, **options)
    if not data.complete:
        raise InputError(
            "`model='paper'` takes only complete cases, sampled at random. Give `gaps='drop'` and no `weights=` or "
            "`population=`, or use the default model."
        )
    return data


def examine(source: Source, given: dict[str, Any]) -> Reading:
    """Read as much as can be read, and say what that was."""
    cuts: Mapping[str, Sequence[float]] = {}
    if isinstance(source, Dataset):
        if not source.gaps and given.get("gaps") in GAP_CHOICES:
            given = {name: value for name, value in given.items() if name != "gaps"}
        if given.keys() <= {"columns", "ignore", "uses"}:
            whole = partial(_narrowed, source, given | {"uses": None})
            return Reading(
                _narrowed(source, given) if given else source, whole=whole if "uses" in given else Reading.whole
            )
        source, given, cuts = source.to_frame(), _plain_options(source, given), source.cuts
    options = parse_options(**given)
    reading = assemble(tables := load_tables(source, options), options, cuts)
    if options.uses and reading.data and reading.data.gaps and not reading.problems:
        wider = assemble(tables, options._replace(uses=None), cuts)  # Any other column may explain the gaps.
        if wider.data and set(reading.data.variables) <= set(wider.data.variables):
            reading = replace(wider, problems={})
    if options.uses:
        reading.whole = partial(_whole, tables, options, cuts)
    if not reading.problems and _log.isEnabledFor(logging.INFO):
        for line in summary(reading, len(tables)):
            _log.info(line)
    return reading


def _whole(tables: Sequence[Table], options: Options, cuts: Mapping[str, Sequence[float]]) -> Dataset | None:
    try:
        return assemble(tables, options._replace(uses=None, gaps="model"), cuts).data
    except InputError:  # A column that was not asked for must not stop the analysis.
        return None


def first_problem(problems: Mapping[str, str]) -> str:
    first = next(iter(problems.values()))
    others = [name for name, problem in problems.items() if problem != first]
    return f"{first} `cdmix inspect` also finds problems in {listed(others)}." if others else first


def _narrowed(data: Dataset, given: dict[str, Any]) -> Dataset:
    options = parse_options(**given)
    ignored = set(map(data.find, options.ignore))
    uses = options.uses and (*options.uses, *data.selection.shares)
    used = in_use(data.columns, data.intents, ignored, options.columns, uses)
    if uses and not data.gaps.keys().isdisjoint(used):
        used = in_use(data.columns, data.intents, ignored, options.columns)
    unused = set(data.continuous).difference(used, ignored, data.gaps)
    return with_depths(data.select(used), {name: data.recorded(name) for name in unused})


def _plain_options(data: Dataset, given: dict[str, Any]) -> dict[str, Any]:
    """The options with which `data.to_frame()` reads back as `data`, but for what is given."""
    asked = parse_options(**given)
    restated = Names([*asked.discrete, *asked.states])
    return {
        "counts": "none" if data.weights is None else "count",
        "intent": without_stray_intents(data).intents,
        "unmeasured": sorted(frozenset().union(*(regime.targets for regime in data.regimes)).difference(data.index)),
        "labels": "keep",
        "population": data.selection.shares,
        **given,
        "continuous": [*asked.continuous, *(name for name in data.continuous if name not in restated)],
    }
