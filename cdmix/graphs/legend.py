"""The words that go with a printed graph."""

from collections.abc import Collection, Iterable
from typing import Any

_MEANINGS = {
    "--": "An edge shown as -- has a direction that the data do not settle.",
    "<->": "With <->, neither variable causes the other, which suggests a hidden cause of both.",
    "o->": "With o->, the second does not cause the first. The first causes it, or they share a hidden cause, or both.",
    "o-o": "With o-o, the data settle neither end.",
    "o--": "With o--, the second causes the first, or affects which cases were recorded.",
}
_MEANINGS_BY_KIND = {
    "pag": {
        "->": "With ->, the first causes the second, perhaps indirectly, and they may share a hidden cause as well.",
        **_MEANINGS,
        "--": "With --, both variables affect which cases were recorded, unless a test went wrong.",
    },
    "ccd": {
        "->": "With ->, the first causes the second, perhaps indirectly, and the second does not cause the first.",
        "--": "With --, each causes the other, so they lie on a loop.",
        "o--": "With o--, the second causes the first, and the data do not settle whether they lie on a loop.",
        "o-o": "With o-o, at least one causes the other, and the data do not settle which.",
    },
    "ancestral": {
        "->": "With ->, the first causes the second, directly or through other variables.",
        "<->": "With <->, neither variable causes the other. They share a cause, which may or may not be measured.",
        "o->": "With o->, the second does not cause the first. The first causes it, or they share a cause, or both.",
    },
}


def meanings(kind: str, types: Collection[str]) -> list[str]:
    """What these types of edge claim, in this kind of graph."""
    lines = [meaning for type, meaning in _MEANINGS_BY_KIND.get(kind, _MEANINGS).items() if type in types]
    return lines + ["Nothing is claimed about a pair that has no edge."] * (kind == "ancestral")


def support(findings: Iterable[dict[str, Any]]) -> dict[frozenset[str], list[str]]:
    """For each pair of variables, indented lines with the rule and the tests behind its edge."""
    lines: dict[frozenset[str], list[str]] = {}
    for finding in findings:
        a, b, tests = finding["from"], finding["to"], finding["tests"]
        claim = f"{a} causes {b}" if finding["type"] == "->" else f"{b} does not cause {a}"
        cases = f", in {tests[0]['cases']}" if tests and tests[0]["cases"] != "all cases" else ""
        heading = f"    {claim} ({finding['rule']}{cases})"
        lines.setdefault(frozenset((a, b)), []).extend([heading, *map(_test_line, tests)])
    return lines


def _test_line(test: dict[str, Any]) -> str:
    given = f" given {', '.join(test['given'])}" if test["given"] else ""
    p = "p < 1e-300" if test["p"] < 1e-300 else f"p = {test['p']:.2g}"
    return f"      {test['x']} and {test['y']} are {'dependent' if test['dependent'] else 'independent'}{given}: {p}"
