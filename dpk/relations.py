"""Trees for the relation between two spans of a sentence.

A span is ``(start, end)`` in words, counted from 0, with the end excluded; or it is a spaCy
``Span``. In a tree made from a spaCy text, spans count that text's tokens. Each span gets a marker
node with its own label. Spans may nest, but not cross.
"""

from collections.abc import Sequence
from typing import Any

from dpk._input.coerce import as_tree
from dpk._stored import publish
from dpk._trees.tree import Tree, notes_of
from dpk._uses.offsets import leaf_offsets
from dpk._uses.spans import Editable, Marked, Span, check_labels, find_words

__all__ = ["bag_trees", "dependency_path", "leaf_offsets", "path_enclosed_tree", "path_tree"]

_LABELS = ("ARG1", "ARG2")


def path_enclosed_tree(
    tree: Any, span1: Span, span2: Span, labels: Sequence[str] = _LABELS
) -> Tree:
    """Return the smallest subtree with both markers, less what lies before or after them.

    Examples
    --------
    >>> from dpk.relations import path_enclosed_tree
    >>> tree = "(S (NP (PRP We)) (VP (VBD met) (PP (IN in) (NP (NNP May)))) (. .))"
    >>> print(path_enclosed_tree(tree, (1, 2), (3, 4), labels=("EVENT", "TIME")))
    (VP (EVENT (VBD met)) (PP (IN in) (TIME (NP (NNP May)))))
    """
    edited = Editable(as_tree(tree))
    marked = Marked(edited, *find_words(edited.source, span1, span2), labels)
    return edited.extract(marked.chains()[0], marked.enclosed())


def path_tree(tree: Any, span1: Span, span2: Span, labels: Sequence[str] = _LABELS) -> Tree:
    """Return only the two chains from the markers' lowest common ancestor down to them.

    Examples
    --------
    >>> from dpk.relations import path_tree
    >>> print(path_tree("(VP (VBD met) (PP (IN in) (NP (NNP May))))", (0, 1), (2, 3)))
    (VP (ARG1 arg1) (PP (ARG2 arg2)))
    """
    edited = Editable(as_tree(tree))
    marked = Marked(edited, *find_words(edited.source, span1, span2), labels)
    root, chains = marked.chains()
    for marker, word in zip(marked.markers, ("arg1", "arg2"), strict=True):
        chains.add(edited.add(word, marker, 0))
    return edited.extract(root, chains)


def bag_trees(
    tree: Any, span1: Span, span2: Span, labels: Sequence[str] = _LABELS
) -> tuple[Tree, Tree]:
    """Return flat trees of the words, and of their tags, from one argument to the other.

    Examples
    --------
    >>> from dpk.relations import bag_trees
    >>> for bag in bag_trees("(VP (VBD met) (PP (IN in) (NP (NNP May))))", (0, 1), (2, 3)):
    ...     print(bag)
    (BOW (ARG1 (TOK met)) (TOK in) (ARG2 (TOK May)))
    (BOP (ARG1 (TOK VBD)) (TOK IN) (ARG2 (TOK NNP)))
    """
    source = as_tree(tree)
    words, spans = find_words(source, span1, span2)
    first, last = min(start for start, _ in spans), max(end for _, end in spans)
    words, spans = words[first:last], [(start - first, end - first) for start, end in spans]

    def bag(name: str, of_tags: bool) -> Tree:
        edited = Editable(source)
        items = [edited.parents[word] if of_tags else word for word in words]
        root = edited.add(name, -1)
        leaves = [
            edited.add(edited.labels[item], edited.add("TOK", root), origin=item) for item in items
        ]
        Marked(edited, leaves, spans, labels, root)
        return edited.extract(root, range(len(edited.labels)))

    return bag("BOW", False), bag("BOP", True)


def dependency_path(tree: Any, span1: Span, span2: Span, labels: Sequence[str] = _LABELS) -> Tree:
    """Return the shortest path between the spans' heads in a dependency tree of the grct view.

    Each word on the path keeps its relation and its tag. A span's head is its word nearest the
    root, and the marker stands above that word's tag.

    Examples
    --------
    >>> import io
    >>> from dpk.relations import dependency_path
    >>> rows = ["1 We _ PRON _ _ 2 nsubj _ _", "2 met _ VERB _ _ 0 root _ _"]
    >>> rows += ["3 in _ ADP _ _ 4 case _ _", "4 May _ PROPN _ _ 2 obl _ _"]
    >>> (tree,) = dpk.read(io.StringIO("\\n".join(rows).replace(" ", "\\t")))
    >>> print(dependency_path(tree, (1, 2), (2, 4), labels=("EVENT", "TIME")))
    (root (EVENT (VERB met)) (obl (TIME (PROPN May))))
    """
    check_labels(labels)
    edited = Editable(as_tree(tree))
    words, spans = find_words(edited.source, span1, span2)
    if notes_of(edited.source).view is None:
        raise ValueError(
            "expected a dependency tree, from spaCy, from_dependencies or a CoNLL file"
        )
    parents, depths = list(edited.parents), [0] * len(edited.parents)
    for node in range(1, len(parents)):
        depths[node] = depths[parents[node]] + 1
    tags = [parents[min(words[start:end], key=depths.__getitem__)] for start, end in spans]
    root, kept = edited.chains(parents[tags[0]], parents[tags[1]])
    kept |= {x for word in words if parents[parents[word]] in kept for x in (word, parents[word])}
    kept |= {edited.wrap([tag], label) for tag, label in zip(tags, labels, strict=True)}
    return edited.extract(root, kept)


publish(__name__, __all__)
