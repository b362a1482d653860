"""Whatever users pass as a tree or as trees, to Tree."""

from cpython.dict cimport PyDict_GetItem
from cpython.ref cimport PyObject

from dpk._support.interrupt cimport tick

from dpk._input.adapters import adapt, adapter_for
from dpk._input.brackets import parse
from dpk._input.frames import single_column
from dpk._support.errors import in_place

cdef enum:
    GENERATION_STRINGS = 8192
    GENERATION_CHARACTERS = 3000000

# Parsed strings in two generations: a full one replaces the older, which bounds the cache
# without any bookkeeping on a hit.
cdef dict recent = {}
cdef dict older = {}
cdef Py_ssize_t recent_characters = 0


cdef Tree _parse_once(object text):
    global recent, older, recent_characters
    cdef PyObject* known = PyDict_GetItem(recent, text)
    if known != NULL:
        return <Tree>known
    tree = older.get(text)
    if tree is None:
        tree = parse(text)
    if len(text) <= GENERATION_CHARACTERS:
        if len(recent) >= GENERATION_STRINGS or recent_characters >= GENERATION_CHARACTERS:
            recent, older, recent_characters = {}, recent, 0
        recent[text] = tree
        recent_characters += len(text)
    return tree


cdef Tree convert(object obj):
    return _parse_once(obj) if isinstance(obj, str) else <Tree?>adapt(obj)


def as_tree(obj, /):
    """Convert anything that stands for one tree.

    Parameters
    ----------
    obj
        A `Tree`, a bracket string, an NLTK tree, a stanza constituency tree, a spaCy
        ``Span`` or ``Doc``, a Python ``ast`` node, a tree-sitter tree or node, an ElementTree or
        lxml element or tree, or a BeautifulSoup tag.

    Returns
    -------
    Tree

    Examples
    --------
    >>> import ast
    >>> print(dpk.as_tree(ast.parse("a + 1", mode="eval").body))
    (BinOp (Name a) (Add add) (Constant 1))
    """
    return to_tree(obj)


def is_tree(obj, /):
    """Tell whether `as_tree` would take this as one tree."""
    return isinstance(obj, (Tree, str)) or adapter_for(type(obj)) is not None


def as_trees(collection, /):
    """Convert an iterable to a new list of trees, naming the row of any that is not one."""
    cdef list trees = []
    cdef size_t work = 0
    if isinstance(collection, str):
        raise TypeError("expected a collection of trees, got one string; pass [text]")
    if is_tree(collection):
        raise TypeError("expected a collection of trees, got one tree; pass [tree]")
    collection = single_column(collection)
    if hasattr(collection, "keys") and not hasattr(collection, "ndim"):
        raise TypeError("expected a collection of trees, got a mapping; pass its values")
    try:
        items = iter(collection)
    except TypeError:
        raise TypeError(
            f"expected a collection of trees, got {type(collection).__name__}"
        ) from None
    for item in items:
        if type(item) is not Tree:
            try:
                item = convert(item)
            except (TypeError, ValueError) as error:
                raise in_place(error, f"row {len(trees)}") from None
            tick(&work, 64 * (<Tree>item).flat.size)
        trees.append(item)
    return trees
