"""Tables as plain text."""

from collections.abc import Collection, Iterable, Sequence


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[int] = (0,)) -> str:
    """Aligned columns: those numbered in `left` as text, and the rest as numbers. Floats get four decimals."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.ljust if i in left else str.rjust for i in range(len(header))]
    padded = ([align(cell, width) for align, cell, width in zip(aligns, line, widths, strict=True)] for line in lines)
    return "\n".join("  ".join(line).rstrip() for line in padded)


def _cell(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else str(value)
