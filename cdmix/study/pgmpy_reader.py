"""Loading the study's standard network through pgmpy."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cdmix.io.networks.discrete import load_discrete, standard_files
from cdmix.networks.network import Network
from cdmix.study.pgmpy_sampler import import_pgmpy


def study_network(source: str, relative_to: Path | None = None) -> Network:
    """A user's file goes to cdmix's reader, since pgmpy's drops what it does not expect."""
    if not (path := standard_files().get(source.strip().casefold())):
        return load_discrete(source, relative_to)
    reader = import_pgmpy().readwrite.BIFReader
    with _ascii_letters():
        read = reader(string=gzip.decompress(path.read_bytes()).decode("ascii"))
    states, parents = read.variable_states, read.variable_parents
    shapes = {name: [len(states[member]) for member in (*parents[name], name)] for name in states}
    return Network(states, parents, {name: read.variable_cpds[name].T.reshape(shapes[name]) for name in states})


@contextmanager
def _ascii_letters() -> Iterator[None]:
    """The reader asks pyparsing for every letter in Unicode, which takes a second. The standard files are ASCII."""
    import pyparsing

    vars(pyparsing)["unicode"] = pyparsing.pyparsing_unicode.Latin1
    try:
        yield
    finally:
        vars(pyparsing)["unicode"] = pyparsing.pyparsing_unicode
