"""The edges in which two graphs differ, once they are alike in kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cdmix.graphs.graph import ENDS_OF_TYPE, Edge, Graph
from cdmix.runtime.results import Part, Result


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """`shd`, the structural Hamming distance, counts the `missing`, `extra` and `misoriented` edges.

    A precision or a recall is None where there was nothing to divide by. `misoriented` pairs each estimated edge with
    the true one. `notes` say what was compared with what. `average_precision` is None unless the estimate ranks arcs.
    """

    shd: int
    adjacency_precision: float | None
    adjacency_recall: float | None
    arrowhead_precision: float | None
    arrowhead_recall: float | None
    missing: tuple[Edge, ...]
    extra: tuple[Edge, ...]
    misoriented: tuple[tuple[Edge, Edge], ...]
    notes: tuple[str, ...]
    average_precision: float | None = None

    def to_json(self) -> dict[str, Any]:
        known = {key: value for key, value in vars(self).items() if key != "average_precision" or value is not None}
        return known | {
            "missing": list(map(str, self.missing)),
            "extra": list(map(str, self.extra)),
            "misoriented": [{"estimate": str(edge), "truth": str(right)} for edge, right in self.misoriented],
            "notes": list(self.notes),
        }

    def _parts(self) -> Iterator[Part]:
        def shown(share: float | None) -> str:
            return "n/a" if share is None else f"{share:.3f}"

        lines = [f"missing      {edge}" for edge in self.missing] + [f"extra        {edge}" for edge in self.extra]
        yield "\n".join(lines + [f"misoriented  {edge}  (truth: {right})" for edge, right in self.misoriented])
        yield "\n".join(
            [
                f"Structural Hamming distance {self.shd}: {len(self.missing)} missing, {len(self.extra)} extra, "
                f"{len(self.misoriented)} misoriented",
                f"Adjacencies: precision {shown(self.adjacency_precision)}, recall {shown(self.adjacency_recall)}",
                f"Arrowheads:  precision {shown(self.arrowhead_precision)}, recall {shown(self.arrowhead_recall)}",
                *[f"Ranking:     average precision {shown(self.average_precision)}"]
                * (self.average_precision is not None),
                *self.notes,
            ]
        )


def differences(true: Graph, guess: Graph, notes: list[str]) -> Comparison:
    truths, guesses = by_pair(true), by_pair(guess)
    # Where either has arcs both ways, an edge is matched with the one that it equals, if there is one.
    both = set(true.edges) & set(guess.edges)
    equal = {edge.pair: edge for edge in sorted(both)}
    truths, guesses = truths | equal, guesses | equal
    shared = [(edge, truths[pair]) for pair, edge in guesses.items() if pair in truths]
    found, matched = (both.union(pair[side] for pair in shared) for side in (1, 0))
    missing = tuple(edge for edge in true.edges if edge not in found)
    extra = tuple(edge for edge in guess.edges if edge not in matched)
    circles_agree = not any("o" in edge.type for edge in true.edges)
    misoriented = tuple((edge, right) for edge, right in shared if not _agree(edge, right, circles_agree))
    true_heads, guessed_heads = _arrowheads(true), _arrowheads(guess)
    right_heads = len(true_heads & guessed_heads)
    return Comparison(
        len(missing) + len(extra) + len(misoriented),
        _share(len(shared), len(guesses)),
        _share(len(shared), len(truths)),
        _share(right_heads, len(guessed_heads)),
        _share(right_heads, len(true_heads)),
        missing,
        extra,
        misoriented,
        tuple(notes),
    )


def by_pair(graph: Graph) -> dict[frozenset[str], Edge]:
    return {edge.pair: edge for edge in graph.edges}


def _marks(edge: Edge) -> dict[str, str]:
    return dict(zip(edge[:2], ENDS_OF_TYPE[edge.type], strict=True))


def _agree(guess: Edge, true: Edge, circles_agree: bool) -> bool:
    return all(mark == _marks(true)[end] or (circles_agree and mark == "o") for end, mark in _marks(guess).items())


def _arrowheads(graph: Graph) -> set[tuple[frozenset[str], str]]:
    return {(edge.pair, end) for edge in graph.edges for end, mark in _marks(edge).items() if mark == ">"}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
