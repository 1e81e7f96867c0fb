"""Every command as a whole process, at three sizes, beside an R script: python benchmarks/commands.py [WORD ...].

A word picks the commands that contain it. The cases are ALARM's, a tenth of them experimental.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from inputs import write_bif
from parts import header, row
from peers import RSCRIPT, installed
from timing import CDMIX, process_cost

import cdmix

SIZES = 1000, 100_000, 1_000_000
PEER_SIZES = SIZES[:2]
RESULTS = Path(__file__).resolve().parents[1] / "results/alarm"
TWELVE = "--columns BP,CATECHOL,CO,CVP,HISTORY,HR,HYPOVOLEMIA,LVEDVOLUME,LVFAILURE,PCWP,STROKEVOLUME,TPR"
R_START = 'suppressMessages(library(bnlearn)); rows <- as.numeric(commandArgs(TRUE)[1]); mi <- "mi-adf"\n'
R_READ = 'd <- read.csv("cases.csv", colClasses = "factor"); set <- d$manipulated; d$manipulated <- NULL\n'
R_READ += 'exp <- list(HR = which(set == "HR"), CO = which(set == "CO"))\n'
R_TRUTH = 'truth <- bn.net(read.bif("alarm.bif"))\n'
R_MBDE = '"mbde", exp = exp, iss = 1'
# Each command's arguments, and the R code that does its job, if any does.
ON_CASES = {
    "simulate alarm --observe {rows} -o out.csv": 'write.csv(rbn(read.bif("alarm.bif"), rows), "out.csv")',
    "inspect cases.csv": R_READ + "summary(d)",
    "score cases.csv --graph arcs.csv": R_READ + R_TRUTH + f"score(truth, d, type = {R_MBDE})",
    "pair cases.csv -x HR -y CO": None,
    "learn cases.csv --method hc": R_READ + f"arcs(hc(d, score = {R_MBDE}))",
    "learn cases.csv": R_READ + f"arcs(tabu(d, score = {R_MBDE}))",
    "learn cases.csv --method pc": R_READ + "arcs(pc.stable(d, test = mi, alpha = 0.01))",
    "learn cases.csv --method mmhc": R_READ + "arcs(mmhc(d, restrict.args = list(test = mi, alpha = 0.01)))",
    "learn cases.csv --method fci": None,
    "learn cases.csv --method lcd": None,
    "learn cases.csv --method exact {twelve}": None,
    "local cases.csv --target CO": R_READ + 'learn.nbr(d, "CO", "mmpc", test = mi, alpha = 0.01)',
    "local cases.csv --target CO --method hiton": None,
    "posterior cases.csv {twelve}": None,
    "posterior cases.csv --method mcmc {twelve}": None,
    "predict cases.csv --target BP --do HR=HIGH --graph arcs.csv": None,
}
WITHOUT_CASES = ["--help", "compare alarm arcs.csv", "tables {results}", "report {results} -o report.html"]


def cost_of(command: str, rows: int = 0):
    words = command.format(rows=rows, twelve=TWELVE, results=RESULTS).split()
    return process_cost(CDMIX, *words, runs=3 if rows <= SIZES[0] else 1)  # The first run may compile.


def shown(command: str) -> str:
    short = command.replace(" cases.csv", "").format(rows="N", twelve="", results="results/alarm").strip()
    return f"`{short}`" + ", 12 variables" * ("{twelve}" in command)


def main(words: list[str]) -> None:
    def picked(commands):
        return [command for command in commands if not words or any(word in command for word in words)]

    write_bif("alarm", Path("alarm.bif"))
    cdmix.write_graph(cdmix.read_graph("alarm"), "arcs.csv")
    cells = {command: [] for command in picked(ON_CASES)}
    for rows in SIZES:
        experiments = (f"--manipulate={name}:{rows // 20}" for name in ("HR", "CO"))
        process_cost(CDMIX, "simulate", "alarm", "--observe", rows - rows // 10, *experiments, "-o", "cases.csv")
        for command, line in cells.items():
            ours = cost_of(command, rows)
            line.append(f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB")
            if rows in PEER_SIZES and ON_CASES[command] and installed("bnlearn"):
                Path("peer.R").write_text(R_START + ON_CASES[command])
                line.append(f"{process_cost(RSCRIPT, 'peer.R', rows).seconds / ours.seconds:.1f}")
            elif rows in PEER_SIZES:
                line.append("")
    titles = [title for rows in SIZES for title in [f"{rows:,} rows", *["R's time over this"] * (rows in PEER_SIZES)]]
    header("command", *titles)
    for command, line in cells.items():
        row(shown(command), *line)
    for command in picked(WITHOUT_CASES):
        ours = cost_of(command)
        row(f"{shown(command)}, which takes no rows", f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB", *[""] * 4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(sys.argv[1:])
