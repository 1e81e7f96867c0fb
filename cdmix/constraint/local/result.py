"""What a local method found round its target."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from cdmix.data.regime import target_sets
from cdmix.graphs.graph import Graph
from cdmix.runtime.names import counted
from cdmix.runtime.results import Listing, Part, Result, grouped

Role = Literal["cause", "effect", "unoriented", "spouse"]

_ROLES = {"cause": "direct cause", "effect": "direct effect", "unoriented": "unoriented", "spouse": "spouse"}
_KINDS = {"mmmb": "in the Markov blanket of", "hiton-mb": "in the Markov blanket of", "hiton": "selected to predict"}


class Member(NamedTuple):
    """`log_p` is the natural log of the p-value of its weakest association with the target, or None if none was tested.

    `oriented_by` is "knowledge", "manipulations", "colliders" or "rules". `through` holds a spouse's shared effects.
    """

    name: str
    role: Role
    log_p: float | None = None
    oriented_by: str | None = None
    through: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Neighbourhood(Result):
    """`members` is sorted by name. `dropped` names the members of the blanket that HITON's classifier did without."""

    target: str
    method: str
    members: tuple[Member, ...]
    targets: tuple[tuple[str, ...], ...] = ((),)
    notes: tuple[str, ...] = ()
    dropped: tuple[Member, ...] = ()
    intents: tuple[tuple[str, str], ...] = ()

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(member.name for member in self.members)

    @property
    def causes(self) -> tuple[str, ...]:
        """The direct causes that the data establish. Any `unoriented` member may be another."""
        return self._with_role("cause")

    @property
    def effects(self) -> tuple[str, ...]:
        return self._with_role("effect")

    @property
    def unoriented(self) -> tuple[str, ...]:
        return self._with_role("unoriented")

    @property
    def spouses(self) -> tuple[str, ...]:
        return self._with_role("spouse")

    @property
    def graph(self) -> Graph:
        """The edges at the target, and those from its spouses. Other edges between members are left out."""
        shared = {effect for member in self.members for effect in member.through}
        edges: list[tuple[str, ...]] = []
        for name, role, _, _, through in (*self.members, *(m for m in self.dropped if m.name in shared)):
            if role == "spouse":
                edges += [(name, effect) for effect in through]
            else:
                ends = (name, self.target) if role == "cause" else (self.target, name)
                edges.append((*ends, "--" if role == "unoriented" else "->"))
        shown = {self.target}.union(*(edge[:2] for edge in edges))
        targets = target_sets(shown.intersection(names) for names in self.targets)
        # An edge here can owe its direction to a manipulation or an intent further away, so `compare` needs them all.
        details = {"target": self.target, "method": self.method, "all_targets": [list(names) for names in self.targets]}
        intents = {"intents": dict(self.intents)} if self.intents else {}
        return Graph.of("cpdag", shown, edges, targets=targets, notes=self.notes, details=details | intents)

    def to_json(self) -> dict[str, Any]:
        lists = {key: list(getattr(self, key)) for key in ("variables", "causes", "effects", "unoriented", "spouses")}
        details = {key: [member._asdict() for member in getattr(self, key)] for key in ("members", "dropped")}
        return {"target": self.target, "method": self.method, **lists, **details, "notes": list(self.notes)}

    def __repr__(self) -> str:
        return f"<Neighbourhood of {self.target}: {counted(len(self.members), 'variable')}>"

    def _parts(self) -> Iterator[Part]:
        rows = [
            (name, _ROLES[role], f"shares {', '.join(through)}" if through else oriented_by or "")
            for name, role, _, oriented_by, through in sorted(self.members, key=lambda m: list(_ROLES).index(m.role))
        ]
        yield Listing(("variable", "role", "evidence"), rows, (0, 1, 2)) if rows else ""
        kind = _KINDS.get(self.method, "adjacent to")
        lines = [f"{len(rows):,} variable{' is' if len(rows) == 1 else 's are'} {kind} {self.target}."]
        if self.unoriented:
            lines.append("An unoriented variable is a direct cause or a direct effect. The data do not settle which.")
        if self.dropped:
            dropped = ", ".join(f"{member.name} ({_ROLES[member.role]})" for member in self.dropped)
            lines.append(f"In the blanket, but no help to the classifier: {dropped}.")
        yield from ("\n".join(lines), grouped(self.notes))

    def _with_role(self, role: Role) -> tuple[str, ...]:
        return tuple(member.name for member in self.members if member.role == role)
