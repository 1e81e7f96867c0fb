"""Equation 8 by counting rows one at a time, and random data to check fast code on."""

from collections import Counter
from math import lgamma, prod

import numpy as np

from cdmix.data.dataset import Dataset


def family_score(data, child, parents, ess=1):
    cells, rows = Counter(), Counter()
    columns = [data.codes[data.index[name]].tolist() for name in (*parents, child)]
    for row, case in enumerate(zip(*columns, strict=True)):
        if child not in data.regimes[data.regime[row]].targets:
            weight = 1 if data.weights is None else int(data.weights[row])
            cells[case] += weight
            rows[case[:-1]] += weight
    row_prior = ess / prod(len(data.states[name]) for name in parents)
    cell_prior = row_prior / len(data.states[child])
    return sum(lgamma(row_prior) - lgamma(row_prior + n) for n in rows.values()) + sum(
        lgamma(cell_prior + n) - lgamma(cell_prior) for n in cells.values()
    )


def random_data(rng, variables, rows, most_states=4, weighted=False, regimes=3):
    """Skewed, dependent columns, with some states unseen and some rows manipulated."""
    names = [f"V{i:02}" for i in range(variables)]
    states, codes = {}, {}
    for i, name in enumerate(names):
        size = int(rng.integers(1, most_states + 1))
        own = rng.choice(size, rows, p=rng.dirichlet(np.ones(size)))
        inherited = sum(codes[names[j]] for j in rng.integers(i, size=2)) % size if i else own
        states[name], codes[name] = list(map(str, range(size))), np.where(rng.random(rows) < 0.5, inherited, own)
    targets = [[], *([name for name in names if rng.random() < 0.2] for _ in range(regimes))]
    weights = rng.integers(rng.choice([3, 5000]), size=rows) if weighted else None
    return Dataset(states, codes, targets, rng.integers(len(targets), size=rows), weights)
