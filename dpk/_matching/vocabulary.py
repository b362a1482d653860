"""Numbered fragments in a form that prints and pickles."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpk._matching.census import Kind
from dpk._support.resources import check_memory

_BYTES_A_NAME = 150
_SPECIAL = re.compile(r'[\\() "]')
_LABEL, _WORD, _POSITION, _ABOVE, _CHILD, _AT, _FILL = map(int, Kind)

Ids = NDArray[np.uint32]


def spell(label: str) -> str:
    """Escape a label, so that different fragments never print alike."""
    return _SPECIAL.sub(r"\\\g<0>", label) or r"\e"


class Vocabulary(NamedTuple):
    """What `Numbering.describe` returns: fragments, among the entries that they are made of."""

    labels: list[str]
    kinds: NDArray[np.uint8]
    firsts: Ids
    seconds: Ids
    fragments: Ids

    def names(self, unit: str = "fragment") -> list[str]:
        """Return a name for each fragment, such as ``NP > NN > "cat"`` or ``(NP DT (NN cat))``."""
        kinds, firsts, seconds = (array.tolist() for array in self[1:4])
        labels, wanted = list(map(spell, self.labels)), self.fragments.tolist()
        # A tree with only some of its children needs no name of its own.
        is_named = np.zeros(len(kinds), bool)
        is_named[self.fragments] = is_named[self.seconds[self.kinds > _POSITION]] = True
        is_named[self.firsts[self.kinds == _ABOVE]] = is_named[self.kinds <= _POSITION] = True
        is_named[self.kinds == _AT] = False
        named = np.flatnonzero(is_named)[1:].tolist()
        lengths = [0.0] * len(kinds)
        for entry, (kind, first, second) in enumerate(zip(kinds, firsts, seconds, strict=True)):
            if kind > _POSITION:
                lengths[entry] = lengths[first] + lengths[second] + 3
            elif kind in (_LABEL, _WORD):
                lengths[entry] = len(labels[second])
        check_memory(
            sum(lengths[entry] + _BYTES_A_NAME for entry in named),
            f"naming {len(wanted):,} {unit}s",
            "cap their size, or use the kernel itself",
        )
        names = [""] * len(kinds)
        for entry in named:
            kind, second = kinds[entry], seconds[entry]
            if kind == _ABOVE:
                names[entry] = f"{names[second]} > {names[firsts[entry]]}"
            elif kind > _POSITION:
                stem = entry
                children: list[int] = []
                fills: list[int] = []
                while kinds[stem] > _ABOVE:
                    (children if kinds[stem] == _CHILD else fills).append(seconds[stem])
                    stem = firsts[stem]
                children.reverse()
                for placed in fills:
                    children[seconds[firsts[placed]]] = seconds[placed]
                names[entry] = f"({names[stem]} {' '.join([names[child] for child in children])})"
            elif kind == _POSITION:
                names[entry] = f"[{second}]"
            else:
                names[entry] = labels[second] if kind == _LABEL else f'"{labels[second]}"'
        return [names[entry] for entry in wanted]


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
    kinds = np.where(is_atom, np.where(levels == 0, _WORD, _LABEL), _ABOVE).astype(np.uint8)
    kinds[0] = 0
    columns = np.flatnonzero(levels).astype(np.uint32)
    return Vocabulary(labels, kinds, shorter, np.where(is_atom, tops, atoms[tops]), columns)
