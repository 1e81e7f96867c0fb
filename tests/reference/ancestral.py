"""Maximal ancestral graphs and their equivalence classes, from the definitions.

A graph here is a dict of marks: `marks[a, b]` is the mark at b on the edge from a.
"""

from itertools import combinations, product

from cdmix.graphs.graph import ENDS_OF_TYPE
from tests.reference.oracle import d_connected


def marks_of(graph):
    marks = {}
    for a, b, type in graph.edges:
        marks[b, a], marks[a, b] = ENDS_OF_TYPE[type]
    return marks


def ancestors(parents, names):
    """With the names themselves."""
    found = set(names)
    while more := {parent for name in found for parent in parents[name]} - found:
        found |= more
    return found


def false_marks(graph, dag, selection=()):
    """A tail says that its variable is an ancestor of the other or of selection, and an arrowhead that it is not."""
    parents = dag.parents()
    return [
        (a, b, mark)
        for (a, b), mark in marks_of(graph).items()
        if mark != "o" and (mark == "-") != (b in ancestors(parents, [a, *selection]))
    ]


def subsets(names):
    return [set(subset) for size in range(len(names) + 1) for subset in combinations(names, size)]


def separations(parents, names, selection):
    """Whether each pair is separated by each set."""
    for a, b in combinations(names, 2):
        for given in subsets([name for name in names if name not in (a, b)]):
            yield b not in d_connected(parents, a, given | set(selection))


def true_mag(dag, names, selection=()):
    """Two variables are adjacent unless their measured ancestors separate them (Richardson & Spirtes 2002)."""
    parents, marks = dag.parents(), {}
    for a, b in combinations(names, 2):
        given = ancestors(parents, [a, b, *selection]) & set(names) - {a, b}
        if b in d_connected(parents, a, given | set(selection)):
            for one, other in (a, b), (b, a):
                marks[one, other] = "-" if other in ancestors(parents, [one, *selection]) else ">"
    return marks


def brute_force_pag(dag, names, selection=()):
    """The marks shared by all ancestral graphs that have the DAG's adjacencies and separations."""
    pairs = [(a, b) for a, b in true_mag(dag, names, selection) if a < b]
    wanted, shared = list(separations(dag.parents(), names, selection)), {}
    for marks in _orientations(pairs, true_mag(dag, names, selection)):
        parents, selected = _canonical_dag(marks, names)
        ancestral = all((mark == "-") == (b in ancestors(parents, [a, *selected])) for (a, b), mark in marks.items())
        acyclic = not any(name in ancestors(parents, parents[name]) for name in names)
        if ancestral and acyclic and all(map(bool.__eq__, separations(parents, names, selected), wanted, strict=True)):
            shared = {end: mark if shared.get(end, mark) == mark else "o" for end, mark in marks.items()}
    return shared


def _orientations(pairs, truth):
    """Every marking of the edges that has the truth's unshielded colliders, as all equivalent graphs must."""
    if not pairs:
        yield {}
        return
    a, b = pairs[0]
    for rest, (at_a, at_b) in product(_orientations(pairs[1:], truth), ["->", ">-", ">>", "--"]):
        marks = rest | {(b, a): at_a, (a, b): at_b}
        if all(
            (marks[x, z] == marks[y, z] == ">") == (truth[x, z] == truth[y, z] == ">")
            for x, z in ((a, b), (b, a))
            for y, middle in rest
            if middle == z and (x, y) not in truth
        ):
            yield marks


def _canonical_dag(marks, names):
    """A hidden parent for each <-> edge, and a selected child for each -- edge."""
    parents, selected = {name: [] for name in names}, []
    for (a, b), mark in marks.items():
        if marks[b, a] + mark == "->":
            parents[b].append(a)
        elif marks[b, a] == mark == ">":
            parents[b].append(frozenset([a, b]))
            parents[frozenset([a, b])] = []
        elif marks[b, a] == mark and a < b:
            parents[a, b] = [a, b]
            selected.append((a, b))
    return parents, selected
