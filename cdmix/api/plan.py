"""Which experiment should come next?"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from cdmix.api.learn import learn
from cdmix.api.learn_methods import PLAN_METHODS
from cdmix.api.plan_result import Experiment, Plan, Relation
from cdmix.api.provenance import provenance
from cdmix.completion.samples import VOTERS, complete_samples, sample_notes, with_settings
from cdmix.data.dataset import Dataset
from cdmix.effects.planning.beliefs import BACKWARD, FORWARD, NEITHER, Beliefs, entropy
from cdmix.effects.planning.choice import NORMAL, QUICK, Choice, Planner
from cdmix.effects.planning.doubts import graph_doubts, relation_doubts
from cdmix.effects.planning.evidence import Cases
from cdmix.effects.planning.forecast import OBSERVE, SETTLED, Targets
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.sample import GraphSample
from cdmix.graphs.settings import Settings, chosen_model
from cdmix.io.data import Source, read_for
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.posteriors.exact.average import exact_average
from cdmix.posteriors.exact.effort import MOST_FOR_A_QUICK_SUM
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name
from cdmix.runtime.progress import Progress, no_progress, stage
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count
from cdmix.scores.design import design_notes, designed
from cdmix.search.models import local_score

_MOST_FOR_POSTERIOR = 100
_FROM_CLASS = "The edges of the best graph were taken as right, so only their directions were in doubt."


def plan(
    data: Source,
    *,
    cases: int = 100,
    candidates: str | Iterable[str | Iterable[str]] | None = None,
    experiments: int | None = None,
    x: str | None = None,
    y: str | None = None,
    method: str = "auto",
    quick: bool = False,
    model: str = "default",
    structure_prior: str | None = None,
    ess: float | None = 1,
    max_parents: int | None = None,
    knowledge: KnowledgeSource = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Plan:
    """Rank experiments, and further observation, by the information that they are expected to give about the graph.

    Parameters:
        data: The cases so far: a Dataset, or anything that `read` takes with these `options`.
        cases: The number of new cases in each experiment.
        candidates: What can be randomised, by default any one variable. `"A;B"` randomises both in the same cases.
        experiments: Pick this many that add most to each other, in place of ranking them all.
        x, y: Seek information only about whether X causes Y, Y causes X, or neither.
        method: `posterior` doubts every arc. `class` doubts only the directions that `learn` leaves open, and `auto`
            uses it on over 100 variables.
        quick: Give rougher gains, and do not work out what each experiment settles.

    The other keywords are those of `posterior`.

    Returns:
        A Plan. Its `experiments` is a DataFrame, best first, with `targets` (empty for observing), `gain` in bits,
        `settles` and `cases_needed`.

    Example:
        >>> import cdmix
        >>> cases = cdmix.simulate("child", observe=2000)
        >>> cdmix.plan(cases, cases=50).experiments.targets[0]
        'Disease'
    """
    method = find_name(str(method), PLAN_METHODS, "a method")
    model, structure_prior = chosen_model(model, structure_prior)
    check_settings(cases=cases, experiments=experiments, ess=ess, seed=seed)
    if (x is None) != (y is None):
        raise InputError("a relation needs two variables. Name both X and Y, or neither.")
    size, seed, threads = int(cases or 100), int(seed or 0), thread_count(jobs)
    known, data = read_knowledge(knowledge), read_for(model, data, **options)
    asked = None if x is None else _pair(data, str(x), str(y))
    targets = _candidates(data, candidates)
    settings = Settings(
        known.constraints(data, max_parents), model, structure_prior, ess or 1, seed=seed, threads=threads
    )
    if method == "auto":
        method = "posterior" if len(data.variables) <= _MOST_FOR_POSTERIOR else "class"
    samples = list(complete_samples(data, settings, "estimates", 1 if method == "class" else VOTERS))
    settings = replace(settings, constraints=designed(settings.constraints, samples[0], model))
    believing = replace(settings, progress=stage(progress, 0, 0.5))
    beliefs, notes = (
        _class_beliefs(data, believing, known, quick)
        if method == "class"
        else _posterior_beliefs(samples, believing, quick)
    )
    notes += sample_notes(data)
    doubts = relation_doubts(beliefs, *asked) if asked else graph_doubts(beliefs)
    so_far = Cases(samples[0], settings.ess, trusting=method == "class")
    planner = Planner(doubts, so_far, targets, size, QUICK if quick else NORMAL, seed)
    report = stage(progress, 0.5, 1)
    choices = planner.sequence(experiments, report) if experiments else planner.ranking(report)
    if asked:
        shares = np.bincount(beliefs.relation(*asked), minlength=3) / len(beliefs.states)
        relation, unsettled, uncertainty = _question(data, asked, shares), [], entropy(shares)
    else:
        relation, uncertainty = None, sum(entropy(doubt.prior) for doubt in doubts)
        places = [i for i in np.argsort(beliefs.shares.max(axis=1), kind="stable") if beliefs.shares[i].max() < SETTLED]
        unsettled = [_question(data, beliefs.pairs[i], beliefs.shares[i]) for i in places]
    rows = tuple(_experiment(data, choice) for choice in choices)
    record = provenance(method, settings, ("structure_prior", "ess", "max_parents"), known)
    record["settings"]["quick"] = bool(quick)
    return Plan(
        rows, size, bool(experiments), abs(round(float(uncertainty), 6)), tuple(unsettled), relation, notes, record
    )


def _posterior_beliefs(samples: list[Dataset], settings: Settings, quick: bool) -> tuple[Beliefs, tuple[str, ...]]:
    drawn = []
    for data, own in with_settings(iter(samples), settings, len(samples)):
        score = local_score(data, own)
        if len(data.variables) <= MOST_FOR_A_QUICK_SUM:
            graphs = exact_average(score, own, 1000 if quick else 5000)[1]
        else:
            from cdmix.posteriors.mcmc import sample_graphs

            graphs = sample_graphs(score, own, "low")
        drawn.append(graphs.parents[:: len(samples)])
    graphs = GraphSample(np.concatenate(drawn))
    return Beliefs.of_sample(graphs), (*design_notes(settings.constraints, data), *score.notes)


def _class_beliefs(data: Dataset, settings: Settings, known: Knowledge, quick: bool) -> tuple[Beliefs, tuple[str, ...]]:
    names = "model", "structure_prior", "ess", "max_parents", "seed", "progress"
    shared = {name: getattr(settings, name) for name in names}
    graph = learn(data, method="tabu" if quick else "auto", knowledge=known, jobs=settings.threads, **shared)
    beliefs = Beliefs.of_class(graph, 200 if quick else 500, settings.seed)
    return beliefs, (_FROM_CLASS, *design_notes(settings.constraints, data))


def _pair(data: Dataset, x: str, y: str) -> tuple[int, int]:
    x, y = data.find_pair(x, y)
    return data.index[x], data.index[y]


def _candidates(data: Dataset, given: str | Iterable[str | Iterable[str]] | None) -> list[Targets]:
    """Observing, and then each experiment once, in the order of the names."""
    if given is None:
        given = [[name] for name in data.variables if name not in data.intents]
    found = set()
    for entry in _split(data, given, ","):
        names = [data.find(str(name)) for name in _split(data, entry, ";")]
        for intent in sorted(data.intents.keys() & names):
            raise InputError(f"'{intent}' is an intent. In `candidates=`, name its variable, '{data.intents[intent]}'.")
        found.add(frozenset(data.index[name] for name in names))
    return sorted(found | {OBSERVE}, key=lambda targets: (len(targets), sorted(targets)))


def _split(data: Dataset, names: Any, mark: str) -> Iterable[Any]:
    if isinstance(names, str):
        return [names] if names in data.index else filter(str.strip, names.split(mark))
    return names if isinstance(names, Iterable) else [names]


def _question(data: Dataset, pair: Iterable[int], shares: Floats) -> Relation:
    x, y = (data.variables[i] for i in pair)
    return Relation(x, y, *shares[[FORWARD, BACKWARD, NEITHER]].round(6).tolist())


def _experiment(data: Dataset, choice: Choice) -> Experiment:
    names, settles = data.variables, choice.settles
    ordered = sorted((settles or {}).items(), key=lambda item: item[::-1])
    named = None if settles is None else {(names[a], names[b]): cases for (a, b), cases in ordered}
    return Experiment(tuple(names[i] for i in sorted(choice.targets)), choice.gain, named)
