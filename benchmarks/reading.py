"""Time reading data, beside pandas.read_csv: python benchmarks/reading.py [CASE...]"""

import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from parts import header, row
from timing import process_cost

WORDS, DIGITS = ["LOW", "NORMAL", "HIGH"], ["0", "1", "2"]
FILES = {
    "small": (20_000, 37, WORDS),
    "medium": (100_000, 37, WORDS),
    "tall": (1_000_000, 37, WORDS),
    "digits": (1_000_000, 37, DIGITS),
    "wide": (1_000, 10_000, DIGITS),
}
# Each reader has a process to itself, for its peak memory. Both import pandas before the clock starts.
TIMED = """
import json, sys, time, pandas, {module}
times = []
for _ in range(3):
    wall, cpu = time.perf_counter(), time.process_time()
    rows = len({module}.{function}(sys.argv[1]))
    times.append((time.perf_counter() - wall, time.process_time() - cpu))
with open(sys.argv[2], "w") as file:
    json.dump([rows, *map(min, zip(*times))], file)
"""


class Reading(NamedTuple):
    rows: int
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_file(path: Path, rows: int, variables: int, states: list[str]) -> None:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("".join(f"V{i}," for i in range(variables)) + "manipulated\n")
        for _ in range(100):  # In pieces, to save memory.
            cells = rng.choice(np.array(states, dtype=object), (rows // 100, variables)).tolist()
            targets = rng.choice(["", "", "V0", "V1;V2"], len(cells)).tolist()
            file.writelines(f"{','.join(row)},{target}\n" for row, target in zip(cells, targets, strict=True))


def timed(module: str, function: str, path: Path) -> Reading:
    clock = path.with_name("times.json")
    cost = process_cost(sys.executable, "-c", TIMED.format(module=module, function=function), path, clock)
    return Reading(*json.loads(clock.read_text()), cost.megabytes)


def main(cases: list[str], path: Path) -> None:
    print("The best of three reads. A ratio is pandas's time over cdmix's; the CPU time counts all threads.")
    header("file", "`cdmix.read`, s", "`pandas.read_csv`, s", "ratio", "CPU ratio", "cdmix peak MB", "pandas peak MB")
    for case in cases:
        rows, variables, states = FILES[case]
        write_file(path, rows, variables, states)
        ours, theirs = timed("cdmix.io.data", "read", path), timed("pandas", "read_csv", path)
        assert ours.rows == theirs.rows == rows
        file = f"{rows:,} rows of {variables:,} {'words' if states is WORDS else 'digits'}"
        ratios = f"{theirs.seconds / ours.seconds:.2f}", f"{theirs.cpu_seconds / ours.cpu_seconds:.2f}"
        row(file, ours.seconds, theirs.seconds, *ratios, f"{ours.megabytes:,.0f}", f"{theirs.megabytes:,.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or list(FILES), Path(scratch) / "cases.csv")
