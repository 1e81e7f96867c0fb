"""Reading cases from files and DataFrames."""

from cdmix.io.data.reader import Source, read, read_for

__all__ = ["Source", "read", "read_for"]
