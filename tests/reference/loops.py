"""Networks with loops, and cases from them, made without cdmix's simulator."""

import networkx as nx
import numpy as np

from cdmix import Dataset


def names_for(size):
    return [f"V{i:04}" for i in range(size)]


def random_weights(random, size, degree=3, acyclic=False):
    """[cause, effect]. Stable under any manipulation."""
    present = random.random((size, size)) < min(degree / (size - 1) / (1 if acyclic else 2), 0.6)
    present = np.triu(present, 1) if acyclic else present & ~np.eye(size, dtype=bool)
    weights = present * random.choice([-1, 1], (size, size)) * random.uniform(0.3, 0.8, (size, size))
    order = random.permutation(size)
    return weights[np.ix_(order, order)] * min(1, 0.9 / max(np.abs(np.linalg.eigvals(np.abs(weights))).max(), 1e-9))


def equilibria(random, weights, observed, each, style="random", hidden=0, targets=None, error=0, skewed=False):
    """Observed cases, and `each` for every set of `targets`, which are single variables unless given.

    A target is "random", "fixed", shifted but otherwise left alone ("soft"), or fixed in "half" of the cases. Under
    "shifted" it is random, in a population with other intercepts, and under "drifting" it is fixed in such a one. It is
    random in half of the cases if "unreliable". A "patchy" knockdown does nothing to every third variable. `hidden`
    causes each act on two variables, and `error` is added to every measurement.
    """
    size, blocks = len(weights), []
    sets = [[], *([[i] for i in range(size)] if targets is None else targets)]
    scales, intercepts = random.uniform(0.5, 1.5, size), random.normal(size=size)
    loadings = np.zeros((hidden, size))
    for row in loadings:
        row[random.choice(size, 2, replace=False)] = 0.8
    usual = intercepts @ np.linalg.inv(np.eye(size) - weights)
    for held in sets:
        count = each if held else observed
        noise = random.exponential(size=(count, size)) - 1 if skewed else random.normal(size=(count, size))
        inputs = intercepts + scales * noise + random.normal(size=(count, hidden)) @ loadings
        if held and style in ("shifted", "drifting"):
            inputs += random.normal(size=size) * (0.3 if style == "shifted" else 0.1)
        cut, forced = weights.copy(), inputs.copy()
        if style in ("soft", "patchy"):
            forced[:, held] -= 3 * (style == "soft" or sum(held) % 3 > 0)
        else:
            cut[:, held] = 0
            fixed = style in ("fixed", "half", "drifting")
            forced[:, held] = usual[held] + (-4 if fixed else 1.5 * random.normal(size=(count, len(held))))
        block = np.linalg.solve(np.eye(size) - cut.T, forced.T).T
        if style in ("half", "unreliable"):
            block[::2] = np.linalg.solve(np.eye(size) - weights.T, inputs[::2].T).T
        blocks.append(block + error * random.normal(size=block.shape))
    return as_data(blocks, sets)


def as_data(blocks, sets):
    names = names_for(blocks[0].shape[1])
    regime = np.repeat(np.arange(len(sets)), list(map(len, blocks)))
    columns = dict(zip(names, np.vstack(blocks).T, strict=True))
    return Dataset(dict.fromkeys(names), columns, [[names[i] for i in held] for held in sets], regime)


def gene_screen(random, size):
    """True arcs, and one knockout and one knockdown of each gene, under saturating kinetics and noisy measurement."""
    popularity = random.pareto(1.2, size) * (random.random(size) < max(0.4, 7 / size)) + 1e-3
    arcs = np.zeros((size, size), bool)
    for gene in range(size):
        chances = popularity * (np.arange(size) != gene)
        arcs[
            random.choice(size, min(random.poisson(1) + (random.random() < 0.85), 5), False, chances / chances.sum()),
            gene,
        ] = True
    half, steep = random.uniform(0.05, 0.9, (size, size)), random.uniform(1, 4, (size, size))
    represses, strength = random.random((size, size)) < 0.45, random.uniform(0.4, 1, (size, size))
    jointly, peak = random.random(size) < 0.5, random.uniform(0.5, 1, size)
    dose = np.vstack([1 - np.eye(size), 1 - np.eye(size) / 2])
    levels, jitter = np.full(dose.shape, 0.5), np.exp(0.07 * random.normal(size=dose.shape))
    cause, effect = np.nonzero(arcs)
    into = np.eye(size)[effect]
    for _ in range(150):
        bound = 1 - 1 / (1 + (levels[:, cause] / half[arcs]) ** steep[arcs])
        factors = 1 - strength[arcs] * np.where(represses[arcs], bound, 1 - bound)
        summed = np.where(arcs.any(axis=0), factors @ into / np.maximum(arcs.sum(axis=0), 1), 1)
        levels += 0.3 * (dose * jitter * peak * np.where(jointly, np.exp(np.log(factors) @ into), summed) - levels)
    seen = np.maximum(levels * np.exp(0.09 * random.normal(size=dose.shape)) + 0.02 * random.normal(size=dose.shape), 0)
    return arcs, as_data(list((seen * (dose > 0))[:, None]), [[gene] for gene in range(size)] * 2)


def separated(arcs, x, y, given):
    """d-separation in any directed graph, by the moral graph of the ancestors (Spirtes 1995). `arcs` is a DiGraph."""
    ancestors = {x, y, *given}.union(*(nx.ancestors(arcs, node) for node in (x, y, *given)))
    moral = nx.moral_graph(arcs.subgraph(ancestors))
    moral.remove_nodes_from(given)
    return not nx.has_path(moral, x, y)
