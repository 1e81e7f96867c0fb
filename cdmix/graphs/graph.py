"""One type of graph for DAGs, equivalence classes, PAGs, graphs with loops and lists of ancestral relations."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from cdmix.graphs import drawing, legend
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import counted
from cdmix.runtime.results import Part, Result, grouped

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

Kind = Literal["dag", "cpdag", "pag", "ancestral", "cyclic"]

# The marks at an edge's two ends: "-" is a tail, ">" an arrowhead, and "o" a circle, which could be either.
ENDS_OF_TYPE = {"->": "->", "--": "--", "<->": ">>", "o->": "o>", "o-o": "oo", "o--": "o-"}
_TYPE_OF_ENDS = {ends: type for type, ends in ENDS_OF_TYPE.items()}

JSON_FORMAT = 1
_KINDS = {
    "dag": "DAG",
    "cpdag": "Equivalence class",
    "pag": "PAG",
    "ancestral": "Ancestral relations",
    "cyclic": "Directed graph",
}


class Edge(NamedTuple):
    source: str
    target: str
    type: str = "->"

    def __str__(self) -> str:
        return f"{self.source} {self.type} {self.target}"

    @property
    def pair(self) -> frozenset[str]:
        """Its ends, in no order."""
        return frozenset(self[:2])

    @classmethod
    def marked(cls, a: str, b: str, at_a: str, at_b: str) -> Edge:
        """The one spelling of the edge with these marks at its ends."""
        if at_a + at_b not in _TYPE_OF_ENDS or (at_a == at_b and b < a):
            a, b, at_a, at_b = b, a, at_b, at_a
        return cls(a, b, _TYPE_OF_ENDS[at_a + at_b])


@dataclass(frozen=True, repr=False)
class Graph(Result):
    """Variables and edges, as `learn` and `read_graph` return them. Make your own with `Graph.of`.

    Attributes:
        kind: "dag"; "cpdag" for a class of DAGs; "pag" or "ancestral" where hidden causes are allowed; or "cyclic",
            which may have loops, and so two opposite arcs between the same variables.
        variables: The names, sorted.
        edges: Each (source, target, type), sorted. The types are ->, --, <->, o->, o-o and o--.
        targets: The sets of variables that the data manipulated, with the empty set for observed cases.
        log_score: The score, if the method has one.
        notes: Sentences that a reader of the graph needs.
        details: A method's further findings, which go into its JSON under their own keys.
        edges_only: Whether it came from a bare list of edges, which says nothing of manipulations or lone variables.
        signs: "+" or "-" for the two ends of each edge that has a sign. `sign(a, b)` looks one up.
        weights: The linear effect of each (source, target) that has one.

    Example:
        >>> graph = cdmix.Graph.of("cpdag", ["A", "B", "C"], [("A", "B"), ("A", "C", "--")])
        >>> graph.to_frame()
          from to type
        0    A  B   ->
        1    A  C   --
    """

    kind: Kind
    variables: tuple[str, ...]
    edges: tuple[Edge, ...]
    targets: tuple[tuple[str, ...], ...] = ((),)
    log_score: float | None = None
    notes: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict, hash=False)
    edges_only: bool = field(default=False, compare=False)
    signs: Mapping[frozenset[str], str] = field(default_factory=dict, compare=False)
    weights: Mapping[tuple[str, str], float] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, kind: Kind, variables: Iterable[str], edges: Iterable[tuple[str, ...]], **fields: Any) -> Graph:
        """A graph from edges written (source, target) or (source, target, type), in any order."""
        spelled: dict[Collection[str], Edge] = {}
        for given in (Edge(*edge) for edge in edges):
            edge = Edge.marked(given.source, given.target, *ENDS_OF_TYPE[given.type])
            if edge.source == edge.target:
                raise InputError(f"the edge {edge} joins a variable to itself. Remove it.")
            ends = edge[:2] if kind == "cyclic" and edge.type == "->" else edge.pair
            if (other := spelled.setdefault(ends, edge)) != edge:
                raise InputError(f"the edges {other} and {edge} join the same two variables. Keep one.")
        return cls(kind, tuple(sorted(set(variables).union(*spelled))), tuple(sorted(spelled.values())), **fields)

    def __repr__(self) -> str:
        return f"<Graph: {self.kind} of {len(self.variables):,} variables and {len(self.edges):,} edges>"

    def _parts(self) -> Iterator[Part]:
        support = legend.support(self.details.get("findings", ()))
        yield "\n".join(line for edge in self.edges for line in (self._line(edge), *support.get(edge.pair, ())))
        yield from (self._explanation(), grouped(self.notes))

    def _line(self, edge: Edge) -> str:
        weight = self.weights.get(edge[:2]) if self.kind == "cyclic" else None
        return str(edge) if weight is None else f"{edge}  {weight:+.3g}"

    def _notebook_parts(self) -> Iterable[Part]:
        return drawing.for_notebook(self), self._explanation(), grouped(self.notes)

    def _explanation(self) -> str:
        lines, joined = [self.summary()], {name for edge in self.edges for name in edge[:2]}
        if alone := [name for name in self.variables if name not in joined]:
            lines.append(f"No edges: {', '.join(alone[:20])}{f', and {len(alone) - 20:,} more' * (len(alone) > 20)}.")
        types = {edge.type for edge in self.edges}
        return "\n".join([*lines, *legend.meanings("ccd" if self.is_ccd else self.kind, types)])

    def to_json(self) -> dict[str, Any]:
        return {
            "format": JSON_FORMAT,
            "kind": self.kind,
            "variables": list(self.variables),
            "targets": [list(names) for names in self.targets],
            "edges": list(map(self._edge_json, self.edges)),
            **({} if self.log_score is None else {"log_score": self.log_score}),
            "notes": list(self.notes),
            **self.details,
        }

    def _edge_json(self, edge: Edge) -> dict[str, Any]:
        known = {"sign": self.sign(*edge[:2]), "weight": self.weights.get(edge[:2]) if edge.type == "->" else None}
        found = {key: value for key, value in known.items() if value is not None}
        return {"from": edge.source, "to": edge.target, "type": edge.type} | found

    @property
    def arcs(self) -> dict[str, dict[str, float]]:
        """The evidence for every arc, as [from][to]. It is empty unless the method ranks them."""
        return dict(self.details.get("arcs", {}))

    @property
    def is_ccd(self) -> bool:
        """Whether this is a PAG that allows loops in place of hidden causes, as its `dotted` triples show."""
        return self.kind == "pag" and "dotted" in self.details

    @property
    def shifts(self) -> dict[str, list[str]]:
        """The variables that were found to work differently in each regime, though it did not name them as targets."""
        return dict(self.details.get("shifts", {}))

    def summary(self) -> str:
        """The kind, size and score in a sentence."""
        size = f"{counted(len(self.variables), 'variable')} and {counted(len(self.edges), 'edge')}"
        score = "" if self.log_score is None else f" Log score {self.log_score:.6f}."
        return f"{_KINDS[self.kind]} of {size}.{score}"

    def sign(self, first: str, second: str) -> str | None:
        """Whether the edge's cause raises its effect, "+", or lowers it, "-". None if that has no meaning."""
        if self.kind == "cyclic" and (weight := self.weights.get((first, second))):  # Opposite arcs may differ.
            return "+" if weight > 0 else "-"
        return self.signs.get(frozenset((first, second)))

    def parents(self) -> dict[str, list[str]]:
        """For each variable, the sources of the `->` edges into it, sorted."""
        parents: dict[str, list[str]] = {name: [] for name in self.variables}
        for source, target, type in self.edges:
            if type == "->":
                parents[target].append(source)
        return parents

    def to_frame(self) -> "pd.DataFrame":
        """A row for each edge: `from`, `to` and `type`, and `sign` and `weight` if any edge has one."""
        import pandas as pd

        return pd.DataFrame(list(map(self._edge_json, self.edges)) or {"from": [], "to": [], "type": []})

    def to_networkx(self) -> "nx.DiGraph":
        """A DiGraph whose edges have a `type`. An edge with the same mark at both ends goes both ways."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.variables)
        for source, target, type in self.edges:
            graph.add_edge(source, target, type=type)
            if len(set(ENDS_OF_TYPE[type])) == 1:
                graph.add_edge(target, source, type=type)
        return graph


def causal_order(parents: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    """The variables, causes first. A cycle is refused, and named."""
    # Sorted, so that the order of declaration cannot change what a seed gives.
    sorter = TopologicalSorter({name: sorted(parents[name]) for name in sorted(parents)})
    try:
        return tuple(sorter.static_order())
    except CycleError as error:
        raise InputError(f"the arcs {' -> '.join(error.args[1])} form a cycle. Remove one of them.") from None
