"""Bracket text to Tree, in one pass that can stop and resume at any bracket or space."""

cimport cython
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from dpk._trees.symbols cimport LABELS
from dpk._trees.tree cimport MAX_DEPTH, Builder, refuse_depth
from dpk._support.interrupt cimport tick

from dpk._support.errors import ParseError

FAILED_PARSE = "SENTENCE_SKIPPED_OR_UNPARSABLE"

NEWICK_ADVICE = "this is a Newick tree; load it with a Newick library, and use dpk.from_object"
cdef str ESCAPE_ADVICE = "write a bracket that is a word as -LRB- or -RRB-"
cdef frozenset TAGS = frozenset("-LRB- -LCB- -LSB- LRB PUNCT PUNC PONCT PU SYM $ $[ $*LRB*".split())
cdef uint32_t NO_LABEL = LABELS.acquire_text("")

cdef enum Kind:
    LETTER, SPACE, NEWLINE, OPEN, CLOSE

cdef enum:
    # Wrappers are dropped only as they close, so a tree at the limit needs room for a few.
    MAX_OPEN = MAX_DEPTH + 64

cdef unsigned char KINDS[256]
for _byte, _kind in zip(b" \t\r\f\v\n()", [SPACE] * 5 + [NEWLINE, OPEN, CLOSE]):
    KINDS[_byte] = _kind


cdef struct Bracket:
    int32_t node
    int32_t children


@cython.final
cdef class Scanner:
    """Reads trees from blocks of UTF-8, and leaves any text between them to its caller."""

    cdef Builder builder
    cdef vector[Bracket] open_brackets
    cdef bint label_due          # a bracket has opened, and its node is not yet made
    cdef bint opened_line        # that bracket stood in column 0
    cdef bint saw_empty          # this tree has had a "( )" or "()"
    cdef Py_ssize_t tight_line   # where it had a "()"
    cdef Py_ssize_t word_line    # not 0 if the last token was a word, rather than a label
    cdef Py_ssize_t first_line
    cdef Kind previous           # the kind of the last byte of the last block
    cdef public Py_ssize_t line
    cdef public bint allows_empty    # SVM-Light-TK writes "()" for a child that is missing
    cdef readonly Py_ssize_t position
    cdef readonly Py_ssize_t last_line    # where the last tree ended
    cdef readonly Py_ssize_t empty_count
    cdef object filename

    def __cinit__(self, filename=None):
        self.builder = Builder.__new__(Builder)
        self.filename = filename
        self.line = 1
        self.previous = NEWLINE

    @property
    def inside_tree(self):
        return self.label_due or not self.open_brackets.empty()

    cpdef list scan(self, bytes block, Py_ssize_t start, Py_ssize_t limit):
        """Return up to `limit` trees from `start` on, and set `position` to where they end."""
        cdef list trees = []
        if not 0 <= start <= len(block):
            raise IndexError(start)
        try:
            self._scan(block, len(block), start, limit, trees)
        except ParseError:
            raise
        except ValueError as error:
            raise ParseError(str(error), self.first_line, self.filename) from None
        return trees

    def finish(self):
        """Check that the text did not end inside a tree."""
        if self.inside_tree:
            self._refuse_unclosed(self.open_brackets.size() + self.label_due, "at the end")

    cdef int _scan(
        self, const unsigned char* text, Py_ssize_t length, Py_ssize_t at, Py_ssize_t limit,
        list trees,
    ) except -1:
        cdef Py_ssize_t start
        cdef size_t work = 0
        cdef Kind kind, before = <Kind>KINDS[text[at - 1]] if at else self.previous
        while at < length:
            kind = <Kind>KINDS[text[at]]
            if kind == SPACE:
                at += 1
                while text[at] == b" ":    # bytes objects end in a NUL
                    at += 1
            elif kind == NEWLINE:
                self.line += 1
                at += 1
            elif kind == OPEN:
                self.word_line = self.word_line if before == LETTER else 0
                if self.word_line and not self.open_brackets.empty():
                    self._refuse(f"a '(' follows a word directly; {ESCAPE_ADVICE}", self.line)
                if self.label_due:
                    self._open(LABELS.retain(NO_LABEL))
                elif self.open_brackets.empty():
                    self.first_line, self.tight_line, self.saw_empty = self.line, 0, False
                self.label_due, self.opened_line = True, before == NEWLINE
                at += 1
            elif not self.label_due and self.open_brackets.empty():
                break
            elif kind == LETTER:
                if before == CLOSE:
                    self._refuse(f"a word follows ')' directly; {ESCAPE_ADVICE}", self.line)
                self.word_line = 0 if self.label_due else self.line
                start = at
                while KINDS[text[at]] == LETTER and at < length:
                    at += 1
                self._take_token(LABELS.acquire(<const char*>text + start, at - start))
            else:
                at += 1
                self._close(before == OPEN)
                tick(&work, 16)
                if self.open_brackets.empty():
                    trees.append(self._finish_tree())
                    if len(trees) == limit:
                        break
            before = kind
        self.position = at
        if length:
            self.previous = <Kind>KINDS[text[length - 1]]
        return 0

    cdef inline int _take_token(self, uint32_t label) except -1:
        if self.label_due:
            return self._open(label)
        self.builder.add(label, self.open_brackets.back().node)
        self._count_child()
        return 0

    cdef inline int _open(self, uint32_t label) except -1:
        cdef size_t depth = self.open_brackets.size()
        cdef int32_t node = self.builder.add(label, self.open_brackets.back().node if depth else -1)
        if self.opened_line and depth and label == self.builder.labels[0]:
            self._refuse_unclosed(depth, f"at line {self.line}, where the next one starts")
        if depth > MAX_OPEN:
            refuse_depth()
        self.open_brackets.push_back(Bracket(node, 0))
        self.label_due = False
        return 0

    cdef inline int _close(self, bint tight) except -1:
        cdef Bracket closed
        if self.label_due:
            self.label_due, self.saw_empty = False, True
            if not self.tight_line and self._is_raw_bracket(tight):
                self.tight_line = self.line
            return 0
        closed = self.open_brackets.back()
        self.open_brackets.pop_back()
        if self.builder.labels[closed.node] == NO_LABEL and closed.children < 2:
            self.builder.drop(closed.node)
            if closed.children == 0:
                return 0
        if not self.open_brackets.empty():
            self._count_child()
        return 0

    cdef bint _is_raw_bracket(self, bint tight) except -1:
        """Tell whether a bracket with nothing in it is really a word, as in ``(-LRB- ( )``."""
        if self.open_brackets.empty():
            return False
        if self.open_brackets.back().children:
            return tight and not self.allows_empty
        return tight or LABELS.text(self.builder.labels[self.open_brackets.back().node]) in TAGS

    cdef inline void _count_child(self) noexcept:
        cdef Bracket* parent = &self.open_brackets.back()
        parent.children += 1

    cdef object _finish_tree(self):
        cdef size_t node, size = self.builder.labels.size() - self.builder.dropped
        if self.saw_empty and size == 1:    # a failed parse, such as (ROOT ())
            for node in range(self.builder.labels.size()):
                if self.builder.labels[node]:
                    self.builder.drop(<int32_t>node)
        elif self.tight_line and size:
            self._refuse(f"an empty bracket stands inside a tree; {ESCAPE_ADVICE}", self.tight_line)
        self.last_line = self.line
        self.empty_count += self.builder.labels.size() == <size_t>self.builder.dropped
        return self.builder.finish()

    cdef int _refuse_unclosed(self, size_t count, str where) except -1:
        brackets = "1 bracket" if count == 1 else f"{count} brackets"
        return self._refuse(
            f"the tree that starts here is never closed ({brackets} open {where}); {ESCAPE_ADVICE}",
            self.first_line,
        )

    cdef int _refuse(self, str cause, Py_ssize_t line) except -1:
        raise ParseError(cause, line, self.filename)


def describe_stray(str text not None):
    """Say what is wrong with text that stands outside any tree."""
    if text.startswith(")"):
        return f"a ')' closes no bracket; {ESCAPE_ADVICE}"
    advice = "in a file, a label goes before its tree with a tab between"
    if ")" in text.partition("(")[0]:
        advice = ESCAPE_ADVICE
    return f"text outside a tree: {text.strip()[:40]!r}; {advice}"


cdef Scanner idle_scanner = None    # kept, with its small buffers, for the next call of parse


cdef bint _is_newick(bytes text) except -1:
    return not text.endswith(b")") and text.startswith(b"(") and text.rstrip().endswith(b";")


def parse(text):
    """Read one bracketed tree.

    Parameters
    ----------
    text : str

    Returns
    -------
    Tree

    Raises
    ------
    ParseError
        If the text is not exactly one well-formed tree.

    Examples
    --------
    >>> dpk.parse("( (NP (DT a)(NN cat)) )")
    dpk.parse('(NP (DT a) (NN cat))')
    """
    global idle_scanner
    if not isinstance(text, str):
        raise TypeError(f"expected a string of brackets, got {type(text).__name__}")
    cdef bytes block = (<str>text).encode("utf-8", "surrogatepass")
    if block.startswith(b"\xef\xbb\xbf"):    # a byte-order mark
        block = block[3:]
    cdef Scanner scanner = Scanner.__new__(Scanner) if idle_scanner is None else idle_scanner
    idle_scanner, scanner.line, scanner.previous = None, 1, NEWLINE
    cdef list trees = [] if _is_newick(block) else scanner.scan(block, 0, 2)
    if len(trees) == 1 and scanner.position == len(block) and not scanner.inside_tree:
        idle_scanner = scanner if len(block) < 10000 else None
        return trees[0]
    scanner.finish()
    rest = block[scanner.position:].decode("utf-8", "surrogatepass")
    if _is_newick(block):
        cause = NEWICK_ADVICE
    elif len(trees) == 2:
        cause = "expected one tree, got more; use dpk.read for several"
        if text.count("(") != text.count(")"):
            cause = describe_stray(")")
    elif trees:
        cause = describe_stray(rest)
    elif rest.strip() == FAILED_PARSE:
        return scanner.builder.finish()
    else:
        cause = f"expected a tree in brackets, such as '(NP (NN cat))', got {rest[:40]!r}"
    raise ParseError(cause, scanner.line)
