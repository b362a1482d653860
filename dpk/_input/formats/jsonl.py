"""JSON lines: one object a line, whose keys are the views."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from dpk._input.formats.columns import SAMPLE_ROWS, Columns
from dpk._input.formats.source import COMMENT, Fit, Options, Row, Source, first_data, warn
from dpk._trees.tree import Tree

_OBJECT = re.compile(r"""\s*\{\s*["'}]""")


def recognises(lines: list[str]) -> Fit:
    data = list(first_data(lines))
    is_json = any(map(_OBJECT.match, data[:3])) and bool(_OBJECT.match(data[-1]))
    return Fit.SURE if is_json and data[-1].rstrip(", \t").endswith("}") else Fit(is_json)


def _objects(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    has_begun = False
    for line, text in enumerate(source.lines(), 1):
        if text[:1] != "{" and (
            not text.strip() or COMMENT.match(text) or not (has_begun or "{" in text or "(" in text)
        ):
            continue
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", str(error))
            raise source.error(f"this line is not JSON: {cause}", line) from None
        if not (isinstance(value, dict) or value is None):
            raise source.error(f"expected a JSON object, got {text!r:.40}", line)
        has_begun = True
        yield line, value or {}


def _cell(value: Any) -> Any:
    """Join a list of sentences' trees, which are then read as one cell with several."""
    is_trees = isinstance(value, list) and all(str(item).startswith("(") for item in value)
    return " ".join(value) if is_trees and value and all(")" in str(x) for x in value) else value


def read_rows(source: Source, options: Options) -> Iterator[Tree | Row]:
    objects = _objects(source)
    sample = list(islice(objects, SAMPLE_ROWS))
    if not sample:
        return
    keys = list(dict.fromkeys(key for _, row in sample for key in row))
    cells = [[_cell(row.get(key)) for key in keys] for _, row in sample]
    columns = Columns(source, options, keys, cells, len(keys), keeps_names=True)
    for line, values in chain(sample, objects):
        row = columns.row(line, [*map(values.get, keys)])
        if options.all_views and isinstance(row, Row):
            row.views.update((key, values[key]) for key in values if key not in keys)
        yield row
    warn(source, columns.failed, [])
