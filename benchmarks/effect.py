"""`effect`: its speed and accuracy beside DoubleML, the coverage of its intervals, and what it gains from a cohort.

PEER_PYTHON names a Python that has doubleml. `python benchmarks/effect.py PART` runs one part.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from parts import header, row, run
from peers import PEER_PYTHON, installed
from timing import CDMIX, process_cost

import cdmix
from cdmix.effects.estimation.borrowing import pull
from tests.reference.studies import SETTINGS, World, true_effect, true_means

PEER = Path(__file__).with_name("effect_peer.py")


def analysed(world, seed):
    return cdmix.effect(world.draw(seed), "T", "Y", adjust=world.names if world.named else None, jobs=1)


def rmse(estimates, world):
    return float(np.sqrt(np.mean((np.array(estimates) - true_effect(world)) ** 2)))


def speed(sizes="2000,1000000"):
    """The CPU time of one call on a DataFrame, the whole command's time from a file, and the errors."""
    calls, commands, errors = [], [], []
    for rows in map(int, sizes.split(",")):
        for continuous in (False, True):
            world, seeds = World(cohort=rows, covariates=8, continuous=continuous), range(50 if rows < 10**5 else 1)
            with tempfile.TemporaryDirectory() as folder:
                paths, estimates, seconds = [Path(folder, f"{seed}.csv") for seed in seeds], [], []
                for seed, path in zip(seeds, paths, strict=True):
                    frame = world.draw(seed).drop(columns="manipulated").round(5)
                    frame.to_csv(path, index=False)
                    cdmix.effect(frame.head(500), "T", "Y", adjust=world.names)
                    started = time.process_time()
                    estimates.append(cdmix.effect(frame, "T", "Y", adjust=world.names).estimate)
                    seconds.append(time.process_time() - started)
                words = "effect", paths[0], "-x", "T", "-y", "Y", "--adjust", ",".join(world.names)
                found = [[np.median(seconds)], [process_cost(CDMIX, *words).seconds], [rmse(estimates, world)]]
                if installed("doubleml"):
                    peer = json.loads(subprocess.check_output([PEER_PYTHON, PEER, *paths]))
                    script = process_cost(PEER_PYTHON, PEER, paths[0]).seconds
                    for own, theirs in zip(
                        found, (np.median(peer["seconds"]), script, rmse(peer["estimates"], world)), strict=True
                    ):
                        own += [theirs, theirs / own[0]]
            for table, cells in zip((calls, commands, errors), found, strict=True):
                table.append(("continuous" if continuous else "binary", f"{rows:,}", *(f"{x:.3g}" for x in cells)))
    for what, table in ("call, s", calls), ("command, s", commands), ("RMSE", errors):
        header("outcome", "rows", f"cdmix {what}", f"DoubleML {what}", "ratio")
        for cells in table:
            row(*cells)


def coverage(seeds="200", containing=""):
    header("setting", "95% intervals that cover", "bias", "RMSE", "mean width")
    for name, world in SETTINGS.items():
        if containing in name:
            found, truth = [analysed(world, 1000 + seed) for seed in range(int(seeds))], true_effect(world)
            estimates, (low, high) = [one.estimate for one in found], np.array([one.interval for one in found]).T
            covered = f"{np.mean((low <= truth) & (truth <= high)):.1%}"
            row(name, covered, float(np.mean(estimates) - truth), rmse(estimates, world), float(np.mean(high - low)))


def predictions(seeds="200"):
    """`predict` with T set to each state in turn. A cohort's tiers are given."""
    header("setting", "95% intervals that cover")
    for name in "plain trial", "measured confounding", "trial and strongly confounded cohort":
        world, covered = SETTINGS[name], 0
        known = {"tiers": [world.names, ["T"], ["Y"]]} if world.named else None
        for seed in range(int(seeds)):
            found = cdmix.predict(world.draw(1000 + seed), "Y", do={"T": seed % 2}, knowledge=known, jobs=1)
            covered += found.interval["1"][0] <= true_means(world)[seed % 2] <= found.interval["1"][1]
        row(name, f"{covered / int(seeds):.1%}")


def borrowing(seeds="200"):
    """A trial of 400 beside a cohort of 4,000."""
    header("hidden cause", "cohort's bias, in the trial's s.e.", "RMSE over the trial's alone")
    for hidden in (0, 0.45, 0.6, 0.8, 1.2):
        world = World(trial=400, cohort=4000, hidden=hidden)
        found = [analysed(world, 2000 + seed) for seed in range(int(seeds))]
        trial, cohort = np.array([[source.effect.value for source in one.sources] for one in found]).T
        alone = rmse(trial, world)
        row(
            hidden,
            float(cohort.mean() - true_effect(world)) / alone,
            rmse([one.estimate for one in found], world) / alone,
        )


def rule():
    """The same ratio by integration, for normal estimates. The rule's constants were chosen from this alone."""
    header("cohort over trial", "with no bias", "at the worst bias")
    noise = np.linspace(-6, 6, 601)
    density = np.exp(-(noise**2) / 2) / np.exp(-(noise**2) / 2).sum()
    risks = np.array([density @ (noise - [pull(bias + z) for z in noise]) ** 2 for bias in np.arange(0, 10, 0.25)])
    for times in (1, 10, 1000):
        ratios = np.sqrt((1 + times * risks) / (1 + times))
        row(times, float(ratios[0]), float(ratios.max()))


if __name__ == "__main__":
    run([speed], [coverage, predictions, borrowing, rule])
