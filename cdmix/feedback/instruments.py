"""What the experiments alone say of an equation, which hidden causes cannot change (Hyttinen, Eberhardt & Hoyer 2012).

Where a variable was set, it is independent of every other equation's noise. That is one linear constraint on each
equation. The likelihood uses far more of the data, but assumes that the noises are independent of each other too.
"""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import csr_array

from cdmix.feedback.equation import Equation
from cdmix.feedback.rows import Rows
from cdmix.runtime.arrays import Floats


class Doses:
    """How far from its usual value each [variable, row] was set, and 0 where it was not."""

    def __init__(self, rows: Rows) -> None:
        row, variable = rows.setting.tocoo().coords
        values, root, place = rows.values[variable, row], rows.root[row], (variable, rows.batch[row])
        sums, cases = np.zeros((2, len(rows.values), len(rows.batch_cases)))
        np.add.at(sums, place, root * values)
        np.add.at(cases, place, root**2)
        left = rows.batch_cases - cases
        usual = -sums / np.where(left > 0.5, left, np.inf)
        self.sizes = csr_array((values - root * usual[place], (variable, row)), rows.values.shape)
        self.squares = self.sizes.power(2)
        self.intercepts = csr_array((rows.root, (np.arange(len(rows.root)), rows.batch)))
        self.intercepts.eliminate_zeros()


class Instruments:
    """The doses in the rows that left one equation alone. `strength` is their length, or 0 if there are none."""

    def __init__(self, doses: Doses, equation: Equation) -> None:
        self.equation, self._doses, rows = equation, doses, equation.rows
        self._kept = np.ones(len(rows.root))
        self._kept[rows.rows_setting(equation.child)] = 0
        cases = np.maximum(doses.intercepts.T @ (rows.root * self._kept), 1)
        self._batch_means = (doses.sizes @ doses.intercepts.multiply(self._kept[:, None])).toarray() / cases
        squares = doses.squares @ self._kept - self._batch_means**2 @ cases
        self.strength: Floats = np.sqrt(np.where(squares > 1e-6, squares, 0))
        self._moments: dict[int, Floats] = {}

    def moments(self, members: Sequence[int]) -> Floats:
        """[variable, member]. Times a true equation's contrast, each row is as noisy as that equation."""
        for i in set(members) - self._moments.keys():
            values = self.equation.rows.values[i] * self._kept
            products = self._doses.sizes @ values - self._batch_means @ (values @ self._doses.intercepts)
            self._moments[i] = products / np.where(self.strength > 0, self.strength, np.inf)
        return np.column_stack([self._moments[i] for i in members])

    def misfit(self, parents: Sequence[int], weights: Floats) -> Floats:
        """The effect of each variable on the child that these weights do not account for, in standard errors."""
        contrast = np.append(1, -weights) / np.sqrt(self.equation.noise(parents, weights))
        return np.asarray(self.moments([self.equation.child, *parents]) @ contrast)

    def solved(self, parents: list[int], by_experiment: Collection[int], response: Floats) -> tuple[Floats, Floats]:
        """The weights that meet one constraint for each parent, and their squares in standard errors.

        A parent that is not estimated `by_experiment` keeps the likelihood's constraint, whose instrument is the parent
        less what the child did to it.
        """
        family = [self.equation.child, *parents]
        mixing = np.column_stack([-response[parents], np.eye(len(parents))])
        constraints = mixing @ self.equation.products(family)[:, family]
        covariance = constraints @ mixing.T
        places = [k for k, i in enumerate(parents) if i in by_experiment]
        own = self.moments(family)[[parents[k] for k in places]]
        constraints[places], covariance[places], covariance[:, places] = own, own @ mixing.T, mixing @ own.T
        covariance[np.ix_(places, places)] = np.eye(len(places))
        inverse = np.linalg.pinv(constraints[:, 1:])
        weights = inverse @ constraints[:, 0]
        variances = np.abs((inverse @ covariance @ inverse.T).diagonal()) * self.equation.noise(parents, weights)
        return weights, weights**2 / np.maximum(variances, 1e-300)
