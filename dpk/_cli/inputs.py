"""From the command's arguments to a kernel and trees."""

import os
from argparse import Namespace
from typing import NamedTuple

from dpk._input.brackets import parse
from dpk._input.formats import detect_format, pick_trees
from dpk._input.formats.source import open_source
from dpk._kernels.tree_kernel import (
    DescendingPathKernel,
    PartialTreeKernel,
    SubsetTreeKernel,
    SubtreeKernel,
    TreeKernel,
)
from dpk._trees.tree import PLACEHOLDER, Tree

KERNELS = {
    "dpk": DescendingPathKernel,
    "sst": SubsetTreeKernel,
    "st": SubtreeKernel,
    "ptk": PartialTreeKernel,
}
_PARAMETERS = ("lam", "mu", "terminal_factor", "max_subsequence", "count_leaves", "normalize")
_KELP_WORD = "LEX##"


class Entry(NamedTuple):
    tree: Tree
    label: str | None
    file: str
    row: int  # within the file, from 0


def make_kernel(arguments: Namespace) -> TreeKernel:
    kernel: TreeKernel = KERNELS[arguments.kernel]()
    given = {name: value for name in _PARAMETERS if (value := getattr(arguments, name)) is not None}
    for name in given.keys() - kernel.get_params():
        raise ValueError(
            f"--{name.replace('_', '-')} does not apply to --kernel {arguments.kernel}"
        )
    return kernel.set_params(**given)


def _prepare(tree: Tree, format: str, arguments: Namespace) -> Tree:
    # In dependency trees a word may be an inner node and a tag a leaf, so the usual rules
    # would cut the one and hide the other.
    if format == "conllu":
        return tree
    if format == "kelp" and "##" in tree.label:
        if not arguments.no_words:
            return tree
        return tree.map_labels(lambda text: PLACEHOLDER if text.startswith(_KELP_WORD) else text)
    if arguments.clean:
        tree = tree.cleaned()
    return tree.without_words() if arguments.no_words else tree


def _read_file(name: str, arguments: Namespace) -> list[Entry]:
    if name.lstrip().startswith("(") and not os.path.exists(name):
        return [Entry(_prepare(parse(name), "brackets", arguments), None, "<argument>", 0)]
    with open_source(name, arguments.encoding) as source:
        format = detect_format(source, arguments.format)
        rows = pick_trees(source, format, arguments.view, None if arguments.no_words else "form")
        return [
            Entry(_prepare(tree, format, arguments), label, name, row)
            for row, (label, tree) in enumerate(rows)
        ]


def read_entries(names: list[str], arguments: Namespace) -> list[Entry]:
    """Read files, or trees given in brackets."""
    entries = [entry for name in names for entry in _read_file(name, arguments)]
    if not entries:
        raise ValueError(f"found no trees in {', '.join(names)}")
    return entries


def trees_of(entries: list[Entry]) -> list[Tree]:
    return [entry.tree for entry in entries]
