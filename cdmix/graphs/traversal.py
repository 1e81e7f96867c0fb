"""The one walk through a graph, for ancestors, descendants, components and paths of any pattern."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Node = TypeVar("Node")


def reachable(starts: Iterable[Node], onward: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """The starts, and all that repeated steps lead to. For a rule about the last edge taken, let a node be an edge."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        for node in onward(waiting.pop()):
            if node not in found:
                found.add(node)
                waiting.append(node)
    return found
