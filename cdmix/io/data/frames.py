"""Tables from DataFrames and AnnData objects."""

from typing import Any

import numpy as np
import pandas as pd

from cdmix.counting.depth import MOST_GAUGES
from cdmix.io.data.column import MANY, AnyColumn, Column, Numbers, from_categories, from_cells
from cdmix.io.data.labels import clean
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.table import Table, named
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import spelled

MOST_MATRIX_CELLS = 10**9
_ROWS_SAMPLED = 1000


def from_object(source: Any, options: Options, place: str = "", stem: str = "") -> Table:
    if isinstance(source, pd.DataFrame):
        place = place or "the DataFrame"
        return Table(place, stem, _columns(source, place, options), np.arange(len(source)))
    if all(hasattr(source, part) for part in ("X", "obs", "var_names")):
        return _from_anndata(source, options, place or "the AnnData", stem)
    raise InputError(f"cannot read data from {type(source).__name__}. Give a path, paths, a DataFrame or an AnnData.")


def _columns(frame: pd.DataFrame, place: str, options: Options) -> dict[str, AnyColumn]:
    with within(place):
        columns = [_from_series(series, options) for _, series in frame.items()]
    return named(place, list(map(str, frame.columns.tolist())), columns)


def _from_anndata(data: Any, options: Options, place: str, stem: str) -> Table:
    """The columns of X, and beside them those of `obs`. Only those in use, or that show the depth, are made dense."""
    names, rows = [clean(str(name)) for name in data.var_names], len(data.obs)
    if data.X is None:
        raise InputError(f"{place}: has no matrix X. Put the layer to be read there.")
    choice = options.columns or options.uses
    chosen = Names([*choice, *options.intent, *options.intent.values()] if choice else names)
    wanted = [i for i, name in enumerate(names) if name in chosen]
    if rows * len(wanted) > MOST_MATRIX_CELLS:
        raise InputError(f"{place}: X has over {MOST_MATRIX_CELLS:,} cells. Choose some variables with `columns=`.")
    if len(wanted) < len(names):
        largest = np.argsort(-np.asarray(data.X[:_ROWS_SAMPLED].sum(axis=0), float).ravel(), kind="stable")
        wanted = sorted({*wanted, *largest[: min(MOST_GAUGES + len(wanted), 2 * MOST_GAUGES)].tolist()})
    matrix = data.X[:, wanted]
    matrix = matrix.tocsc() if hasattr(matrix, "tocsc") else np.asarray(matrix)
    columns: list[AnyColumn] = [Column(("0",), np.zeros(rows, np.int8))] * len(names)  # Unused, but may be targets.
    for taken, i in enumerate(wanted):
        values = matrix[:, taken] if isinstance(matrix, np.ndarray) else matrix[:, [taken]].toarray()[:, 0]
        columns[i] = _from_series(pd.Series(values), options)
    variables = named(place, names, columns)
    obs = data.obs.drop(columns=list(variables), errors="ignore")
    annotations = _columns(obs, place, options) if len(obs.columns) else {}
    return Table(place, stem, variables | annotations, np.arange(rows), frozenset(annotations))


def _from_series(series: pd.Series, options: Options) -> AnyColumn:
    cells = series.array
    if cells.dtype.name == "category":
        return from_categories(tuple(map(spelled, cells.categories.tolist())), cells.codes)
    try:
        # The first rows of measurements show what they are.
        codes, distinct = cells[: 4 * MANY].factorize()
        if len(cells) > 4 * MANY and (len(distinct) <= MANY or cells.dtype.kind not in "iuf"):
            codes, distinct = cells.factorize()
    except TypeError, NotImplementedError:
        raise InputError(
            f"column '{series.name}' holds lists or the like. Give one value a cell, as in 'A;B'."
        ) from None
    if len(distinct) > MANY and cells.dtype.kind in "iuf":
        return Numbers(cells.to_numpy(np.float32 if cells.dtype.name == "float32" else float, True, np.nan))
    if cells.dtype.name == "float32":  # Widened as it is, 0.1 would be 0.10000000149.
        distinct = np.asarray(distinct).astype(str).astype(float)
    return from_cells([spelled(value) for value in distinct.tolist()], codes, options.missing)
