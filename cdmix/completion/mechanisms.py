"""Each variable's dependence on its parents, regime by regime."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cdmix.completion.families import Cases, Family, Linear, Values, can_be_fitted, drawn_family
from cdmix.completion.filling import Filling
from cdmix.runtime.arrays import Floats, Ints

Held = Mapping[int, NDArray[Any]]  # Values to try in place of some variables' own, by [candidate, row].


class Part(NamedTuple):
    """Some rows that share a family."""

    rows: Ints | slice
    parents: list[int]
    may_be_cut: bool = False  # Whether it manipulated the child, which may or may not have freed it from its parents.


class Layout(NamedTuple):
    child: int
    parts: list[Part]
    part_of: Ints | None  # By row, where there are several.

    @classmethod
    def of(cls, filling: Filling, child: int, parents: Sequence[int], regime: Ints, own: Mapping[int, bool]) -> Layout:
        """`own` holds the regimes that have a family to themselves, and says which of those manipulated the child."""
        usable: list[int] = []
        for parent in parents:
            if can_be_fitted(filling.sizes[child], [filling.sizes[i] for i in (*usable, parent)]):
                usable.append(parent)
        if not own:
            return cls(child, [Part(slice(None), usable)], None)
        place = np.zeros(regime.max() + 1, dtype=np.int64)
        place[list(own)] = np.arange(1, len(own) + 1)
        part_of = place[regime]
        shared, *others = np.split(part_of.argsort(kind="stable"), np.bincount(part_of).cumsum()[:-1])
        parts = [Part(shared, usable)]
        for rows, was_set in zip(others, own.values(), strict=True):
            # Nothing could pin down the effect of a parent that the regime never measured with the child.
            known = [parent for parent in usable if measured_together(filling, rows, (parent, child))]
            parts.append(Part(rows, known, was_set))
        return cls(child, parts, part_of)

    @property
    def members(self) -> list[int]:
        return [self.child, *self.parts[0].parents]


def measured_together(filling: Filling, rows: Ints, variables: Collection[int]) -> bool:
    return not np.any([filling.gaps[i][rows] for i in variables if i in filling.gaps] or False, axis=0).all()


class Mechanism:
    """A layout, with parameters drawn given the present filling."""

    def __init__(self, filling: Filling, layout: Layout, rng: Generator) -> None:
        self.layout, self._columns = layout, filling.columns
        self._fits = [self._drawn(filling, part, rng) for part in layout.parts]

    def log_density(self, rows: Ints, held: Held) -> Floats:
        return self._by_part(rows, held, lambda family, child, parents: family.log_density(child, parents))

    def proposed(self, rows: Ints, noise: Floats) -> Floats:
        """Values of a continuous child given its parents, from standard normal `noise` by [candidate, row]."""

        def value(family: Family, child: Floats, parents: Values) -> Floats:
            assert isinstance(family, Linear)
            return family.mean(parents) + family.noise * child

        return self._by_part(rows, {self.layout.child: noise}, value)

    def _drawn(self, filling: Filling, part: Part, rng: Generator) -> tuple[Family, list[int]]:
        child, sizes = self.layout.child, filling.sizes
        own, *parents = (filling.columns[i][part.rows] for i in (child, *part.parents))
        cases = Cases(own, parents, filling.weights[part.rows], sizes[child], [sizes[i] for i in part.parents])
        fits: list[tuple[Family, list[int]]] = []
        if part.may_be_cut or not len(own):
            fits.append((drawn_family(cases.given([]), rng), []))
        if len(own) and (part.parents or not fits):
            fits.append((drawn_family(cases, rng), part.parents))
        return max(fits, key=lambda fit: fit[0].bic)

    def _by_part(self, rows: Ints, held: Held, ask: Callable[[Family, NDArray[Any], Values], Floats]) -> Floats:
        child, _, part_of = self.layout
        values = {i: held[i] if i in held else self._columns[i].take(rows) for i in self.layout.members}
        if part_of is None:
            family, parents = self._fits[0]
            return ask(family, values[child], [values[i] for i in parents])
        answer, places = np.empty(np.broadcast_shapes(rows.shape, *map(np.shape, values.values()))), part_of[rows]
        for place in np.flatnonzero(np.bincount(places)).tolist():
            (family, parents), inside = self._fits[place], np.flatnonzero(places == place)
            own, *others = (
                values[i].take(inside, axis=-1) if values[i].shape[-1] == len(rows) else values[i]
                for i in (child, *parents)
            )
            answer[..., inside] = ask(family, own, others)
        return answer
