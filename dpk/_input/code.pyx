"""Source code to Tree, from Python's ``ast`` and from tree-sitter.

A node without children would be a word, and vanish in `without_words`. So an operator or a keyword
gets a word of its own.
"""

cimport cython
from libc.stdint cimport int32_t
from libcpp.algorithm cimport upper_bound
from libcpp.vector cimport vector

from dpk._input.objects cimport LineBuilder, Lines, Opener, convert

cdef dict USUAL_NUMBERS = {"simple": 1, "conversion": -1}    # which are left out
cdef dict ast_classes = {}


cdef tuple _describe(kind):
    """Return a class's name, its fields with whether each is optional, and its word if empty."""
    # ctx follows from a node's place. An optional field has None as the class's default.
    fields = [(name, getattr(kind, name, 0) is None) for name in kind._fields if name != "ctx"]
    name = kind.__name__
    # "matchstar" could be that node's own variable, but "_" cannot.
    filler = "_" if name == "MatchStar" else name.lower()
    return name, fields, [filler], "lineno" in kind._attributes


cdef str _constant(node):
    value = node.value
    # Python refuses to print a very long integer in decimal.
    if type(value) is int and value.bit_length() > 4096:
        return hex(value)
    return (getattr(node, "kind", None) or "") + repr(value)


cdef class AstOpener(Opener):
    """Of the fields that may be missing or repeat, all but the first get a node with their name.

    Otherwise ``a[1:]`` and ``a[:1]`` would have the same children.
    """

    cdef tuple open(self, object node):
        kind = type(node)
        if kind is str:
            return node, None
        if kind is tuple:
            return node
        if node is None:    # the key of **mapping, or a keyword-only argument without a default
            return "None", ["none"]
        cdef tuple description = ast_classes.get(kind)
        if description is None:
            description = ast_classes[kind] = _describe(kind)
        name, fields, filler, has_lines = description
        if has_lines:
            self.lines.first = getattr(node, "lineno", None) or 0
            self.lines.last = getattr(node, "end_lineno", None) or self.lines.first
        if name == "Constant" or name == "MatchSingleton":
            return name, [_constant(node)]
        cdef list children = []
        cdef bint varied = False
        for field, is_optional in <list>fields:
            value = getattr(node, field, None)
            varies = is_optional or type(value) is list
            if isinstance(value, int):
                value = None if value == USUAL_NUMBERS.get(field, 0) else str(int(value))
            if type(value) is not list:
                value = None if value is None else [value]
            if value:
                children += [(field, value)] if varies and varied else value
            varied = varied or varies
        return name, children or filler


def from_ast(root):
    return convert(root, AstOpener())


@cython.final
cdef class Excerpt:
    """The source of a tree-sitter node. Asking each node for its text and lines is slower."""

    cdef bytes text
    cdef Py_ssize_t start                  # in the whole source
    cdef int32_t first_line
    cdef vector[Py_ssize_t] line_starts    # likewise, of all its lines but the first

    def __cinit__(self, root):
        cdef Py_ssize_t at
        if (text := root.text) is None:
            raise ValueError("this tree-sitter tree has no source text; parse it anew, from bytes")
        self.text, self.start = bytes(text), root.start_byte
        self.first_line = root.start_point[0] + 1
        at = self.text.find(b"\n")
        while at >= 0:
            self.line_starts.push_back(self.start + at + 1)
            at = self.text.find(b"\n", at + 1)

    cdef int32_t line(self, Py_ssize_t byte) except -1:
        cdef Py_ssize_t* starts = self.line_starts.data()
        return self.first_line + (
            upper_bound(starts, starts + self.line_starts.size(), byte) - starts
        )

    cdef str token(self, Py_ssize_t start, Py_ssize_t stop):
        token = self.text[start - self.start:stop - self.start].decode("utf-8", "backslashreplace")
        return token.replace("\r\n", "\n") if "\r" in token else token


def from_tree_sitter(root):
    cdef LineBuilder builder = LineBuilder.__new__(LineBuilder)
    cdef vector[int32_t] parents = vector[int32_t](1, -1)
    cdef int32_t added
    cdef Lines lines
    cdef str kind
    cdef Py_ssize_t start, stop
    cursor = root.walk()
    cdef Excerpt source = Excerpt(cursor.node)
    descend, advance, ascend = cursor.goto_first_child, cursor.goto_next_sibling, cursor.goto_parent
    while True:
        node = cursor.node
        kind = node.type
        # Error recovery invents the missing tokens; they are not in the source.
        if not (kind.endswith("comment") and node.is_named) and not node.is_missing:
            start, stop = node.start_byte, node.end_byte
            lines = Lines(source.line(start), source.line(max(start, stop - 1)))
            added = builder.add(kind, parents.back(), lines)
            # A string's content lists its escapes as children, but not the text between them.
            if kind != "string_content" and descend():
                parents.push_back(added)
                continue
            word = source.token(start, stop) if node.is_named else None
            builder.add(word or kind, added, lines)
        while parents.size() == 1 or not advance():
            if parents.size() == 1:
                return builder.finish()
            ascend()
            added = parents.back()
            parents.pop_back()
            if builder.builder.labels.size() == <size_t>added + 1:    # it had only comments
                builder.add(cursor.node.type, added, Lines(0, 0))
