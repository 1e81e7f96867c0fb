"""Printing Markdown tables, and scripts that are made of named parts."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))  # Some parts compare with tests/reference.


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def run(timings: Sequence[Callable], by_name: Sequence[Callable]) -> None:
    """Run the part that the command line names, with the words after it as arguments; or else all the timings."""
    parts = {part.__name__: part for part in (*timings, *by_name)}
    if len(sys.argv) > 1 and sys.argv[1] not in parts:
        sys.exit(f"Name one of: {', '.join(parts)}.")
    for part in [parts[sys.argv[1]]] if len(sys.argv) > 1 else timings:
        part(*sys.argv[2:])
