"""MCMC's time and accuracy.

python benchmarks/mcmc.py [two_runs [NETWORK:CASES ...] | exact [NETWORK:CASES ...] | low_effort]
With no arguments it runs `two_runs`.
"""

import time
from dataclasses import replace

import numpy as np
from inputs import real_data, real_file
from parts import header, row, run

import cdmix
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import Settings
from cdmix.networks.sampling import draw_cases
from cdmix.posteriors.mcmc import sample_graphs
from cdmix.search.models import local_score

WHOLE = ["alarm:5000", "alarm:200", "alarm:50000", "insurance:5000", "barley:5000", "hepar2:5000"]
SIXTEEN = ["sachs:5400", "alarm:100", "alarm:500", "alarm:5000"]


def draw(network, cases, mixed, seed=0, names=None):
    """Mixed cases are half observed, and half spread over ten randomised variables."""
    targets = np.random.default_rng(seed).choice(names or network.variables, 10, replace=False).tolist()
    groups = [((), cases // 2), *((name, cases // 20) for name in targets)] if mixed else [((), cases)]
    return draw_cases(network, groups, (), seed).select(names or network.variables)


def gaps(first, second):
    return [(getattr(first, kind) - getattr(second, kind)).abs().max(axis=None) for kind in ("arcs", "paths")]


def two_runs(*jobs):
    """`cdmix.posterior` on mixed cases in memory, on one thread, with two seeds."""
    header("MCMC, one thread", "variables", "cases", "seconds a run", "largest gap: arcs", "paths", "arcs marked")
    for name, cases in (job.split(":") for job in jobs or WHOLE):
        data = draw(cdmix.load_network(name), int(cases), mixed=True)
        cdmix.posterior(data.select(data.variables[:2]), method="mcmc")  # So that no timing includes compiling.
        started = time.process_time()
        first, second = (cdmix.posterior(data, method="mcmc", seed=seed, jobs=1) for seed in (1, 2))
        seconds = (time.process_time() - started) / 2
        marked = (first.graphs.doubtful_arcs | second.graphs.doubtful_arcs).sum()
        row(name.upper(), len(data.variables), f"{data.cases:,}", f"{seconds:.1f}", *gaps(first, second), marked)


def sixteen_variables(name, cases):
    """Neighbours in the causal order are closely linked, which makes them harder than a random choice."""
    if name == "sachs":
        return [real_data("Sachs")] * 4 if real_file("Sachs") else []
    network = cdmix.load_network(name)
    starts = (len(network.order) - 16) * np.array([3, 3, 2, 1]) // 3
    return [draw(network, cases, i % 2, 10 + i, list(network.order[at : at + 16])) for i, at in enumerate(starts)]


def exact(*jobs):
    header("data", "cases", "largest error in four runs: arcs", "paths")
    for name, cases in (job.split(":") for job in jobs or SIXTEEN):
        errors = [
            gaps(*(cdmix.posterior(data, method=method, seed=seed, jobs=1) for method in ("exact", "mcmc")))
            for seed, data in enumerate(sixteen_variables(name, int(cases)))
        ]
        if errors:
            row("Sachs" if name == "sachs" else f"16 of {name.upper()}", f"{int(cases):,}", *np.max(errors, axis=0))


def low_effort():
    """The short runs that studies make, against full ones."""
    header("cases of ALARM", "mean path error", "largest")
    alarm = cdmix.load_network("alarm")
    for cases in 0, 20, 100, 300, 1000:
        data = draw(alarm, cases, mixed=True)
        settings = Settings(Knowledge().constraints(data), structure_prior="sparse")
        score = local_score(data, settings)
        short = sample_graphs(score, replace(settings, seed=1), effort="low")
        errors = np.abs(short.paths - sample_graphs(score, settings).paths)
        row(f"{cases:,}", errors.mean(), errors.max())


if __name__ == "__main__":
    run([two_runs], [exact, low_effort])
