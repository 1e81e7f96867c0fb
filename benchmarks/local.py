"""The local methods and MMHC beside bnlearn, on one thread, and on tiled copies of ALARM.

python benchmarks/local.py                       all of these
python benchmarks/local.py whole [INPUT ...]     all variables at once; an input is as for pc.py
python benchmarks/local.py targets [INPUT ...]   `cdmix.local`, which also orients
python benchmarks/local.py growth                ten times the rows
python benchmarks/local.py tiled                 10,000 and 50,000 variables, in memory and through the command line
"""

import json
import statistics
import tempfile
import tracemalloc
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import peers
from constraint import load
from inputs import pairs, real_file
from parts import header, row, run
from timing import CDMIX, elapsed, process_cost

import cdmix
from cdmix.constraint.local.skeleton import LocalSkeleton
from cdmix.constraint.preparation import prepared_test
from cdmix.counting.expansion import expanded
from cdmix.graphs.settings import Settings

TEST = 'test = "mi-adf", alpha = 0.01'
MMHC = f'mmhc(d, restrict.args = list({TEST}), maximize.args = list(score = "bde", iss = 1))'
STANDARD = [*(f"{name}:5000" for name in peers.NETWORKS), "alarm:20000"]
AWKWARD = ["alarm:200", "barley:200", "barley:5000", "mildew:5000", "child:200000", "child:200000:counts"]
MIXED = ["alarm:5000:mixed", "alarm:5000:regimes", "sachs"]
PATIENCE = 10  # Seconds for bnlearn.


def skeleton(data, heuristic):
    """MMHC's first step. Like bnlearn's functions, it orients nothing, and claims no pair that it could not test."""
    settings, names = Settings(cdmix.Knowledge().constraints(data)), data.variables
    found = LocalSkeleton(prepared_test(data, settings), settings, heuristic)
    found.explore_all()
    return [(names[x], names[y]) for x in range(len(names)) for y in found.adjacent(x)]


def mmhc(data):
    return cdmix.learn(data, method="mmhc", jobs=1).edges


def members(data, targets, method="mmpc", afresh=False):
    data.memo.clear()  # `local` would reuse the work of earlier calls.
    found = []
    for target in targets:
        found += [(target, name) for name in cdmix.local(data, target, method=method, jobs=1).variables]
        if afresh:
            data.memo.clear()
    return found


def bnlearn(data, calls, patience=PATIENCE):
    """A call that runs out of time has `numbers` and no arcs."""
    limited = "tryCatch({{ setTimeLimit(elapsed = {}); {} }}, error = function(e) 0, finally = setTimeLimit())"
    with tempfile.TemporaryDirectory() as scratch:
        calls = {name: limited.format(patience, call) for name, call in calls.items()}
        return peers.bnlearn(expanded(data), calls, Path(scratch))


def contest(labels, entries_for):
    """Print a row for each input. `entries_for(data, truth)` maps each column to (our call, R's call, true pairs)."""
    if not peers.installed("bnlearn"):
        return
    header("input", "method", "cdmix, ms", "ratio", "wrong pairs: cdmix", "wrong pairs: bnlearn")
    results = defaultdict(list)
    for label in (label for label in labels if label != "sachs" or real_file("Sachs")):
        entries = entries_for(*(loaded := load(label, hide=False)))
        theirs = bnlearn(loaded[0], {name: call for name, (_, call, _) in entries.items()})
        for name, (call, _, wanted) in entries.items():
            (seconds, edges), peer = peers.quickest(call), theirs[name]
            ratio, stopped = peer["seconds"] / seconds, bool(peer["numbers"])
            ours, other = (len(pairs(found) ^ wanted) for found in (edges, peer["arcs"]))
            results[name].append((ratio, *((0, 0) if stopped else (ours, other))))
            row(label, name, f"{seconds * 1000:.1f}", f"{'over ' * stopped}{ratio:.1f}", ours, "" if stopped else other)
    for name, found in results.items():
        ratios, *wrong = zip(*found, strict=True)
        row("geometric mean, and totals", name, "", f"{statistics.geometric_mean(ratios):.1f}", *map(sum, wrong))


def whole(*labels):
    def entries(data, truth):
        edges = pairs(truth.edges)
        return {
            "MMPC": (partial(skeleton, data, "max-min"), f"mmpc(d, {TEST})", edges),
            "HITON-PC": (partial(skeleton, data, "hiton"), f"si.hiton.pc(d, {TEST})", edges),
            "MMHC": (partial(mmhc, data), MMHC, edges),
        }

    for group in [labels] if labels else [STANDARD, AWKWARD + MIXED]:
        contest(group, entries)


def targets(*labels):
    """learn.nbr has no symmetry check, so one is added. bnlearn has no MMMB, so IAMB stands in."""

    def entries(data, truth):
        ten, edges = np.random.default_rng(0).permutation(data.variables)[:10].tolist(), pairs(truth.edges)
        families = [{child, *parents} for child, parents in truth.parents().items()]
        blankets = pairs((t, y) for t in ten for family in families if t in family for y in family - {t})

        def each_alone(method, call, wanted):
            rows = f"lapply(c({json.dumps(ten)[1:-1]}), function(t) {{ y <- {call}; cbind(rep(t, length(y)), y) }})"
            return partial(members, data, ten, method, afresh=True), f"list(arcs = do.call(rbind, {rows}))", wanted

        def checked(method):
            call = f'learn.nbr(d, %s, "{method}", {TEST})'
            return f"Filter(function(y) t %in% {call % 'y'}, {call % 't'})"

        adjacent = {pair for pair in edges if not pair.isdisjoint(ten)}
        return {
            "mmpc, a loop over all": (partial(members, data, data.variables), f"mmpc(d, {TEST})", edges),
            "mmpc, ten afresh": each_alone("mmpc", checked("mmpc"), adjacent),
            "hiton-pc, ten afresh": each_alone("hiton-pc", checked("si.hiton.pc"), adjacent),
            "mmmb, ten afresh, beside IAMB": each_alone("mmmb", f'learn.mb(d, t, "iamb", {TEST})', blankets),
        }

    contest(labels or ["alarm:20000", "child:5000", "hepar2:5000", "andes:5000", "barley:5000", "sachs"], entries)


def growth():
    header("ALARM", "rows", "milliseconds", "MB allocated")
    samples = [load(f"alarm:{rows}", hide=False)[0] for rows in (20_000, 200_000, 2_000_000)]
    for label, call in ("mmhc", mmhc), ("mmmb of HR", partial(members, targets=["HR"], method="mmmb")):
        for data in samples:
            seconds, _ = peers.quickest(partial(call, data))
            tracemalloc.start()
            call(data)
            row(label, f"{data.rows:,}", f"{seconds * 1000:.0f}", f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f}")
            tracemalloc.stop()


def copies_of_alarm(variables, rows):
    """Independent copies, enough for this many variables, and their edges."""
    alarm, copies = cdmix.load_network("alarm"), -(-variables // 37)
    states, codes = {}, {}
    for start in range(0, copies, 100):
        count = min(100, copies - start)
        sample = alarm.sample(rows * count, seed=start)
        for name, column in zip(sample.variables, sample.codes, strict=True):
            for number, part in enumerate(column.reshape(count, rows), start):
                states[f"{name}_{number}"], codes[f"{name}_{number}"] = sample.states[name], part
    truth = pairs((f"{a}_{number}", f"{b}_{number}") for number in range(copies) for a, b in alarm.arcs)
    return cdmix.Dataset(states, codes), truth


def first_copies(data, truth, count):
    """Each of the first copies as a data set of its own, with their variables and their edges."""
    alone = [data.select(name for name in data.variables if name.endswith(f"_{number}")) for number in range(count)]
    names = sorted(name for one in alone for name in one.variables)
    return alone, names, {edge for edge in truth if edge.issubset(names)}


def report(label, found, truth, seconds=None, megabytes=None):
    found = pairs(found)
    costs = "" if seconds is None else f"{seconds:.2f}", "" if megabytes is None else f"{megabytes:,.0f}"
    row(label, *costs, len(found & truth) / len(found), len(found & truth) / len(truth))


def through_command(data, *words):
    """The graph that a command writes, given the data as a CSV file, and what the process cost."""
    cells = np.full((data.rows, 2 * len(data.variables)), ord(","), np.uint8)
    cells[:, ::2], cells[:, -1] = data.codes.T + ord("a"), ord("\n")
    with tempfile.TemporaryDirectory() as scratch:
        source, result = Path(scratch, "tiled.csv"), Path(scratch, "graph.json")
        source.write_bytes(",".join(data.variables).encode() + b"\n" + cells.tobytes())
        cost = process_cost(CDMIX, *words, source, "--jobs", 1, "-o", result)
        return cdmix.read_graph(result).edges, cost


def tiled():
    header("tiled ALARM", "seconds", "peak MB", "precision", "recall")
    data, truth = copies_of_alarm(10_000, 5000)
    alone, _, their_edges = first_copies(data, truth, 20)
    report("MMHC, 5,000 rows, 20 copies one at a time", [edge for one in alone for edge in mmhc(one)], their_edges)
    edges, seconds = elapsed(mmhc, data)
    report(f"MMHC, {len(data.variables):,} variables", edges, truth, seconds)
    edges, cost = through_command(data, "learn", "--method", "mmhc")
    report("the same as `cdmix learn`", edges, truth, *cost)
    if peers.installed("bnlearn"):
        data, truth = copies_of_alarm(1000, 5000)
        peer = bnlearn(data, {"mmhc": MMHC}, "Inf")["mmhc"]
        report(f"bnlearn's MMHC, {len(data.variables):,} variables", peer["arcs"], truth, peer["seconds"])
    data, truth = copies_of_alarm(50_000, 1000)
    alone, names, their_edges = first_copies(data, truth, 10)
    found = [pair for one in alone for pair in members(one, one.variables)]
    report("`local`, 1,000 rows, 10 copies one at a time", found, their_edges)
    found, seconds = elapsed(members, data, names)
    report(f"`local`, {len(data.variables):,} variables, those {len(names)} targets", found, their_edges, seconds)
    edges, cost = through_command(data, "local", "--target", "HR_0")
    report("`cdmix local`, one target", edges, {edge for edge in truth if "HR_0" in edge}, *cost)


if __name__ == "__main__":
    run([whole, targets, growth, tiled], [])
