"""What the formats of SVM-Light-TK and KeLP share: one example a line, with marked views."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from dpk._readers.source import Row, Source
from dpk._tree import Tree

_LABEL_END = re.compile(rb"[|(\n]")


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
    while source.has_more():
        source.skip_blanks()
        is_comment = source.next_is(b"#")
        if source.peek(is_example) or (started and not is_comment and not source.next_is(b"\n")):
            started, line = True, source.line
            yield Row(line, *read_example(source))
        elif not is_comment and source.take_until(_LABEL_END) + "(" * source.next_is(b"("):
            title_line = title_line or source.line
            if source.next_is(b"(("):
                break
        source.take_line()
    if title_line and not started:
        raise source.error("the file has text but no example in this format", title_line)
