"""Turning the keywords in the library's messages into the command line's flags."""

import re
import shlex
from dataclasses import is_dataclass, replace
from typing import Any

# The library writes `max_parents=`, `dag=True`, `hypotheses=3` or `method='mcmc'`, in backticks.
_KEYWORD = re.compile(r"`([a-z_]+)=(?:True|'([^`]*)'|([^`]*))`")


def with_flags(message: str) -> str:
    return _KEYWORD.sub(_flag, message)


def flagged(value: Any) -> Any:
    """A result whose notes and problems name flags."""
    if isinstance(value, list | tuple):
        return type(value)(map(flagged, value))
    if isinstance(value, dict):
        return {key: flagged(item) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        worded = vars(value).keys() & {"notes", "problems", "alternatives"}
        return replace(value, **{name: flagged(getattr(value, name)) for name in worded})
    return with_flags(value)


def _flag(keyword: re.Match[str]) -> str:
    name, text, other = keyword.groups()
    value = other if text is None else shlex.quote(text)
    return f"--{name.replace('_', '-')}" + (f" {value}" if value else "")
