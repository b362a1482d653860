"""Checks on parameters and values."""

import math
import numbers
from collections.abc import Collection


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
