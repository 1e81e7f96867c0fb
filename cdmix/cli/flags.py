"""Turning the keywords in the library's messages into the command line's flags."""

import re
import shlex

# The library writes `max_parents=`, `dag=True`, `hypotheses=3` or `method='mcmc'`, in backticks.
_KEYWORD = re.compile(r"`([a-z_]+)=(?:True|'([^`]*)'|([^`]*))`")


def with_flags(message: str) -> str:
    return _KEYWORD.sub(_flag, message)


def _flag(keyword: re.Match[str]) -> str:
    name, text, other = keyword.groups()
    value = other if text is None else shlex.quote(text)
    return f"--{name.replace('_', '-')}" + (f" {value}" if value else "")
