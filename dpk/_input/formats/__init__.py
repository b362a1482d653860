"""The file formats. Each is one module and one line here.

A module has ``recognises(lines)``, which says how well a file's first lines fit it, and
``read_rows(source, options)``, which yields a `Tree` or a `Row` for each entry.
"""

from collections.abc import Iterator
from typing import Protocol

from dpk._input.formats import brackets, conllu, foreign, jsonl, kelp, svmlight, tables
from dpk._input.formats.source import Fit, Options, Row, Source
from dpk._support.checks import check_choice
from dpk._trees.tree import Tree


class Reader(Protocol):
    def recognises(self, lines: list[str]) -> Fit: ...
    def read_rows(self, source: Source, options: Options) -> Iterator[Tree | Row]: ...


# Of formats that fit equally well, the first is taken.
FORMATS: dict[str, Reader] = {
    "jsonl": jsonl,
    "kelp": kelp,
    "svmlight": svmlight,
    "conllu": conllu,
    "table": tables,
    "brackets": brackets,
}


def choose_reader(source: Source, format: str | None) -> Reader:
    """Return the reader of the format given or, without one, of the format that fits best."""
    check_choice("format", format, (*FORMATS, None))
    if format not in (None, "brackets"):
        return FORMATS[str(format)]
    lines = source.preview()
    foreign.refuse(source, lines)
    # A bracket file may give each tree a label, which makes it a table.
    readers = [tables, brackets] if format else list(FORMATS.values())
    likely = None
    for reader in readers:
        fit = reader.recognises(lines)
        if fit is Fit.SURE:
            return reader
        if fit is Fit.LIKELY:
            likely = likely or reader
    return likely or brackets
