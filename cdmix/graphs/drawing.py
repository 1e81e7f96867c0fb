"""Showing a graph: as DOT text, as a picture by Graphviz, and in a notebook."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Protocol

from cdmix.runtime.errors import InputError
from cdmix.runtime.results import Markup, Part

# A number from 0 to 1 for each (source, target), such as the edge's posterior probability.
Weights = Mapping[tuple[str, str], float]

MOST_DRAWN = 5000  # Variables and edges together. MUNIN, the largest standard network, has 2,438.
_MOST_POLISHED = 400  # Edges. Past this, curving them and reducing their crossings can take minutes.
_MOST_IN_NOTEBOOK = 200
_ARROWS = {"-": "none", "<": "normal", ">": "normal", "o": "odot"}
_COLOURS = {"+": "#1f5fa8", "-": "#c0392b"}
_MANIPULATED = 'shape=box, style="filled,bold", fillcolor="#ffe2a8"'


class Drawable(Protocol):
    @property
    def variables(self) -> Sequence[str]: ...
    @property
    def edges(self) -> Sequence[tuple[str, str, str]]: ...
    @property
    def targets(self) -> Sequence[Sequence[str]]: ...
    def sign(self, first: str, second: str) -> str | None: ...


def dot_text(graph: Drawable, weights: Weights | None = None) -> str:
    manipulated = {name for names in graph.targets for name in names}.intersection(graph.variables)
    lines = ['node [fontname="Helvetica"]', 'edge [fontname="Helvetica", fontsize=10]']
    if manipulated:
        lines.append('graph [fontname="Helvetica", fontsize=11, label="Shaded boxes were manipulated."]')
    for name in graph.variables:
        style = f", {_MANIPULATED}" if name in manipulated else ""
        lines.append(f"{_quoted(name)} [label={_quoted(name)}{style}]")
    edges = set(graph.edges)
    for edge in graph.edges:
        source, target, type = edge
        tail, head = _ARROWS[type[0]], _ARROWS[type[-1]]
        styles, label = [f"dir=both, arrowtail={tail}, arrowhead={head}"] * (type != "->"), ""
        styles += ['class="loop"'] * ((target, source, "->") in edges)  # Or the two would be read back as one --.
        if sign := graph.sign(source, target):
            styles.append(f'color="{_COLOURS[sign]}", fontcolor="{_COLOURS[sign]}"')
            label += f" ({sign})"
        if (weight := weight_of(edge, weights or {})) is not None:
            styles.append(f"penwidth={0.5 + 2.5 * weight:.2f}")
            label += f" {weight:.2f}"
        # Labels slow the layout of a large graph, where the colours say enough.
        styles += [f'label="{label}"'] * bool(label and (weight is not None or len(graph.edges) <= _MOST_POLISHED))
        lines.append(f"{_quoted(source)} -> {_quoted(target)}" + (f" [{', '.join(styles)}]" if styles else ""))
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def weight_of(edge: tuple[str, str, str], weights: Weights) -> float | None:
    return weights.get(edge[:2], weights.get((edge[1], edge[0])))


def check_drawing() -> None:
    if not find_spec("pygraphviz"):
        raise InputError("drawing needs pygraphviz. Run `pip install pygraphviz`, or write a .dot file.")


def picture(graph: Drawable, format: str, weights: Weights | None = None) -> bytes:
    """The graph drawn as "svg" or "png"."""
    check_drawing()
    if len(graph.variables) + len(graph.edges) > MOST_DRAWN:
        raise InputError(f"a drawing holds at most {MOST_DRAWN:,} variables and edges. Write a .dot or .json file.")
    import pygraphviz

    drawing = pygraphviz.AGraph(string=dot_text(graph, weights))
    if len(graph.edges) > _MOST_POLISHED:
        drawing.graph_attr.update(splines="line", nslimit="1", mclimit="0.2", rankdir="LR", ranksep="1.5")
    if format == "png":
        drawing.graph_attr.update(dpi="144", size="40,40")  # Inches, which bounds the bitmap's memory.
    return bytes(drawing.draw(format=format, prog="dot"))


def fits_notebook(graph: Drawable) -> bool:
    return bool(find_spec("pygraphviz")) and max(len(graph.variables), len(graph.edges)) <= _MOST_IN_NOTEBOOK


def for_notebook(graph: Drawable, weights: Weights | None = None) -> Part:
    """A drawing where one can be made and read, and otherwise the first edges."""
    if fits_notebook(graph):
        svg = picture(graph, "svg", weights).decode()
        return Markup(svg[svg.index("<svg") :])
    return "\n".join([*map(str, graph.edges[:_MOST_IN_NOTEBOOK]), *["..."] * (len(graph.edges) > _MOST_IN_NOTEBOOK)])


def _quoted(name: str) -> str:
    # Graphviz reads meaning into backslashes and entities, and XML cannot hold control characters.
    printable = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in name)
    return '"' + printable.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
