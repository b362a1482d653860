"""Lines of delimited text to records of cells.

The csv module reads quoted cells. But many tables of trees are written with ``print``: there a
quote is only a character, and a tree may hold the delimiter or run over lines.
"""

import csv
import re
from collections.abc import Iterable, Iterator

from dpk._input.brackets import open_count
from dpk._input.formats.source import COMMENT, LONGEST_RECORD

_TREE_START = re.compile(r" *\((?:\s*+[^\s()]*+\s*+(?:\(|$)|[^\s()]++ [^\s()]*+$)")
_GOES_ON = re.compile(r"[ \t]|\(|\)|$")
_MARKUP = re.compile(r"(?:<[^<>]*>\s*)+")
_MOST_LINES = 100_000  # of one record


class Records:
    """Yields each record's first line number and its cells. Blank lines and comments are passed."""

    def __init__(self, lines: Iterable[str], delimiter: str, width: int | None = None) -> None:
        self.delimiter, self.width = delimiter, width
        reader = csv.reader((), delimiter=delimiter, strict=True, skipinitialspace=True)
        self._dialect = reader.dialect  # made once, since that takes longer than a row
        self._padding = " \t".replace(delimiter, "")
        self._lines = enumerate(lines, 1)
        self._unread: list[tuple[int, str]] = []  # lines looked ahead at, the next one last
        self._opens_quote = re.compile(rf'{delimiter} *"').search
        self._row_with_tree = re.compile(rf"(?:^|{delimiter})\([^\s()]*+ ?\(")

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        delimiter, blank = self.delimiter, self.delimiter + " \t"
        while entry := (self._unread.pop() if self._unread else next(self._lines, None)):
            number, line = entry
            if not line.strip(blank):
                continue
            if line[0] in "#;*<" and self._is_comment(line):
                continue
            is_quoted = '"' in line and self._opens_quote(delimiter + line)
            cells = self._quoted(line) if is_quoted else None
            if cells is None:
                cells = line.split(delimiter)
                if len(cells) == self.width and open_count(cells[-1]) > 0:
                    cells = self._rejoined(cells, len(cells) - 1)
            if len(cells) != self.width:
                cells = self._rejoined(cells, 0)
            yield number, cells

    def _is_comment(self, line: str) -> bool:
        if self.delimiter not in line.rstrip():
            return bool(line[0] != "<" or _MARKUP.fullmatch(line))
        is_row = line.count(self.delimiter) + 1 == self.width or self._row_with_tree.search(line)
        return bool(COMMENT.match(line)) and not is_row

    def _following(self, taken: list[tuple[int, str]]) -> Iterator[str]:
        """Yield further lines, noting them so that they can be put back."""
        size = 0
        while len(taken) < _MOST_LINES and size < LONGEST_RECORD:
            entry = self._unread.pop() if self._unread else next(self._lines, None)
            if entry is None:
                return
            taken.append(entry)
            size += len(entry[1])
            yield entry[1]

    def _quoted(self, line: str) -> list[str] | None:
        """Read a record as CSV, or return None if its quotes are only text."""
        if '\\"' not in line:
            try:  # most records are one line, and need none of the rest
                return next(csv.reader((line.rstrip(self._padding),), self._dialect))
            except csv.Error:
                pass
        # R escapes a quote with a backslash, unless it is asked for CSV.
        for escape in ('""', '\\"') if '\\"' in line or line.count('"') % 2 else ('""',):
            taken: list[tuple[int, str]] = []
            try:
                cells = self._parse(line, self._following(taken), escape)
                is_whole = self.width is None or len(cells) <= self.width or not taken
                if is_whole and not self._swallows_rows(line, [text for _, text in taken]):
                    return cells
            except csv.Error:
                pass
            self._unread += reversed(taken)
        return None

    def _parse(self, line: str, following: Iterator[str], escape: str) -> list[str]:
        padding = self._padding

        def lines() -> Iterator[str]:
            yield line.replace(escape, '""').rstrip(padding) + "\n"
            yield from (text.replace(escape, '""').rstrip(padding) + "\n" for text in following)

        # The limit is one setting for the whole process.
        limit = csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
        try:
            return next(csv.reader(lines(), self._dialect))
        finally:
            csv.field_size_limit(limit)

    def _swallows_rows(self, line: str, others: list[str]) -> bool:
        """Tell whether a stray quote has run on to another, over lines that are rows themselves."""
        if not others:
            return False
        lines = [text for text in (line, *others) if text.strip()]
        widths = {text.count(self.delimiter) + 1 for text in lines}
        return len(widths) == 1 and widths != {1} and all(map(self._row_with_tree.search, lines))

    def _rejoined(self, cells: list[str], start: int) -> list[str]:
        """Put together each tree that the delimiter or a line's end has cut."""
        while start < len(cells):
            if open_count(cells[start]) > 0 and _TREE_START.match(cells[start]):
                cells = self._close_tree(cells, start)
            start += 1
        return cells

    def _close_tree(self, cells: list[str], start: int) -> list[str]:
        taken: list[tuple[int, str]] = []
        pieces: list[str] = []
        following = self._following(taken)
        rest, depth, joint = cells[start:], 0, ""
        while True:
            for place, cell in enumerate(rest):
                pieces += (joint, cell)
                depth, joint = depth + open_count(cell), self.delimiter
                if depth <= 0:
                    return [*cells[:start], "".join(pieces), *rest[place + 1 :]]
            line = next(following, None)
            if line is None or not _GOES_ON.match(line):
                self._unread += reversed(taken)
                return cells
            rest, joint = line.split(self.delimiter), "\n"
