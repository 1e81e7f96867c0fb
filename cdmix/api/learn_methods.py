"""The methods of `learn`, `posterior` and `plan`. None is imported, so the command line can list them at once."""

from typing import NamedTuple


class Method(NamedTuple):
    home: str  # The module of `learn_<name>(data, settings)`, which returns a Graph.
    takes: tuple[str, ...]  # The settings that apply to it, besides knowledge, the seed and jobs.
    scored: bool = False  # Whether it searches for the highest score.
    loops: bool = False  # Whether it allows feedback.


_SCORE = ("dag", "structure_prior", "ess", "max_parents")
_TESTS = ("alpha", "max_conditioning")

METHODS = {
    "auto": Method("search.methods", (*_SCORE, "effort"), scored=True),
    "hc": Method("search.methods", (*_SCORE, "restarts"), scored=True),
    "tabu": Method("search.methods", (*_SCORE, "restarts"), scored=True),
    "exact": Method("search.methods", _SCORE, scored=True),
    "mmhc": Method("search.mmhc", (*_SCORE, *_TESTS, "restarts"), scored=True),
    "pc": Method("constraint.pc", ("dag", "max_parents", *_TESTS)),
    "fci": Method("constraint.fci", _TESTS),
    "lcd": Method("constraint.lcd", ("alpha",)),
    "ccd": Method("constraint.ccd", _TESTS, loops=True),
    "cyclic": Method("feedback.cyclic", ("max_parents",), loops=True),
}
POSTERIOR_METHODS = ("auto", "exact", "mcmc")
PLAN_METHODS = ("auto", "posterior", "class")
