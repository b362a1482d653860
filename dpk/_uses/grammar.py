"""Which children of a treebank's productions are optional."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dpk._input.coerce import as_trees
from dpk._kernels.grammar_driven import Production
from dpk._support.checks import check_count
from dpk._trees.shape import child_lists

# For each phrase: whether to look from the right, and what to look for, the best first.
_NOMINAL = True, ("NN", "NX", "PRP", "NP", "CD", "JJ")
_CLAUSE = False, ("VP", "VB", "MD", "SQ", "S")
_HEADS = {
    **dict.fromkeys(("NP", "NX", "NML", "NAC", "WHNP"), _NOMINAL),
    **dict.fromkeys(("S", "SINV", "SQ", "SBARQ"), _CLAUSE),
    "VP": (False, ("TO", "VB", "MD", "AUX", "VP")),
    "SBAR": (False, ("IN", "WH", "S")),
    "PP": (False, ("IN", "TO", "VB", "PP")),
    "ADJP": (True, ("JJ", "VB", "ADJP")),
    "ADVP": (True, ("RB", "ADVP")),
    "QP": (True, ("CD",)),
}


def _penn_head(label: str, children: Sequence[str]) -> int:
    from_right, beginnings = _HEADS.get(label.partition("-")[0], (False, ()))
    order = range(len(children))[:: -1 if from_right else 1]
    return next((i for x in beginnings for i in order if children[i].startswith(x)), order[0])


def optional_children(
    treebank: Iterable[Any],
    *,
    head: Callable[[str, tuple[str, ...]], int] | None = None,
    min_count: int = 5,
) -> dict[Production, list[int]]:
    """Find the children that `GrammarDrivenKernel` may drop.

    A child is optional if the production without it is in the treebank too, keeps its head, and
    still has two children or more.

    Parameters
    ----------
    treebank : iterable of trees
    head : callable, optional
        Takes a label and its children's, and returns the head's position. The default suits Penn
        labels.
    min_count : int
        Rarer productions are ignored.

    Examples
    --------
    >>> treebank = ["(NP (DT a) (NN cat))", "(NP (DT a) (JJ fat) (NN cat))"]
    >>> dpk.optional_children(treebank, min_count=1)
    {('NP', ('DT', 'JJ', 'NN')): [1]}
    """
    counts: Counter[Production] = Counter()
    for tree in as_trees(treebank):
        labels, parents = tree.to_arrays()
        for label, below in zip(labels, child_lists(parents), strict=True):
            if len(below) > 1:
                counts[label, tuple([labels[child] for child in below])] += 1
    least, find_head = check_count("min_count", min_count), head or _penn_head
    heads = {
        rule: range(len(rule[1]))[find_head(*rule)] for rule, n in counts.items() if n >= least
    }
    found = {}
    for (label, children), own in heads.items():
        positions = [
            i
            for i in range(len(children))
            if i != own and heads.get((label, children[:i] + children[i + 1 :])) == own - (i < own)
        ]
        if positions:
            found[label, children] = positions
    return found
