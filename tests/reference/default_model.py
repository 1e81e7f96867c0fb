"""The default model's family score from its definition, with scikit-learn for the regression."""

from collections import Counter
from math import hypot, lgamma, log, prod

import numpy as np
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from cdmix.counting.arms import Arms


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
    manipulated, nudged, varied = 0, 0, []
    usual = np.bincount(columns([*base, *shifted])[-1], minlength=sizes[-1])
    for regime in np.flatnonzero(data.set_in[child]):
        own = columns([regime])
        if len(set(own[-1])) > 1:
            arms, margin = Arms.of(np.bincount(own[-1], minlength=sizes[-1]), usual), table(own[-1:], sizes[-1:])
            gain = table(own, sizes) - margin
            manipulated += logsumexp([arms.hard, arms.idle, arms.partial + gain, arms.weakened + gain])
            nudged += arms.soft - margin
            varied.append(regime)

    def regression(apart):
        source = data.regime[np.isin(data.regime, [*base, *apart])]
        source = np.where(np.isin(source, apart), 1 + np.searchsorted(sorted(apart), source), 0)
        doubt = log(20) * (sum(~score.treated[list(parents)]) > 1)
        return additive(columns([*base, *apart]), sizes, source) - doubt + np.log(chances).sum()

    best = natural + manipulated
    if parents and set(parents) <= set(score.additive.members[child]):
        if len(parents) + bool(len(shifted)) > 1:
            best = max(best, regression([*shifted]) + manipulated)
        if varied:
            best = max(best, regression([*shifted, *varied]) + nudged)
    return best - len(parents) * log(len(data.variables))
