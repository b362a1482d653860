"""One-against-rest SVMs, on a kernel's matrix or on its features. scikit-learn does the solving."""

from abc import ABC, abstractmethod
from functools import cached_property
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC, LinearSVC

from dpk._kernels.base import Kernel
from dpk._kernels.corpus import Corpus
from dpk._scoring.matrix import Matrix
from dpk._scoring.strips import thread_count
from dpk._uses.features import Space, make_space

Places = NDArray[np.intp]

_CELLS_AT_ONCE = 1 << 25


class Machine(ABC):
    """Fitted SVMs: one for each class, or one in all for two classes."""

    def __init__(self, kernel: Kernel, weights: Matrix, intercepts: Matrix) -> None:
        self.kernel, self.weights, self.intercepts = kernel, weights, intercepts

    @abstractmethod
    def basis(self) -> Any:
        """Return what the rows of `weights` stand for, as data that can be stored."""

    @abstractmethod
    def decide(self, instances: list[Any]) -> Matrix: ...

    @property
    @abstractmethod
    def linear(self) -> tuple[Space, Matrix]:
        """The features, and each one's weight in each SVM."""

    def _check(self, rows: int) -> None:
        is_finite = np.isfinite(self.weights).all() and np.isfinite(self.intercepts).all()
        if self.weights.shape != (rows, *self.intercepts.shape) or not is_finite:
            raise ValueError("the weights do not fit the model")


def _space(kernel: Kernel, stored: Any = None) -> Space:
    if (space := make_space(kernel, stored)) is None:
        raise ValueError(
            f"this {type(kernel).__name__} has no fragments or other features, so only "
            "solver='exact' can train on it, and nothing can explain the model"
        )
    return space


class ExactMachine(Machine):
    def __init__(
        self, kernel: Kernel, weights: Matrix, intercepts: Matrix, support: list[Any]
    ) -> None:
        super().__init__(kernel, weights, intercepts)
        self._support = Corpus(kernel, support)
        self._check(len(self._support))

    def basis(self) -> Any:
        return self._support.instances

    def decide(self, instances: list[Any]) -> Matrix:
        step, fill = _CELLS_AT_ONCE // max(len(self._support), 1) + 1, self._support.columns.fill
        starts = range(0, max(len(instances), 1), step)
        sums = [fill(instances[i : i + step], progress=False) @ self.weights for i in starts]
        return np.concatenate(sums) + self.intercepts

    @cached_property
    def linear(self) -> tuple[Space, Matrix]:
        space = _space(self.kernel)
        return space, space.rows(self._support.instances, adds=True).T @ self.weights


class FeatureMachine(Machine):
    def __init__(self, kernel: Kernel, weights: Matrix, intercepts: Matrix, space: Any) -> None:
        super().__init__(kernel, np.ascontiguousarray(weights), intercepts)
        self._space = space if isinstance(space, Space) else _space(kernel, space)
        self._check(len(self._space))

    def basis(self) -> Any:
        return self._space.stored()

    def decide(self, instances: list[Any]) -> Matrix:
        sums: Matrix = self._space.rows(instances) @ self.weights
        return sums + self.intercepts

    @property
    def linear(self) -> tuple[Space, Matrix]:
        return self._space, self.weights


MACHINES: dict[str, Any] = {"exact": ExactMachine, "features": FeatureMachine}


class Problem:
    """A training set's matrix or features, computed once for every C and every fold."""

    def __init__(
        self, kernel: Kernel, solver: str, instances: list[Any], classes: Places, weights: Matrix
    ) -> None:
        self.kernel, self.instances = kernel, instances
        self.classes, self.weights = classes, weights
        self.space = _space(kernel) if solver == "features" else None
        self.data = (
            kernel.gram(instances) if self.space is None else self.space.rows(instances, adds=True)
        )
        if not self.data.shape[1]:
            raise ValueError("these trees have no fragments to learn from")

    def _solve(self, C: float, rows: Places | None) -> tuple[Matrix, Matrix]:
        data, classes, weights = self.data, self.classes, self.weights
        if rows is not None:
            data = data[np.ix_(rows, rows)] if self.space is None else data[rows]
            classes, weights = classes[rows], weights[rows]

        def solve(own: int) -> tuple[Matrix, float]:
            is_own, coefficients = classes == own, np.zeros(data.shape[1])
            if is_own.all() or not is_own.any():  # in a fold
                return coefficients, 1.0 if is_own.any() else -1.0
            if self.space is None:
                svm = SVC(C=C, kernel="precomputed").fit(data, is_own, weights)
                coefficients[svm.support_] = svm.dual_coef_[0]
                return coefficients, svm.intercept_[0]
            # LIBLINEAR's own default: the squared hinge loss, and this tolerance for its dual.
            svm = LinearSVC(C=C, dual=True, tol=0.1, max_iter=10_000, random_state=0)
            return svm.fit(data, is_own, weights).coef_[0], svm.intercept_[0]

        count = self.classes.max() + 1
        # LIBLINEAR has one random generator for all threads, so its results would not repeat.
        # Neither solver notices Ctrl-C, and this kind of pool does not wait for them after one.
        with ThreadPool(min(thread_count(None), count) if self.space is None else 1) as pool:
            solutions = pool.map(solve, range(count) if count > 2 else [1], chunksize=1)
        return np.column_stack([x for x, _ in solutions]), np.array([x for _, x in solutions])

    def held_out(self, C: float, train: Places, test: Places) -> Matrix:
        """Return the decision values for some rows, after training on others."""
        weights, intercepts = self._solve(C, train)
        data = self.data[np.ix_(test, train)] if self.space is None else self.data[test]
        decisions: Matrix = data @ weights + intercepts
        return decisions

    def machine(self, C: float) -> Machine:
        weights, intercepts = self._solve(C, None)
        if self.space is not None:
            return FeatureMachine(self.kernel, weights, intercepts, self.space)
        support = np.flatnonzero(weights.any(axis=1))
        instances = [self.instances[row] for row in support]
        return ExactMachine(self.kernel, weights[support], intercepts, instances)


def winners(decisions: Matrix) -> Places:
    places = decisions.argmax(axis=1) if decisions.shape[1] > 1 else decisions[:, 0] > 0
    return np.asarray(places, np.intp)
