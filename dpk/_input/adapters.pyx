"""Other libraries' trees to Tree. They are known by class name, so none is imported."""

from libc.stdint cimport int32_t

from dpk._trees.symbols cimport LABELS
from dpk._trees.tree cimport MAX_DEPTH, Builder, Tree, refuse_depth
from dpk._support.interrupt cimport tick

from dpk._support.checks import is_missing
from dpk._input.dependencies import from_dependencies

# A node's label, and its children or None.
ctypedef tuple (*Opener)(object node)

cdef frozenset NOT_CODE = frozenset({"ctx", "kind", "simple", "type_comment", "type_ignores"})
cdef dict known_classes = {}


cdef Tree _convert(object root, Opener open_node):
    cdef Builder builder = Builder.__new__(Builder)
    cdef list pending = [(iter((root,)), -1)]
    cdef int32_t parent, node
    cdef size_t work = 0
    while pending:
        siblings, parent = pending[len(pending) - 1]
        for item in siblings:
            tick(&work, 100)
            label, children = (item, None) if isinstance(item, str) else open_node(item)
            if not label and children is not None and len(children) < 2:
                node = parent    # an unlabelled wrapper, or an empty bracket
            else:
                node = builder.add(LABELS.acquire_text(label), parent)
            if children:
                if len(pending) > 2 * MAX_DEPTH:
                    refuse_depth()
                pending.append((iter(children), node))
                break
        else:
            pending.pop()
    return builder.finish()


cdef tuple _open_nltk(object node):
    if isinstance(node, list) and hasattr(node, "label"):
        return str(node.label()), node
    if isinstance(node, tuple) and len(node) == 2:    # a chunker's (word, tag)
        return node[1], [node[0]]
    if isinstance(node, (int, float)):
        return str(node), None
    raise TypeError(f"expected a string as a leaf of an NLTK tree, got {type(node).__name__}")


cdef tuple _open_stanza(object node):
    return node.label or "", node.children


cdef tuple _open_ast(object node):
    name = type(node).__name__
    if name in ("Constant", "MatchSingleton"):
        # Python refuses to print a very long integer in decimal.
        is_long = type(node.value) is int and node.value.bit_length() > 4096
        return name, [hex(node.value) if is_long else repr(node.value)]
    cdef list children = []
    for field in node._fields:
        value = None if field in NOT_CODE else getattr(node, field, None)
        if isinstance(value, list):
            children += [item for item in value if item is not None]
        elif isinstance(value, int):
            if value > 0:
                children.append(str(value))
        elif value is not None:
            children.append(value)
    # Without a child, an operator or `pass` would be a word and vanish with the others.
    return name, children or [name.lower()]


def _without_failed_parse(Tree tree, had_children):
    return Tree("") if had_children and tree.flat.size == 1 else tree


def _from_nltk(tree):
    return _without_failed_parse(_convert(tree, _open_nltk), len(tree) and tree.label())


def _from_stanza(tree):
    return _convert(tree, _open_stanza)


def _from_ast(node):
    return _convert(node, _open_ast)


cdef dict ADAPTERS = {
    ("nltk", "Tree"): _from_nltk,
    ("stanza", "Tree"): _from_stanza,
    ("spacy", "Doc"): from_dependencies,
    ("spacy", "Span"): from_dependencies,
    ("ast", "AST"): _from_ast,
}


def adapter_for(kind):
    """Return the function that converts instances of a class, or None."""
    if kind not in known_classes:
        if len(known_classes) > 1000:
            known_classes.clear()
        names = [(str(base.__module__).partition(".")[0], base.__name__) for base in kind.__mro__]
        found = [ADAPTERS[name] for name in names if name in ADAPTERS]
        known_classes[kind] = found[0] if found else None
    return known_classes.get(kind)


def adapt(obj):
    adapter = adapter_for(type(obj))
    if adapter is not None:
        return adapter(obj)
    kind = type(obj).__name__
    if is_missing(obj):
        raise TypeError(f"expected a tree, got a missing value ({obj!r}); '()' is the empty tree")
    if type(obj).__module__.startswith("stanza"):
        raise TypeError(
            f"expected a tree, got a stanza {kind}; pass a sentence's .constituency, "
            "or dpk.from_dependencies(sentence)"
        )
    raise TypeError(
        "expected a Tree, a bracket string, or an NLTK, stanza, spaCy or ast tree, "
        f"got {kind}"
    )
