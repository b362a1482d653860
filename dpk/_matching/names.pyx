"""Readable names for fragments. Different fragments never get the same one."""

cimport cython
from libcpp.vector cimport vector

from dpk._matching.census cimport ABOVE, AT, CHILD, LABEL, POSITION

import re

from dpk._support.resources import check_memory

cdef enum:
    BYTES_A_NAME = 150

cdef object SPECIAL = re.compile(r'[\\() "]')


cdef str _spell(str label):
    return label if label.isalnum() else SPECIAL.sub(r"\\\g<0>", label) or r"\e"


@cython.boundscheck(True)    # a stored vocabulary may be damaged
cdef str _tree_name(entry, list names, list kinds, list firsts, list seconds):
    cdef list children = [], fills = []
    while kinds[entry] > <int>ABOVE:
        (children if kinds[entry] == <int>CHILD else fills).append(seconds[entry])
        entry = firsts[entry]
    children.reverse()
    for placed in fills:
        children[seconds[firsts[placed]]] = seconds[placed]
    return f"({names[entry]} {' '.join([names[child] for child in children])})"


def name_fragments(list labels, list kinds, list firsts, list seconds, list wanted, str unit):
    """The lists are those of `Numbering.describe`."""
    cdef size_t entry, first, second, size = len(kinds)
    cdef vector[char] is_named = vector[char](size)
    cdef vector[double] lengths = vector[double](size)
    cdef list names = [""] * size, spelled = [_spell(label) for label in labels]
    cdef double total = 0
    cdef int kind
    for entry in wanted:
        is_named[entry] = True
    # A tree with only some of its children needs no name of its own.
    for entry in range(1, size):
        kind, first, second = kinds[entry], firsts[entry], seconds[entry]
        if kind > POSITION:
            lengths[entry] = lengths[first] + lengths[second] + 3
            is_named[second] = kinds[second] != <int>AT
            is_named[first] |= kind == ABOVE
        else:
            lengths[entry], is_named[entry] = 0 if kind == POSITION else len(spelled[second]), True
    for entry in range(size):
        total += (lengths[entry] + BYTES_A_NAME) * is_named[entry]
    what = f"naming {len(wanted):,} {unit}s"
    check_memory(total, what, "cap their size, or use the kernel itself")
    for entry in range(1, size):
        kind, second = kinds[entry], seconds[entry]
        if not is_named[entry]:
            continue
        if kind == ABOVE:
            names[entry] = f"{names[second]} > {names[firsts[entry]]}"
        elif kind > POSITION:
            names[entry] = _tree_name(entry, names, kinds, firsts, seconds)
        elif kind == POSITION:
            names[entry] = f"[{second}]"
        else:
            names[entry] = spelled[second] if kind == LABEL else f'"{spelled[second]}"'
    return [names[entry] for entry in wanted]
