"""Tree: an immutable tree held as flat integer arrays."""

cimport cython
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy

from dpk._trees.symbols cimport KEYS, LABELS

cdef extern from *:
    """
    /* Pickles name a class by its module, and Cython cannot give it another. */
    static int dpk_publish_tree(PyObject* type) {
    #if CYTHON_USE_TYPE_SPECS
        PyObject* name = PyUnicode_FromString("dpk");
        int status = name ? PyObject_SetAttrString(type, "__module__", name) : -1;
        Py_XDECREF(name);
        return status;
    #else
        ((PyTypeObject*)type)->tp_name = "dpk.Tree";
        return 0;
    #endif
    }
    """
    int publish_tree "dpk_publish_tree" (object kind) except -1

PLACEHOLDER = "<w>"
NODE_LIMIT = MAX_NODES

cdef int PICKLE_FORMAT = 1
cdef dict PENN_SPELLING = str.maketrans(
    {"(": "-LRB-", ")": "-RRB-", **dict.fromkeys(" \t\n\r\f\v", "_")}
)
cdef frozenset NOT_SYNTAX = frozenset({"-NONE-", "ID", "CODE"})
cdef frozenset WRAPPERS = frozenset({"ROOT", "TOP", "S1", ""})


cdef int refuse_depth() except -1:
    raise ValueError(f"a tree may be at most {<object>MAX_DEPTH:,} levels deep")


cdef void discard(Attachment* block) noexcept:
    cdef uint32_t i
    if block != NULL:
        for i in range(block.key_count):
            KEYS.release(block.keys[i])
        free(block)


@cython.final
@cython.no_gc
cdef class Builder:
    """Collects nodes in pre-order, and enforces the limits on a tree."""

    def __dealloc__(self):
        cdef uint32_t label
        for label in self.labels:
            if label:
                LABELS.release(label)

    cdef int32_t add(self, uint32_t label, int32_t parent) except -1:
        """Append a node, taking over one use of its label, and return its number."""
        cdef int32_t node = <int32_t>self.labels.size()
        try:
            if node - self.dropped > MAX_NODES or node > 4 * MAX_NODES:
                _refuse_size()
            if self.labels.size() == self.labels.capacity():
                self.parents.reserve(2 * node + 128)
                self.labels.reserve(2 * node + 128)
        except BaseException:
            LABELS.release(label)
            raise
        self.labels.push_back(label)
        self.parents.push_back(parent)
        return node

    cdef int add_subtree(self, const Flat* tree, int32_t root, int32_t parent) except -1:
        cdef int32_t node, shift = self.add(LABELS.retain(tree.labels[root]), parent) - root
        for node in range(root + 1, root + tree.spans[root]):
            self.add(LABELS.retain(tree.labels[node]), tree.parents[node] + shift)
        return 0

    cdef void drop(self, int32_t node) noexcept:
        """Remove a node; its children pass to its parent."""
        LABELS.release(self.labels[node])
        self.labels[node] = 0
        self.dropped += 1

    cdef void _compact(self) noexcept:
        cdef int32_t node, kept = 0, size = <int32_t>self.labels.size()
        cdef int32_t parent
        cdef vector[int32_t] heirs = vector[int32_t](size)
        for node in range(size):
            parent = heirs[self.parents[node]] if self.parents[node] >= 0 else -1
            heirs[node] = kept if self.labels[node] else parent
            if self.labels[node]:
                self.labels[kept] = self.labels[node]
                self.parents[kept] = parent
                kept += 1
        self.labels.erase(self.labels.begin() + kept, self.labels.end())
        self.parents.erase(self.parents.begin() + kept, self.parents.end())
        self.dropped = 0

    cdef Tree finish(self):
        """Hand the nodes to a new tree, and start afresh."""
        cdef Tree tree = Tree.__new__(Tree, _UNFILLED)
        tree._fill(self)
        return tree


cdef int _refuse_size() except -1:
    raise ValueError(f"a tree may have at most {<object>MAX_NODES:,} nodes")


cdef object _UNFILLED = object()


@cython.final
@cython.no_gc
cdef class Tree:
    """An ordered, labelled tree: immutable, hashable and equal by content.

    Parameters
    ----------
    label : str
    children : iterable of Tree or str
        A string is a word. Any node without children is a word.

    Examples
    --------
    >>> tree = dpk.Tree("NP", [dpk.Tree("DT", ["a"]), dpk.Tree("NN", ["cat"])])
    >>> print(tree)
    (NP (DT a) (NN cat))
    >>> tree.size, tree.depth, tree.leaves()
    (5, 2, ['a', 'cat'])
    """

    def __cinit__(self, label, children=()):
        if label is _UNFILLED:
            return
        if isinstance(children, str):
            raise TypeError("expected a collection of children, got one string; pass [word]")
        cdef Builder builder = Builder.__new__(Builder)
        builder.add(LABELS.acquire_text(label), -1)
        for child in children:
            if isinstance(child, str):
                builder.add(LABELS.acquire_text(child), 0)
            elif not isinstance(child, Tree):
                raise TypeError(
                    f"expected a Tree or a string as a child, got {type(child).__name__}"
                )
            elif (<Tree>child).flat.size == 0:
                raise ValueError("the empty tree cannot be a child")
            else:
                builder.add_subtree(&(<Tree>child).flat, 0, 0)
        if builder.labels.size() == 1 and not label:
            builder.drop(0)
        self._fill(builder)

    def __init__(self, label, children=()):
        pass

    def __dealloc__(self):
        cdef int32_t i
        for i in range(KEPT_PLANS):
            discard(self.plans[i])
        for i in range(self.flat.size):
            LABELS.release(self.flat.labels[i])
        free(self.flat.labels)

    cdef int _fill(self, Builder builder) except -1:
        if builder.dropped:
            builder._compact()
        cdef int32_t node, size = <int32_t>builder.labels.size()
        cdef Flat* flat = &self.flat
        if size == 0:
            return 0
        if size > MAX_NODES:
            _refuse_size()
        flat.labels = <uint32_t*>malloc(3 * size * sizeof(int32_t))
        if flat.labels == NULL:
            raise MemoryError
        flat.parents = <int32_t*>flat.labels + size
        flat.spans = flat.parents + size
        memcpy(flat.labels, builder.labels.data(), size * sizeof(uint32_t))
        memcpy(flat.parents, builder.parents.data(), size * sizeof(int32_t))
        flat.size = size
        builder.labels.clear()
        builder.parents.clear()

        cdef int32_t* depths = flat.spans    # borrowed until the spans are counted
        depths[0] = 0
        for node in range(1, size):
            depths[node] = depths[flat.parents[node]] + 1
            flat.depth = max(flat.depth, depths[node])
            flat.path_count += depths[node] + (flat.parents[node] == node - 1)
        for node in range(size):
            flat.spans[node] = 1
        for node in range(size - 1, 0, -1):
            flat.spans[flat.parents[node]] += flat.spans[node]
        if flat.depth > MAX_DEPTH:
            refuse_depth()
        return 0

    cdef Tree _subtree(self, int32_t root):
        cdef Builder builder = Builder.__new__(Builder)
        builder.add_subtree(&self.flat, root, -1)
        return builder.finish()

    @property
    def label(self):
        """The root's label; ``""`` for the empty tree."""
        return LABELS.text(self.flat.labels[0]) if self.flat.size else ""

    @property
    def children(self):
        """The root's children, as a tuple of trees."""
        cdef int32_t child = 1
        children = []
        while child < self.flat.size:
            children.append(self._subtree(child))
            child += self.flat.spans[child]
        return tuple(children)

    @property
    def size(self):
        """The number of nodes, words included."""
        return self.flat.size

    @property
    def depth(self):
        """The number of edges from the root to the deepest word."""
        return self.flat.depth

    def leaves(self):
        """Return the words, in order."""
        cdef int32_t node
        return [
            LABELS.text(self.flat.labels[node])
            for node in range(self.flat.size) if self.flat.spans[node] == 1
        ]

    def cleaned(self):
        """Return the tree without function tags, traces, metadata and a wrapping root.

        Examples
        --------
        >>> print(dpk.parse("(ROOT (S (NP-SBJ (-NONE- *)) (VP=1 (VB go))))").cleaned())
        (S (VP (VB go)))
        """
        cdef Flat* flat = &self.flat
        cdef Builder builder = Builder.__new__(Builder)
        cdef vector[int32_t] kept_children = vector[int32_t](flat.size)
        cdef int32_t node, inside_until = 0
        for node in range(flat.size):
            if flat.spans[node] == 1:
                builder.add(LABELS.retain(flat.labels[node]), flat.parents[node])
            else:
                builder.add(_without_function_tags(flat.labels[node]), flat.parents[node])
                if node >= inside_until and LABELS.text(builder.labels[node]) in NOT_SYNTAX:
                    inside_until = node + flat.spans[node]
            if node < inside_until and flat.spans[node] == 1:
                builder.drop(node)
        for node in range(flat.size - 1, -1, -1):
            if flat.spans[node] > 1 and not kept_children[node]:
                builder.drop(node)
            elif node and builder.labels[node]:
                kept_children[flat.parents[node]] += 1
        if flat.size and kept_children[0] == 1 and LABELS.text(builder.labels[0]) in WRAPPERS:
            builder.drop(0)
        return builder.finish()

    def without_words(self):
        """Return the tree with one placeholder for every word.

        Examples
        --------
        >>> print(dpk.parse("(NP (DT a) (NN cat))").without_words())
        (NP (DT <w>) (NN <w>))
        """
        cdef Builder builder = Builder.__new__(Builder)
        cdef int32_t node
        for node in range(self.flat.size):
            builder.add(
                LABELS.retain(self.flat.labels[node] if self.flat.spans[node] > 1 else HIDDEN_WORD),
                self.flat.parents[node],
            )
        return builder.finish()

    def map_labels(self, f):
        """Return the tree with ``f(label)`` in place of every label, words included.

        Examples
        --------
        >>> print(dpk.parse("(NN Cat)").map_labels(str.lower))
        (nn cat)
        """
        cdef Builder builder = Builder.__new__(Builder)
        cdef int32_t node
        for node in range(self.flat.size):
            label = f(LABELS.text(self.flat.labels[node]))
            builder.add(LABELS.acquire_text(label), self.flat.parents[node])
        return builder.finish()

    def __str__(self):
        cdef Flat* flat = &self.flat
        cdef int32_t node, above
        cdef list parts = []
        for node in range(flat.size):
            label = _penn_spelling(LABELS.text(flat.labels[node]))
            above = flat.parents[node]
            if flat.spans[node] > 1:
                parts += (" (" if node else "(", label)
                continue
            # Bare, the first word under an unlabelled node would read back as its label.
            if node == 0 or (above == node - 1 and not LABELS.text(flat.labels[above])):
                parts += (" (" if node else "(", label or "_", ")")
            else:
                parts += (" ", label or "_")
            while above >= 0 and above + flat.spans[above] == node + 1:
                parts.append(")")
                above = flat.parents[above]
        return "".join(parts) or "()"

    def __repr__(self):
        text = str(self)
        if len(text) > 300:
            return f"<Tree of {self.flat.size:,} nodes: {text[:80]} ...>"
        return f"dpk.parse({text!r})"

    def _repr_svg_(self):
        from dpk._uses.drawing import notebook_picture

        return notebook_picture(self)

    def __eq__(self, other):
        if not isinstance(other, Tree):
            return NotImplemented
        cdef Flat* theirs = &(<Tree>other).flat
        # The parents follow the labels in memory.
        return self.flat.size == theirs.size and (
            theirs.size == 0
            or memcmp(self.flat.labels, theirs.labels, 2 * theirs.size * sizeof(int32_t)) == 0
        )

    def __hash__(self):
        cdef uint64_t state = 0
        cdef int32_t node
        if not self.known_hash:
            for node in range(self.flat.size):
                state ^= <uint64_t>self.flat.labels[node] << 32 | <uint64_t>self.flat.spans[node]
                state *= 0x9E3779B97F4A7C15ULL
                state ^= state >> 32
            self.known_hash = <Py_hash_t>(state >> 2) + 1
        return self.known_hash

    def __sizeof__(self):
        return object.__sizeof__(self) + 3 * self.flat.size * sizeof(int32_t)

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    def __reduce__(self):
        return restore_tree, (PICKLE_FORMAT, *flatten(self))


publish_tree(Tree)
cdef uint32_t HIDDEN_WORD = LABELS.acquire_text(PLACEHOLDER)


cdef uint32_t _without_function_tags(uint32_t label) except 0:
    cdef str text = LABELS.text(label)
    cdef Py_ssize_t i
    if text and text[0] != "-":
        for i in range(1, len(text)):
            if text[i] in "-=":
                return LABELS.acquire_text(text[:i])
    return LABELS.retain(label)


cdef str _penn_spelling(str label):
    cdef Py_UCS4 character
    for character in label:
        if character in "() \t\n\r\f\v":
            return label.translate(PENN_SPELLING)
    return label


def flatten(Tree tree not None):
    """Return the nodes' labels and their parents' numbers, in pre-order."""
    cdef int32_t node
    return (
        [LABELS.text(tree.flat.labels[node]) for node in range(tree.flat.size)],
        [tree.flat.parents[node] for node in range(tree.flat.size)],
    )


def unflatten(list labels not None, list parents not None):
    """Build the tree that `flatten` describes, checking that the lists describe one."""
    cdef Builder builder = Builder.__new__(Builder)
    cdef int32_t node = 0, ancestor
    if len(labels) != len(parents):
        raise ValueError(f"not a tree: {len(labels)} labels for {len(parents)} nodes")
    for label, parent in zip(labels, parents):
        if type(parent) is not int or not (0 <= parent < node if node else parent == -1):
            raise ValueError(f"not a tree: node {node} has the parent {parent!r}")
        ancestor = node - 1
        while ancestor > <int32_t>parent:
            ancestor = builder.parents[ancestor]
        if ancestor != <int32_t>parent:
            raise ValueError(f"not a tree: node {node} is not in pre-order")
        node = builder.add(LABELS.acquire_text(label), ancestor) + 1
    return builder.finish()


def restore_tree(format_number, *state):
    """Load a pickled tree."""
    if format_number != PICKLE_FORMAT:
        raise ValueError(f"this tree is stored in format {format_number!r}; upgrade dpk to load it")
    return unflatten(*state)


def measure(list trees not None):
    """Return the total nodes, the total descending paths and the greatest depth."""
    cdef int64_t nodes = 0, paths = 0
    cdef int32_t depth = 0
    cdef Tree tree
    for item in trees:
        tree = <Tree?>item
        nodes += tree.flat.size
        paths += tree.flat.path_count
        depth = max(depth, tree.flat.depth)
    return nodes, paths, depth
