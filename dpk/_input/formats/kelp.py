"""KeLP: ``LABEL |BT:grct| (A(B(c))) |ET| |BV:bow| word:1.0 |EV| |BS:text| ... |ES|``."""

import re
from collections.abc import Iterator
from typing import Any

from dpk._input.formats.kelp_words import note_words
from dpk._input.formats.marked import read_features, read_lines, read_number, read_tree
from dpk._input.formats.source import Fit, Options, Row, Source, decode, first_data
from dpk._trees.tree import Tree

# Only what SVM-Light-TK's format cannot have.
_SURE_LINE = re.compile(r"[^(\n]*?\|(?:B(?:[A-Z]+:[^|\n]*|S|SQ|DV)|<)\|")
_OPENER = re.compile(rb"\|B([A-Z]+)(?::([^|\n]*))?\|")
_IS_EXAMPLE = re.compile(rb"(?!#[ \t#])[^\n]*?" + _OPENER.pattern)
_LABEL_END = re.compile(rb"\|[B<]|\(\(|\n")
_CLOSERS = {
    kind: re.compile(rb"\|E%s\||(?=\n)" % kind.encode()) for kind in ("T", "V", "DV", "S", "SQ")
}
_PAIR_START, _PAIR_MIDDLE, _PAIR_END = (
    re.compile(rb"\|%s\|[ \t]*" % x) for x in (b"<", b",", b">")
)
_REGRESSION = re.compile(r"[^\s:]+:([-+]?[\d.]+(?:[eE][-+]?\d+)?)")


def recognises(lines: list[str]) -> Fit:
    return Fit.SURE if any(map(_SURE_LINE.match, first_data(lines))) else Fit.NO


def _read_view(source: Source, kind: str) -> Any:
    if kind not in _CLOSERS:
        raise source.error(f"expected a view of type {', '.join(_CLOSERS)}, got {kind!r:.40}")
    tree = read_tree(source) if kind == "T" else None
    text = source.take_until(_CLOSERS[kind]).strip(" \t")
    closer = source.take(_CLOSERS[kind])
    if not (closer and closer[0]) or (tree is not None and text):
        raise source.error(f"expected |E{kind}| to close the view")
    if kind == "V":
        return read_features(source, text)
    if kind == "DV":
        return [read_number(source, entry) for entry in re.findall(r"[^\s,;]+", text)]
    if kind == "SQ":
        return Tree("SEQ", re.findall(r"[^\s()]+", text))
    return text if tree is None else tree


def _read_views(source: Source, wanted: Options) -> dict[str, Any]:
    views: dict[str, Any] = {}
    while opener := source.take(_OPENER):
        name = decode(opener[2]) if opener[2] else str(len(views))
        if name in views:
            raise source.error(f"the view {name!r:.40} stands twice")
        views[name] = _read_view(source, decode(opener[1]))
        source.skip_blanks()
    trees = {name: view for name, view in views.items() if isinstance(view, Tree)}
    if wanted.view in trees and not wanted.all_views:
        trees = {name: tree for name, tree in trees.items() if name in (wanted.view, "grct")}
    note_words(list(trees.values()))
    return views


def _read_pair(source: Source, wanted: Options) -> dict[str, Any]:
    """Read ``views |,| views |>|``. Each view becomes a pair, as `PreferenceKernel` takes it."""
    sides = []
    for closer in _PAIR_MIDDLE, _PAIR_END:
        source.take_until(_LABEL_END)  # each side may have a label of its own
        sides.append(_read_views(source, wanted))
        if not source.take(closer):
            raise source.error("expected a pair as |<| views |,| views |>|")
    if sides[0].keys() != sides[1].keys():
        raise source.error("the two sides of this pair have different views")
    return {name: (view, sides[1][name]) for name, view in sides[0].items()}


def read_rows(source: Source, options: Options) -> Iterator[Row]:
    def read_example(source: Source) -> tuple[str, dict[str, Any]]:
        label = " ".join(sorted(source.take_until(_LABEL_END).split()))
        views = _read_pair(source, options) if source.take(_PAIR_START) else {}
        views |= _read_views(source, options)
        if not views or not source.next_is(b"\n"):
            raise source.error("expected a view, such as |BT:name| (A (B c)) |ET|")
        target = _REGRESSION.fullmatch(label)
        return target[1] if target else label, views

    return read_lines(source, _IS_EXAMPLE, read_example)
