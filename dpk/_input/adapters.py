"""Which function converts which library's trees. Classes go by name, so none is imported."""

import copyreg
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from dpk._input.code import from_ast, from_tree_sitter
from dpk._input.dependencies import from_dependencies
from dpk._input.markup import from_element, from_soup
from dpk._input.objects import from_nltk, from_stanza
from dpk._support.checks import is_missing
from dpk._trees.tree import Tree


def _reduce_span(span: Any) -> tuple[Any, ...]:
    return type(span), (span.doc, span.start, span.end, span.label, None, None, span.kb_id, span.id)


def _from_span(span: Any) -> Tree:
    # SVC keeps its training rows as they were given, and spaCy refuses to pickle a span.
    copyreg.dispatch_table.setdefault(type(span), _reduce_span)
    return from_dependencies(span)


_ADAPTERS: dict[tuple[str, str], Callable[[Any], Tree]] = {
    ("nltk", "Tree"): from_nltk,
    ("stanza", "Tree"): from_stanza,
    ("spacy", "Doc"): from_dependencies,
    ("spacy", "Span"): _from_span,
    ("ast", "AST"): from_ast,
    ("tree_sitter", "Tree"): from_tree_sitter,
    ("tree_sitter", "Node"): from_tree_sitter,
    ("xml", "Element"): from_element,
    ("xml", "ElementTree"): from_element,
    ("lxml", "_Element"): from_element,
    ("lxml", "_ElementTree"): from_element,
    ("bs4", "Tag"): from_soup,
}


@lru_cache(maxsize=1000)
def adapter_for(kind: type) -> Callable[[Any], Tree] | None:
    """Return the function that converts instances of a class, or None."""
    if kind.__module__.startswith("xml.dom"):  # its Element is not ElementTree's
        return None
    names = ((str(base.__module__).partition(".")[0], base.__name__) for base in kind.__mro__)
    return next((_ADAPTERS[name] for name in names if name in _ADAPTERS), None)


def adapt(obj: Any) -> Tree:
    kind: type = type(obj)
    if adapter := adapter_for(kind):
        return adapter(obj)
    if is_missing(obj):
        raise TypeError(f"expected a tree, got a missing value ({obj!r}); '()' is the empty tree")
    if kind.__module__.startswith("stanza"):
        raise TypeError(
            f"expected a tree, got a stanza {kind.__name__}; pass a sentence's .constituency, "
            "or dpk.from_dependencies(sentence)"
        )
    raise TypeError(
        f"expected a Tree, a bracket string or a tree of a library that dpk.as_tree knows, got "
        f"{kind.__name__}; dpk.from_object converts any other kind of tree"
    )
