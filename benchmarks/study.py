"""Time the studies beside the plain pgmpy script, as whole processes, and print a Markdown table."""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from parts import header, row
from timing import CDMIX, process_cost

ALL_PAIRS = "network: alarm\npairs: all\nsampler: multinomial\nm: {0}\nn: {0}\nreplicates: {1}\n"
PAPERS_SIZES = [0, 50, 100, 300, 500]


def main(scratch: Path) -> None:
    def study(name: str, config: str, *options: str, runs: int = 1):
        return process_cost(CDMIX, "run", config, "--out", scratch / name, *options, runs=runs)

    def all_pairs(name: str, sizes: list[int], replicates: int):
        (scratch / f"{name}.yaml").write_text(ALL_PAIRS.format(sizes, replicates))
        return study(name, str(scratch / f"{name}.yaml"))

    api_call = f"import cdmix; cdmix.run('alarm', out={str(scratch / 'api')!r})"
    costs = {
        "`cdmix run alarm`": study("alarm", "alarm", runs=5),
        "the same with `--jobs 1`": study("alarm", "alarm", "--jobs", "1", runs=5),
        "`cdmix.run` from Python": process_cost(sys.executable, "-c", api_call, runs=5),
        "importing pgmpy's sampler, and no more": process_cost(sys.executable, "-c", "import pgmpy.sampling", runs=5),
        "`cdmix run alarm-all-pairs`": study("all", "alarm-all-pairs"),
        "all pairs, 1,000 replicates, no repeats": all_pairs("usual", PAPERS_SIZES, 1000),
        "ten times the replicates": all_pairs("replicates", PAPERS_SIZES, 10_000),
        "a thousand times the cases": all_pairs("cases", [1000 * size for size in PAPERS_SIZES], 1000),
    }
    script = Path(__file__).with_name("pgmpy_study.py")
    baseline = process_cost(sys.executable, script, scratch / "alarm/pairs.csv", scratch / "baseline.csv")

    header("work", "seconds", "peak MB", "baseline's time over this")
    for name, cost in {"the pgmpy baseline": baseline, **costs}.items():
        row(name, f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", f"{baseline.seconds / cost.seconds:.1f}")

    # The two sides draw different cases for the same pairs and cells, so their means should be close.
    print("\nMean errors over the 2,025 evaluations:")
    for name, path in ("baseline", "baseline.csv"), ("cdmix", "alarm/errors.csv"):
        errors = pd.read_csv(scratch / path)
        print(f"{name}: {len(errors)} rows, {errors[['serr', 'operr', 'mperr']].mean().round(4).to_dict()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
