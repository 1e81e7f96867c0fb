"""A config's methods and policies, each with its settings. Nothing here imports a user's code."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from cdmix.api.learn_methods import METHODS, PLAN_METHODS, POSTERIOR_METHODS
from cdmix.graphs.settings import chosen_model
from cdmix.io.sheets import NUMBER
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name
from cdmix.runtime.ranges import RANGES, check_settings
from cdmix.study.grid_config import as_list, known_keys

# The settings that each takes.
LEARNERS = {name: ("model", *method.takes) for name, method in METHODS.items()} | {
    "posterior": ("model", "method", "structure_prior", "ess", "max_parents")
}
POLICIES: dict[str, tuple[str, ...]] = {"plan": ("model", "method", "quick"), "unoriented": (), "random": ()}

Written = str | dict[str, dict[str, Any]]  # A name, or {name: settings}.

_OWN_METHODS = {"posterior": POSTERIOR_METHODS, "plan": PLAN_METHODS}
_WORDS = {"true": True, "false": False, "null": None}


class Choice(NamedTuple):
    name: str
    settings: dict[str, Any]
    label: str  # What the results call it.

    @classmethod
    def of(cls, written: Written) -> Choice:
        [(name, given)] = [(written, {})] if isinstance(written, str) else written.items()
        settings = {key: value for key, value in given.items() if key != "label"}
        described = ", ".join(f"{key} {value}" for key, value in settings.items())
        return cls(name, settings, given.get("label") or (f"{name} ({described})" if settings else name))

    @property
    def is_users(self) -> bool:
        return ":" in self.name


def checked_choices(given: Any, known: Mapping[str, Collection[str]], kind: str) -> list[Written]:
    """Each once, in one spelling. `known` holds the settings of cdmix's own."""
    items = [{name: settings} for name, settings in given.items()] if isinstance(given, Mapping) else as_list(given)
    if not isinstance(items, list | tuple):
        raise InputError("write a list of names")
    by_label: dict[str, Written] = {}
    for written in (_checked(item, known, kind) for item in items):
        label = Choice.of(written).label
        if by_label.setdefault(label, written) != written:
            raise InputError(f"two have the label '{label}'. Change one")
    return list(by_label.values())


def _checked(item: Any, known: Mapping[str, Collection[str]], kind: str) -> Written:
    pairs = list(item.items()) if isinstance(item, Mapping) else [(item, {})]
    if len(pairs) != 1 or not isinstance(pairs[0][0], str) or not isinstance(pairs[0][1] or {}, Mapping):
        raise InputError("write each as a name, as `module:function` with no space, or as `name: {setting: value}`")
    name, given = pairs[0][0].strip(), pairs[0][1] or {}
    module, colon, function = name.partition(":")
    if not colon:
        name = find_name(name, known, f"{kind}, nor `module:function`")
    elif module.endswith(".py") or not all(part.isidentifier() for part in (*module.split("."), function)):
        raise InputError(f"'{name}' is not `module:function`. For the function learn in mine.py, write mine:learn")
    with within(name):
        given = given if colon else known_keys(given, [*known[name], "label"])
        settings = {str(key): str(value) if key == "label" else _typed(value) for key, value in sorted(given.items())}
        try:
            settings = json.loads(json.dumps(settings, allow_nan=False))  # As run.json will give them back.
        except TypeError, ValueError:
            raise InputError("a setting must be text, a number, true, false, or a list or mapping of those") from None
        if not colon:
            _check_values(name, settings)
    return {name: settings} if settings else name


def _typed(value: Any) -> Any:
    """A config's values arrive as text."""
    if isinstance(value, Mapping):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_typed, value))
    if isinstance(value, str) and NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return _WORDS.get(value.lower(), value) if isinstance(value, str) else value


def _check_values(name: str, settings: dict[str, Any]) -> None:
    """Now, and not once for each data set."""
    try:
        check_settings(**{key: value for key, value in settings.items() if key in RANGES})
    except InputError as error:
        raise InputError(str(error).replace("=`", "`")) from None  # These are keys of the config, and not keywords.
    model, _ = chosen_model(settings.get("model", "default"), settings.get("structure_prior"))
    if "model" in settings:
        settings["model"] = model
    if "method" in settings:
        settings["method"] = find_name(str(settings["method"]), _OWN_METHODS[name], f"a method of `{name}`")
    for key in "dag", "quick":
        if not isinstance(settings.get(key, False), bool):
            raise InputError(f"`{key}` is true or false")
    if not str(settings.get("max_parents", 0)).isdigit():
        raise InputError("`max_parents` is a whole number, 0 or more")
