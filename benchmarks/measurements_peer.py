"""Runs FLOP or GIES on the cases that benchmarks/measurements.py saved, and prints the CPU seconds and the arcs."""

import json
import sys
import time

import numpy as np

method, saved = sys.argv[1], np.load(sys.argv[2])
values, target = np.ascontiguousarray(saved["values"]), saved["target"]
if method == "gies":
    import gies

    regimes = np.unique(target).tolist()
    started = time.process_time()
    found = gies.fit_bic([values[target == t] for t in regimes], [[t] * (t >= 0) for t in regimes])[0]
else:
    import flopsearch

    started = time.process_time()
    found = flopsearch.flop(values, 2.0, restarts=int(method))
print(json.dumps([time.process_time() - started, np.argwhere(np.array(found) != 0).tolist()]))
