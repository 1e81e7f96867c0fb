"""Adding the doubts up, to rank experiments or to pick a set of them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cdmix.effects.planning.doubts import Doubt
from cdmix.effects.planning.evidence import Cases
from cdmix.effects.planning.forecast import OBSERVE, Forecast, Targets
from cdmix.runtime.progress import Progress, equal_stage, no_progress, stage

EXPLAINED = 10  # The best experiments of a ranking, for which the cases needed are found.

_DECIMALS = 6  # Later digits of a gain may be rounding error.
_MOST_WORLDS = 2000

Settles = dict[tuple[int, int], int]  # The cases needed for each pair of variables.


class Effort(NamedTuple):
    runs: int  # Worlds times the square of a doubt's variables, summed over the doubts.
    fewest_worlds: int
    explains: bool


NORMAL, QUICK = Effort(50_000, 48, True), Effort(5_000, 24, False)


class Choice(NamedTuple):
    targets: Targets
    gain: float
    settles: Settles | None = None


class Planner:
    """`candidates` start with OBSERVE, and ties go to the earliest."""

    def __init__(
        self, doubts: Sequence[Doubt], cases: Cases, candidates: Sequence[Targets], size: int, effort: Effort, seed: int
    ) -> None:
        self._candidates, self._size, self._explains = candidates, size, effort.explains
        work = sum(len(doubt.variables) ** 2 for doubt in doubts)
        worlds = min(max(effort.runs // max(work, 1), effort.fewest_worlds), _MOST_WORLDS)
        self._forecasts = [Forecast(doubt, cases, worlds, (seed, number)) for number, doubt in enumerate(doubts)]
        setting = defaultdict(list)
        for place, targets in enumerate(candidates):
            for variable in targets:
                setting[variable].append(place)
        self._touching = [sorted({i for variable in doubt.variables for i in setting[variable]}) for doubt in doubts]

    def ranking(self, progress: Progress) -> list[Choice]:
        """Every candidate, best first."""
        choices = self._ranked(stage(progress, 0, 0.5))
        return self._explained(choices[:EXPLAINED], stage(progress, 0.5, 1)) + choices[EXPLAINED:]

    def sequence(self, length: int, progress: Progress) -> list[Choice]:
        """Different candidates, each the best once those before it have been made."""
        chosen: dict[Targets, Choice] = {}
        for step in range(min(length, len(self._candidates))):
            ranked = self._ranked(equal_stage(progress, step, length))
            best = next(choice for choice in ranked if choice.targets not in chosen)
            chosen[best.targets] = self._explained([best], no_progress)[0]
            for forecast in self._forecasts:
                forecast.make(best.targets)
        return list(chosen.values())

    def _ranked(self, progress: Progress) -> list[Choice]:
        totals = np.zeros(len(self._candidates))
        for done, (forecast, touching) in enumerate(zip(self._forecasts, self._touching, strict=True), 1):
            designs = [self._candidates[place] & forecast.variables for place in touching]
            gains = forecast.gains(list(dict.fromkeys([OBSERVE, *designs])), self._size)
            totals += gains[OBSERVE]
            totals[touching] += [gains[design] - gains[OBSERVE] for design in designs]
            progress(done, len(self._forecasts))
        totals = np.where(totals > 0, totals, 0).round(_DECIMALS)
        return sorted(map(Choice, self._candidates, totals.tolist(), strict=True), key=lambda choice: -choice.gain)

    def _explained(self, choices: Sequence[Choice], progress: Progress) -> list[Choice]:
        """With what each settles. A manipulation is credited only with what it settles sooner than observing."""
        if not self._explains:
            return list(choices)
        settles: dict[Targets, Settles] = {choice.targets: {} for choice in choices}
        for done, forecast in enumerate(self._forecasts, 1):
            if concerned := [targets for targets in settles if targets == OBSERVE or targets & forecast.variables]:
                designs = list(dict.fromkeys([OBSERVE, *(targets & forecast.variables for targets in concerned)]))
                needed = dict(zip(designs, forecast.cases_needed(designs, self._size).tolist(), strict=True))
                for targets in concerned:
                    own = needed[targets & forecast.variables]
                    for question, cases, observing in zip(forecast.doubt.questions, own, needed[OBSERVE], strict=True):
                        if 0 < cases < (observing if targets and not forecast.doubt.relation else math.inf):
                            settles[targets][question] = int(cases)
            progress(done, len(self._forecasts))
        return [choice._replace(settles=settles[choice.targets]) for choice in choices]
