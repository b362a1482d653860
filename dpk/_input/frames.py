"""Tables and columns of pandas, polars and pyarrow as plain Python. None of them is imported."""

from collections.abc import Collection
from typing import Any


def column_names(collection: Any) -> list[Any] | None:
    """Return a table's headers, or None if this is no table."""
    names = getattr(collection, "column_names", None)
    if names is None and hasattr(collection, "shape"):
        names = getattr(collection, "columns", None)
    return None if names is None else list(names)


def plain_values(column: Any) -> Any:
    """Return an iterable of Python's own objects; pyarrow would give scalars of its own."""
    if hasattr(column, "to_pylist"):
        return column.to_pylist()
    return column.to_list() if type(column).__module__.startswith("polars") else column


def records(collection: Any, wanted: Collection[Any] | None = None) -> Any:
    """Return a table's rows as dicts, and any other collection's items."""
    names = column_names(collection)
    if names is None:
        return plain_values(collection)
    names = [name for name in names if wanted is None or name in wanted]
    if len(set(names)) < len(names):
        raise ValueError("two columns of this table have the same name")
    rows = zip(*(plain_values(collection[name]) for name in names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows] or [{}] * len(collection)


def single_column(collection: Any) -> Any:
    """Return the items of a collection, which may be a table or an array with one column."""
    names = column_names(collection)
    if names is None and getattr(collection, "ndim", 1) != 2:
        return plain_values(collection)
    width = collection.shape[1] if names is None else len(names)
    if width != 1:
        raise TypeError(f"expected one column of trees, got {width} columns; select one")
    return collection[:, 0] if names is None else plain_values(collection[names[0]])
