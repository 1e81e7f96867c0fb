"""The default model's family score from its definition, with scikit-learn for the regression."""

from collections import Counter
from math import hypot, lgamma, log, prod

import numpy as np
from sklearn.linear_model import LogisticRegression


def joint(cases, cells):
    prior, n = 1 / cells + 0.1 / (1 + cells / 1000), len(cases)
    dirichlet = lgamma(prior * cells) - lgamma(prior * cells + n)
    dirichlet += sum(lgamma(prior + count) - lgamma(prior) for count in Counter(cases).values())
    return dirichlet - n / (2 + n / 1000) * log(hypot(1, cells / (n + 1)))


def table(columns, sizes):
    """The last column given the others."""
    cases = list(zip(*columns, strict=True))
    return joint(cases, prod(sizes)) - joint([case[:-1] for case in cases], prod(sizes[:-1]))


def price(columns, sizes):
    cases = list(zip(*columns, strict=True))
    rows = Counter(case[:-1] for case in cases)
    return sum(n * log(n / rows[case[:-1]]) for case, n in Counter(cases).items()) - table(columns, sizes)


def regressed(child, factors):
    """By [case, state]. Each factor is a column and its number of levels."""
    design = np.hstack([np.eye(size)[column] for column, size in factors])
    return LogisticRegression(alpha=1e-11, tol=1e-9, max_iter=1000).fit(design, child).predict_proba(design)


def additive(columns, sizes, source):
    """Each source has an intercept, and pays what its own table would."""
    child, alone = columns[-1], price(columns[-1:], sizes[-1:])
    factors = list(zip(columns[:-1], sizes, strict=False))
    chances = regressed(child, [*factors, (source, source.max() + 1)])
    parents = sum(price([column, child], [size, sizes[-1]]) - alone for column, size in factors)
    sources = sum(price([child[source == each]], sizes[-1:]) for each in np.unique(source))
    return np.log(chances[np.arange(len(child)), child]).sum() - parents - sources


def family(score, child, parents):
    """Takes from a fitted score only which shifts and additive parents it allows, and their priors."""
    data, members = score.data, [*parents, child]
    sizes, shifted = data.sizes[members].tolist(), np.flatnonzero(score.suspects.marked[child])

    def columns(regimes):
        return list(data.codes[members][:, np.isin(data.regime, regimes)])

    base = [r for r in range(len(data.regimes)) if not data.set_in[child, r] and r not in shifted]
    natural = alone = table(columns(base), sizes)
    chances = score.suspects.chances()[shifted]
    for regime, chance in zip(shifted, chances, strict=True):
        shared = table(columns([*base, regime]), sizes) - alone
        natural += np.logaddexp(log(1 - chance) + shared, log(chance) + table(columns([regime]), sizes))
    if parents and len(parents) + bool(len(shifted)) > 1 and set(parents) <= set(score.additive.members[child]):
        source = data.regime[np.isin(data.regime, [*base, *shifted])]
        source = np.where(np.isin(source, shifted), 1 + np.searchsorted(shifted, source), 0)
        fitted = additive(columns([*base, *shifted]), sizes, source) - log(20) * (
            sum(~score.treated[list(parents)]) > 1
        )
        natural = max(natural, fitted + np.log(chances).sum())
    for regime in np.flatnonzero(data.set_in[child]):
        own = columns([regime])
        if len(set(own[-1])) == sizes[-1]:
            equal, unequal = -len(own[-1]) * log(sizes[-1]), table(own[-1:], sizes[-1:])
            rest = [*base, *shifted]
            moved = unequal + table(columns(rest)[-1:], sizes[-1:]) > table(columns([*rest, regime])[-1:], sizes[-1:])
            soft, hard = 0.02 if equal > unequal and not moved else 0.2, np.logaddexp(equal, unequal) - log(2)
            natural += np.logaddexp(log(1 - soft), log(soft) + table(own, sizes) - hard)
    return natural - len(parents) * log(len(data.variables))
