"""Lines of delimited text to records of cells.

The csv module reads quoted cells. But many tables of trees are written with ``print``: there a
quote is only a character, and a tree may hold the delimiter or run over lines.
"""

cimport cython

import csv
import re
from itertools import chain

from dpk._input.formats.source import COMMENT, LONGEST_RECORD

cdef object TREE_START = re.compile(r" *\((?:\s*+[^\s()]*+\s*+(?:\(|$)|[^\s()]++ [^\s()]*+$)")
cdef object GOES_ON = re.compile(r"[ \t]|\(|\)|$")
cdef object MARKUP = re.compile(r"(?:<[^<>]*>\s*)+")

cdef enum:
    MOST_LINES = 100000    # of one record


cdef int _open_count(str text) except? -1:
    """Return how many more brackets a text opens than it closes."""
    cdef bytes block = text.encode("utf-8", "surrogatepass")
    cdef const char* letters = block
    cdef Py_ssize_t i
    cdef int count = 0
    for i in range(len(block)):
        count += (letters[i] == b"(") - (letters[i] == b")")
    return count


@cython.final
cdef class Records:
    """Yields each record's first line number and its cells. Blank lines and comments are passed."""

    cdef str delimiter, blank, padding
    cdef object width, lines, reader, quote_start, row_with_tree
    cdef list unread    # numbered lines that were looked ahead at, the next one last
    cdef list handed

    def __cinit__(self, lines, str delimiter not None, width=None):
        self.lines, self.unread = enumerate(lines, 1), []
        self.delimiter, self.width = delimiter, width
        self.blank, self.padding = delimiter + " \t", " \t".replace(delimiter, "")
        # One reader is handed line after line, since making one takes longer than a row.
        self.handed = []
        self.reader = csv.reader(
            iter(self.handed.pop, None), delimiter=delimiter, strict=True, skipinitialspace=True
        )
        self.quote_start = re.compile(rf'{delimiter} *"').search
        self.row_with_tree = re.compile(rf"(?:^|{delimiter})\([^\s()]*+ ?\(").search

    def __iter__(self):
        return self

    def __next__(self):
        cdef str line
        cdef list cells = None
        while True:
            number, line = self.unread.pop() if self.unread else next(self.lines)
            if line.strip(self.blank) and not (line[0] in "#;*<" and self._is_comment(line)):
                break
        if '"' in line and self._opens_quote(line):
            cells = self._quoted(line)
        if cells is None:
            cells = line.split(self.delimiter)
            if len(cells) == self.width:
                cells = self._rejoined(cells, len(cells) - 1)
        return number, cells if len(cells) == self.width else self._rejoined(cells, 0)

    cdef bint _opens_quote(self, str line) except -1:
        # The first test is the usual case of the second, and several times as fast.
        return self.delimiter + '"' in line or self.quote_start(self.delimiter + line) is not None

    cdef object _is_comment(self, str line):
        if self.delimiter not in line.rstrip():
            return line[0] != "<" or MARKUP.fullmatch(line)
        is_row = line.count(self.delimiter) + 1 == self.width or self.row_with_tree(line)
        return COMMENT.match(line) and not is_row

    def _following(self, list taken):
        """Yield further lines, noting them so that they can be put back."""
        size = 0
        while len(taken) < MOST_LINES and size < LONGEST_RECORD:
            entry = self.unread.pop() if self.unread else next(self.lines, None)
            if entry is None:
                return
            taken.append(entry)
            size += len(entry[1])
            yield entry[1]

    cdef list _quoted(self, str line):
        """Read a record as CSV, or return None if its quotes are only text."""
        # R escapes a quote with a backslash, unless it is asked for CSV.
        cdef bint has_backslash = "\\" in line and '\\"' in line
        if not has_backslash:
            self.handed.append(line.rstrip(self.padding))
            try:    # most records are one line, and need none of the rest
                return next(self.reader)
            except (csv.Error, IndexError):    # the second, if it wants another line
                pass
        for escape in ('""', '\\"') if has_backslash or line.count('"') % 2 else ('""',):
            taken = []
            try:
                cells = self._parse(line, self._following(taken), escape)
                is_whole = self.width is None or len(cells) <= self.width or not taken
                if is_whole and not self._swallows_rows(line, [text for _, text in taken]):
                    return cells
            except csv.Error:
                pass
            self.unread += reversed(taken)
        return None

    def _parse(self, line, following, escape):
        texts = chain([line], following)
        lines = (text.replace(escape, '""').rstrip(self.padding) + "\n" for text in texts)
        # The limit is one setting for the whole process.
        limit = csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
        try:
            return next(csv.reader(lines, self.reader.dialect))
        finally:
            csv.field_size_limit(limit)

    cdef bint _swallows_rows(self, str line, list others) except -1:
        """Tell whether a stray quote has run on to another, over lines that are rows themselves."""
        if not others:
            return False
        lines = [text for text in (line, *others) if text.strip()]
        widths = {text.count(self.delimiter) + 1 for text in lines}
        return len(widths) == 1 and widths != {1} and all(map(self.row_with_tree, lines))

    cdef list _rejoined(self, list cells, Py_ssize_t start):
        """Put together each tree that the delimiter or a line's end has cut."""
        while start < len(cells):
            if _open_count(cells[start]) > 0 and TREE_START.match(cells[start]):
                cells = self._close_tree(cells, start)
            start += 1
        return cells

    cdef list _close_tree(self, list cells, Py_ssize_t start):
        cdef list taken = [], pieces = []
        following = self._following(taken)
        rest, depth, joint = cells[start:], 0, ""
        while True:
            for place, cell in enumerate(rest):
                pieces += (joint, cell)
                depth, joint = depth + _open_count(cell), self.delimiter
                if depth <= 0:
                    return [*cells[:start], "".join(pieces), *rest[place + 1:]]
            line = next(following, None)
            if line is None or not GOES_ON.match(line):
                self.unread += reversed(taken)
                return cells
            rest, joint = line.split(self.delimiter), "\n"
