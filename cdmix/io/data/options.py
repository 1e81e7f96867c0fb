"""The data options, from the command line's strings or from Python values, checked once."""

import codecs
import csv
import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from cdmix.io.data.labels import Labels, clean
from cdmix.io.data.sampling import Shares, parse_shares
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import spelled

MOST_BINS = 100
GAP_CHOICES = ("model", "drop", "state")


class Options(NamedTuple):
    manipulated: str | None
    conditions: dict[str, Labels]
    conditions_place: str
    unmeasured: Labels
    batch: str | None
    intent: dict[str, str]
    counts: str | None
    weights: str | None
    population: Shares
    gaps: str
    columns: Labels | None
    ignore: Labels
    uses: Labels | None
    states: dict[str, Labels]
    continuous: Labels
    discrete: Labels
    discretize: int | None
    missing: Labels
    labels: str | None
    encoding: str
    sheet: Labels
    skip_rows: tuple[int, ...]


def parse_options(**given: Any) -> Options:
    for name in given.keys() - (set(Options._fields) - {"conditions_place"}):
        raise TypeError(f"'{name}' is not a data option")
    get = given.get
    conditions = _conditions(get("conditions"))
    if get("labels") not in (None, "merge", "keep"):
        raise InputError(f"`labels=` is '{get('labels')}'. Choose merge or keep.")
    if get("gaps") not in (None, *GAP_CHOICES):
        raise InputError(f"`gaps=` is '{get('gaps')}'. Choose model, drop or state.")
    bins = get("discretize")
    if bins is not None and not (str(bins).isdecimal() and 2 <= int(bins) <= MOST_BINS):
        raise InputError(f"`discretize=` is {bins}. Give a whole number of bins from 2 to {MOST_BINS}.")
    return Options(
        manipulated=None if get("manipulated") is None else _text(get("manipulated")),
        unmeasured=_split(get("unmeasured")) + conditions.pop("unmeasured", ()),
        conditions=conditions,
        conditions_place=str(given["conditions"]) if isinstance(get("conditions"), str | os.PathLike) else "conditions",
        batch=None if get("batch") is None else _text(get("batch")),
        intent={name: _text(value) for name, value in _assignments(get("intent"), "`intent=`", "M=X").items()},
        counts=None if get("counts") is None else _text(get("counts")),
        weights=None if get("weights") is None else _text(get("weights")),
        population=parse_shares(get("population")),
        gaps=get("gaps") or "model",
        columns=None if get("columns") is None else _split(get("columns")),
        ignore=_split(get("ignore")),
        uses=None if get("uses") is None else _each(get("uses")),
        states={name: _states(name, v) for name, v in _assignments(get("states"), "`states=`", "X=a,b,c").items()},
        continuous=_split(get("continuous")),
        discrete=_split(get("discrete")),
        discretize=None if bins is None else int(bins),
        missing=_each(get("missing")),
        labels=get("labels"),
        encoding=_encoding(get("encoding") or "utf-8"),
        sheet=_each(get("sheet")),
        skip_rows=_row_numbers(get("skip_rows")),
    )


def _text(value: object) -> str:
    return clean(spelled(value))


def _each(value: Any) -> Labels:
    """One value or several."""
    if value is None:
        return ()
    return tuple(map(_text, [value] if isinstance(value, str) or not isinstance(value, Iterable) else value))


def _split(value: Any) -> Labels:
    """Several values, or one string of them with commas between. Quotes protect a comma, as in CSV."""
    return tuple(filter(None, _each(next(csv.reader([value.replace("\n", ",")])) if isinstance(value, str) else value)))


def _row_numbers(value: Any) -> tuple[int, ...]:
    for row in (rows := _split(value)):
        if not row.isdecimal() or len(row) > 12:
            raise InputError(f"`skip_rows=` has '{row}'. Give the rows' numbers, as a spreadsheet shows them.")
    return tuple(map(int, rows))


def _assignments(value: Any, option: str, form: str) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return {_text(name): setting for name, setting in value.items()}
    found = {}
    for item in _each(value):
        name, _, setting = map(str.strip, item.partition("="))
        if not name or not setting:
            raise InputError(f"{option} is '{item}'. Write it as {form}.")
        if name in found:
            raise InputError(f"{option} is given twice for '{name}'. Give it once.")
        found[name] = setting
    return found


def _states(name: str, value: Any) -> Labels:
    states = _split(value)
    if not states or len(set(states)) < len(states):
        raise InputError(f"`states=` for '{name}' must list one state or more, each once. Write it as {name}=a,b,c.")
    return states


def _conditions(value: Any) -> dict[str, Labels]:
    if value is None:
        return {}
    place = "conditions"
    if isinstance(value, str | os.PathLike):
        from cdmix.io.yaml_files import read_yaml

        place, value = str(value), read_yaml(Path(value))
    if not isinstance(value, Mapping):
        raise InputError("conditions must be a YAML file, or a mapping from a condition to the variables that it sets.")
    found = {}
    for condition, targets in value.items():
        items = targets if isinstance(targets, list | tuple | set | frozenset) else [targets]
        if not all(isinstance(item, str | Integral | None) for item in items):
            raise InputError(f"{place}: '{condition}' needs a list of names. Write it as `{condition}: [A, B]`.")
        found[_text(condition)] = tuple(name for name in _each([item for item in items if item is not None]) if name)
    return found


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, UnicodeError:
        raise InputError(f"`encoding=` '{name}' is not a text encoding. Try utf-8, cp1252 or utf-16.") from None
    return codecs.lookup(name).name
