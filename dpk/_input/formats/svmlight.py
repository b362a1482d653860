"""SVM-Light-TK: ``target |BT| tree |BT| tree |ET| 1:0.5 7:1 |BV| 2:1 |EV|``."""

import re
from collections.abc import Iterator
from typing import Any

from dpk._input.formats.marked import Absent, read_features, read_lines, read_tree
from dpk._input.formats.source import FAILURES, Fit, Options, Row, Source, first_data
from dpk._trees.tree import Tree

_MARKED = r"[^(\n]*?\|(?:BT|ET|BV)\|"
# Version 1.0 has a bare tree after the target, and |STD| before the vector.
_BARE_TREE = r"(?:[-+]?(?:\d*+\.)?\d++|[^\s(),;#<\"]*[^\s(),;#<\">.:]) +\((?:[^()\n]*\(|\))"
_VECTOR_ONLY = r"[-+]?[.\d]+[ \t]+(?:qid|\d+):[-+.\deE]+(?:\s|$)"
_IS_EXAMPLE = re.compile(
    rf"(?!#){_MARKED}|{_BARE_TREE}|{_VECTOR_ONLY}|[-+]?[.\d]+[ \t]*(?:\n|\()".encode()
)
_QUERY = re.compile(rb"qid:\d+(?=[ \t]*\|BT\|)")
_WORDS = re.compile(rb"[^|\n]*")
_TARGET_END = re.compile(rb"[ \t|(\n]")
_VECTOR_END = re.compile(rb"[|#(\n]")
_BT, _ET, _BV, _EV, _STD = (
    re.compile(rb"\|%s\|" % name) for name in (b"BT", b"ET", b"BV", b"EV", b"STD")
)


def recognises(lines: list[str]) -> Fit:
    data = list(first_data(lines))
    if any(re.match(_MARKED, line) or re.search(r"\) *\|STD\|", line) for line in data):
        return Fit.SURE
    with_trees = [line for line in lines if "(" in line and not line.startswith(("#", " "))]
    bare = [line for line in with_trees if re.match(_BARE_TREE, line) and "\t(" not in line]
    if 2 * len(bare) > len(with_trees) and all(line.rstrip().endswith(")") for line in bare[:-1]):
        return Fit.SURE
    simple = re.compile(r"[-+]?\d+ +\(\S+ [^()]+\)\s*$")
    if any(re.match(_VECTOR_ONLY, line) or simple.match(line) for line in data):
        return Fit.LIKELY
    return Fit.NO


def _read_example(source: Source) -> tuple[str, dict[str, Any]]:
    target = source.take_until(_TARGET_END)
    if not target:
        raise source.error("expected a target at the start of the line")
    views: dict[str, Any] = {}
    source.skip_blanks()
    query = source.take(_QUERY)
    source.skip_blanks()
    text = source.peek(_WORDS)
    if source.next_is(b"("):
        views["tree0"] = read_tree(source)
        source.take(_STD)
    elif text and text[0].decode(errors="replace").strip().lower() in FAILURES:
        source.take(_WORDS)
        views["tree0"] = read_tree(source)
    else:
        while source.take(_BT):
            views[f"tree{len(views)}"] = read_tree(source)
        if not source.take(_ET) and views:
            raise source.error("expected one tree after each |BT|, and |ET| after the last")
    vectors = [read_features(source, source.take_until(_VECTOR_END))]
    while source.take(_BV):
        vectors.append(read_features(source, source.take_until(_VECTOR_END)))
    if query or "qid" in vectors[0]:
        views["qid"] = query[0][4:].decode() if query else f"{vectors[0].pop('qid'):.0f}"
    views.update((f"vector{number}", vector) for number, vector in enumerate(vectors) if vector)
    source.take(_EV)
    source.skip_blanks()
    if not source.next_is((b"\n", b"#")):
        raise source.error("expected features, |BV|, |EV| or the end of the line")
    return target, views


def read_rows(source: Source, options: Options) -> Iterator[Row]:
    rows = read_lines(source, _IS_EXAMPLE, _read_example)
    wanted = options.view or "tree0"
    if options.all_views:
        # A row may leave out its last trees and any vector, so the views are those of all rows.
        held = list(rows)
        names = sorted({name for row in held for name in row.views} - {"qid"})
        for name in names:
            for row in held:
                row.views.setdefault(name, Absent() if "vector" in name else Tree(""))
        yield from held
        return
    lacking: list[Row] = []
    is_known = False
    for row in rows:
        lacking.append(row)
        if is_known := is_known or wanted in row.views:
            yield from (held._replace(views={wanted: Tree(""), **held.views}) for held in lacking)
            lacking.clear()
    yield from lacking
