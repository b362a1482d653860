"""A kernel on documents, which are lists of sentences."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np

from dpk._kernels.base import Kernel
from dpk._kernels.grouped import GroupedKernel, flattened
from dpk._scoring.flat_products import scale_cells
from dpk._scoring.matrix import ArrayScorer, Matrix, Scorer, check_finite, make_matrix
from dpk._scoring.sinks import SumSink
from dpk._scoring.strips import rows_that_fit
from dpk._support.checks import check_choice, check_flag
from dpk._support.errors import CellOverflow, import_extra, overflow_error

Document = list[Any]


def _best_matching(cells: Matrix) -> float:
    assign = import_extra("scipy.optimize", "sklearn").linear_sum_assignment
    return float(cells[assign(cells, maximize=True)].sum()) / max(*cells.shape, 1)


@contextmanager
def _naming_sentences() -> Iterator[None]:
    try:
        yield
    except CellOverflow:  # its place is among the sentences, and would name the wrong documents
        raise overflow_error("a sentence", "another") from None


class _DocumentScorer(ArrayScorer):
    def __init__(
        self, kernel: "DocumentKernel", columns: list[Document], rows: list[Document] | None
    ) -> None:
        super().__init__(len(columns))
        self.kernel, self.columns = kernel, columns
        self.bounds = np.array([0, *accumulate(map(len, columns))])
        self.sentences, self.scales = kernel._inner_scorer(columns, rows), kernel._scales(columns)
        self.max_rows = rows_that_fit(int(self.bounds[-1]))

    def _pour(self, sentences: list[Any] | None, first: int, places: Any, total: Matrix) -> None:
        """Add each sentence's values to its place among the rows of `total`."""
        sink = SumSink(total, 1, first, places)
        for start in range(0, len(places) if total.size else 0, self.sentences.max_rows):
            stop = min(start + self.sentences.max_rows, len(places))
            with _naming_sentences():
                self.sentences.score(sentences, first + start, first + stop, total.shape[1], sink)

    def cells(self, rows: list[Document] | None, start: int, stop: int, width: int) -> Matrix:
        documents, bounds = rows or self.columns[start:stop], self.bounds[: width + 1]
        cells = np.zeros((len(documents), width))
        if self.kernel.combine == "match":
            for row, document in enumerate(documents):
                strip = np.zeros((len(document), bounds[-1]))
                first = 0 if rows else self.bounds[start + row]
                self._pour(rows and document, first, range(len(document)), strip)
                cells[row] = [_best_matching(strip[:, a:b]) for a, b in pairwise(bounds)]
        else:
            strip, filled = np.zeros((len(documents), bounds[-1])), np.flatnonzero(np.diff(bounds))
            places = np.repeat(np.arange(len(documents)), list(map(len, documents))).tolist()
            self._pour(rows and flattened(rows), 0 if rows else self.bounds[start], places, strip)
            cells[:, filled] = np.add.reduceat(strip, bounds[filled], axis=1)
        scales = self.kernel._scales(rows) if rows else self.scales[start:stop]
        return self.kernel._scaled(cells, scales, self.scales[:width])


class DocumentKernel(GroupedKernel):
    """A kernel on lists of trees, from the kernel on their trees.

    Parameters
    ----------
    kernel : kernel
    combine : {"mean", "sum", "match"}
        The mean or the sum over all pairs of trees; or the best one-to-one matching, divided by
        the larger number of trees. The last is not a true kernel, and needs SciPy.
    normalize : bool

    Examples
    --------
    >>> k = dpk.DocumentKernel(dpk.DescendingPathKernel(normalize=True))
    >>> round(k(["(NN cat)", "(VB go)"], ["(NN cat)"]), 2)
    0.5
    """

    combine: str
    normalize: bool

    def __init__(
        self,
        kernel: Kernel,
        *,
        combine: Literal["mean", "sum", "match"] = "mean",
        normalize: bool = False,
    ) -> None:
        self._assign(kernel=kernel, combine=combine, normalize=normalize)

    def _configure(self) -> None:
        super()._configure()
        check_choice("combine", self.combine, ("mean", "sum", "match"))
        check_flag("normalize", self.normalize)

    def _call(self, x: Any, y: Any) -> Any:
        # An empty list could be a collection too, but beside a document it is one.
        for one, other in (x, y), (y, x):
            if isinstance(one, list | tuple) and not one and self._is_instance(other):
                return self._pair(x, y)
        return super()._call(x, y)

    def _combined(self, xs: list[Document], ys: list[Document], n_threads: int | None) -> Matrix:
        """Return each pair's sum, or its matching."""
        values = np.zeros(len(xs))
        for row, (x, y) in enumerate(zip(xs, ys, strict=True)):
            cells = self.kernel._fill(
                make_matrix((len(x), len(y)), float, None), x, y, n_threads, False
            )
            with np.errstate(over="ignore"):
                values[row] = _best_matching(cells) if self.combine == "match" else cells.sum()
        return check_finite(values)

    def _scales(self, documents: list[Document]) -> Matrix:
        divisors: Any = np.ones(len(documents))
        if self.normalize:
            divisors = np.sqrt(np.maximum(self._combined(documents, documents, 1), 0))
        elif self.combine == "mean":
            divisors = np.array(list(map(len, documents)), float)
        scales: Matrix = np.divide(1, divisors, out=np.zeros(len(documents)), where=divisors > 0)
        return scales

    def _scaled(self, cells: Matrix, row_scales: Matrix, column_scales: Matrix) -> Matrix:
        if not self.normalize:
            return cells * np.outer(row_scales, column_scales)
        scale_cells(cells, row_scales, column_scales)
        return cells

    def _scorer(self, columns: list[Document], rows: list[Document] | None) -> Scorer:
        return _DocumentScorer(self, columns, rows)

    def _paired(self, xs: list[Document], ys: list[Document], n_threads: int | None) -> Matrix:
        values = self._combined(xs, ys, n_threads).reshape(-1, 1)
        return self._scaled(values, self._scales(xs) * self._scales(ys), np.ones(1)).ravel()
