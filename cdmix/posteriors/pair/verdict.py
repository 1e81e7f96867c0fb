"""One plain sentence on what a posterior over a pair's relations settles."""

from collections.abc import Mapping, Sequence

SETTLED = 0.9
RULED_OUT = 0.03  # Stricter, because a weak effect looks like none.


def meanings(x: str, y: str) -> dict[str, str]:
    return {
        "x_causes_y": f"{x} causes {y}",
        "y_causes_x": f"{y} causes {x}",
        "unrelated": f"{x} and {y} are unrelated",
        "x_causes_y_confounded": f"{x} causes {y}, and they share a hidden cause",
        "y_causes_x_confounded": f"{y} causes {x}, and they share a hidden cause",
        "confounded": f"{x} and {y} only share a hidden cause",
    }


def verdict(posterior: Mapping[str, float], x: str, y: str, lacking: Sequence[str], sound: bool = False) -> str:
    """`lacking` names the kinds of case that would help. `sound` says that the design rules out a hidden cause."""

    def chance(part: str) -> float:
        return sum(probability for relation, probability in posterior.items() if part in relation)

    questions = {
        "x_causes_y": (f"{x} causes {y}", f"{x} does not cause {y}"),
        "y_causes_x": (f"{y} causes {x}", f"{y} does not cause {x}"),
        "confounded": ("they share a hidden cause", "they share no hidden cause"),
    }
    assumption = ""
    if "confounded" not in posterior or sound:
        del questions["confounded"]
        assumption = "" if sound else ", assuming no hidden common cause"
    for cause, reverse in ("x_causes_y", "y_causes_x"), ("y_causes_x", "x_causes_y"):
        if chance(cause) >= SETTLED:  # No hypothesis has both, so ruling out the reverse is no finding.
            del questions[reverse]
    found = [yes for part, (yes, _) in questions.items() if chance(part) >= SETTLED]
    undecided = [yes for part, (yes, _) in questions.items() if RULED_OUT < chance(part) < SETTLED]
    if max(chance("x_causes_y"), chance("y_causes_x")) < SETTLED and posterior["unrelated"] <= 1 - SETTLED:
        found.insert(0, f"{x} and {y} are related")
    found += [no for part, (_, no) in questions.items() if chance(part) <= RULED_OUT]
    if posterior["unrelated"] >= SETTLED:
        found, undecided = [f"{x} and {y} are unrelated"], []

    clauses = [f"indicate {_listed([f'that {claim}' for claim in found], 'and')}"] if found else []
    if undecided:
        clauses.append(f"cannot settle {_listed([f'whether {claim}' for claim in undecided], 'or')}")
    advice = f"; {_listed(lacking, 'and') if lacking else 'more cases'} would help" if undecided else ""
    return f"The data {', but '.join(clauses)}{assumption}{advice}."


def _listed(items: Sequence[str], word: str) -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]
