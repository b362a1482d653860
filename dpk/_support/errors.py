"""The exceptions that dpk raises beyond Python's own."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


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


@contextmanager
def naming_overflows(
    rows: list[Any], columns: list[Any], first_row: int = 0, first_column: int = 0
) -> Iterator[None]:
    """Reword a cell's overflow so that it names the two instances."""
    try:
        yield
    except CellOverflow as cell:
        raise overflow_error(
            f"row {first_row + cell.row} ({rows[cell.row]!r:.300})",
            f"row {first_column + cell.column} ({columns[cell.column]!r:.300})",
            cell.type_name,
        ) from None


def in_place(error: TypeError | ValueError, place: str) -> Exception:
    """Return the same kind of error, naming the part of a collection that caused it."""
    if isinstance(error, ParseError):
        return ParseError(error.cause, error.line, ", ".join(filter(None, [place, error.filename])))
    joint = ", " if str(error).startswith(("row ", "view ")) else ": "
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{place}{joint}{error}")


def each_row(convert: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Convert a collection, naming the row of any item that is refused."""
    results: list[Any] = []
    for item in items:
        try:
            results.append(convert(item))
        except (TypeError, ValueError) as error:
            raise in_place(error, f"row {len(results)}") from None
    return results


def check_format(state: dict[str, Any], what: str, latest: int = 1) -> None:
    if state.get("format") not in range(1, latest + 1):
        raise ValueError(
            f"this {what} is stored in format {state.get('format')!r}; upgrade dpk to load it"
        )


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this feature needs {module.partition('.')[0]}, from the '{extra}' extra: "
            f"in a clone of dpk, run pip install '.[{extra}]'"
        ) from error


class TooManyFragments(MemoryError):
    """One tree has more fragments than a job can hold. The caller, who knows the tree, words it."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.count, self.row = count, 0

    def __str__(self) -> str:
        return f"a tree has over {self.count:,} different fragments, which is too many to count"
