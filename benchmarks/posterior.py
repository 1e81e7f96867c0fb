"""The exact posterior: its time as a whole process, beside bnlearn's model averaging, and its calibration.

python benchmarks/posterior.py [sachs | sizes [NETWORK:VARIABLES:CASES ...] | calibration]
With no arguments it runs the first two.
"""

import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import peers
from inputs import real_file
from parts import header, row, run
from timing import CDMIX, process_cost

import cdmix
from tests.reference import posterior as reference

# With a handful of cases no term is negligible, which is the sum's worst case.
SIZES = ["alarm:16:5000", "alarm:16:1000000", "alarm:20:5000", "child:20:5000", "alarm:20:30", "alarm:22:5000"]
CALIBRATED = [
    ("paper", "uniform", "BDeu", 100),
    *product(["default"], ["sparse"], ["BDeu", "uniform"], [100, 1000]),
    ("default", "uniform", "BDeu", 100),
]


def sachs() -> None:
    if not (path := real_file("Sachs")):
        return
    command = CDMIX, "posterior", path, "--manipulated", "INT"
    costs = {
        "`cdmix posterior`": process_cost(*command, runs=5),
        "the same with `--jobs 1`": process_cost(*command, "--jobs", 1, runs=5),
    }
    if peers.installed("bnlearn"):
        costs["bnlearn, 500 tabu searches"] = process_cost(peers.RSCRIPT, Path(__file__).with_suffix(".R"), path)
    header("Sachs, as a whole process", "seconds", "peak MB", "time over the first")
    first = next(iter(costs.values()))
    for label, cost in costs.items():
        row(label, f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", f"{cost.seconds / first.seconds:.1f}")


def sizes(*jobs: str) -> None:
    """A network's first variables, with no limit on parents. Half the cases are experimental."""
    header("exact, as a whole process", "variables", "cases", "seconds", "peak MB")
    for name, variables, rows in (job.split(":") for job in jobs or SIZES):
        data = peers.cases(name, int(rows), mixed=True)
        kept = data.select(data.columns[: int(variables)])
        frame = kept.to_frame()
        frame["manipulated"] = frame.manipulated.astype(str).where(frame.manipulated.isin(kept.variables), "")
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "cases.csv"), index=False)
            cost = process_cost(CDMIX, "posterior", path, "--method", "exact")
        row(name.upper(), variables, f"{int(rows):,}", f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}")


def calibration() -> None:
    """Arcs in networks drawn from a prior. Each cell has the share of true arcs, less their mean stated probability."""
    header("model", "graphs", "tables", "cases", "0 to 0.2", "0.2 to 0.4", "0.4 to 0.6", "0.6 to 0.8", "0.8 to 1")
    for model, graphs, tables, cases in CALIBRATED:
        priors = {"arc_weight": 1 / 5 if graphs == "sparse" else 1, "cell_count": 1 if tables == "uniform" else None}
        arcs = reference.calibration(
            partial(cdmix.posterior, model=model, structure_prior=graphs), 1000, 5, cases, **priors
        )["arcs"]
        row(model, graphs, tables, f"{cases:,}", *(arcs["true"] - arcs["stated"]))


if __name__ == "__main__":
    run([sachs, sizes], [calibration])
