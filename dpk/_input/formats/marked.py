"""What the formats of SVM-Light-TK and KeLP share: one example a line, with marked views."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from dpk._input.formats.source import Row, Source
from dpk._trees.tree import Tree

_NOT_A_TITLE = re.compile(
    rb"[^\n]*?(?:\| ?[BEbe]\w{1,2}[ :|]|\(|(?:\S+[ \t]+)(?:[^\s:]++:[-+.\deE]++[ \t]*+)++\n)"
)
_TITLE = re.compile(rb"[^|(\n]*(?:\([^()\n]*\)[^|(\n]*)+\n|\S+ [012]?\d:[0-5]\d[ \t]*\n")


class Absent(dict[str, float]):
    """A vector that a row leaves out. It adds nothing to a kernel, not even the constant term."""


def read_tree(source: Source) -> Tree:
    """Read the tree that follows a marker; nothing there is the empty tree."""
    source.skip_blanks()
    if not source.next_is(b"("):
        return Tree("")
    line, tree = source.line, source.tree()
    if source.line != line:
        raise source.error("the tree that starts here is not closed on this line", line)
    source.skip_blanks()
    return tree


def read_number(source: Source, text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise source.error(f"expected a finite number, got {text!r:.40}")


def read_features(source: Source, text: str) -> dict[str, float]:
    features = {}
    for entry in filter(None, text.replace("\t", " ").split(" ")):
        name, colon, value = entry.rpartition(":")
        if not colon:
            raise source.error(f"expected a feature as name:value, got {entry!r:.40}")
        if name in features:
            raise source.error(f"the feature {name!r:.40} stands twice in one vector")
        features[name] = read_number(source, value)
    return features


def read_lines(
    source: Source,
    is_example: re.Pattern[bytes],
    read_example: Callable[[Source], tuple[str, dict[str, Any]]],
) -> Iterator[Row]:
    """Yield an example a line, past comments, blank lines and any title above the first."""
    started, title_line = False, 0
    source.scanner.allows_empty = True
    while source.has_more():
        source.skip_blanks()
        is_data = not source.next_is((b"#", b"\n"))
        # Only plain text passes for a title, so a damaged first example is an error.
        is_damaged = (
            is_data and not started and source.peek(_NOT_A_TITLE) and not source.peek(_TITLE)
        )
        if source.peek(is_example) or (is_data and started) or is_damaged:
            started, line = True, source.line
            yield Row(line, *read_example(source))
        elif is_data:
            title_line = title_line or source.line
        source.take_line()
    if title_line and not started:
        raise source.error("the file has text but no example in this format", title_line)
