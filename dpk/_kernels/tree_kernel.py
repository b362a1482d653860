"""The four tree kernels, and the choice of route for each job."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from dpk._core import Family
from dpk._input.coerce import as_tree, as_trees, is_tree
from dpk._input.frames import column_names
from dpk._kernels import fragments as _fragments
from dpk._kernels.base import Kernel
from dpk._scoring.by_features import PathScorer, fits_doubles
from dpk._scoring.by_pair import PairScorer
from dpk._scoring.by_tile import TileScorer
from dpk._scoring.matrix import Matrix, Scorer
from dpk._scoring.one_pair import Measure, PairCall
from dpk._scoring.strips import cut_strips, run_strips
from dpk._support.checks import check_count, check_flag, check_weight
from dpk._support.errors import overflow_error
from dpk._support.resources import check_memory
from dpk._trees.tree import Tree, totals

# Rough costs on sentences, in nanoseconds. Only their ratios matter.
_PER_NODE_PAIR = 0.02
_PER_PATH = 25
_FEWEST_FOR_TILES = 6
_FEWEST_NODES_FOR_PATHS = _PER_PATH / _PER_NODE_PAIR
# Paths grow with size times depth, so past this mean depth they cost too much memory.
_MOST_PATHS_A_NODE = 40


class TreeKernel(PairCall, Kernel):
    """The base of kernels on trees.

    ``k(a, b)`` is a float for two trees, and the Gram matrix for two collections.
    """

    _family: Family
    lam: float
    normalize: bool

    __reduce__ = Kernel.__reduce__

    def _options(self) -> dict[str, Any]:
        """Return the checked parameters that only this kernel has."""
        return {}

    @abstractmethod
    def _list_fragments(self, tree: Tree) -> Counter[str]: ...

    def _configure(self) -> None:
        lam, normalize = check_weight("lam", self.lam), check_flag("normalize", self.normalize)
        vars(self)["_compiled"] = Measure(self._family, lam, normalize, **self._options())

    def _adopt(self, state: Any) -> None:
        super()._adopt(state)
        self._measure = state["_compiled"]

    def _is_instance(self, obj: object) -> bool:
        return is_tree(obj) or not (isinstance(obj, Iterable) or column_names(obj))

    def _instances(self, collection: Iterable[Any]) -> list[Tree]:
        return as_trees(collection)

    def _bulk(self, instances: list[Tree]) -> float:
        # A sample is enough, and spares a thin job one more pass over its trees.
        step = len(instances) // 256 + 1
        return float(totals(instances[::step])[0] * step * _PER_NODE_PAIR**0.5)

    def _prefers_short_columns(self, rows: list[Tree], columns: list[Tree]) -> bool:
        return _FEWEST_FOR_TILES <= len(rows) < len(columns)

    def _scorer(self, columns: list[Tree], rows: list[Tree] | None) -> Scorer:
        if min(len(columns), len(columns if rows is None else rows)) < _FEWEST_FOR_TILES:
            return PairScorer(self._measure, columns)
        return TileScorer(self._measure, columns)

    def _pair(self, x: Any, y: Any) -> float:
        return float(self(as_tree(x), as_tree(y)))

    def _paired(self, xs: list[Tree], ys: list[Tree], n_threads: int | None) -> Matrix:
        values = np.empty(len(xs))
        scorer = PairScorer(self._measure, ys)
        cost = 8 * self._bulk(xs) * self._bulk(ys) / max(len(xs), 1)
        strips = cut_strips(len(xs), 1, cost, 4096)
        run_strips(lambda s: scorer.paired(xs, s.start, s.stop, values), strips, n_threads, False)
        return values

    def table(self, t1: Any, t2: Any) -> Matrix:
        """Return C(n1, n2) for all nodes, in pre-order. It sums to the raw kernel.

        Examples
        --------
        >>> dpk.DescendingPathKernel().table("(A (B c))", "(A (B d))")
        array([[2., 0., 0.],
               [0., 1., 0.],
               [0., 0., 0.]])
        """
        return self._table(as_tree(t1), as_tree(t2), normalize=False)

    def _table(self, a: Tree, b: Tree, normalize: bool) -> Matrix:
        what = f"a table of {a.size:,} x {b.size:,} nodes"
        check_memory(8 * a.size * b.size, what, "call the kernel itself, which needs no table")
        cells = np.zeros((a.size, b.size))
        self._measure.fill_table(a, b, cells, normalize)
        if cells.size and np.isinf(cells.max()):
            raise overflow_error(repr(a), repr(b))
        return cells

    def fragments(self, tree: Any) -> Counter[str]:
        """Count a tree's fragments. At ``lam = mu = 1`` the kernel is their dot product.

        Examples
        --------
        >>> sorted(dpk.DescendingPathKernel().fragments("(NP (NN cat))"))
        ['NN', 'NN > "cat"', 'NP', 'NP > NN', 'NP > NN > "cat"']
        >>> sorted(dpk.SubsetTreeKernel().fragments("(NP (NN cat))"))
        ['(NN cat)', '(NP (NN cat))', '(NP NN)']
        """
        return self._list_fragments(as_tree(tree))


class DescendingPathKernel(TreeKernel):
    """The descending path kernel (DPK) of Lin et al. (2014): shared downward paths.

    Parameters
    ----------
    lam : float
        A shared path of n edges counts ``lam ** n``.
    normalize : bool
        Divide by ``sqrt(K(t1, t1) * K(t2, t2))``.

    Examples
    --------
    >>> dpk.DescendingPathKernel(lam=0.5)("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    4.75
    """

    _family = Family.DESCENDING_PATH

    def __init__(self, *, lam: float = 1.0, normalize: bool = False) -> None:
        self._assign(lam=lam, normalize=normalize)

    def _list_fragments(self, tree: Tree) -> Counter[str]:
        return _fragments.paths(tree)

    def _counts_paths(self, columns: list[Tree], rows: list[Tree] | None) -> bool:
        """Tell whether numbering the paths is safe, and beats the dynamic programme."""
        # A thin job is settled without a pass over its long side.
        if rows is not None and totals(min(rows, columns, key=len))[0] < _FEWEST_NODES_FOR_PATHS:
            return False
        nodes, paths, depth = totals(columns)
        if paths > _MOST_PATHS_A_NODE * nodes or not fits_doubles(self.lam, depth):
            return False
        if rows is None:
            return True
        if rows is columns:
            return paths * _PER_PATH < nodes * nodes * _PER_NODE_PAIR
        row_nodes, row_paths, _ = totals(rows)
        return 2 * (paths + row_paths) * _PER_PATH < nodes * row_nodes * _PER_NODE_PAIR

    def _scorer(self, columns: list[Tree], rows: list[Tree] | None) -> Scorer:
        if self._counts_paths(columns, rows):
            return PathScorer(self._measure, columns, rows is columns)
        return super()._scorer(columns, rows)


class SubsetTreeKernel(TreeKernel):
    """The subset tree kernel (SST) of Collins and Duffy (2001): fragments of whole productions.

    Parameters
    ----------
    lam : float
        A shared fragment of n productions counts ``lam ** n``.
    count_leaves : bool
        Also count `lam` for each pair of equal words.
    normalize : bool

    Examples
    --------
    >>> dpk.SubsetTreeKernel(lam=1)("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    3.0
    """

    _family = Family.SUBSET_TREE
    count_leaves: bool

    def __init__(
        self, *, lam: float = 0.4, count_leaves: bool = False, normalize: bool = False
    ) -> None:
        self._assign(lam=lam, count_leaves=count_leaves, normalize=normalize)

    def _options(self) -> dict[str, Any]:
        return {"count_leaves": check_flag("count_leaves", self.count_leaves)}

    def _list_fragments(self, tree: Tree) -> Counter[str]:
        return _fragments.subset_trees(tree, self.count_leaves)


class SubtreeKernel(TreeKernel):
    """The subtree kernel (ST): identical subtrees, down to their words.

    Parameters
    ----------
    lam : float
        A shared subtree of n non-words counts ``lam ** n``.
    normalize : bool

    Examples
    --------
    >>> dpk.SubtreeKernel(lam=1)("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    1.0
    """

    _family = Family.SUBTREE

    def __init__(self, *, lam: float = 0.4, normalize: bool = False) -> None:
        self._assign(lam=lam, normalize=normalize)

    def _list_fragments(self, tree: Tree) -> Counter[str]:
        return _fragments.subtrees(tree)


class PartialTreeKernel(TreeKernel):
    """The partial tree kernel (PTK) of Moschitti (2006): fragments that may skip children.

    Parameters
    ----------
    lam : float
        The decay for each skipped child.
    mu : float
        The decay for each node.
    terminal_factor : float
        Multiplies a match in which either node is a word.
    max_subsequence : int, optional
        The most children that a node of a fragment may have. A cap is slower than none.
    normalize : bool

    Examples
    --------
    >>> dpk.PartialTreeKernel(lam=1, mu=1)("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    10.0
    """

    _family = Family.PARTIAL_TREE
    mu: float
    terminal_factor: float
    max_subsequence: int | None

    def __init__(
        self,
        *,
        lam: float = 0.4,
        mu: float = 0.4,
        terminal_factor: float = 1.0,
        max_subsequence: int | None = None,
        normalize: bool = False,
    ) -> None:
        self._assign(
            lam=lam,
            mu=mu,
            terminal_factor=terminal_factor,
            max_subsequence=max_subsequence,
            normalize=normalize,
        )

    def _options(self) -> dict[str, Any]:
        cap = self.max_subsequence
        return {
            "mu": check_weight("mu", self.mu),
            "terminal_factor": check_weight("terminal_factor", self.terminal_factor),
            "max_subsequence": min(check_count("max_subsequence", cap), 2**31)
            if cap is not None
            else 0,
        }

    def _list_fragments(self, tree: Tree) -> Counter[str]:
        return _fragments.partial_trees(tree, self.max_subsequence)


def gram(
    X: Iterable[Any],
    Y: Iterable[Any] | None = None,
    *,
    lam: float = 1.0,
    normalize: bool = False,
    n_threads: int | None = None,
    dtype: DTypeLike = np.float64,
    out: Matrix | None = None,
    progress: bool | None = None,
) -> Matrix:
    """Compute the descending path kernel's matrix; short for `DescendingPathKernel.gram`.

    Examples
    --------
    >>> dpk.gram(["(A (B c))", "(A (B d))"], normalize=True).round(2)
    array([[1. , 0.6],
           [0.6, 1. ]])
    """
    return DescendingPathKernel(lam=lam, normalize=normalize).gram(
        X, Y, n_threads=n_threads, dtype=dtype, out=out, progress=progress
    )
