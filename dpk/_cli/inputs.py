"""From the command's arguments to a kernel and trees."""

import os
from argparse import Namespace
from typing import NamedTuple

from dpk._input.brackets import parse
from dpk._input.formats.source import Options, open_source
from dpk._input.reading import pick_trees
from dpk._kernels import COUNTING_KERNELS as KERNELS
from dpk._kernels.tree_kernel import TreeKernel
from dpk._trees.tree import Tree

_PARAMETERS = ("lam", "mu", "terminal_factor", "max_subsequence", "count_leaves", "normalize")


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


def _prepare(tree: Tree, arguments: Namespace) -> Tree:
    tree = tree.cleaned() if arguments.clean else tree
    return tree.without_words() if arguments.no_words else tree


def _read_file(name: str, arguments: Namespace) -> list[Entry]:
    if name.lstrip().startswith("(") and not os.path.exists(name):
        return [Entry(_prepare(parse(name), arguments), None, "<argument>", 0)]
    words = None if arguments.no_words else arguments.words
    options = Options(arguments.view, arguments.label, words, arguments.tags)
    with open_source(name, arguments.encoding) as source:
        return [
            Entry(_prepare(tree, arguments), label or None, name, row)
            for row, (tree, label, _) in enumerate(pick_trees(source, arguments.format, options))
        ]


def read_entries(names: list[str], arguments: Namespace) -> list[Entry]:
    """Read files, or trees given in brackets."""
    entries = [entry for name in names for entry in _read_file(name, arguments)]
    if not entries:
        raise ValueError(f"found no trees in {', '.join(names)}")
    return entries


def trees_of(entries: list[Entry]) -> list[Tree]:
    return [entry.tree for entry in entries]
