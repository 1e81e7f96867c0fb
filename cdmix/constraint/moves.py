"""Which variables move when an experiment acts on its one target."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cdmix.constraint.ancestry import sole_target
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.arrays import Floats, Mask

_MOVED_FAR = -200  # The log p-value of a move so plain that an effect a fifth of its size would show.


class Moves:
    """Each mask is over `ys`, and nothing is tested until it is asked for.

    Where x moves, its effects move too, and its causes do not. A trial is its own control, so its moves prove nothing.
    """

    def __init__(self, test: IndependenceTest, x: int, ys: Sequence[int], alpha: float) -> None:
        self._test, self._x, self._ys, self._log_alpha = test, x, ys, math.log(alpha)
        self.is_trial = test.variables[x] in test.balanced

    @cached_property
    def _log_ps(self) -> Floats:
        """By [experiment, x and then each y]."""
        test, nodes = self._test, [self._x, *self._ys]
        contexts = enumerate(test.contexts, len(test.variables))
        log_ps = [test.log_ps(node, nodes) for node, context in contexts if sole_target(test, context) == self._x]
        return np.reshape(log_ps, (-1, len(nodes)))

    @cached_property
    def _moved(self) -> Mask:
        return np.asarray((self._log_ps <= self._log_alpha - math.log(max(len(self._log_ps), 1))).any(axis=0))

    @property
    def shifted(self) -> Mask:
        return self._moved[1:]

    @property
    def followed(self) -> Mask:
        """Those that moved with x."""
        return self.shifted if self._drove else np.zeros(len(self._ys), bool)

    @property
    def stayed(self) -> Mask:
        """Those that were not seen to move, though x did. A knockdown may depend on such a cause as much as ever."""
        return ~self.shifted if self._drove else np.zeros(len(self._ys), bool)

    @property
    def plainly_stayed(self) -> Mask:
        if not self._drove:
            return self.stayed
        far = self._log_ps[self._log_ps[:, 0] <= _MOVED_FAR, 1:]
        return np.asarray(self.stayed & (far > self._log_alpha).any(axis=0))

    @property
    def _drove(self) -> bool:
        return not self.is_trial and bool(self._moved[0])
