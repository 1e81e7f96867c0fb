"""Printing a graph, and writing it where `-o` says."""

from typing import TYPE_CHECKING, Any

import click

from cdmix.cli.output import print_json, then_writing

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset
    from cdmix.graphs.drawing import Weights
    from cdmix.graphs.graph import Graph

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
    "ancestral": {
        "->": "With ->, the first causes the second, directly or through other variables.",
        "<->": "With <->, neither variable causes the other. They share a cause, which may or may not be measured.",
        "o->": "With o->, the second does not cause the first. The first causes it, or they share a cause, or both.",
    },
}


def show_graph(
    graph: "Graph",
    as_json: bool = False,
    output: str | None = None,
    data: "Dataset | None" = None,
    ess: float = 1.0,
    weights: "Weights | None" = None,
) -> None:
    from cdmix.io.graphs import graph_json, write_graph

    with then_writing(output, lambda path: write_graph(graph, path, data, ess, weights)):
        if as_json:
            print_json(graph_json(graph))
        else:
            click.echo(graph_text(graph))


def graph_text(graph: "Graph") -> str:
    """One edge a line, then what a reader needs to know about them."""
    support = _support(graph)
    lines = [line for edge in graph.edges for line in (str(edge), *support.get(frozenset(edge[:2]), ()))]
    lines += [""] * bool(lines)
    lines.append(graph.summary())
    joined = {name for edge in graph.edges for name in edge[:2]}
    if alone := [name for name in graph.variables if name not in joined]:
        lines.append(f"No edges: {', '.join(alone[:20])}{f', and {len(alone) - 20:,} more' * (len(alone) > 20)}.")
    types = {edge.type for edge in graph.edges}
    lines += [meaning for type, meaning in _MEANINGS_BY_KIND.get(graph.kind, _MEANINGS).items() if type in types]
    if graph.kind == "ancestral":
        lines.append("Nothing is claimed about a pair that has no edge.")
    return "\n".join([*lines, *graph.notes])


def _support(graph: "Graph") -> dict[frozenset[str], list[str]]:
    """For each pair of variables, indented lines with the rule and the tests behind its edge."""
    lines: dict[frozenset[str], list[str]] = {}
    for finding in graph.details.get("findings", ()):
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
