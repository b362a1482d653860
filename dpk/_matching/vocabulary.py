"""Numbered paths in a form that prints and pickles."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpk._matching.paths import Lookup, Numbering
from dpk._support.resources import check_memory, fits_in_memory
from dpk._trees.tree import Tree, totals

_BYTES_AN_ENTRY = 64  # while a sparse matrix is being built
_BYTES_A_NAME = 150
_BYTES_A_LABEL = 8
_SPECIAL = re.compile(r'[\\() "]')


def spell(label: str) -> str:
    """Escape a label, so that different fragments never print alike."""
    return _SPECIAL.sub(r"\\\g<0>", label) or r"\e"


def _check_names(paths: float, labels: float) -> None:
    check_memory(
        paths * _BYTES_A_NAME + labels * _BYTES_A_LABEL,
        f"naming {paths:,.0f} paths",
        "use PathVectorizer with max_length, or the kernel itself",
    )


def check_path_count(trees: list[Tree], max_length: int | None = None, named: bool = False) -> None:
    """Refuse trees whose paths cannot all be held."""
    _, paths, depth = totals(trees)
    most_bytes = _BYTES_A_NAME + depth * _BYTES_A_LABEL if named else _BYTES_AN_ENTRY
    if fits_in_memory(paths * most_bytes):
        return
    # That bound counts repeats. The true number can be found without holding the paths.
    census = Numbering(trees, 1.0, min_trees=sys.maxsize, max_length=max_length)
    if named:
        _check_names(census.entry_count, census.label_count)
    what = f"counting {census.entry_count:,.0f} paths"
    check_memory(census.entry_count * _BYTES_AN_ENTRY, what, "set max_length, or use the kernel")


def self_kernels(trees: list[Tree], lam: float, max_length: int | None) -> NDArray[np.float64]:
    """Return each tree's DPK with itself, in time that grows only with its paths."""
    return Numbering(trees, lam, min_trees=sys.maxsize, max_length=max_length).self_kernel_array()


@dataclass(eq=False)
class Vocabulary:
    """By path: the path without its top node, that node's place in `labels`, and its nodes.

    The empty path and lone words are listed too, at level 0, since longer paths build on them.
    Stored pickles name this class, so it must not move.
    """

    labels: list[str]
    shorter: NDArray[np.uint32]
    tops: NDArray[np.uint32]
    levels: NDArray[np.uint16]

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the lookup, which holds this process's ids.
        return Vocabulary, (self.labels, self.shorter, self.tops, self.levels)

    @cached_property
    def columns(self) -> NDArray[np.int32]:
        """Each path's column in a feature matrix. An entry of level 0 repeats the one before."""
        return np.cumsum(self.levels > 0, dtype=np.int32) - 1

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup.of_description(self.labels, self.shorter, self.tops, self.levels)

    def names(self) -> list[str]:
        """Return a name for every entry, such as ``NP > NN > "cat"``."""
        _check_names(len(self.levels), float(self.levels.sum(dtype=np.int64)))
        spelled = [spell(label) for label in self.labels]
        names: list[str] = []
        for shorter, top, level in zip(
            self.shorter.tolist(), self.tops.tolist(), self.levels.tolist(), strict=True
        ):
            if shorter:
                names.append(f"{spelled[top]} > {names[shorter]}")
            else:
                names.append(spelled[top] if level else f'"{spelled[top]}"')
        return names


def count_paths(trees: list[Tree]) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """Return the names of a few trees' paths, their edges, and their counts by path and tree."""
    check_path_count(trees, named=True)
    numbering = Numbering(trees, 1.0)
    vocabulary = Vocabulary(*numbering.describe())
    values, entries, starts = numbering.counts()
    counts = np.zeros((len(vocabulary.levels), len(trees)), dtype=np.int64)
    counts[entries, np.repeat(np.arange(len(trees)), np.diff(starts))] = values
    paths = np.flatnonzero(vocabulary.levels)
    names = vocabulary.names()
    edges = vocabulary.levels[paths].astype(np.int64) - 1
    return [names[path] for path in paths.tolist()], edges, counts[paths]
