"""A graph as dagitty's text, in both directions."""

import re
from itertools import product

from cdmix.graphs.graph import Graph
from cdmix.io.graphs.edges import Written, graph_of
from cdmix.io.tokens import QUOTED, numbered_tokens, unquoted
from cdmix.runtime.errors import InputError

MOST_EDGES = 1_000_000  # Two groups in braces make an edge for each pair.

_START = re.compile(r"\s*(dag|pdag|mag|pag)\s*\{", re.IGNORECASE)
_TOKEN = re.compile(
    rf"(?P<setting>\w++\s*=\s*(?:{QUOTED}|[-\w.]+)|\[(?:{QUOTED}|[^][\"])*+\]|[;,])"
    rf"|(?P<name>{QUOTED}|[\w.]+)|(?P<edge>[-<@]-[->@]|<-|->|--|@-|-@)|\S",
    re.DOTALL,
)
_ARROWS = {"->": "->", "--": "--", "<->": "<->", "o->": "@->", "o-o": "@-@", "o--": "@--"}
_SHORT = {"@-": "@--", "-@": "--@"}


def dagitty_text(graph: Graph) -> str:
    if reserved := {"graph", "node"}.intersection(graph.variables):
        raise InputError(f"dagitty allows no variable called '{min(reserved)}'. Rename it, or write GraphML.")
    kind = {"cpdag": "pdag", "pag": "pag", "ancestral": "pag"}.get(graph.kind, "dag")
    edges = (f"{_quoted(source)} {_ARROWS[type]} {_quoted(target)}" for source, target, type in graph.edges)
    return "\n".join([f"{kind} {{", *map(_quoted, graph.variables), *edges, "}\n"])


def is_dagitty(text: str) -> bool:
    return bool(_START.match(text))


def graph_from_dagitty(text: str) -> Graph:
    """Attributes are ignored, so a latent variable is read as any other."""
    kind = text.partition("{")[0].strip().lower()
    edges: list[Written] = []
    # For each open brace: the names within it, and the names and arrow that wait for it to close.
    groups: list[tuple[list[str], list[str], str]] = []
    last: list[str] = []
    arrow, tokens = "", numbered_tokens(_TOKEN, text, text.index("{"))
    for line, token in tokens:
        word = token[0]
        if token["setting"] and not arrow:
            continue
        if token["edge"] and last and not arrow:
            arrow = _SHORT.get(word, word).replace("@", "o")
            continue
        if word == "{":
            groups.append(([], last, arrow))
            last, arrow = [], ""
            continue
        if token["name"]:
            names = [unquoted(word)]
        elif word == "}" and not arrow:
            names, last, arrow = groups.pop()
        else:
            raise InputError(f"line {line}: cannot read '{word[:40]}' there. Put any name with symbols in quotes.")
        if not groups:
            break
        if arrow:
            if len(edges) + len(last) * len(names) > MOST_EDGES:
                raise InputError(f"line {line}: the graph passes the limit of {MOST_EDGES:,} edges. Use fewer.")
            edges += [Written(a, b, arrow, line) for a, b in product(last, names)]
        groups[-1][0].extend(names)
        last, arrow = names, ""
    if groups or any(tokens):
        raise InputError(f"line {line}: the graph must end with its last '}}'. Check that it is one whole graph.")
    graph = graph_of(edges, names, complete=True)
    if kind == "pag" or (kind == "pdag" and graph.kind in ("dag", "cyclic")):
        return Graph.of("pag" if kind == "pag" else "cpdag", graph.variables, graph.edges, targets=())
    return graph


def _quoted(name: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'
