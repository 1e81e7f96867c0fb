"""The files of other programs: reading them through their libraries, and naming those that are not read."""

import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from cdmix.runtime.errors import InputError
from cdmix.runtime.names import spelled

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Format(NamedTuple):
    name: str
    library: str
    read: Callable[[Any, io.BytesIO], Any]  # From the library and the content to a DataFrame or an AnnData.

    def load(self, content: bytes) -> Any:
        try:
            library = import_module(self.library)
        except ImportError:
            raise InputError(f"reading {self.name} needs {self.library}. Run `pip install {self.library}`.") from None
        try:
            with warnings.catch_warnings(action="ignore"):
                return self.read(library, io.BytesIO(content))
        except MemoryError:
            raise
        except Exception as error:  # Each library has many kinds of error for a damaged file.
            raise InputError(f"cannot be read as {self.name} ({error}). Save it again, or as CSV.") from None


def _arrow(function: str, _: Any, file: io.BytesIO) -> Any:
    frame = getattr(import_module("pandas"), function)(file)
    # A named index, such as grouping leaves, would be columns in a CSV file.
    return frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])


def _labelled(function: str, pyreadstat: Any, file: io.BytesIO) -> Any:
    """Every kind of missing value is a gap. Where each code has a label, the labels are the states, in that order."""
    import pandas as pd

    frame, about = getattr(pyreadstat, function)(file)
    for name, labels in about.variable_value_labels.items():
        codes = sorted(frame[name].dropna().unique())
        states = [spelled(labels[code]) for code in codes if code in labels]
        if len(set(states)) == len(codes):
            frame[name] = pd.Categorical(frame[name], codes).rename_categories(states)
    return frame


_PARQUET = Format("Parquet", "pyarrow", partial(_arrow, "read_parquet"))
_FEATHER = Format("Feather", "pyarrow", partial(_arrow, "read_feather"))
_SPSS = Format("SPSS", "pyreadstat", partial(_labelled, "read_sav"))
FORMATS = {
    ".parquet": _PARQUET,
    ".pq": _PARQUET,
    ".feather": _FEATHER,
    ".sav": _SPSS,
    ".zsav": _SPSS,
    ".dta": Format("Stata", "pyreadstat", partial(_labelled, "read_dta")),
    ".h5ad": Format("AnnData", "anndata", lambda anndata, file: anndata.read_h5ad(file)),
}

# How a file starts, and what it then is. These come here only under a name that none of the readers takes.
_MISNAMED = {
    rb"PAR1\x15": ".parquet",
    rb"ARROW1\0": ".feather",
    rb"\$FL[23]": ".sav",
    rb"<stata_dta>": ".dta",
    rb"\x1f\x8b": ".gz",
}
_UNREAD = {
    rb"PK\x03\x04": "a zip archive",
    rb"BZh\d1AY": "compressed with bzip2",
    rb"\xfd7zXZ": "compressed with xz",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"\x89HDF": "an HDF5 file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"RD[XA]\d\n|X\n\0": "an R data file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"SQLite format 3": "an SQLite database",
    rb"FCS\d\.\d    ": "a flow cytometry (FCS) file",
    rb"HEADER RECORD\*|\0{12}\xc2\xea\x81\x60": "a SAS file",
    rb"\xd0\xcf\x11\xe0": "an Office document",
    rb"%PDF-": "a PDF document",
    rb"%%MatrixMarket": "a Matrix Market file",
    rb"(?i)(\s*%.*\n)*+\s*@relation\s": "an ARFF file",
    rb"(?i)\s*<(\?xml|!doctype|html|table)": "XML or HTML",
    rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[': "JSON",
}
_UNREAD_SUFFIXES = {".rds": "an R data file", ".rda": "an R data file", ".rdata": "an R data file"}  # Often gzipped.


def check_is_text(content: bytes, suffix: str) -> None:
    start = content[:10_000]
    kinds = [_UNREAD_SUFFIXES.get(suffix), *(kind for mark, kind in _UNREAD.items() if re.match(mark, start))]
    for kind in filter(None, kinds):
        raise InputError(f"is {kind}, which cdmix does not read. Save the cases as CSV, Parquet or .xlsx.")
    for mark, ending in _MISNAMED.items():
        if re.match(mark, start):
            raise InputError(f"is not text, but a {ending} file. Give it as a file whose name ends in {ending}.")
