"""Many trees as a few arrays, which store and load far faster than a list for each tree."""

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from dpk._trees.symbols cimport LABELS
from dpk._trees.tree cimport Builder, Flat, Tree, check_parent

import numpy as np

from dpk._trees.notes import restore_notes
from dpk._trees.tree import totals, with_notes


def pack_trees(list trees not None):
    """Return the labels, the trees' sizes and nodes as bytes, and the notes by tree."""
    array = np.empty(2 * totals(trees)[0] + len(trees), np.int32)
    cdef int32_t[::1] cells = array
    cdef vector[int32_t] places = vector[int32_t](LABELS.symbols.size())
    cdef const Flat* flat
    cdef Py_ssize_t at = 0
    cdef int32_t node
    labels, notes = [], {}
    for number, tree in enumerate(trees):
        flat = (<Tree>tree).nodes()
        cells[at], at = flat.size, at + 1
        for node in range(flat.size):
            if not places[flat.labels[node]]:
                labels.append(LABELS.text(flat.labels[node]))
                places[flat.labels[node]] = len(labels)
            cells[at], cells[at + 1] = places[flat.labels[node]] - 1, flat.parents[node]
            at += 2
        if (<Tree>tree).notes is not None:
            notes[number] = (<Tree>tree).notes.stored()
    return labels, array.astype("<i4", copy=False).tobytes(), notes


def unpack_trees(list labels not None, bytes data not None, dict notes not None):
    cdef const int32_t[::1] cells = np.frombuffer(data, "<i4").astype(np.int32, copy=False)
    cdef Builder builder = Builder.__new__(Builder), held = Builder.__new__(Builder)
    cdef Py_ssize_t at = 0, end
    cdef list trees = []
    held.labels.reserve(len(labels))    # it releases them again
    for label in labels:
        held.labels.push_back(LABELS.acquire_text(label))
    while at < cells.shape[0]:
        end, at = at + 1 + 2 * <Py_ssize_t>cells[at], at + 1
        if not at <= end <= cells.shape[0]:
            raise ValueError("these stored trees are damaged")
        while at < end:
            if <uint32_t>cells[at] >= held.labels.size():
                raise ValueError("these stored trees are damaged")
            check_parent(builder, cells[at + 1])
            builder.add(LABELS.retain(held.labels[cells[at]]), cells[at + 1])
            at += 2
        trees.append(builder.finish())
    for number, stored in notes.items():
        with_notes(trees[number], restore_notes(stored, trees[number].size))
    return trees
