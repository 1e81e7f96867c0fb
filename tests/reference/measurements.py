"""Continuous cases for tests."""

from cdmix import Dataset


def measured(columns, **parts):
    """Boolean columns are discrete, and the rest continuous."""
    states = {name: ("no", "yes") if values.dtype == bool else None for name, values in columns.items()}
    return Dataset(states, columns, **parts)


def sample_linear(slopes, order, rows, rng, noise=None, changes=None):
    """`slopes[child][parent]`. `changes[name]` turns a variable's natural values into its actual ones."""
    columns = {}
    for name in order:
        values = (noise or rng.standard_normal)(rows)
        values += sum(slope * columns[parent] for parent, slope in slopes.get(name, {}).items())
        columns[name] = changes[name](values) if changes and name in changes else values
    return columns
