"""A sentence's words, each with its head, laid out as a tree."""

from libc.stdint cimport int32_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from dpk._trees.symbols cimport LABELS
from dpk._trees.tree cimport Builder, Tree

import numpy as np

from dpk._trees.notes import Notes

# A word's number, counted from 1, and the node that it goes under.
ctypedef pair[int32_t, int32_t] Waiting


class BadHead(ValueError):
    """A word whose head does not lead to a root."""

    def __init__(self, cause, word):
        super().__init__(cause)
        self.word = word


cdef list _dependents(list heads, list is_blank):
    """List each word's dependents, and first the roots. Those of whitespace pass to its head."""
    cdef list dependents = [[] for _ in range(len(heads) + 1)], reached, heirs
    for number, head in enumerate(heads, 1):
        if not 0 <= head <= len(heads):
            raise BadHead(f"the head of word {number} is {head}, which is no word", number)
        (<list>dependents[head]).append(number)
    reached = list(dependents[0])
    for number in reached:
        reached += dependents[number]
    if len(reached) < len(heads):
        number = min(set(range(1, len(heads) + 1)).difference(reached))
        raise BadHead(f"word {number} is cut off from the root: its heads form a cycle", number)
    if True not in is_blank:
        return dependents
    heirs, dependents = [0] * len(dependents), [[] for _ in dependents]
    for number in reached:
        heirs[number] = heirs[heads[number - 1]] if is_blank[number - 1] else number
    for number, head in enumerate(heads, 1):
        if not is_blank[number - 1]:
            dependents[heirs[head]].append(number)
    return dependents


cdef int32_t _add(Builder builder, label, int32_t parent) except -1:
    return builder.add(LABELS.acquire_text(label), parent)


def dependency_tree(forms, heads, texts, tags, relations, str view, tokens):
    """Each of the first five has an entry for each word. `tokens` is as in a tree's notes."""
    cdef list below, dependents = _dependents(list(heads), [not form.strip() for form in forms])
    cdef Builder builder = Builder.__new__(Builder)
    cdef vector[Waiting] pending
    cdef vector[Waiting] words    # each with its own node
    cdef bint is_grct = view == "grct", is_lct = view == "lct", is_due
    cdef int32_t number, child, parent, node = -1
    if len(dependents[0]) > 1:
        node = _add(builder, "ROOT", -1)
    for child in reversed(<list>dependents[0]):
        pending.push_back(Waiting(child, node))
    while not pending.empty():
        number, parent = pending.back().first, pending.back().second
        pending.pop_back()
        if number < 0:    # this stands for what a word adds beside its dependents
            node = _add(builder, tags[-number - 1], parent)
            if is_grct:
                words.push_back(Waiting(-number, _add(builder, texts[-number - 1], node)))
            else:
                _add(builder, relations[-number - 1], parent)
            continue
        node = _add(builder, (relations if is_grct else texts)[number - 1], parent)
        if not is_grct:
            words.push_back(Waiting(number, node))
        below, is_due = dependents[number], is_grct or is_lct
        for child in reversed(below):
            if is_due and (is_lct or child < number):
                pending.push_back(Waiting(-number, node))
                is_due = False
            pending.push_back(Waiting(child, node))
        if is_due:
            pending.push_back(Waiting(-number, node))
    cdef Tree tree = builder.finish()
    cdef list ranks = [-1] * tree.flat.size
    cdef Py_ssize_t first_rank = tokens.start if tokens else 0
    cdef Waiting word
    for word in words:
        ranks[word.second] = first_rank + word.first - 1
    tree.notes = Notes(np.array(ranks, np.int32), None, None, view, tokens)
    return tree
