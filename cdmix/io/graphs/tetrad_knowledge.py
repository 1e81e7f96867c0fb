"""Reading Tetrad's knowledge files."""

import re
from itertools import product
from typing import Any

from cdmix.runtime.errors import InputError

MOST_ARCS = 2_000_000  # A mark on a tier stands for an arc between each pair of its variables.

_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|(?://|#)[^\n]*)*+(?:/knowledge|addtemporal|(?:forbid|require)direct)\b", re.I
)
_TIER = re.compile(r"(\d{1,9})([*-]{0,2})(?:[\s,]+|$)(.*)")


def is_tetrad_knowledge(content: bytes) -> bool:
    return bool(_START.match(content))


def tetrad_knowledge(text: str) -> dict[str, Any]:
    """The `required` and `forbidden` arcs, and the `tiers`."""
    tiers: dict[int, list[str]] = {}
    marks: dict[int, str] = {}
    groups: dict[str, list[tuple[list[str], list[str]]]] = {"forbid": [], "require": []}
    section, causes = "", None
    by_commas = False
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith(("//", "#")):
            continue
        if line.lower().startswith("/knowledge"):
            by_commas = "comma" in line.lower()
        elif line.lower() in _SECTIONS and causes is None:
            section = line.lower()
        elif section == "addtemporal" and (tier := _TIER.fullmatch(line)):
            tiers.setdefault(int(tier[1]), []).extend(_names(tier[3], by_commas))
            marks[int(tier[1])] = marks.get(int(tier[1]), "") + tier[2]
        elif section.endswith("direct") and len(pair := _names(line, by_commas)) == 2:
            groups[section.removesuffix("direct")].append((pair[:1], pair[1:]))
        elif section.endswith("group") and causes is None:  # A line of causes, then a line of effects.
            causes = _names(line, by_commas)
        elif section.endswith("group") and causes is not None:
            groups["forbid" if section[0] == "f" else "require"].append((causes, _names(line, by_commas)))
            causes = None
        else:
            raise InputError(
                f"line {number}: cannot read '{line[:40]}'. Write a tier as '1 Age Sex' under addtemporal, and an "
                "arc as 'Dose Outcome' under forbiddirect or requiredirect."
            )
    if causes is not None:
        raise InputError(f"the last {section} has no line of effects. Add it.")
    for place, names in tiers.items():
        if "*" in marks[place]:  # No arcs within the tier.
            groups["forbid"].append((names, names))
        if "-" in marks[place]:  # It may cause only the next tier.
            groups["forbid"].append((names, [name for later in tiers if later > place + 1 for name in tiers[later]]))
    if sum(len(a) * len(b) for pairs in groups.values() for a, b in pairs) > MOST_ARCS:
        raise InputError(f"it forbids or requires more than the limit of {MOST_ARCS:,} arcs. Use fewer variables.")
    arcs = {key: [(a, b) for pair in pairs for a, b in product(*pair) if a != b] for key, pairs in groups.items()}
    return {"required": arcs["require"], "forbidden": arcs["forbid"], "tiers": [tiers[key] for key in sorted(tiers)]}


def _names(text: str, by_commas: bool) -> list[str]:
    if not by_commas:
        return text.replace(",", " ").split()
    return [quoted or bare.strip() for quoted, bare in re.findall(r'"([^"]*)"|([^\s",][^",]*)', text)]
