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
    show_default=True,
    help="`paper` is Cooper and Yoo's model: manipulations always work, and all cases are from one population.",
)
structure_prior_option = click.option(
    "--structure-prior",
    type=click.Choice(["sparse", "uniform"]),
    help="`sparse` expects about one parent for each variable, and `uniform` weighs all DAGs alike.  "
    "[default: sparse, or uniform in the paper's model]",
)
