"""Tables: TSV, and CSV with commas or semicolons, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, tee

from dpk._input.formats.columns import (
    ID_HEADER,
    LABEL_HEADERS,
    SAMPLE_ROWS,
    Columns,
    is_failure,
    is_nested,
    is_tree_or_mark,
    tree_columns,
)
from dpk._input.formats.records import Records
from dpk._input.formats.source import Fit, Options, Row, Source, first_data, warn
from dpk._trees.tree import Tree

_DELIMITERS = "\t", ",", ";"
_BESIDE_TREE = re.compile(r'[\t,;"] *(?:\(|SENTENCE_SKIPPED)|\) *[\t,;]')
_QUOTED_TREE = re.compile(r'"\s*\(')
_NUMBER = re.compile(r"[-+]?(?:\d*+[.,])?\d++")
_TREE_HEADER = re.compile(r"tree|parse", re.IGNORECASE)
_MESSAGE = re.compile(r"fail|error|\bnot?\b|unpars|time[d ]*out|too |skip", re.IGNORECASE)
_VOTING_ROWS = 10
_MOST_FAILED_FIRST = 100_000

Record = tuple[int, list[str]]


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _votes(lines: list[str], delimiter: str) -> int:
    """Count the first records in which a tree has company, or stands as only a table has it."""
    votes, trees, header_width = 0, 0, 0
    for number, cells in Records(lines, delimiter):
        if not any(map(is_tree_or_mark, cells)):
            header_width = len(cells) if _filled(cells) > 1 and not trees else header_width
            continue
        is_quoted = any(_QUOTED_TREE.match(cell) for cell in lines[number - 1].split(delimiter))
        is_whole = any(is_tree_or_mark(x) and x.count("(") == x.count(")") for x in cells)
        has_company = _filled(cells) > 1 or len(cells) == header_width
        votes += (2 if has_company else is_quoted) * (3 if is_whole else 1)
        if (trees := trees + 1) == _VOTING_ROWS:
            break
    return votes


def _delimiter(lines: list[str]) -> str | None:
    if not any(map(_BESIDE_TREE.search, lines)):
        return None
    votes = {delimiter: _votes(lines, delimiter) for delimiter in _DELIMITERS}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def recognises(lines: list[str]) -> Fit:
    if _delimiter(lines):
        return Fit.SURE
    # The first rows may all have failed, or be damaged.
    is_failed = _commonest(lines) and not any("(" in line for line in lines)
    return Fit(bool(is_failed or any(re.match(r"[^(\t]+\t *\(", x) for x in first_data(lines))))


def _commonest(lines: list[str]) -> str | None:
    return next((d for d in _DELIMITERS if 2 * sum(d in line for line in lines) > len(lines)), None)


def _sample(records: Iterable[Record]) -> list[Record]:
    """Return the first records, up to and past the first with a tree."""
    sample: list[Record] = []
    left = SAMPLE_ROWS
    for record in islice(records, _MOST_FAILED_FIRST):
        sample.append(record)
        left -= left < SAMPLE_ROWS or any(map(is_tree_or_mark, record[1]))
        if not left:
            break
    return sample


def _is_header(cells: list[str], body: list[list[str]], trees: list[int], width: int) -> bool:
    """Tell a header from a row whose parse failed with a message."""
    names = [cell.strip() for cell in cells]
    if names in ([*map(str, range(len(names)))], ["", *map(str, range(len(names) - 1))]):
        return len(names) > 1  # pandas numbers the columns that have no name
    names = [""] * (len(names) == width - 1 > 1) + names
    if any(column >= len(names) or is_failure(names[column]) for column in trees):
        return False
    is_headed = any(name.lower() in LABEL_HEADERS for name in names)
    if not is_headed and any(_MESSAGE.search(names[column]) for column in trees):
        return False
    if any(map(_is_known, names)):
        return True
    return not any(
        _NUMBER.fullmatch(name) or any(row[column : column + 1] == [name] for row in body)
        for column, name in enumerate(names)
        if name and column not in trees
    )


def _is_known(name: str) -> bool:
    name = name.strip().lower()
    is_tree = _TREE_HEADER.search(name)
    return bool(name in LABEL_HEADERS or is_tree or (name and ID_HEADER.fullmatch(name)))


def _find_header(sample: list[Record], delimiter: str) -> tuple[list[str] | None, int, int]:
    """Return the header, the line after which the rows start, and the table's width."""
    first = next((n for n, (_, cells) in enumerate(sample) if any(map(is_tree_or_mark, cells))), 0)
    body = [cells for _, cells in sample[first:]]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else 1
    trees = tree_columns(body[:50], width)
    headers = [record for record in sample[:first] if _is_header(record[1], body, trees, width)]
    # A title may hold the delimiter, and so pass for a header above the real one.
    headers.sort(key=lambda record: (-_filled(record[1]), -sum(map(_is_known, record[1]))))
    for line, cells in headers:
        names = [cell.strip() for cell in cells]
        while (
            len(names) > 1 and not names[-1] and not any(_filled(r[len(names) - 1 :]) for r in body)
        ):
            names.pop()
        needed = Counter(_used(row) for row in body).most_common(1)[0][0]
        if len(names) == needed - 1 and all(row[0].strip() for row in body):
            names.insert(0, "")  # R writes no header over its row names
        if len(names) >= needed:
            return names, line, len(names)
    titles = [line for line, cells in sample[:first] if _is_title(cells, delimiter, trees)]
    # A row may have more cells than the others, unless they have pushed its tree aside.
    in_place = [r for r in body if all(is_tree_or_mark(r[c]) for c in trees if c < len(r))]
    return None, max(titles, default=0), max([*map(_used, in_place), *(c + 1 for c in trees), 1])


def _is_title(cells: list[str], delimiter: str, trees: list[int]) -> bool:
    """Tell a title from a row whose parse failed. Prose has a space after its comma."""
    if len(cells) == 1:
        return not (trees == [0] and is_failure(cells[0]))
    return delimiter != "\t" and all(cell.startswith(" ") for cell in cells[1:])


def _used(cells: list[str]) -> int:
    """Return the number of cells, less the empty ones at the end."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def read_rows(source: Source, options: Options) -> Iterator[Tree | Row]:
    preview = source.preview()
    delimiter = _delimiter(preview) or _commonest(preview) or "\t"
    lines, first_look, second_look = tee(source.lines(), 3)
    sample = _sample(Records(first_look, delimiter))
    if not sample:
        return
    headers, last_above, width = _find_header(sample, delimiter)
    # With the width known, brackets in text can no longer be taken for a tree that was cut.
    rows = [
        cells
        for line, cells in _sample(Records(second_look, delimiter, width))
        if line > last_above
    ]
    columns = Columns(source, options, headers, rows, width)
    del first_look, second_look, sample, rows  # or every line would be kept for them
    for line, cells in Records(lines, delimiter, width):
        if line <= last_above:
            continue
        if len(cells) != width:
            if _used(cells) > width:
                cause = f"this row has {_used(cells)} cells, but the table has {width} columns"
                raise source.error(
                    f"{cause}; put quotes around a cell that holds {delimiter!r}", line
                )
            is_bare_tree = len(cells) == 1 and is_nested(cells[0])
            cells = [*[""] * (columns.trees[0] * is_bare_tree), *cells, *[""] * width][:width]
        if headers and cells[-1] == headers[-1] and cells == headers:  # files joined with cat
            continue
        yield columns.row(line, cells)
    warn(source, columns.failed, [])
