"""Nested Python objects to Tree, without recursion."""

cimport cython
from libc.string cimport memcpy

from dpk._support.interrupt cimport tick
from dpk._trees.symbols cimport LABELS
from dpk._trees.tree cimport MAX_DEPTH, refuse_depth

import numpy as np

from dpk._trees.notes import Notes


@cython.final
cdef class LineBuilder:
    """Collects nodes in pre-order, with their lines in the source where those are known."""

    def __cinit__(self):
        self.builder = Builder.__new__(Builder)

    cdef int32_t add(self, object label, int32_t parent, Lines lines) except -1:
        cdef int32_t node = self.builder.add(LABELS.acquire_text(label), parent)
        if lines.first:
            self.lines.resize(node)
            self.lines.push_back(lines)
        tick(&self.work, 100)
        return node

    cdef Tree finish(self):
        cdef Tree tree = self.builder.finish()
        if self.lines.empty():
            return tree
        self.lines.resize(tree.flat.size)
        cdef Lines* lines = self.lines.data()
        cdef Lines* above
        cdef int32_t node
        # A node spans all that is below it, such as a function's decorators.
        for node in range(tree.flat.size - 1, 0, -1):
            above = &lines[tree.flat.parents[node]]
            if lines[node].first:
                above.first = min(above.first or lines[node].first, lines[node].first)
                above.last = max(above.last, lines[node].last)
        for node in range(1, tree.flat.size):
            if not lines[node].first:
                lines[node] = lines[tree.flat.parents[node]]
        stored = bytearray(tree.flat.size * sizeof(Lines))
        memcpy(<char*>stored, lines, len(stored))
        tree.notes = Notes(None, np.ndarray((tree.flat.size, 2), np.int32, stored))
        return tree


cdef class Opener:
    """How to read one library's nodes."""

    cdef tuple open(self, object node):
        """Return the node's label and its children. Without a label, they pass to its parent."""
        raise NotImplementedError


cdef Tree convert(object root, Opener opener):
    cdef LineBuilder builder = LineBuilder.__new__(LineBuilder)
    cdef list pending = [iter((root,))]
    cdef vector[int32_t] parents = vector[int32_t](1, -1)
    cdef int32_t node
    while pending:
        for item in pending[len(pending) - 1]:
            opener.lines.first = 0
            label, children = opener.open(item)
            node = parents.back()
            if label is not None:
                node = builder.add(label, node, opener.lines)
            if children is not None:
                if len(pending) > 2 * MAX_DEPTH:
                    refuse_depth()
                pending.append(iter(children))
                parents.push_back(node)
                break
        else:
            pending.pop()
            parents.pop_back()
    return builder.finish()


cdef inline tuple _bracket(label, children):
    # As in a file, an unlabelled wrapper or an empty bracket is dropped.
    return (label if label or len(children) > 1 else None), (children if children else None)


cdef class NltkOpener(Opener):
    cdef tuple open(self, object node):
        if isinstance(node, str):
            return node, None
        if isinstance(node, list) and hasattr(node, "label"):
            return _bracket(str(node.label()), node)
        if isinstance(node, tuple) and len(node) == 2:    # a chunker's (word, tag)
            return _bracket(node[1], [node[0]])
        if isinstance(node, (int, float)):
            return str(node), None
        raise TypeError(f"expected a string as a leaf of an NLTK tree, got {type(node).__name__}")


cdef class StanzaOpener(Opener):
    cdef tuple open(self, object node):
        # stanza undoes the Penn escapes as it reads, and restores them as it prints.
        label = (node.label or "").replace("(", "-LRB-").replace(")", "-RRB-")
        return _bracket(label, node.children)


cdef class FunctionOpener(Opener):
    cdef object children, label

    cdef tuple open(self, object node):
        label, children = self.label(node), self.children(node)
        if label is None:
            raise TypeError("expected a string as a label, got None")
        if isinstance(children, str):
            raise TypeError("expected a collection of children, got one string")
        return label, (None if type(children) in (list, tuple) and not children else children)


def from_nltk(root):
    cdef Tree tree = convert(root, NltkOpener())
    is_failed_parse = tree.flat.size == 1 and len(root) and root.label()
    return Tree("") if is_failed_parse else tree


def from_stanza(root):
    return convert(root, StanzaOpener())


def from_object(root, *, children, label):
    """Convert any kind of tree, given two functions that read its nodes.

    Parameters
    ----------
    root : object
    children : callable
        Returns a node's children as an iterable, which is empty or None for a word.
    label : callable
        Returns a node's label as a string.

    Returns
    -------
    Tree

    Examples
    --------
    >>> root = {"op": "+", "args": [{"op": "x"}, {"op": "1"}]}
    >>> print(dpk.from_object(root, children=lambda n: n.get("args"), label=lambda n: n["op"]))
    (+ x 1)
    """
    cdef FunctionOpener opener = FunctionOpener()
    opener.children, opener.label = children, label
    return convert(root, opener)
