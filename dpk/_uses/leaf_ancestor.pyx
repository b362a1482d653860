"""Sampson's leaf-ancestor score of a parse against the gold one (Sampson 2000)."""

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from dpk._input.coerce cimport to_tree
from dpk._support.interrupt cimport tick
from dpk._trees.symbols cimport LABELS
from dpk._trees.tree cimport Flat, Tree

from dpk._support.checks import check_choice

cdef enum:
    # In place of a label and of its first letter, and past any that there can be.
    OPENS = 0x7FFFFFFE
    CLOSES = 0x7FFFFFFF


cdef struct Symbol:
    uint32_t label
    uint32_t initial


cdef int _words_and_initials(
    Tree tree, vector[int32_t]& words, vector[uint32_t]& initials
) except -1:
    cdef const Flat* flat = tree.nodes()
    cdef int32_t node
    cdef str text
    if tree.notes is not None and tree.notes.view is not None:
        raise ValueError("the leaf-ancestor score is for constituency trees, not dependency trees")
    initials.resize(flat.size)
    words.reserve(flat.size)
    for node in range(flat.size):
        if flat.spans[node] == 1:
            words.push_back(node)
        elif flat.spans[node] > 2:
            text = LABELS.text(flat.labels[node])
            initials[node] = <Py_UCS4>text[0] if text else 0
    return 0


cdef int _lineage(
    const Flat* tree, const uint32_t* initials, int32_t word, vector[Symbol]& lineage
) except -1:
    """List the labels from above the word's tag to the root, with the two boundary marks."""
    cdef int32_t node = tree.parents[word], below = word
    cdef Py_ssize_t opens = -1, closes = -1
    cdef bint starts = True
    lineage.clear()
    if node >= 0 and tree.spans[node] == 2:
        node, below = tree.parents[node], node
    while node >= 0:
        starts = starts and below == node + 1
        if starts:
            opens = lineage.size()
        lineage.push_back(Symbol(tree.labels[node], initials[node]))
        if node + tree.spans[node] == word + 1:
            closes = lineage.size()
        node, below = tree.parents[node], node
    if closes >= 0:
        lineage.insert(lineage.begin() + closes, Symbol(CLOSES, CLOSES))
    if opens >= 0:
        lineage.insert(lineage.begin() + opens + (0 <= closes <= opens), Symbol(OPENS, OPENS))
    return 0


cdef int _distance(
    vector[Symbol]& a, vector[Symbol]& b, bint is_unit, vector[int32_t]& row, size_t* work
) except -1:
    """Return the edit distance in halves."""
    cdef size_t i, j, m = a.size(), n = b.size()
    cdef int32_t diagonal, replaced
    while m and n and a[m - 1].label == b[n - 1].label:    # most lineages agree near the root
        m, n = m - 1, n - 1
    row.resize(n + 1)
    for j in range(n + 1):
        row[j] = 2 * <int32_t>j
    for i in range(m):
        diagonal, row[0] = row[0], row[0] + 2
        for j in range(n):
            replaced = 2 if is_unit else 1 if a[i].initial == b[j].initial else 4
            replaced = diagonal + replaced * (a[i].label != b[j].label)
            diagonal, row[j + 1] = row[j + 1], min(replaced, min(row[j], row[j + 1]) + 2)
        tick(work, n)
    tick(work, a.size() + b.size())
    return row[n]


def leaf_ancestor(gold, test, *, costs="sampson"):
    """Score a parse against the gold one, from 0 to 1. This is not a kernel.

    Each word scores by the edit distance between its two lineages, which are the labels from above
    its tag to the root. The sentence scores its words' mean.

    Parameters
    ----------
    gold, test : Tree, or anything that `as_tree` takes
        They must have equally many words.
    costs : {"sampson", "unit"}
        Inserting or deleting a label costs 1. Replacing one costs 2, or 0.5 if both start with the
        same letter; with ``"unit"`` it costs 1.

    Examples
    --------
    >>> gold = "(S (NP (DT a) (NN cat)) (VP (VBZ naps)))"
    >>> round(dpk.leaf_ancestor(gold, "(S (DT a) (NN cat) (VP (VBZ naps)))"), 3)
    0.767
    """
    if costs != "sampson":
        check_choice("costs", costs, ("sampson", "unit"))
    cdef Tree first = to_tree(gold), second = to_tree(test)
    cdef vector[int32_t] words, others, row
    cdef vector[uint32_t] initials, other_initials
    cdef vector[Symbol] a, b
    cdef size_t i, work = 0
    cdef double lost = 0
    cdef bint is_unit = costs == "unit"
    _words_and_initials(first, words, initials)
    _words_and_initials(second, others, other_initials)
    if words.size() != others.size():
        raise ValueError(f"the gold tree has {words.size()} words, and the other {others.size()}")
    for i in range(words.size()):
        _lineage(&first.flat, initials.data(), words[i], a)
        _lineage(&second.flat, other_initials.data(), others[i], b)
        lost += _distance(a, b, is_unit, row, &work) / 2.0 / max(a.size() + b.size(), 1U)
    return 1 - lost / max(words.size(), 1U)
