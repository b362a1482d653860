"""XML and HTML to Tree, from ElementTree, lxml and BeautifulSoup.

Tags are labels, and text is split into words. Attributes and comments are left out.
"""

cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from dpk._input.objects cimport LineBuilder, Lines
from dpk._trees.tree cimport MAX_DEPTH, Tree, refuse_depth

import numpy as np

from dpk._trees.tree import notes_of, with_notes

# The child of an empty element, which without one would be a word. It is not one itself.
cdef str FILLER = "<empty>"
cdef frozenset NOT_TEXT = frozenset(
    {"Comment", "Declaration", "Doctype", "ProcessingInstruction", "XMLProcessingInstruction"}
)


@cython.final
cdef class Page:
    """Builds a tree from tags and text in the order of the source, counting lines if it can."""

    cdef LineBuilder nodes
    cdef vector[int32_t] open_elements, fillers
    cdef int32_t line    # 0 if the parser keeps none

    def __cinit__(self):
        self.nodes = LineBuilder.__new__(LineBuilder)
        self.open_elements.push_back(-1)

    cdef int open(self, tag, line) except -1:
        if self.open_elements.size() > MAX_DEPTH:
            refuse_depth()
        if line:
            self.line = line
        self.open_elements.push_back(
            self.nodes.add(tag, self.open_elements.back(), Lines(self.line, self.line))
        )
        return 0

    cdef int text(self, text, bint has_words) except -1:
        cdef bint is_first = True
        for row in str.split(text, "\n") if self.line else (text,):
            self.line, is_first = self.line + (not is_first), False
            for word in str.split(row) if has_words else ():
                self.nodes.add(word, self.open_elements.back(), Lines(self.line, self.line))
        return 0

    cdef int close(self) except -1:
        cdef int32_t element = self.open_elements.back()
        self.open_elements.pop_back()
        if self.nodes.builder.labels.size() == <size_t>element + 1:
            self.fillers.push_back(self.nodes.add(FILLER, element, Lines(0, 0)))
        if <size_t>element < self.nodes.lines.size() and self.nodes.lines[element].first:
            self.nodes.lines[element].last = max(self.line, self.nodes.lines[element].first)
        return 0

    cdef Tree finish(self):
        cdef Tree tree = self.nodes.finish()
        cdef int32_t node
        if self.fillers.empty():
            return tree
        ranks = np.empty(tree.flat.size, np.int32)
        cdef int32_t[::1] cells = ranks
        for node in range(tree.flat.size):
            cells[node] = node if tree.flat.spans[node] == 1 else -1
        for node in self.fillers:
            cells[node] = -1
        return with_notes(tree, notes_of(tree)._replace(ranks=ranks))


def from_element(root):
    """ElementTree and lxml keep the text after an element as its tail."""
    cdef Page page = Page()
    root = root.getroot() if hasattr(root, "getroot") else root
    cdef bint has_lines = hasattr(root, "sourceline")
    if root is None or not isinstance(root.tag, str):
        return Tree("")
    cdef list pending = [(iter((root,)), None)]
    while pending:
        for element in pending[len(pending) - 1][0]:
            tag, text = element.tag, element.text
            tail = element.tail if len(pending) > 1 else None
            if type(tag) is not str and callable(tag):    # a comment, an instruction or an entity
                page.text(text or "", False)
            else:
                page.open(
                    tag if type(tag) is str else str(tag), element.sourceline if has_lines else 0
                )
                if text:
                    page.text(text, True)
                if len(element):
                    pending.append((iter(element), tail))
                    break
                page.close()
            if tail:
                page.text(tail, True)
        else:
            tail = pending.pop()[1]
            if pending:
                page.close()
            if tail:
                page.text(tail, True)
    return page.finish()


def from_soup(root):
    cdef Page page = Page()
    cdef list pending = [iter((root,))]
    if root.name == "[document]":
        kept = [
            x for x in root.contents if x.name or (type(x).__name__ not in NOT_TEXT and x.strip())
        ]
        if len(kept) == 1 and kept[0].name:    # as the other libraries give it
            pending = [iter(kept)]
    while pending:
        for item in pending[len(pending) - 1]:
            if isinstance(item, str):
                page.text(item, type(item).__name__ not in NOT_TEXT)
            else:
                # A Tag takes a missing attribute for the name of a tag to search for.
                page.open(item.name, item.__dict__.get("sourceline"))
                pending.append(iter(item.contents))
                break
        else:
            pending.pop()
            if pending:
                page.close()
    return page.finish()
