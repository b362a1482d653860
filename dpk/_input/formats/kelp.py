"""KeLP: ``LABEL |BT:grct| (A(B(c))) |ET| |BV:bow| word:1.0 |EV| |BS:text| ... |ES|``."""

import re
from collections.abc import Iterator
from typing import Any

from dpk._input.formats.examples import read_features, read_lines, read_number, read_tree
from dpk._input.formats.source import Row, Source, decode

# Only what SVM-Light-TK's format cannot have.
SURE_LINE = re.compile(r"[^(\n]*?\|B(?:[A-Z]+:[^|\n]*|S|DV)\|")
_OPENER = re.compile(rb"\|B([A-Z]+)(?::([^|\n]*))?\|")
_IS_EXAMPLE = re.compile(rb"(?!#[ \t#])[^\n]*?" + _OPENER.pattern)
_LABEL_END = re.compile(rb"\|B|\(\(|\n")
_CLOSERS = {kind: re.compile(rb"\|E%s\||(?=\n)" % kind.encode()) for kind in ("T", "V", "DV", "S")}


def _read_view(source: Source, kind: str) -> Any:
    if kind not in _CLOSERS:
        raise source.error(f"expected a view of type T, V, DV or S, got {kind!r:.40}")
    tree = read_tree(source) if kind == "T" else None
    text = source.take_until(_CLOSERS[kind]).strip(" \t")
    closer = source.take(_CLOSERS[kind])
    if not (closer and closer[0]) or (tree is not None and text):
        raise source.error(f"expected |E{kind}| to close the view")
    if kind == "V":
        return read_features(source, text)
    if kind == "DV":
        return [read_number(source, entry) for entry in text.replace(",", " ").split()]
    return text if tree is None else tree


def _read_example(source: Source) -> tuple[str, dict[str, Any]]:
    label = source.take_until(_LABEL_END).strip()
    views: dict[str, Any] = {}
    while opener := source.take(_OPENER):
        name = decode(opener[2]) if opener[2] else str(len(views))
        if name in views:
            raise source.error(f"the view {name!r:.40} stands twice")
        views[name] = _read_view(source, decode(opener[1]))
        source.skip_blanks()
    if not views or not source.next_is(b"\n"):
        raise source.error("expected a view, such as |BT:name| (A (B c)) |ET|")
    return label, views


def read_rows(source: Source) -> Iterator[Row]:
    return read_lines(source, _IS_EXAMPLE, _read_example)
