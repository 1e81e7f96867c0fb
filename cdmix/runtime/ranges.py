"""The ranges of the numbers that several features take."""

from numbers import Integral, Real

from cdmix.runtime.errors import InputError

# Least, greatest, and whether it must be whole.
RANGES: dict[str, tuple[float, float, bool]] = {
    "ess": (1e-6, 1e6, False),
    "alpha": (1e-300, 0.5, False),
    "cases": (1, 10**6, True),
    "effort": (0.001, 10_000, False),
    "experiments": (1, 1000, True),
    "jobs": (1, 10**6, True),
    "max_conditioning": (0, 10**6, True),
    "restarts": (0, 10**6, True),
    "seed": (0, 2**64 - 1, True),
}


def check_settings(**settings: object) -> None:
    """Refuse a setting outside its range. None stands for its default."""
    for name, value in settings.items():
        least, greatest, whole = RANGES[name]
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if value is not None and not (is_number and least <= value <= greatest):  # type: ignore[operator]
            kind = "whole number" if whole else "number"
            raise InputError(f"`{name}=` is {value}. Give a {kind} from {least:g} to {greatest:g}.")
