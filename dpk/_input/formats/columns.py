"""What a table's columns hold, decided from their cells as a whole."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from dpk._input.brackets import FAILED_PARSE, Scanner, describe_stray, parse
from dpk._input.formats.brackets import FULL_WIDTH_ADVICE, FULL_WIDTH_TREE
from dpk._input.formats.source import FAILURES, Options, Row, Source
from dpk._support.errors import ParseError
from dpk._trees.tree import Tree

SAMPLE_ROWS = 1000
LABEL_HEADERS = ("label", "gold_label", "class", "target", "y", "score")
ID_HEADER = re.compile(r"|id|idx|index|unnamed: \d+", re.IGNORECASE)

_NESTED = re.compile(r"\s*+\(\s*+[^\s()]*+\s*+\(")
_TAGGED_WORD = re.compile(r"\( *+[^\s()]++(?:\s++[^()]++|\([^\s()]++\))\)")
_SIMPLE = re.compile(r"\s*+\([^\s()]++\s++[^()]++\)\s*")
_NO_TREE = re.compile(r"\s*\([\s()]*\)\s*")
_TAGS = re.compile(r"^(?:\s*+<[^<>()]*+>)++|(?<=\))(?:\s*+<[^<>()]*+>)++\s*$")
_EMPTY = Tree("")


def is_failure(cell: Any) -> bool:
    if not isinstance(cell, str):
        return cell is None or cell != cell
    return len(cell) < 40 and (not cell.strip() or cell.strip().lower() in FAILURES)


def is_nested(cell: Any) -> bool:
    """Tell whether a cell is a tree, perhaps a damaged one, that no text would be taken for."""
    if not isinstance(cell, str) or not _NESTED.match(cell):
        return False
    return cell.rstrip().endswith((")", ">")) and bool(_TAGGED_WORD.search(cell))


def looks_like_tree(cell: Any) -> bool:
    return is_nested(cell) or (isinstance(cell, str) and bool(_SIMPLE.fullmatch(cell)))


def is_tree_or_mark(cell: str) -> bool:
    """Tell whether a cell is a tree, or what only a parser would write in place of one."""
    is_mark = _NO_TREE.fullmatch(cell) or FULL_WIDTH_TREE.match(cell) or FAILED_PARSE in cell
    return looks_like_tree(cell) or bool(is_mark)


def tree_columns(rows: Sequence[Sequence[Any]], width: int) -> list[int]:
    tallies = []
    for column in range(width):
        cells = [row[column] for row in rows if column < len(row)]
        rest = [cell for cell in cells if not is_nested(cell)]
        texts = Counter(cell for cell in rest if isinstance(cell, str))
        simple = sum(n for text, n in texts.items() if _SIMPLE.fullmatch(text))
        marks = sum(n for text, n in texts.items() if is_tree_or_mark(text)) - simple
        nested, others = len(cells) - len(rest), len(rest) - sum(map(is_failure, rest)) - simple
        tallies.append((nested, nested + simple, others, marks))
    best = max(tallies, default=(0,))
    return [
        column
        for column, (nested, trees, others, marks) in enumerate(tallies)
        # A column of notes may have nothing but the odd "(see above)".
        if (trees > others - marks and (nested or 2 * trees > len(rows) or marks))
        or (tallies[column] == best and (trees or marks))
    ]


def _is_unlabelled(cell: str) -> bool:
    """Tell whether this is a binary parse without labels, as in ``( ( The owls ) hunt )``."""
    counts = [0]
    for token in cell.split():
        if token == ")":
            if len(counts) == 1 or counts.pop() != 2:
                return False
        elif token != "(" and ("(" in token or ")" in token):
            return False
        else:
            counts[-1] += 1
            counts += [0] * (token == "(")
    return counts == [1]


def _parse_several(cell: str) -> Tree:
    """Read a cell with several sentences, as a parser leaves them, under one ROOT."""
    block, scanner = _TAGS.sub("", cell).encode("utf-8", "surrogatepass"), Scanner()
    trees = scanner.scan(block, 0, -1)
    scanner.finish()
    if scanner.position < len(block):
        raise ParseError(describe_stray(block[scanner.position :].decode(errors="replace")))
    if len(trees) == 1:
        return trees[0]
    parts = [t.children if t.label == "ROOT" and t.size > 1 else [t] for t in trees if t.size]
    return Tree("ROOT", [tree for part in parts for tree in part]) if parts else _EMPTY


class Columns:
    """Names a table's views, finds its label, and turns its records into rows."""

    def __init__(
        self,
        source: Source,
        options: Options,
        headers: list[str] | None,
        sample: Sequence[Sequence[Any]],
        width: int,
        *,
        keeps_names: bool = False,
    ) -> None:
        self.source, self.headers, self.failed = source, headers, 0
        # If all the trees are damaged, reading them as trees gives the message that fits.
        damaged = (c for row in sample for c, x in enumerate(row[:width]) if _NESTED.match(str(x)))
        self.trees = tree_columns(sample, width) or list(islice(damaged, 1))
        if not self.trees:
            raise source.error("no column holds trees; expected brackets, as in (NN cat)", 1)
        is_unlabelled = (
            options.is_from_model and options.label and self._named(options.label) is None
        )
        self.label = None if is_unlabelled else self._find_label(options.label, width)
        self.unlabelled = [column for column in self.trees if self._is_unlabelled(column, sample)]
        texts = [c for c in range(width) if c not in self.trees and c != self.label]
        self.views = {f"tree{number}": column for number, column in enumerate(self.trees)}
        self.views |= {f"text{number}": column for number, column in enumerate(texts)}
        if keeps_names and headers:
            self.views = {headers[column]: column for column in self.views.values()}
        if not options.all_views:
            is_only_one = options.is_from_model and len(self.trees) == 1
            self.views = (
                {options.view or "tree0": self.trees[0]}
                if is_only_one
                else self._one_view(options.view)
            )
        self._only_column = None if options.needs_labels else next(iter(self.views.values()))

    def _named(self, name: str) -> int | None:
        for spell in str, str.lower:
            found = [
                c for c, header in enumerate(self.headers or ()) if spell(header) == spell(name)
            ]
            if len(found) > 1:
                raise self.source.error(f"two columns are headed {name!r}", 1)
            if found:
                return found[0]
        return None

    def _find_label(self, wanted: str | None, width: int) -> int | None:
        if wanted is not None:
            column = self._named(wanted)
            if column is None or column in self.trees:
                known = f"its headers are {self.headers}" if self.headers else "it has no header"
                raise ValueError(f"{self.source.name} has no labels headed {wanted!r}; {known}")
            return column
        headers = [header.lower() for header in self.headers] if self.headers else ["?"] * width
        free = [
            c for c in range(width) if c not in self.trees and not ID_HEADER.fullmatch(headers[c])
        ]
        named = [column for name in LABEL_HEADERS for column in free if headers[column] == name]
        return next(iter(named or (free if free[:1] == [0] or width == 2 else [])), None)

    def _is_unlabelled(self, column: int, sample: Sequence[Sequence[Any]]) -> bool:
        cells = []
        for cell in filter(looks_like_tree, (row[column] for row in sample if column < len(row))):
            if not _is_unlabelled(cell):
                return False
            cells.append(cell)
        is_headed = bool(self.headers) and "binary" in (self.headers or [])[column].lower()
        return bool(cells and is_headed) or any("( (" in cell for cell in cells)

    def _one_view(self, wanted: str | None) -> dict[str, int]:
        names = {name: column for name, column in self.views.items() if column in self.trees}
        if wanted is None:
            return dict([next(iter(names.items()))])
        column = names.get(wanted, self._named(wanted))
        if column is None or column not in self.trees:
            headed = [self.headers[c] for c in self.trees] if self.headers else []
            known = list(dict.fromkeys([*names, *headed]))
            raise ValueError(f"{self.source.name} has no view {wanted!r}; its trees are {known}")
        return {wanted: column}

    def _tree(self, cells: Sequence[Any], column: int) -> Tree:
        cell = cells[column]
        if not isinstance(cell, str):
            if is_failure(cell):
                return _EMPTY
            if not (isinstance(cell, list) and all(isinstance(item, str) for item in cell)):
                raise ParseError(f"expected a tree as a string of brackets, got {cell!r:.40}")
            cell = " ".join(cell)
        if column in self.unlabelled and not is_failure(cell):
            return parse(cell.replace("(", "(X") if "(" in cell else f"(X {cell})")
        if "(" in cell or ")" in cell:
            try:
                return parse(cell)
            except ParseError:
                return _parse_several(cell)
        if FULL_WIDTH_TREE.match(cell):
            raise ParseError(FULL_WIDTH_ADVICE)
        if any(is_nested(other) for c, other in enumerate(cells) if c not in self.trees):
            raise ParseError("this row's tree is in another column than the others'")
        return _EMPTY

    def _checked_tree(self, line: int, cells: Sequence[Any], column: int) -> Tree:
        try:
            tree = self._tree(cells, column)
        except ValueError as error:
            raise self.source.error(getattr(error, "cause", str(error)), line) from None
        self.failed += not tree.size
        return tree

    def row(self, line: int, cells: Sequence[Any]) -> Tree | Row:
        if self._only_column is not None:
            return self._checked_tree(line, cells, self._only_column)
        views = {}
        for name, column in self.views.items():
            is_tree = column in self.trees
            cell = self._checked_tree(line, cells, column) if is_tree else cells[column]
            views[name] = cell.strip() if isinstance(cell, str) else cell
        if self.label is None:
            return Row(line, None, views)
        label = cells[self.label]
        return Row(line, "" if label is None else str(label).strip(), views)
