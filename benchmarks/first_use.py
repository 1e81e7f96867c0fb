"""Each compiled command's first run, from an empty cache, and its second: python benchmarks/first_use.py"""

import os
import tempfile
from contextlib import chdir

from parts import header, row
from timing import CDMIX, process_cost

COMMANDS = [
    *(f"learn --method {method}" for method in ("hc", "auto", "pc", "fci", "lcd", "mmhc")),
    "local --target CO",
    "posterior --columns BP,CO,HR,TPR",
    "posterior --columns BP,CO,HR,TPR --method mcmc",
    "predict --columns BP,CO,HR,TPR --target BP --do HR=LOW",
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        process_cost(CDMIX, "simulate", "alarm", "--observe", 1000, "--manipulate", "HR:200", "-o", "cases.csv")
        header("command", "first run, s", "second, s")
        for number, command in enumerate(COMMANDS):
            os.environ["NUMBA_CACHE_DIR"] = f"{folder}/cache{number}"
            first, second = (process_cost(CDMIX, *command.split(), "cases.csv").seconds for _ in range(2))
            row(f"`{command.replace(' --columns BP,CO,HR,TPR', '')}`", f"{first:.1f}", f"{second:.2f}")
