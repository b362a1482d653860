"""Tree: an immutable tree held as flat integer arrays."""

cimport cython
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from dpk._support.containers cimport mix
from dpk._trees.symbols cimport LABELS, check_label

from dpk._trees.notes import Notes, join_notes, object_array, restore_notes, word_order
from dpk._trees.shape import ordered
from dpk._trees.vectors import place_vectors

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

# A larger tree is flattened on first use, or building one level by level would copy it at each.
cdef int32_t COPIED_AT_ONCE = 512
cdef dict PENN_SPELLING = str.maketrans(
    {"(": "-LRB-", ")": "-RRB-", **dict.fromkeys(" \t\n\r\f\v", "_")}
)
cdef frozenset NOT_SYNTAX = frozenset({"-NONE-", "ID", "CODE", "META"})
cdef frozenset WRAPPERS = frozenset({"ROOT", "TOP", "S1", ""})


cdef int refuse_depth() except -1:
    raise ValueError(f"a tree may be at most {<object>MAX_DEPTH:,} levels deep")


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

    cdef int _compact(self) except -1:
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
        return 0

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
        cdef int64_t size = 1
        cdef int32_t depth = 0
        check_label(label)
        parts = [label]
        for child in children:
            if isinstance(child, str):
                size, depth = size + 1, max(depth, 1)
            elif not isinstance(child, Tree):
                raise TypeError(
                    f"expected a Tree or a string as a child, got {type(child).__name__}"
                )
            elif (<Tree>child).flat.size == 0:
                raise ValueError("the empty tree cannot be a child")
            else:
                size += (<Tree>child).flat.size
                depth = max(depth, (<Tree>child).flat.depth + 1)
            if size > MAX_NODES:
                _refuse_size()
            parts.append(child)
        if depth > MAX_DEPTH:
            refuse_depth()
        if size == 1:
            _warn_if_bracketed(label)
        if size > 1 or label:
            self.parts, self.flat.size, self.flat.depth = tuple(parts), <int32_t>size, depth
            if size <= COPIED_AT_ONCE:
                self._flatten()

    def __init__(self, label, children=()):
        pass

    def __dealloc__(self):
        cdef Attachment* block
        cdef int32_t node
        while self.attachments != NULL:
            block, self.attachments = self.attachments, self.attachments.next
            block.discard(block)
        if self.flat.labels != NULL:
            for node in range(self.flat.size):
                LABELS.release(self.flat.labels[node])
            free(self.flat.labels)

    cdef int _flatten(self) except -1:
        cdef tuple parts = self.parts    # first, since allocating can let another thread clear it
        cdef Builder builder = Builder.__new__(Builder)
        cdef list noted = [], pending = []
        cdef Py_ssize_t place = 1
        cdef int32_t parent = builder.add(LABELS.acquire_text(parts[0]), -1)
        cdef size_t node
        while place < len(parts) or pending:
            if place == len(parts):
                parts, place, parent = pending.pop()
                continue
            child, place = parts[place], place + 1
            if isinstance(child, str):
                builder.add(LABELS.acquire_text(child), parent)
            elif (<Tree>child).parts is not None:
                outer, parts = (parts, place, parent), (<Tree>child).parts
                pending.append(outer)
                place, parent = 1, builder.add(LABELS.acquire_text(parts[0]), parent)
            else:
                if (<Tree>child).notes is not None:
                    noted.append((builder.labels.size(), (<Tree>child).notes))
                builder.add_subtree(&(<Tree>child).flat, 0, parent)
        notes = None
        if noted:
            is_leaf = [
                builder.parents[node] != <int32_t>node - 1
                for node in range(1, builder.parents.size())
            ]
            notes = join_notes(noted, [*is_leaf, True])
        if self.parts is not None:    # unless another thread came first
            self._fill(builder)
            self.notes, self.parts = notes, None
        return 0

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
        builder.add_subtree(self.nodes(), root, -1)
        cdef Tree tree = builder.finish()
        if self.notes is not None:
            tree.notes = self.notes.take(slice(root, root + tree.flat.size), self.notes.view)
        return tree

    cdef Tree _relabelled(self, Builder builder):
        cdef Tree tree = builder.finish()
        tree.notes = self.notes
        return tree

    cdef int _flag_words(self, vector[char]& flags) except -1:
        cdef const Flat* flat = self.nodes()
        cdef int32_t node
        flags.resize(flat.size)
        if self.notes is None or self.notes.ranks is None:
            for node in range(flat.size):
                flags[node] = flat.spans[node] == 1
        else:
            for node, rank in enumerate(self.notes.ranks.tolist()[:flat.size]):
                flags[node] = rank >= 0
        return 0

    @staticmethod
    def from_parents(labels, parents):
        """Build a tree from each node's label and the number of its parent.

        The nodes may be in any order, and siblings keep theirs. The root's parent is -1.

        Examples
        --------
        >>> print(dpk.Tree.from_parents(["cats", "chase", "mice"], [1, -1, 1]))
        (chase cats mice)
        """
        if isinstance(labels, str):
            raise TypeError("expected a collection of labels, got one string")
        labels, parents = list(labels), list(parents)
        if len(labels) != len(parents):
            raise ValueError(f"not a tree: {len(labels)} labels for {len(parents)} parents")
        if len(labels) > MAX_NODES:
            _refuse_size()
        nodes, places = ordered(parents)
        return from_pre_order([labels[node] for node in nodes], places)

    def to_arrays(self):
        """Return a list of the nodes' labels and one of their parents' numbers, in pre-order.

        Examples
        --------
        >>> dpk.parse("(NP (DT a) (NN cat))").to_arrays()
        (['NP', 'DT', 'a', 'NN', 'cat'], [-1, 0, 1, 0, 3])
        """
        cdef const Flat* flat = self.nodes()
        cdef int32_t node
        return (
            [LABELS.text(flat.labels[node]) for node in range(flat.size)],
            [flat.parents[node] for node in range(flat.size)],
        )

    @property
    def label(self):
        """The root's label; ``""`` for the empty tree."""
        if self.parts is not None:
            return self.parts[0]
        return LABELS.text(self.flat.labels[0]) if self.flat.size else ""

    @property
    def children(self):
        """The root's children, as a tuple of trees."""
        cdef const Flat* flat = self.nodes()
        cdef int32_t child = 1
        children = []
        while child < flat.size:
            children.append(self._subtree(child))
            child += flat.spans[child]
        return tuple(children)

    @property
    def size(self):
        """The number of nodes, words included."""
        return self.flat.size

    @property
    def depth(self):
        """The number of edges from the root to the deepest leaf."""
        return self.flat.depth

    @property
    def lines(self):
        """For code and markup, each node's first and last line, counted from 1; else None."""
        notes = notes_of(self)
        if notes.lines is None:
            return None
        lines = notes.lines.view()
        lines.flags.writeable = False
        return lines

    def subtrees(self):
        """Yield the subtree at each node, in pre-order, starting with the tree itself."""
        cdef int32_t node
        for node in range(self.flat.size):
            yield self._subtree(node) if node else self

    def leaves(self):
        """Return the labels of the nodes without children, from left to right."""
        cdef const Flat* flat = self.nodes()
        cdef int32_t node
        return [
            LABELS.text(flat.labels[node]) for node in range(flat.size) if flat.spans[node] == 1
        ]

    def word_nodes(self):
        """Return the pre-order numbers of the sentence's words, in sentence order.

        The words are the leaves, except in a dependency tree, which remembers where they are.

        Examples
        --------
        >>> dpk.parse("(NP (DT a) (NN cat))").word_nodes()
        [2, 4]
        """
        cdef const Flat* flat = self.nodes()
        cdef int32_t node
        if self.notes is not None and self.notes.ranks is not None:
            return word_order(self.notes.ranks).tolist()
        return [node for node in range(flat.size) if flat.spans[node] == 1]

    def cleaned(self):
        """Return the tree without function tags, traces, metadata and a wrapping root.

        A dependency tree has none of these, and is returned as it is.

        Examples
        --------
        >>> print(dpk.parse("(ROOT (S (NP-SBJ (-NONE- *)) (VP=1 (VB go))))").cleaned())
        (S (VP (VB go)))
        """
        cdef const Flat* flat = self.nodes()
        if self.notes is not None and self.notes.view is not None:
            return self
        cdef Builder builder = Builder.__new__(Builder)
        cdef vector[int32_t] kept_children = vector[int32_t](flat.size)
        cdef int32_t node, inside_until = 0
        for node in range(flat.size):
            # The labels of code and markup, such as my-element or +=, have no function tags.
            if flat.spans[node] == 1 or (self.notes is not None and self.notes.lines is not None):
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
        if self.notes is None:
            return builder.finish()
        notes = self.notes.take([node for node in range(flat.size) if builder.labels[node]], None)
        return with_notes(builder.finish(), notes)

    def without_words(self):
        """Return the tree with one placeholder for every word.

        Examples
        --------
        >>> print(dpk.parse("(NP (DT a) (NN cat))").without_words())
        (NP (DT <w>) (NN <w>))
        """
        cdef vector[char] is_word
        cdef Builder builder = Builder.__new__(Builder)
        cdef int32_t node
        self._flag_words(is_word)
        for node in range(self.flat.size):
            builder.add(
                LABELS.retain(HIDDEN_WORD if is_word[node] else self.flat.labels[node]),
                self.flat.parents[node],
            )
        return self._relabelled(builder)

    def map_labels(self, f, *, bint words=True):
        """Return the tree with ``f(label)`` in place of every label.

        With ``words=False`` the words stay as they are.

        Examples
        --------
        >>> tree = dpk.parse("(NN Cat)")
        >>> print(tree.map_labels(str.lower), tree.map_labels(str.lower, words=False))
        (nn cat) (nn Cat)
        """
        cdef vector[char] is_word
        cdef Builder builder = Builder.__new__(Builder)
        cdef int32_t node
        self._flag_words(is_word)
        for node in range(self.flat.size):
            label = LABELS.text(self.flat.labels[node])
            if words or not is_word[node]:
                label = f(label)
            builder.add(LABELS.acquire_text(label), self.flat.parents[node])
        return self._relabelled(builder)

    def with_vectors(self, vectors, *, nodes=None, groups=None):
        """Return the tree with vectors on its words, for `SmoothedKernel`.

        Parameters
        ----------
        vectors : mapping or array
            From label to vector, such as a dict or gensim's ``KeyedVectors``; or a row for each
            of `nodes`. A missing or all-zero vector is no vector.
        nodes : iterable of int, optional
            Numbers in pre-order; by default `word_nodes`. Other nodes keep what they have.
        groups : iterable, optional
            A value for each of `nodes`, such as its tag. Nodes of different groups are not alike.

        Examples
        --------
        >>> table = {"cat": [3, 4], "dog": [4, 3]}
        >>> cat, dog = (dpk.parse(f"(NN {word})").with_vectors(table) for word in table)
        >>> round(dpk.SmoothedKernel(dpk.DescendingPathKernel(), power=1)(cat, dog), 2)
        1.96
        """
        labels, parents = self.to_arrays()
        notes = notes_of(self)
        by_node = object_array([None] * len(labels) if notes.vectors is None else notes.vectors)
        place_vectors(
            labels, by_node, vectors, self.word_nodes() if nodes is None else nodes, groups
        )
        return with_notes(from_pre_order(labels, parents), notes._replace(vectors=by_node))

    def __str__(self):
        cdef const Flat* flat = self.nodes()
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
        return are_equal(self.nodes(), (<Tree>other).nodes())

    def __hash__(self):
        cdef uint64_t state = 0
        cdef int32_t node
        if not self.known_hash:
            for node in range(self.nodes().size):
                state = mix(mix(state, self.flat.labels[node]), self.flat.spans[node])
            self.known_hash = <Py_hash_t>(state >> 2) + 1
        return self.known_hash

    def __sizeof__(self):
        return object.__sizeof__(self) + 3 * self.flat.size * sizeof(int32_t)

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    def __reduce__(self):
        labels, parents = self.to_arrays()
        if self.notes is None:
            return restore_tree, (1, labels, parents)
        return restore_tree, (2, labels, parents, self.notes.stored())


publish_tree(Tree)
HIDDEN_WORD = LABELS.acquire_text(PLACEHOLDER)


cdef uint32_t _without_function_tags(uint32_t label) except 0:
    cdef str text = LABELS.text(label)
    cdef Py_ssize_t i
    cdef Py_UCS4 character
    for i in range(1, len(text)):
        character = text[i]
        if character in "-=" and text[0] != "-":
            return LABELS.acquire_text(text[:i])
        # Morphology, as in VVFIN##lem=jagen|number=pl##.
        if character == "#" and text.startswith("##", i) and text.endswith("##", i + 2):
            return LABELS.acquire_text(text[:i])
    return LABELS.retain(label)


cdef int _warn_if_bracketed(label) except -1:
    if label.startswith("(") and label.rstrip().endswith(")") and len(label.split(None, 1)) > 1:
        import warnings

        warnings.warn(f"Tree({label!r:.40}) is one word; to read brackets, use dpk.parse")
    return 0


cdef str _penn_spelling(str label):
    cdef Py_UCS4 character
    for character in label:
        if character in "() \t\n\r\f\v":
            return label.translate(PENN_SPELLING)
    return label


cdef object NO_NOTES = Notes()


def notes_of(Tree tree not None):
    tree.nodes()
    return NO_NOTES if tree.notes is None else tree.notes


def with_notes(Tree tree not None, notes):
    """Give notes to a tree that nobody else holds yet, and return it."""
    tree.nodes()
    tree.notes = notes if any(field is not None for field in notes) else None
    return tree


cdef int check_parent(Builder builder, int64_t parent) except -1:
    """Check that the next node may have this parent, and still be in pre-order."""
    cdef int32_t node = <int32_t>builder.labels.size(), ancestor = node - 1
    while ancestor > max(parent, 0):
        ancestor = builder.parents[ancestor]
    if ancestor != parent:
        raise ValueError(f"not a tree in pre-order: node {node} has the parent {parent}")
    return 0


def from_pre_order(list labels not None, list parents not None):
    """Build the tree that `to_arrays` describes, checking that the lists describe one."""
    cdef Builder builder = Builder.__new__(Builder)
    if len(labels) != len(parents):
        raise ValueError(f"not a tree: {len(labels)} labels for {len(parents)} nodes")
    for label, parent in zip(labels, parents):
        if type(parent) is not int or not -1 <= parent < MAX_NODES:
            raise ValueError(f"not a tree: a node has the parent {parent!r}")
        check_parent(builder, parent)
        builder.add(LABELS.acquire_text(label), parent)
    return builder.finish()


def restore_tree(format_number, labels, parents, notes=None):
    """Load a pickled tree. Format 2 adds notes; a tree without any is still stored in format 1."""
    if format_number not in (1, 2):
        raise ValueError(f"this tree is stored in format {format_number!r}; upgrade dpk to load it")
    tree = from_pre_order(labels, parents)
    return tree if notes is None else with_notes(tree, restore_notes(notes, tree.size))


def totals(list trees not None):
    """Return the total nodes, the total descending paths and the greatest depth."""
    cdef int64_t nodes = 0, paths = 0
    cdef int32_t depth = 0
    cdef const Flat* flat
    for tree in trees:
        flat = (<Tree?>tree).nodes()
        nodes, paths, depth = nodes + flat.size, paths + flat.path_count, max(depth, flat.depth)
    return nodes, paths, depth
