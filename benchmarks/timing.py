"""Timing calls and whole processes."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

CDMIX = Path(sys.executable).with_name("cdmix")

# A process's peak memory starts from its parent's size, so a small parent of its own starts it.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the largest process.


def process_cost(*command: object, runs: int = 1) -> Cost:
    """The median over `runs`."""
    costs = []
    for _ in range(runs):
        printed = subprocess.check_output([sys.executable, "-S", "-c", _MEASURE, *map(str, command)])
        seconds, peak = map(float, printed.split())
        costs.append(Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)))
    return sorted(costs)[runs // 2]


def timed[Answer](call: Callable[..., Answer], *arguments: object, **keywords: object) -> tuple[Answer, float]:
    """The result, and the CPU seconds that it took."""
    started = time.process_time()
    return call(*arguments, **keywords), time.process_time() - started


def elapsed[Answer](call: Callable[..., Answer], *arguments: object, **keywords: object) -> tuple[Answer, float]:
    """As `timed`, by the clock, for work that uses several cores."""
    started = time.perf_counter()
    return call(*arguments, **keywords), time.perf_counter() - started
