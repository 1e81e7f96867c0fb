"""Each compiled command's first run, from an empty cache, and its second: python benchmarks/first_use.py [WORD ...]"""

import os
import sys
import tempfile
from contextlib import chdir

from parts import header, row
from timing import CDMIX, process_cost

FOUR = " --columns BP,CO,HR,TPR"
COMMANDS = [
    *(f"learn discrete.csv --method {method}" for method in ("hc", "auto", "pc", "fci", "lcd", "mmhc")),
    "learn discrete.csv --model paper",
    "local discrete.csv --target CO",
    "posterior discrete.csv" + FOUR,
    "posterior discrete.csv --method mcmc" + FOUR,
    "predict discrete.csv --target BP --do HR=LOW" + FOUR,
    "plan discrete.csv" + FOUR,
    *(f"learn continuous.csv --method {method}" for method in ("auto", "pc", "cyclic")),
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for network, target, file in ("alarm", "HR", "discrete.csv"), ("linear-n20-d2", "X01", "continuous.csv"):
            process_cost(CDMIX, "simulate", network, "--observe", 1000, "--manipulate", f"{target}:200", "-o", file)
        header("command", "first run, s", "second, s")
        for number, command in enumerate(COMMANDS):
            if all(word in command for word in sys.argv[1:]):
                os.environ["NUMBA_CACHE_DIR"] = f"{folder}/cache{number}"
                first, second = (process_cost(CDMIX, *command.split()).seconds for _ in range(2))
                row(f"`{command.replace(FOUR, '')}`", f"{first:.1f}", f"{second:.2f}")
