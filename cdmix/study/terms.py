"""The names of the study's metrics and groups of pairs."""

METRICS = {"serr": "SErr", "operr": "OPErr", "mperr": "MPErr"}

GROUPS = {
    "related": "related pairs",
    "unrelated": "unrelated pairs",
    "related_confounded": "related, confounded pairs",
    "unrelated_confounded": "unrelated, confounded pairs",
}

GROUP_OF_RELATION = {
    "x_causes_y": "related",
    "y_causes_x": "related",
    "unrelated": "unrelated",
    "x_causes_y_confounded": "related_confounded",
    "y_causes_x_confounded": "related_confounded",
    "confounded": "unrelated_confounded",
}

UNCONFOUNDED = ("related", "unrelated")

# For studies of whole networks.
GRAPH_METRICS = {
    "shd": "Structural Hamming distance",
    "shd_dag": "Distance from the true DAG",
    "adjacency_precision": "Precision of adjacencies",
    "adjacency_recall": "Recall of adjacencies",
    "arrowhead_precision": "Precision of arrowheads",
    "arrowhead_recall": "Recall of arrowheads",
    "false_causes": "Arrows from what is no cause",
    "brier": "Squared error of the arcs' probabilities",
}
USUAL_METRICS = tuple(GRAPH_METRICS)[:6]  # The next needs flaws, and the last a posterior.
PROBABILITY_BINS = (0, 0.01, 0.1, 0.3, 0.7, 0.9, 0.99, 1)
