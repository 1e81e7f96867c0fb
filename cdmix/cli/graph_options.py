"""Options of the commands that learn a graph."""

import click

knowledge_option = click.option(
    "--knowledge",
    metavar="FILE",
    help="YAML with `required` and `forbidden` arcs and `tiers`, or a knowledge file from Tetrad.",
)
max_parents_option = click.option(
    "--max-parents", type=click.IntRange(min=0), metavar="K", help="The most parents that a variable may have."
)
graph_output_option = click.option(
    "-o",
    "--out",
    "output",
    metavar="FILE",
    help="Write the graph: .json, .csv, .dot, .graphml, .dagitty, .svg, .png, or .bif for a DAG.",
)
model_option = click.option(
    "--model",
    type=click.Choice(["default", "paper"], case_sensitive=False),
    default="default",
    help="paper is Cooper & Yoo's model: manipulations always work, and all cases come from one population.",
)
