"""Exact search, without a full matrix."""

import copy
import math
import numbers
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpk._kernels.base import Kernel
from dpk._kernels.corpus import Corpus
from dpk._kernels.descending_path import or_default
from dpk._scoring.sinks import BestSink, ThresholdSink
from dpk._scoring.strips import Strip
from dpk._support.checks import check_count
from dpk._support.resources import check_memory

_BYTES_A_RESULT = 32
_BYTES_A_PAIR = 80  # while the pairs are being sorted


class Pairs(NamedTuple):
    """Pairs of rows with ``first < second``, sorted by both."""

    first: NDArray[np.int64]
    second: NDArray[np.int64]
    scores: NDArray[np.float64]


def _check_score(min_score: object) -> float:
    if not isinstance(min_score, numbers.Real):
        raise TypeError(f"min_score must be a number, got {min_score!r}")
    if math.isnan(min_score):
        raise ValueError("min_score must be a number, got nan")
    return float(min_score)


class Index:
    """Trees prepared for exact search.

    Parameters
    ----------
    trees : iterable
        Of trees, or of whatever the kernel takes.
    kernel : kernel, optional
        By default the normalised descending path kernel. The index keeps a copy.
    weighting : "tfidf", optional
        Score by the cosine of sublinear TF-IDF over the kernel's fragments, so that what most trees
        have counts little. The decay then plays no part. The weights are those of `trees`, and
        `add` does not change them.

    Examples
    --------
    >>> index = dpk.Index(["(NP (NN cat))", "(VP (VB go))", "(NP (NN dog))"])
    >>> scores, indices = index.search(["(NP (NN dog))"], k=2)
    >>> scores.round(2), indices
    (array([[1. , 0.6]]), array([[2, 0]]))
    >>> first, second, scores = index.pairs(0.5)
    >>> first, second
    (array([0]), array([2]))
    """

    def __init__(
        self,
        trees: Iterable[Any],
        kernel: Kernel | None = None,
        *,
        weighting: Literal["tfidf"] | None = None,
    ) -> None:
        self._corpus = Corpus(or_default(kernel), trees, weighting)

    def add(self, trees: Iterable[Any]) -> None:
        """Append rows. On average the cost follows their number, not the index's size."""
        self._corpus.add(trees)

    @property
    def kernel(self) -> Kernel:
        """A copy of the kernel."""
        return copy.deepcopy(self._corpus.kernel)

    def __len__(self) -> int:
        return len(self._corpus)

    def __repr__(self) -> str:
        weighted = "weighted " * bool(self._corpus.weighting)
        return f"<Index of {len(self):,} {weighted}rows with {self._corpus.kernel!r}>"

    def search(
        self,
        queries: Iterable[Any] | None = None,
        k: int = 10,
        *,
        min_score: float | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Find each query's most similar rows: best first, ties by lower index.

        Parameters
        ----------
        queries : iterable, optional
            Without queries, each row is searched for among the others.
        k : int
        min_score : float, optional
            Places that no row with this score fills have the index -1 and the score 0.
        n_threads, progress
            As in ``gram``.

        Returns
        -------
        scores, indices : ndarray
            A row for each query, with `k` columns or as many as there are candidates.
        """
        least = -math.inf if min_score is None else _check_score(min_score)
        given = None if queries is None else self._corpus.kernel._instances(queries)
        columns = self._corpus.columns
        rows = columns.instances if given is None else given
        k = min(check_count("k", k), max(len(columns.instances) - (given is None), 0))
        check_memory(len(rows) * k * _BYTES_A_RESULT, f"{len(rows):,} x {k:,} results", "lower k")
        sink = BestSink(len(rows), k, given is None)
        columns.pour(given, sink, n_threads=n_threads, progress=progress)
        return sink.result(least)

    def pairs(
        self, min_score: float, *, n_threads: int | None = None, progress: bool | None = None
    ) -> Pairs:
        """Find every pair of different rows that scores at least `min_score`.

        Returns
        -------
        first, second, scores : ndarray
            Each pair once, with ``first < second``.
        """
        min_score, columns, counts = _check_score(min_score), self._corpus.columns, [0]
        size = len(columns.instances)

        def check_room(count: int) -> None:
            check_memory(count * _BYTES_A_PAIR, f"listing {count:,} pairs", "raise min_score")

        def find(strip: Strip) -> NDArray[Any]:
            sink = ThresholdSink(min_score)
            columns.scorer.score(None, *strip, sink)
            counts[0] += len(found := sink.result())
            check_room(counts[0])
            return found

        check_room(math.comb(size, 2) if min_score <= 0 else 0)
        parts = columns.run(None, find, triangle=True, n_threads=n_threads, progress=progress)
        found = np.concatenate([ThresholdSink(min_score).result(), *parts])
        order = np.argsort(found["first"] * size + found["second"])
        return Pairs(found["first"][order], found["second"][order], found["score"][order])
