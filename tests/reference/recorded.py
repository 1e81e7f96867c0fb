"""Each method's answers on fixed inputs. Release 0.1.0, which had only the paper's model, wrote the file."""

from functools import cache, partial

import cdmix
from tests.places import ROOT

FILE = ROOT / "tests/inputs/answers_0.1.0.json"
# The network, its observed cases, its experiments, and a cause with its effect.
INPUTS = {
    "asia": ("asia", 1500, {"smoke": 300, "lung=yes": 200}, "bronc", "dysp"),
    "sachs": ("sachs", 800, {"PKA": 300, "Mek=LOW,PIP2": 300}, "Mek", "Erk"),
    "child": ("child", 3000, {}, "Disease", "Sick"),
    "alarm": ("alarm", 2000, {"HR": 400, "CO": 400, "INTUBATION": 200}, "HR", "CO"),
    "insurance, all experimental": ("insurance", 0, {"Age": 800, "MakeModel": 800}, "MakeModel", "CarValue"),
}


@cache
def cases(name):
    network, observe, manipulate, _, _ = INPUTS[name]
    return cdmix.simulate(network, observe=observe, manipulate=manipulate, seed=1)


def learned(name, method, **settings):
    graph = cdmix.learn(cases(name), method=method, model="paper", **settings)
    return {"edges": list(map(str, graph.edges)), "numbers": [graph.log_score or 0]}


def neighbourhood(name, method, **settings):
    found = cdmix.local(cases(name), INPUTS[name][3], method=method, model="paper", **settings)
    return {"edges": [f"{member.name} {member.role}" for member in found.members], "numbers": []}


def averaged(name, method, **settings):
    cause, effect = INPUTS[name][3:]
    result = cdmix.posterior(cases(name), method=method, model="paper", **settings)
    predicted = result.predict(effect, do={cause: cases(name).states[cause][0]}).distribution
    return {"edges": [], "numbers": [*result.arcs.to_numpy().ravel().round(8).tolist(), *predicted.values()]}


def paired(name, **settings):
    return {"edges": [], "numbers": list(cdmix.pair(cases(name), *INPUTS[name][3:], **settings).posterior.values())}


QUESTIONS = {
    **{
        f"learn {method}: {name}": partial(learned, name, method)
        for name in INPUTS
        for method in ("auto", "hc", "tabu", "mmhc", "pc", "fci", "lcd")
    },
    **{
        f"local {method}: {name}": partial(neighbourhood, name, method)
        for name in INPUTS
        for method in ("mmpc", "hiton-mb")
    },
    **{
        f"posterior {method}: {name}": partial(averaged, name, method)
        for name in ("asia", "sachs")
        for method in ("exact", "mcmc")
    },
    **{f"pair: {name}": partial(paired, name, model="paper") for name in INPUTS},
}
