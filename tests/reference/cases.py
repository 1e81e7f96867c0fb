"""A Dataset as plain rows, for comparing with what a file says."""


def cases(data):
    """For each case: its cells in the order of the variables' names, then its targets joined by `;`."""
    rows = []
    for row in range(data.rows):
        cells = [data.states[name][data.codes[i, row]] for i, name in enumerate(data.variables)]
        targets = ";".join(sorted(data.regimes[data.regime[row]].targets))
        rows += [(*cells, targets)] * (1 if data.weights is None else int(data.weights[row]))
    return rows
