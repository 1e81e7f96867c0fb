"""The one walk through a graph, for ancestors, descendants, components and paths of any pattern."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from cdmix.runtime.arrays import Mask


def reachable[Node](starts: Iterable[Node], onward: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """The starts, and all that repeated steps lead to. For a rule about the last edge taken, let a node be an edge."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        for node in onward(waiting.pop()):
            if node not in found:
                found.add(node)
                waiting.append(node)
    return found


def has_cycle[Node](onward: Mapping[Node, Iterable[Node]]) -> bool:
    try:
        TopologicalSorter(onward).prepare()
    except CycleError:
        return True
    return False


def loops[Name: (str, int)](arcs: Iterable[Sequence[Name]]) -> list[list[Name]]:
    """The sets of two or more nodes that all lead to each other: the strongly connected components, sorted."""
    parents: dict[Name, list[Name]] = {}
    for source, target, *_ in arcs:
        parents.setdefault(target, []).append(source)
    if not has_cycle(parents):
        return []
    import networkx as nx  # Only now is it worth the time that it takes to load.

    return sorted(sorted(part) for part in nx.strongly_connected_components(nx.DiGraph(parents)) if len(part) > 1)


def children_of(dag: Sequence[Sequence[int]]) -> list[list[int]]:
    """From each variable's parents."""
    children: list[list[int]] = [[] for _ in dag]
    for child, parents in enumerate(dag):
        for parent in parents:
            children[parent].append(child)
    return children


def parent_matrix(dag: Sequence[Sequence[int]]) -> Mask:
    """By [child, parent], from each variable's parents."""
    arcs = np.zeros((len(dag), len(dag)), dtype=bool)
    for child, parents in enumerate(dag):
        arcs[child, parents] = True
    return arcs
