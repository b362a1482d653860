"""The exceptions that dpk raises beyond Python's own."""

import importlib
from types import ModuleType


class ParseError(ValueError):
    """Text that is not a well-formed tree or data file.

    Attributes
    ----------
    cause : str
    line : int or None
        Counted from 1.
    filename : str or None
    """

    def __init__(self, cause: str, line: int | None = None, filename: str | None = None) -> None:
        super().__init__(cause, line, filename)
        self.cause, self.line, self.filename = cause, line, filename

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.filename, (self.line and f"line {self.line}") or ""]))
        return f"{place}: {self.cause}" if place else self.cause


class CellOverflow(OverflowError):
    """One cell of a result does not fit its type. The caller, who knows the trees, words it."""

    def __init__(self, row: int, column: int, type_name: str = "float64") -> None:
        super().__init__(row, column, type_name)
        self.row, self.column, self.type_name = row, column, type_name


def overflow_error(first: str, second: str, type_name: str = "float64") -> OverflowError:
    return OverflowError(
        f"the raw kernel of {first} and {second} does not fit in {type_name}; pass normalize=True"
    )


def in_row(error: TypeError | ValueError, row: int) -> Exception:
    """Return the same kind of error, naming the row of a collection that caused it."""
    if isinstance(error, ParseError):
        return ParseError(error.cause, error.line, f"row {row}")
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"row {row}: {error}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this feature needs {module.partition('.')[0]}, from the '{extra}' extra: "
            f"in a clone of dpk, run pip install '.[{extra}]'"
        ) from error
