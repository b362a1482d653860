"""Bracket files: bare trees, labelled rows, and the text that may stand between them."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from dpk._input.brackets import FAILED_PARSE, describe_stray, parse
from dpk._input.formats.source import Row, Source, decode
from dpk._support.errors import ParseError
from dpk._trees.tree import Tree

_ROW = re.compile(rb'[^\n]*?\t *(?:"?\(|%s)' % FAILED_PARSE.encode())
_CELLS = re.compile(rb"(?!(?:<[^<>\n]*>[ \t]*)+\n)[^\t\n]*\t")
_TAG = re.compile(rb"<[^<>\n]*>")
_AFTER_TREE = re.compile(rb"(?: |<[^<>\t\n]*>)*")
_SPACES = re.compile(rb" *")
_TAB = re.compile(rb"\t")
_CELL_END = re.compile(rb"[\t\n]")
_BRACKET_OR_END = re.compile(rb"[()\n]")
_EXCERPT = re.compile(rb"[^\n]{0,200}")
# How a spreadsheet saves a cell that holds a comma or a quote.
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_TAG_TEXT = re.compile(decode(_TAG.pattern))
_FULL_WIDTH_TREE = re.compile("(?:^|\t)\uff08[^\uff09]*\uff08")
_COMMENTS = (b"#", b";", b"*x*")
_EMPTY = Tree("")


def _unquoted(cell: str) -> str:
    match = _QUOTED.fullmatch(cell := cell.strip())
    return match[1].replace('""', '"') if match else cell


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.columns: list[str] = []  # the views of a labelled file
        self.kinds = {"tree": 0, "text": 0}  # how many of them each kind has
        self.failed = 0
        self.has_text = False
        self.doubtful: list[int] = []  # lines skipped that may have been meant as rows

    def rows(self) -> Iterator[Tree | Row]:
        source, tag_line = self.source, 0
        while True:
            yield from source.trees()
            if not source.has_more():
                return
            starts_line = source.line not in (source.scanner.last_line, tag_line)
            if starts_line and (source.peek(_ROW) or (self.columns and source.peek(_CELLS))):
                yield self._row()
            elif starts_line and source.next_is(_COMMENTS):
                self.has_text = True
                source.take_line()
            elif source.take(_TAG):
                self.has_text, tag_line = True, source.line
            elif self._skip_text() == FAILED_PARSE:
                self.failed += 1
                yield _EMPTY

    def _stray(self, text: str = "") -> ParseError:
        rest = self.source.peek(_EXCERPT)
        text += rest[0].decode(errors="ignore") if rest else ""
        return self.source.error(describe_stray(text))

    def _skip_text(self) -> str:
        source = self.source
        text = source.take_until(_BRACKET_OR_END)
        if source.line == source.scanner.last_line or not source.next_is(b"\n"):
            raise self._stray(text)
        if _FULL_WIDTH_TREE.search(text):
            raise source.error("this tree has full-width brackets; write ( and )")
        self.has_text = True
        is_row_like = self.columns or (text.rstrip(" ").endswith("\t") and text.count("\t") == 1)
        if is_row_like and text.strip() != FAILED_PARSE and len(self.doubtful) < 5:
            self.doubtful.append(source.line)
        return _TAG_TEXT.sub("", text).strip()

    def _cell(self, holds_text: bool) -> Tree | str:
        source = self.source
        source.take(_SPACES)
        if source.next_is(b"(") and not holds_text:
            tree = source.tree()
            source.take(_AFTER_TREE)
            if not source.next_is((b"\t", b"\n")):
                raise self._stray()
            return tree
        text = _unquoted(source.take_until(_CELL_END))
        if holds_text or not text.startswith("("):
            return text
        try:
            return parse(text)
        except ParseError as error:
            raise source.error(error.cause) from None

    def _row(self) -> Row:
        source, columns = self.source, self.columns
        line, label = source.line, _unquoted(source.take_until(_CELL_END))
        cells: list[Tree | str] = []
        while source.take(_TAB):
            known = columns[len(cells)] if len(cells) < len(columns) else ""
            cells.append(self._cell(known.startswith("text")))
        source.take_line()
        while cells and cells[-1] == "":
            cells.pop()
        for cell in cells[len(columns) :]:
            kind = "tree" if isinstance(cell, Tree) or cell in ("", FAILED_PARSE) else "text"
            columns.append(f"{kind}{self.kinds[kind]}")
            self.kinds[kind] += 1
        views: dict[str, Any] = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
        for name, cell in views.items():
            if isinstance(cell, str) and name.startswith("tree"):
                if "(" in cell or ")" in cell:
                    raise source.error(describe_stray(cell), line)
                views[name] = _EMPTY
                self.failed += 1
        return Row(line, label, views)


def read_rows(source: Source) -> Iterator[Tree | Row]:
    reader = _Reader(source)
    yield from reader.rows()
    if reader.has_text and not (source.scanner.last_line or reader.failed or reader.columns):
        raise source.error("the file has text but no tree; expected brackets, as in (NN cat)", 1)
    notes = []
    if empty := reader.failed + source.scanner.empty_count:
        notes.append(f"{empty} empty or failed parse(s) kept as empty trees, which score 0")
    if reader.columns and reader.doubtful:
        lines = ", ".join(map(str, reader.doubtful))
        notes.append(f"skipped text with no tree, first at line(s) {lines}; write () to keep a row")
    if notes:
        warnings.warn(f"{source.name}: {'; '.join(notes)}", stacklevel=5)
