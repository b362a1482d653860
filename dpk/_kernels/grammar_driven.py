"""The grammar-driven kernel. Its rule is in ``_rules/grammar_driven.pxd``."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from dpk._kernels.tree_kernel import TreeKernel
from dpk._scoring.graded import GradedMeasure
from dpk._scoring.matrix import Scorer
from dpk._scoring.routes import graded_scorer
from dpk._support.checks import check_flag, check_weight
from dpk._trees.shape import child_lists
from dpk._trees.tree import Tree
from dpk._trees.vectors import Vector

Production = tuple[str, tuple[str, ...]]

_PENN_CLASSES = (
    ("JJ", "JJR", "JJS"),
    ("RB", "RBR", "RBS"),
    ("NN", "NNS", "NNP", "NNPS", "NAC", "NX"),
)


def _checked_rules(optional: object) -> dict[Production, frozenset[int]]:
    if not isinstance(optional, Mapping):
        raise TypeError(
            f"optional must be a dict, as optional_children returns; got {optional!r:.60}"
        )
    rules = {}
    for rule, given in optional.items():
        try:
            (parent, children), positions = rule, frozenset(map(operator.index, given))
            is_sound = not isinstance(children, str) and positions <= set(range(len(children)))
        except (TypeError, ValueError):
            is_sound = False
        if not is_sound:
            raise ValueError(
                f"optional maps (parent, children) to positions among them, got {rule!r}: {given!r}"
            )
        rules[parent, tuple(children)] = positions
    return rules


def _class_vectors(classes: list[tuple[str, ...]], decay: float) -> dict[tuple[str, bool], Any]:
    """A tag is 1 on itself and `decay` on its classmates; any other node only 1 on itself."""
    size, vectors = max(map(len, classes), default=0), {}
    for group, members in enumerate(classes):
        for place, label in enumerate(members):
            for is_tag in False, True:
                values = np.zeros(size)
                values[: len(members)], values[place] = decay * is_tag, 1
                vectors[label, is_tag] = Vector(values), str(group)
    if len(vectors) < 2 * sum(map(len, classes)):
        raise ValueError("a tag may stand only once in the classes")
    return vectors


class GrammarDrivenKernel(TreeKernel):
    """The kernel of Zhang et al. (2007): SST, where optional children and similar tags match too.

    Parameters
    ----------
    optional : dict
        From ``(parent, children)`` to the positions of the children that may be dropped, as
        `optional_children` finds them.
    classes : sequence of sequences of str
        The tags that are alike. By default Penn's adjectives, adverbs and nouns.
    lam : float
        The decay for each production.
    optional_decay : float
        The decay for each dropped child.
    class_decay : float
        The weight that a tag has on each of its classmates.
    normalize : bool

    Examples
    --------
    >>> k = dpk.GrammarDrivenKernel({("NP", ("DT", "JJ", "NN")): [1]}, classes=(), lam=1)
    >>> k("(NP (DT a) (NN cat))", "(NP (DT a) (JJ fat) (NN cat))")
    4.4
    """

    _measure: GradedMeasure
    optional: Mapping[Production, Iterable[int]]
    classes: Sequence[Sequence[str]]
    lam: float
    optional_decay: float
    class_decay: float
    normalize: bool

    def __init__(
        self,
        optional: Mapping[Production, Iterable[int]],
        *,
        classes: Sequence[Sequence[str]] = _PENN_CLASSES,
        lam: float = 0.4,
        optional_decay: float = 0.6,
        class_decay: float = 0.3,
        normalize: bool = False,
    ) -> None:
        decays = {"lam": lam, "optional_decay": optional_decay, "class_decay": class_decay}
        self._assign(optional=optional, classes=classes, normalize=normalize, **decays)

    def _compile(self) -> GradedMeasure:
        if any(isinstance(members, str) for members in [self.classes, *self.classes]):
            raise TypeError("classes must be lists of tags, such as [['NN', 'NNS']]")
        rules, classes = _checked_rules(self.optional), [tuple(x) for x in self.classes]
        if (class_decay := check_weight("class_decay", self.class_decay)) > 1e50:
            raise ValueError(f"class_decay must be at most 1e50, got {class_decay}")
        vectors = _class_vectors(classes, class_decay)

        def annotate(tree: Tree) -> tuple[list[Any], list[int]]:
            labels, parents = tree.to_arrays()
            children, by_node, optional = child_lists(parents), [], []
            for label, below in zip(labels, children, strict=True):
                is_tag = bool(below) and not any(children[child] for child in below)
                by_node.append(vectors.get((label, is_tag)))
                if below and rules:
                    positions = rules.get((label, tuple([labels[child] for child in below])), ())
                    optional += [below[position] for position in positions]
            return by_node, optional

        return GradedMeasure(
            "grammar_driven",
            check_flag("normalize", self.normalize),
            annotate,
            (frozenset(rules.items()), tuple(classes), class_decay),
            lam=check_weight("lam", self.lam),
            optional_decay=check_weight("optional_decay", self.optional_decay),
        )

    def _bulk(self, instances: list[Tree]) -> float:
        return 3 * super()._bulk(instances)

    def _scorer(self, columns: list[Tree], rows: list[Tree] | None) -> Scorer:
        return graded_scorer(self._measure, columns, rows)
