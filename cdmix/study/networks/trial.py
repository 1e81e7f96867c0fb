"""One replicate of one row: a method learns from each data set of the grid."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from cdmix.api.learn import learn
from cdmix.api.posterior import posterior
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, one_or_more
from cdmix.study.nesting import grid_data
from cdmix.study.networks.cases import AnyNetwork, Population, complete_cases, joined
from cdmix.study.networks.choices import LEARNERS, POLICIES, Choice
from cdmix.study.networks.config import Flaws, NetworksConfig
from cdmix.study.networks.measures import Judge, Verdict
from cdmix.study.networks.policies import OWN_POLICIES
from cdmix.study.networks.user_code import FAILURES, SEEDS, Caller, UserFunction, described
from cdmix.study.seeds import seed_for

# The keywords that a user's function gets, if it names them.
OFFERED_TO_LEARNERS = ("seed",)
OFFERED_TO_POLICIES = ("seed", "graph", "candidates", "cases")

OBSERVE = "(observed)"


class Cell(NamedTuple):
    """What came of one data set."""

    measures: dict[str, float]
    calibration: Floats | None = None
    error: str = ""
    experiments: str = ""  # Those that a policy chose since the last m.


@dataclass(frozen=True)
class Trial:
    config: NetworksConfig
    network: AnyNetwork
    flaws: Flaws
    method: Choice | UserFunction
    policy: Choice | UserFunction | None

    def run(self, replicate: int) -> list[Cell]:
        """For each n, and then each m."""
        config, population = self.config, Population(self.config, self.network, self.flaws, replicate)
        attempt = partial(_attempt, partial(self._learner(), seed=population.seed), Judge(population))
        if self.policy:
            policy = self._loaded_policy(self.policy)
            observed = population.draw([((), config.n[-1])], population.seed)
            starts = grid_data(observed, [], [0], config.n)
            return [cell for data in starts for cell in self._sequence(data, population, attempt, policy)]
        each = -(-config.m[-1] // len(population.targets))
        experiments = [((name,), each) for name in population.targets]
        cases = population.draw([((), config.n[-1]), *experiments], population.seed)
        return [_cell(attempt(data)) for data in grid_data(cases, population.targets, config.m, config.n)]

    def _learner(self) -> Callable[..., Any]:
        if isinstance(self.method, UserFunction):
            users = self.method.loaded()
            return lambda data, seed: users(data, seed=seed % SEEDS)
        name, own, _ = self.method
        shared = {key: getattr(self.config, key) for key in ("model", "ess", "alpha") if key in LEARNERS[name]}
        settings = shared | own
        function: Callable[..., Any] = posterior if name == "posterior" else partial(learn, method=name)
        method = partial(function, jobs=1, **settings)
        if settings["model"] == "paper":  # Left to itself, it would refuse to lose most of the cases.
            return lambda data, seed: method(complete_cases(data), seed=seed)
        return method

    def _loaded_policy(self, policy: Choice | UserFunction) -> Caller:
        if isinstance(policy, UserFunction):
            return policy.loaded()
        shared = {"model": self.config.model} if "model" in POLICIES[policy.name] else {}
        return Caller(OWN_POLICIES[policy.name], shared | policy.settings)

    def _sequence(
        self,
        data: Dataset,
        population: Population,
        attempt: Callable[[Dataset], Verdict | str],
        policy: Caller,
    ) -> Iterator[Cell]:
        """Two policies that make the same experiment get the same cases from it."""
        sizes, step, candidates = list(self.config.m), self.config.experiment_size, sorted(population.targets)
        times: Counter[tuple[str, ...]] = Counter()
        chosen: list[str] = []
        for spent in range(0, sizes[-1] + 1, step):
            found = attempt(data) if spent == sizes[0] or policy.names("graph") else ""
            if spent == sizes[0]:
                yield _cell(found)._replace(experiments=" | ".join(chosen))
                sizes, chosen = sizes[1:], []
            if not sizes or (isinstance(found, str) and policy.names("graph")):
                yield from [_cell(found)] * len(sizes)
                return
            try:
                seed, graph = (
                    seed_for(population.seed, "policy", spent),
                    None if isinstance(found, str) else found.graph,
                )
                answer = policy(data, seed=seed % SEEDS, graph=graph, candidates=list(candidates), cases=step)
                targets = _targets(answer, candidates)
                cases = population.draw([(targets, step)], seed_for(population.seed, times[targets], *targets))
            except FAILURES as error:
                yield from [_cell(f"The policy failed. {described(error)}")] * len(sizes)
                return
            times[targets] += 1
            data = joined(data, cases)
            chosen.append(";".join(targets) or OBSERVE)


def _attempt(learner: Callable[[Dataset], Any], judge: Judge, data: Dataset) -> Verdict | str:
    """The verdict, or what went wrong."""
    try:
        return judge.verdict(learner(data), data.targets)
    except FAILURES as error:
        return described(error)


def _cell(found: Verdict | str) -> Cell:
    return Cell({}, error=found) if isinstance(found, str) else Cell(found.measures, found.calibration)


def _targets(answer: Any, candidates: list[str]) -> tuple[str, ...]:
    if not isinstance(answer, Iterable):
        raise InputError(f"it returned {answer!r}. Return a name, a list of names, or [] to observe.")
    names = one_or_more(answer)
    return tuple(sorted({find_name(str(name), candidates, "one of the targets") for name in names}))
