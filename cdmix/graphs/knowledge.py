"""What is known about the arcs before the data are seen."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import causal_order
from cdmix.runtime.errors import InputError, within

NO_TIER = -1


@dataclass(frozen=True, eq=False)
class Constraints:
    """Knowledge as algorithms use it: by index in `Dataset.variables`, with arcs written (parent, child).

    `tier[i]` counts from 0, and is NO_TIER for a variable in none. `intents` maps an intent, which has no parents, to
    its only possible child. Required arcs aside, the `parentless` have no parents and the `childless` no children.
    """

    tier: NDArray[np.int64]
    required: tuple[tuple[int, int], ...] = ()
    forbidden: frozenset[tuple[int, int]] = frozenset()  # Includes the reverse of each required arc.
    intents: Mapping[int, int] = field(default_factory=dict)
    max_parents: int | None = None
    parentless: frozenset[int] = frozenset()
    childless: frozenset[int] = frozenset()

    def allows(self, parent: int, child: int) -> bool:
        return not (
            parent == child
            or (parent, child) in self.forbidden
            or child in self.intents
            or self.intents.get(parent, child) != child
            or NO_TIER < self.tier[child] < self.tier[parent]
            or ((child in self.parentless or parent in self.childless) and (parent, child) not in self.required)
        )

    def may_join(self, a: int, b: int) -> bool:
        return self.allows(a, b) or self.allows(b, a)

    def required_parents(self) -> list[list[int]]:
        """The DAG of the required arcs alone, as each variable's parents."""
        parents: list[list[int]] = [[] for _ in self.tier]
        for parent, child in self.required:
            parents[child].append(parent)
        return parents

    def required_matrix(self) -> NDArray[np.bool_]:
        """By [parent, child], in a new array."""
        required = np.zeros((len(self.tier),) * 2, dtype=bool)
        for arc in self.required:
            required[arc] = True
        return required

    def allowed_matrix(self) -> NDArray[np.bool_]:
        """`allows` for every [parent, child], in a new array."""
        allowed: NDArray[np.bool_] = self.tier[:, None] <= np.where(self.tier == NO_TIER, self.tier.max(), self.tier)
        np.fill_diagonal(allowed, False)
        for intent, target in self.intents.items():
            allowed[intent] &= np.arange(len(allowed)) == target
            allowed[:, intent] = False
        allowed[:, list(self.parentless)] = allowed[list(self.childless)] = False
        for arc in self.forbidden:
            allowed[arc] = False
        for arc in self.required:
            allowed[arc] = True
        return allowed


class Knowledge:
    """What is known about the arcs before the data are seen. Contradictions are refused.

    Args:
        required: The arcs (from, to) that must be present.
        forbidden: The arcs that must be absent.
        tiers: Groups of variables, earliest first. No arc leads to an earlier tier.
        source: Where it came from, for error messages.

    Example:
        >>> known = cdmix.Knowledge(tiers=[["smoke"], ["bronc"]])
        >>> cases = cdmix.simulate("asia", observe=1000)
        >>> print(*cdmix.learn(cases, columns=["smoke", "bronc"], knowledge=known).edges)
        smoke -> bronc
    """

    def __init__(
        self,
        required: Iterable[Sequence[str]] = (),
        forbidden: Iterable[Sequence[str]] = (),
        tiers: Iterable[Iterable[str]] = (),
        source: str = "knowledge",
    ) -> None:
        self.source = source
        with within(source):
            self.required = _arcs(required, "required")
            self.forbidden = _arcs(forbidden, "forbidden")
            self.tiers = _lists(tiers, "tiers", "[[Age, Sex], [Dose], [Outcome]]")
            self._check_agreement()

    def __repr__(self) -> str:
        return f"Knowledge(required={self.required}, forbidden={self.forbidden}, tiers={self.tiers})"

    def __bool__(self) -> bool:
        return bool(self.required or self.forbidden or self.tiers)

    def constraints(self, data: Dataset, max_parents: int | None = None) -> Constraints:
        """This knowledge and the data's intents, checked against the data's variables."""
        if max_parents is not None and not (isinstance(max_parents, Integral) and max_parents >= 0):
            raise InputError(f"`max_parents=` is {max_parents!r}. Give a whole number, 0 or more.")
        with within(self.source):
            lists = [
                [[data.find(name) for name in names] for names in part]
                for part in (self.required, self.forbidden, self.tiers)
            ]
        # Checked again, since two spellings of one name can hide a contradiction.
        known = Knowledge(lists[0], lists[1], lists[2], self.source)
        with within(self.source):
            known._check_required(data.intents, max_parents)
        index = data.index
        tier = np.full(len(index), NO_TIER, dtype=np.int64)
        for number, names in enumerate(known.tiers):
            tier[[index[name] for name in names]] = number
        required = tuple((index[a], index[b]) for a, b in known.required)
        forbidden = frozenset((index[a], index[b]) for a, b in known.forbidden) | {(b, a) for a, b in required}
        for intent, target in data.intents.items():
            if target not in index:  # Its effects would pass through a hidden variable, and no arc could show them.
                raise InputError(
                    f"the intent '{intent}' acts through '{target}', which is left out. Use both, or neither."
                )
        intents = {index[intent]: index[target] for intent, target in data.intents.items()}
        return Constraints(tier, required, forbidden, intents, max_parents)

    def _check_agreement(self) -> None:
        for a, b in sorted(set(self.required) & set(self.forbidden)):
            raise InputError(f"{a} -> {b} is both required and forbidden. Remove it from one list.")
        tier: dict[str, int] = {}
        for number, names in enumerate(self.tiers, 1):
            for name in names:
                if tier.setdefault(name, number) != number:
                    raise InputError(f"'{name}' is in tiers {tier[name]} and {number}. Keep it in one.")
        parents: dict[str, list[str]] = {}
        for a, b in self.required:
            parents.setdefault(b, []).append(a)
        with within("required"):
            order = causal_order(parents)
        # A required path may pass through variables that have no tier, so carry the latest tier along it.
        latest: dict[str, tuple[int, str]] = {}
        for name in order:
            number, cause = max((latest[parent] for parent in parents.get(name, ())), default=(0, name))
            if number > tier.get(name, number):
                raise InputError(
                    f"the required arcs lead from '{cause}', in tier {number}, back to '{name}', in tier {tier[name]}. "
                    "Remove an arc, or change the tiers."
                )
            latest[name] = (tier[name], name) if name in tier else (number, cause)

    def _check_required(self, intents: Mapping[str, str], max_parents: int | None) -> None:
        for a, b in self.required:
            if b in intents:
                raise InputError(f"{a} -> {b} is required, but '{b}' is an intent, which has no causes. Remove it.")
            if intents.get(a, b) != b:
                raise InputError(
                    f"{a} -> {b} is required, but '{a}' is an intent, which acts only on '{intents[a]}'. Remove it."
                )
        for child, count in Counter(b for _, b in self.required).most_common(1):
            if max_parents is not None and count > max_parents:
                raise InputError(
                    f"'{child}' has {count} required parent{'s' * (count > 1)}, but `max_parents=` is {max_parents}. "
                    "Raise it, or require fewer."
                )


def _lists(given: Any, key: str, example: str) -> tuple[tuple[str, ...], ...]:
    def items(value: Any, place: str) -> list[Any]:
        if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
            raise InputError(f"{place} is not a list. Write a list of lists, such as `{key}: {example}`.")
        return list(value)

    lists = []
    for number, entry in enumerate(items(given, f"'{key}'"), 1):
        names = items(entry, f"entry {number} of '{key}'")
        if not all(isinstance(name, str | Integral) for name in names):
            raise InputError(f"entry {number} of '{key}' holds more than names. Write it as in `{key}: {example}`.")
        lists.append(tuple(map(str, names)))
    return tuple(lists)


def _arcs(given: Any, key: str) -> tuple[tuple[str, str], ...]:
    arcs = set()
    for number, names in enumerate(_lists(given, key, "[[Dose, Outcome]]"), 1):
        if len(names) != 2:
            raise InputError(f"entry {number} of '{key}' is [{', '.join(names)}]. Give two names: [from, to].")
        arcs.add((names[0], names[1]))
    return tuple(sorted(arcs))
