"""Checks on parameters, and on the size of a result before it is made."""

import math
import numbers
from collections.abc import Collection

# Asking the system costs more than a result this small is worth.
_ALWAYS_FITS = 2**28


def check_weight(name: str, value: object) -> float:
    """Return a finite number that is at least 0."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    weight = float(value)
    if not 0 <= weight < math.inf:
        raise ValueError(f"{name} must be finite and at least 0, got {value!r}")
    return weight


def check_count(name: str, value: object, minimum: int = 1) -> int:
    """Return an integer that is at least `minimum`."""
    message = f"{name} must be an integer of at least {minimum}, got {value!r}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    if not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise ValueError(message)
    return int(value)


def check_flag(name: str, value: object) -> bool:
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def is_missing(value: object) -> bool:
    """Tell whether this is None, or one of pandas' marks for no value."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def fits_in_memory(n_bytes: float) -> bool:
    if n_bytes <= _ALWAYS_FITS:
        return True
    import psutil

    return bool(n_bytes <= psutil.virtual_memory().available)


def check_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Refuse a result that cannot fit, rather than let the system kill the process."""
    if not fits_in_memory(n_bytes):
        gigabytes = n_bytes / 1e9
        size = f"{gigabytes:,.1f}" if gigabytes < 1e9 else f"{gigabytes:.1e}"
        raise MemoryError(f"{what} needs {size} GB, more memory than is free; {way_out}")
