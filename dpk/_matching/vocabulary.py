"""Numbered fragments in a form that prints and pickles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpk._matching.census import Kind
from dpk._matching.names import name_fragments

Ids = NDArray[np.uint32]


class Vocabulary(NamedTuple):
    """What `Numbering.describe` returns: fragments, among the entries that they are made of."""

    labels: list[str]
    kinds: NDArray[np.uint8]
    firsts: Ids
    seconds: Ids
    fragments: Ids

    def names(self, unit: str = "fragment") -> list[str]:
        """Return a name for each fragment, such as ``NP > NN > "cat"`` or ``(NP DT (NN cat))``."""
        kinds, firsts, seconds, wanted = (array.tolist() for array in self[1:])
        return name_fragments(self.labels, kinds, firsts, seconds, wanted, unit)


def paths_of_format_1(
    labels: list[str], shorter: Ids, tops: Ids, levels: NDArray[np.uint16]
) -> Vocabulary:
    """Convert the vocabulary of a `PathVectorizer` that release 0.1 stored.

    There, an entry is a shorter path and the place of its top among the labels; a lone word has
    level 0.
    """
    is_atom = shorter == 0
    atoms = np.zeros(len(labels), np.uint32)
    atoms[tops[is_atom]] = np.flatnonzero(is_atom)
    kinds = np.select([~is_atom, levels == 0], [Kind.ABOVE, Kind.WORD], Kind.LABEL).astype(np.uint8)
    kinds[0] = 0
    columns = np.flatnonzero(levels).astype(np.uint32)
    return Vocabulary(labels, kinds, shorter, np.where(is_atom, tops, atoms[tops]), columns)
