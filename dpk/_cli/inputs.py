"""From the command's arguments to trees."""

import os
from argparse import Namespace
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from dpk._input.brackets import parse
from dpk._input.formats.source import Options, open_source
from dpk._input.preparation import Preparation
from dpk._input.reading import pick_trees
from dpk._input.vector_file import add_vectors
from dpk._trees.tree import Tree


class Entry(NamedTuple):
    tree: Tree
    label: str | None  # "" if the file has labels, but this row has none
    views: dict[str, Any]
    file: str
    row: int  # within the file, from 0


def preparation_of(arguments: Namespace) -> Preparation:
    names = "view", "label", "words", "tags", "clean", "no_words"
    return Preparation(*(getattr(arguments, name) for name in names))


def _read_file(name: str, arguments: Namespace, options: Options) -> list[Entry]:
    if name.lstrip().startswith("(") and not os.path.exists(name):
        return [Entry(parse(name), None, {}, "<argument>", 0)]
    with open_source(name, arguments.encoding) as source:
        rows = pick_trees(source, arguments.format, options)
        return [Entry(*found, name, row) for row, found in enumerate(rows)]


def read_raw(names: list[str], arguments: Namespace, options: Options) -> list[Entry]:
    """Read files, or trees given in brackets."""
    entries = [entry for name in names for entry in _read_file(name, arguments, options)]
    if not entries:
        raise ValueError(f"found no trees in {', '.join(names)}")
    return entries


def with_vectors(entries: list[Entry], file: str, encoding: str) -> tuple[list[Entry], str]:
    trees, mark = add_vectors(trees_of(entries), file, encoding)
    return [e._replace(tree=tree) for e, tree in zip(entries, trees, strict=True)], mark


def read_entries(arguments: Namespace, *groups: list[str]) -> list[list[Entry]]:
    """Read groups of files, and prepare their trees as the options say."""
    preparation = preparation_of(arguments)
    found = [read_raw(names, arguments, preparation.options()) for names in groups]
    entries = [
        Entry(preparation.tree(e.tree), e.label or None, {}, e.file, e.row)
        for x in found
        for e in x
    ]
    if arguments.vectors:  # for all groups at once, since the file may be gigabytes long
        entries = with_vectors(entries, arguments.vectors, arguments.encoding)[0]
    return [entries[a:b] for a, b in pairwise([0, *accumulate(map(len, found))])]


def trees_of(entries: list[Entry]) -> list[Tree]:
    return [entry.tree for entry in entries]


def check_not_input(output: str | None, inputs: list[str | None]) -> None:
    for name in filter(None, inputs) if output and os.path.isfile(output) else ():
        with suppress(OSError):
            if os.path.samestat(os.stat(0 if name == "-" else name), os.stat(str(output))):
                raise ValueError(f"{output} is also an input, and would be overwritten")
