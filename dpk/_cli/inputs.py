"""From the command's arguments to trees."""

import os
from argparse import Namespace
from contextlib import suppress
from typing import Any, NamedTuple

from dpk._input.brackets import parse
from dpk._input.formats.source import Options, open_source
from dpk._input.preparation import Preparation
from dpk._input.reading import pick_trees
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


def read_entries(names: list[str], arguments: Namespace) -> list[Entry]:
    """Read trees, and clean them as the options say."""
    preparation = preparation_of(arguments)
    entries = read_raw(names, arguments, preparation.options())
    return [Entry(preparation.tree(e.tree), e.label or None, {}, e.file, e.row) for e in entries]


def trees_of(entries: list[Entry]) -> list[Tree]:
    return [entry.tree for entry in entries]


def check_not_input(output: str | None, inputs: list[str]) -> None:
    for name in inputs if output and os.path.isfile(output) else ():
        with suppress(OSError):
            if os.path.samestat(os.stat(0 if name == "-" else name), os.stat(str(output))):
                raise ValueError(f"{output} is also an input, and would be overwritten")
