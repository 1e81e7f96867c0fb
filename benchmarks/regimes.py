"""Ways to test independence on mixed data, by the false and missed edges in PC's skeleton.

python -m benchmarks.regimes [SEEDS]
"""

import sys
from collections import defaultdict

import numpy as np

import cdmix
from cdmix.constraint.skeleton import find_skeleton
from cdmix.data.dataset import Dataset
from cdmix.networks.sampling import draw_cases
from tests.reference.g_squared import g_squared
from tests.reference.oracle import OneAtATime


def as_observed(data: Dataset, rows=slice(None)):
    """The plain test, with the regime as one more variable, the last."""
    codes = dict(zip(data.variables, data.codes[:, rows], strict=True)) | {"~regime": data.regime[rows]}
    return g_squared(Dataset(data.states | {"~regime": list(map(str, data.regimes))}, codes))


class Pooled(OneAtATime):
    def __init__(self, data: Dataset) -> None:
        self.variables, self.test = data.variables, as_observed(data)

    def log_p(self, x, y, given=()):
        return self.test.log_p(x, y, given)


class Stratified(Pooled):
    def log_p(self, x, y, given=()):
        return self.test.log_p(x, y, [*given, len(self.variables)])


class FromEitherSide(OneAtATime):
    """Pools the cases that did not set one end. Independence from either side separates the pair."""

    def __init__(self, data: Dataset) -> None:
        self.variables = data.variables
        self.sides = [as_observed(data, ~data.manipulated(name)) for name in data.variables]

    def log_p(self, x, y, given=()):
        return np.fmax(self.sides[x].log_p(x, y, given), self.sides[y].log_p(x, y, given))


def designs(network, rng) -> dict[str, list]:
    """The (manipulation, cases) of each regime."""
    names = rng.permutation(network.variables).tolist()
    last_states = [{name: network.states[name][-1] for name in names[i : i + 5]} for i in (0, 5, 10)]
    return {
        "5,000 observed, 100 for each variable": [((), 5000), *((name, 100) for name in names)],
        "100 for each variable": [(name, 100) for name in names],
        "2,000 observed, 3 x 2,000 that fix 5 variables": [((), 2000), *((states, 2000) for states in last_states)],
        "500 observed, 2 x 2,000 that randomise 10": [((), 500), (names[:10], 2000), (names[10:20], 2000)],
    }


def main(seeds: int = 3) -> None:
    ways = {"pooled": Pooled, "stratified": Stratified, "either side": FromEitherSide, "cdmix": g_squared}
    errors = defaultdict(list)
    for network in map(cdmix.load_network, ["alarm", "insurance", "child"]):
        truth = {frozenset((cause, effect)) for effect, causes in network.parents.items() for cause in causes}
        for seed in range(seeds):
            for design, groups in designs(network, np.random.default_rng(seed)).items():
                data = draw_cases(network, groups, (), seed)
                for way, make in ways.items():
                    edges = find_skeleton(make(data), 0.01, max_conditioning=3).edges()
                    found = {frozenset(data.variables[end] for end in edge) for edge in edges}
                    errors[design, way].append((len(found - truth), len(truth - found)))
    for (design, way), counts in errors.items():
        print("{:48}{:12} false {:5.1f}  missed {:5.1f}".format(design, way, *np.mean(counts, axis=0)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
