"""Every command as a whole process, at two sizes, beside an R script: python benchmarks/commands.py [WORD ...].

A word picks the commands that contain it. The cases are ALARM's, a tenth of them experimental. Those in gaps.csv have a
tenth of their cells blank, and those in linear.csv are of a linear network with 20 variables.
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

SIZES = 1000, 100_000
RESULTS = Path(__file__).resolve().parents[1] / "results/alarm"
TWELVE = "--columns BP,CATECHOL,CO,CVP,HISTORY,HR,HYPOVOLEMIA,LVEDVOLUME,LVFAILURE,PCWP,STROKEVOLUME,TPR"
R_START = 'suppressMessages(library(bnlearn)); rows <- as.numeric(commandArgs(TRUE)[1]); mi <- "mi-adf"\n'
R_READ = 'd <- read.csv("cases.csv", colClasses = "factor"); set <- d$manipulated; d$manipulated <- NULL\n'
R_READ += 'exp <- list(HR = which(set == "HR"), CO = which(set == "CO"))\n'
R_LINEAR = 'd <- read.csv("linear.csv"); d$manipulated <- NULL\n'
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
    "effect cases.csv -x HR -y CO": None,
    "plan cases.csv {twelve}": None,
    "learn gaps.csv": None,
    "learn linear.csv": R_LINEAR + "arcs(tabu(d))",
    "learn linear.csv --method pc": R_LINEAR + "arcs(pc.stable(d, alpha = 0.01))",
    "learn linear.csv --method ccd": None,
    "learn linear.csv --method cyclic": None,
    "effect linear.csv -x X01 -y X02": None,
}
WITHOUT_CASES = ["--help", "compare alarm arcs.csv", "tables {results}", "report {results} -o report.html"]


def cost_of(command: str, rows: int = 0):
    words = command.format(rows=rows, twelve=TWELVE, results=RESULTS).split()
    return process_cost(CDMIX, *words, runs=3 if rows <= SIZES[0] else 1)  # The first run may compile.


def shown(command: str) -> str:
    short = command.replace(" cases.csv", "").format(rows="N", twelve="", results="results/alarm").strip()
    return f"`{short}`" + ", 12 variables" * ("{twelve}" in command)


def simulate(network: str, targets: tuple[str, str], rows: int, *options: object) -> None:
    experiments = (f"--manipulate={name}:{rows // 20}" for name in targets)
    process_cost(CDMIX, "simulate", network, "--observe", rows - rows // 10, *experiments, *options)


def main(words: list[str]) -> None:
    def picked(commands):
        return [command for command in commands if not words or any(word in command for word in words)]

    write_bif("alarm", Path("alarm.bif"))
    cdmix.write_graph(cdmix.read_graph("alarm"), "arcs.csv")
    for rows in SIZES:
        simulate("alarm", ("HR", "CO"), rows, "-o", "cases.csv")
        simulate("alarm", ("HR", "CO"), rows, "--gaps", 0.1, "-o", "gaps.csv")
        simulate("linear-n20-d2", ("X01", "X02"), rows, "-o", "linear.csv")
        header(f"command, on {rows:,} rows", "seconds", "MB", "ratio")
        for command in picked(ON_CASES):
            ours, ratio = cost_of(command, rows), ""
            if ON_CASES[command] and installed("bnlearn"):
                Path("peer.R").write_text(R_START + ON_CASES[command])
                ratio = f"{process_cost(RSCRIPT, 'peer.R', rows).seconds / ours.seconds:.1f}"
            row(shown(command), f"{ours.seconds:.2f}", f"{ours.megabytes:.0f}", ratio)
    header("command", "seconds", "MB")
    for command in picked(WITHOUT_CASES):
        ours = cost_of(command)
        row(shown(command), f"{ours.seconds:.2f}", f"{ours.megabytes:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(sys.argv[1:])
