"""Finding the peers, and giving them the same data as cdmix.

RSCRIPT names an Rscript that has bnlearn, and PEER_PYTHON a Python that has pyAgrum and causal-learn.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from timing import elapsed

import cdmix
from cdmix.api.simulate import simulate
from cdmix.data.dataset import Dataset

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
PEER_PYTHON = os.environ.get("PEER_PYTHON", sys.executable)
NETWORKS = ["alarm", "insurance", "child", "hailfinder", "hepar2", "win95pts", "andes"]

# Reads what `save` wrote into `d`, a data frame of factors, and `exp`, the rows that manipulated each variable.
# `timed(name, call)` prints the quickest of up to five runs, the growth of R's heap, and the arcs or numbers returned.
_R_PRELUDE = """
suppressMessages(library(bnlearn))
d <- read.csv(commandArgs(TRUE)[1], colClasses = "character", check.names = FALSE, na.strings = NULL)
targets <- d$manipulated
d$manipulated <- NULL
sizes <- as.integer(strsplit(commandArgs(TRUE)[2], ",")[[1]])
d[] <- Map(function(column, size) factor(column, levels = 0:(size - 1)), d, sizes)
exp <- Filter(length, sapply(names(d), function(name) which(targets == name), simplify = FALSE))
timed <- function(name, call) {
  times <- c()
  before <- sum(gc(reset = TRUE)[, 2])
  while (length(times) < 5 && sum(times) < 1) {
    started <- Sys.time()
    result <- suppressWarnings(call())
    times <- c(times, as.numeric(Sys.time() - started, units = "secs"))
  }
  megabytes <- sum(gc()[, 6]) - before
  arcs <- if (is.numeric(result)) c() else sprintf('["%s","%s"]', result$arcs[, 1], result$arcs[, 2])
  numbers <- if (is.numeric(result)) sprintf("%.10f", result) else c()
  cat(sprintf(
    '{"name": "%s", "seconds": %f, "megabytes": %f, "arcs": [%s], "numbers": [%s]}\\n',
    name, min(times), megabytes, paste(arcs, collapse = ","), paste(numbers, collapse = ",")
  ))
}
"""


@cache
def installed(peer: str) -> bool:
    """Whether "bnlearn", or a Python module such as "pyagrum", is there. An absent peer is named once."""
    command = [RSCRIPT, "-e", "library(bnlearn)"] if peer == "bnlearn" else [PEER_PYTHON, "-c", f"import {peer}"]
    try:
        found = subprocess.run(command, capture_output=True).returncode == 0
    except FileNotFoundError:
        found = False
    if not found:
        print(f"{peer} is not installed, so it is left out. See benchmarks/peers.py.", file=sys.stderr)
    return found


def cases(name: str, rows: int, seed: int = 0, mixed: bool = False) -> Dataset:
    """Observed cases; or, if mixed, half observed and half spread over a random third of the variables."""
    network = cdmix.load_network(name)
    if not mixed:
        return network.sample(rows, seed=seed)
    targets = np.random.default_rng(seed).permutation(network.variables)[: len(network.variables) // 3].tolist()
    each = rows // 2 // len(targets)
    regimes = dict.fromkeys(targets, each)
    return simulate(network, observe=rows - each * len(targets), manipulate=regimes, seed=seed)


def save(data: Dataset, path: Path) -> Path:
    """Write the plain form with codes for states, which every peer reads alike."""
    frame = data.to_frame()
    frame.assign(**{name: frame[name].cat.codes for name in data.variables}).to_csv(path, index=False)
    return path


def bnlearn(data: Dataset, calls: dict[str, str], scratch: Path, setup: str = "") -> dict[str, dict]:
    """What `timed` prints for each R call, such as {"hc": "hc(d)"}, from data in memory. `setup` is not timed."""
    script = scratch / "peer.R"
    timings = (f'timed("{name}", function() {call})' for name, call in calls.items())
    script.write_text("\n".join([_R_PRELUDE, setup, *timings, ""]))
    sizes = ",".join(str(len(data.states[name])) for name in data.columns)
    command = [RSCRIPT, script, save(data, scratch / "peer.csv"), sizes]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {result["name"]: result for result in map(json.loads, lines)}


def quickest(call: Callable[[], object]) -> tuple[float, object]:
    """The least seconds of up to five runs, as for the peers, after one that compiles; and the result."""
    result, times = call(), []
    while len(times) < 5 and sum(times) < 1:
        times.append(elapsed(call)[1])
    return min(times), result
