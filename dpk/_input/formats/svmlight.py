"""SVM-Light-TK: ``target |BT| tree |BT| tree |ET| 1:0.5 7:1 |BV| 2:1 |EV|``."""

import re
from collections.abc import Iterator
from typing import Any

from dpk._input.formats.examples import read_features, read_lines, read_tree
from dpk._input.formats.source import Row, Source

SURE_LINE = re.compile(r"[^(\n]*?\|(?:BT|ET|BV)\|")
LIKELY_LINE = re.compile(r"[-+]?[.\d]+[ \t]+(?:qid|\d+):[-+.\deE]+\s")
_IS_EXAMPLE = re.compile(
    rf"(?!#){SURE_LINE.pattern}|{LIKELY_LINE.pattern}|[-+]?[.\d]+[ \t]*\n".encode()
)
_TARGET_END = re.compile(rb"[ \t|(\n]")
_VECTOR_END = re.compile(rb"[|#(\n]")
_BT, _ET, _BV, _EV = (re.compile(rb"\|%s\|" % name) for name in (b"BT", b"ET", b"BV", b"EV"))


def _read_example(source: Source) -> tuple[str, dict[str, Any]]:
    target = source.take_until(_TARGET_END)
    if not target:
        raise source.error("expected a target at the start of the line")
    views: dict[str, Any] = {}
    source.skip_blanks()
    while source.take(_BT):
        views[f"tree{len(views)}"] = read_tree(source)
    if not source.take(_ET) and views:
        raise source.error("expected one tree after each |BT|, and |ET| after the last")
    vectors = [read_features(source, source.take_until(_VECTOR_END))]
    while source.take(_BV):
        vectors.append(read_features(source, source.take_until(_VECTOR_END)))
    if "qid" in vectors[0]:
        views["qid"] = f"{vectors[0].pop('qid'):.0f}"
    if vectors != [{}]:
        views.update((f"vector{number}", vector) for number, vector in enumerate(vectors))
    source.take(_EV)
    source.skip_blanks()
    if not source.next_is((b"\n", b"#")):
        raise source.error("expected features, |BV|, |EV| or the end of the line")
    return target, views


def read_rows(source: Source) -> Iterator[Row]:
    return read_lines(source, _IS_EXAMPLE, _read_example)
