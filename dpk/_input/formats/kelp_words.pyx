"""Which nodes of KeLP's trees are the sentence's words."""

from libc.stdint cimport int32_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from dpk._trees.symbols cimport LABELS
from dpk._trees.tree cimport Flat, Tree

import numpy as np

from dpk._trees.notes import Notes

# A word's node, after the node that it is sorted by.
ctypedef pair[int32_t, int32_t] Word


cdef tuple _find_words(const Flat* tree):
    """Return the view, and the words in an order that all views share, with heads first."""
    cdef vector[Word] words
    cdef int32_t node, leaves = 0, leaf_words = 0, tagged_words = 0
    cdef Word word
    cdef size_t i
    for node in range(tree.size):
        leaves += tree.spans[node] == 1
        if LABELS.text(tree.labels[node]).startswith("LEX##"):
            words.push_back(Word(node, node))
            leaf_words += tree.spans[node] == 1
            tagged_words += tree.parents[node] > 0
    cdef int32_t count = <int32_t>words.size()
    cdef bint is_grct = count == leaves == leaf_words == tagged_words
    # In grct a word's place is that of its relation. In clct it follows its dependents.
    for i in range(words.size() if count == leaf_words else 0):
        node = tree.parents[words[i].second]
        words[i].first = tree.parents[node] if is_grct else node
    sort(words.begin(), words.end())
    view = "grct" if is_grct else "loct" if count == tree.size else "lct"
    return view, [word.second for word in words]


def note_words(list trees not None):
    """Have a row's trees remember their words. Only the grct view has their order, and lends it."""
    cdef list found = [], words, ranks
    cdef dict orders = {}
    cdef Tree tree
    for tree in trees:
        view, words = _find_words(tree.nodes())
        spelled = tuple([tree.flat.labels[<int32_t>node] for node in words])
        found.append((tree, view, words, spelled))
        if view == "grct":
            orders[spelled] = words
    for tree, view, words, spelled in found:
        if words:
            ranks = [-1] * tree.flat.size
            for node, rank in zip(words, words if view == "grct" else orders.get(spelled, words)):
                ranks[node] = rank
            tree.notes = Notes(np.array(ranks, np.int32), None, None, view)
