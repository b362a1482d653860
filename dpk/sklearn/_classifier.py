"""A classifier on any kernel, which can say what it has learned."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from dpk._input.frames import plain_values
from dpk._input.preparation import Preparation
from dpk._kernels.base import Kernel
from dpk._kernels.descending_path import or_default
from dpk._scoring.matrix import Matrix
from dpk._support.checks import check_choice, check_count, check_weight
from dpk._support.output import printable
from dpk._uses.features import make_space
from dpk.sklearn import _model_file
from dpk.sklearn._base import TakesTrees
from dpk.sklearn._solvers import MACHINES, Machine, Problem, winners

_MOST_EXACT_ROWS = 20_000
_ROWS_SHOWN = 10
_MOST_NAMED = 1000  # a deep tree's paths would take gigabytes to name


@dataclass(repr=False)
class Prediction:
    """Why a tree got its label. It prints as a table.

    Attributes
    ----------
    label
    score : float
        That class's decision value.
    contributions : dict
        The tree's heaviest fragments, at most 1,000, with what each adds to the score.
    rest : float
        What is left of the score: the intercept, and the fragments that are not listed.
    """

    label: Any
    score: float
    contributions: dict[str, float]
    rest: float

    def __repr__(self) -> str:
        shown = list(self.contributions.items())[:_ROWS_SHOWN]
        shown.append(("all else", self.score - sum(part for _, part in shown)))
        lines = [f"{self.label}, with a score of {self.score:.4g}"]
        return "\n".join(map(printable, lines + [f"{x:+10.4f}  {name:.300}" for name, x in shown]))


def _checked_labels(given: Any) -> NDArray[Any]:
    labels: NDArray[Any] = column_or_1d(given, warn=True)
    # Among strings, NumPy would turn a NaN into a class named "nan".
    unconverted = np.asarray(given, object).flat if labels.dtype.kind in "OU" else ()
    for row, label in enumerate(unconverted):
        if not isinstance(label, str) and str(label) in ("None", "nan", "<NA>"):
            raise ValueError(f"row {row} has no label, but {label}; drop it or give it one")
    check_classification_targets(labels)
    return labels


class TreeClassifier(ClassifierMixin, TakesTrees):  # type: ignore[misc]
    """A one-against-rest SVM on trees, or on whatever the kernel takes.

    Parameters
    ----------
    kernel : kernel, optional
        By default the normalised descending path kernel.
    C : float
        The cost of a training error.
    class_weight : dict or "balanced", optional
        Multiplies `C` for the rows of each class.
    solver : {"auto", "exact", "features"}
        ``"exact"`` uses the kernel's matrix, and keeps only the support vectors. ``"features"``
        uses the features of `FragmentVectorizer`, in linear time. ``"auto"`` takes features past
        20,000 rows, if the kernel has them.

    Attributes
    ----------
    classes_ : ndarray
    solver_ : str
        The solver that was used.

    Examples
    --------
    >>> from dpk.sklearn import TreeClassifier
    >>> model = TreeClassifier().fit(["(NP (NN city))", "(NP (NN poet))"], ["place", "person"])
    >>> model.predict(["(NP (JJ big) (NN city))"]).tolist()
    ['place']
    """

    _machine: Machine
    # How ``dpk train`` read and cleaned the trees, which new ones must go through too.
    _preparation: Preparation | None = None

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        C: float = 1.0,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        solver: Literal["auto", "exact", "features"] = "auto",
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.solver = solver

    def fit(self, X: Iterable[Any], y: Any) -> Self:
        """Learn from trees and their labels."""
        self._fit(X, y, [self.C], None)
        return self

    def _fit(
        self, X: Iterable[Any], y: Any, costs: Sequence[float], folds: int | None
    ) -> dict[float, float]:
        """Fit with the best of these values of C, and return each one's accuracy on the folds."""
        check_choice("solver", self.solver, ("auto", *MACHINES))
        if not all(check_weight("C", cost) for cost in costs):
            raise ValueError("C must be above 0")
        kernel = or_default(self.kernel)._snapshot()
        instances, labels = kernel._instances(X), _checked_labels(plain_values(y))
        names, classes = np.unique(labels, return_inverse=True)
        if len(instances) != len(labels):
            raise ValueError(f"got {len(instances):,} rows and {len(labels):,} labels")
        if len(names) < 2:
            raise ValueError(f"training needs at least 2 classes, got {len(names)} class")
        solver: str = self.solver
        if solver == "auto":
            is_large = len(instances) > _MOST_EXACT_ROWS and make_space(kernel) is not None
            solver = "features" if is_large else "exact"
        weights = compute_sample_weight(self.class_weight, labels)
        problem, accuracies = Problem(kernel, solver, instances, classes, weights), {}
        if folds is not None:
            splitter = StratifiedKFold if np.bincount(classes).min() >= folds else KFold
            splits = list(splitter(folds, shuffle=True, random_state=0).split(classes, classes))
            for cost in sorted(costs):
                right = (winners(problem.held_out(cost, *s)) == classes[s[1]] for s in splits)
                accuracies[cost] = sum(map(np.sum, right)) / len(classes)
            self.C = max(accuracies, key=accuracies.__getitem__)
        self._machine = problem.machine(self.C)
        self.classes_, self.solver_, self._preparation = names, solver, None
        return accuracies

    def _instances(self, X: Iterable[Any]) -> list[Any]:
        check_is_fitted(self)
        return self._machine.kernel._instances(
            self._preparation.apply(X) if self._preparation else X
        )

    def __sklearn_is_fitted__(self) -> bool:
        return "_machine" in vars(self)

    def decision_function(self, X: Iterable[Any]) -> Matrix:
        """Return each class's score for each tree; with two classes, only the second's."""
        instances = self._instances(X)
        decisions = self._machine.decide(instances)
        return decisions[:, 0] if len(self.classes_) == 2 else decisions

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """Return each tree's label."""
        instances = self._instances(X)
        labels: NDArray[Any] = self.classes_[winners(self._machine.decide(instances))]
        return labels

    def _of_class(self, values: Matrix, place: int) -> Matrix:
        """Pick a class's column. Two classes share one SVM, which speaks for the second."""
        return values[:, 0] * (2 * place - 1) if len(self.classes_) == 2 else values[:, place]

    def fragment_weights(self, n: int = 20) -> dict[Any, dict[str, float]]:
        """Return, for each class, the `n` fragments that weigh most for it and the `n` against it.

        Each class has a dict from fragment to weight, in falling order.
        """
        check_is_fitted(self)
        (space, weights), n, found = self._machine.linear, check_count("n", n), {}
        for place, label in enumerate(self.classes_.tolist()):
            own = self._of_class(weights, place)
            order = np.argsort(-own, kind="stable")
            most, least = order[:n], order[-n:]
            columns = np.concatenate([most[own[most] > 0], least[own[least] < 0]])
            found[label] = dict(zip(space.names(columns), own[columns].tolist(), strict=True))
        return found

    def explain(self, tree: Any) -> Prediction:
        """Return one tree's label, and what each of its fragments adds to that class's score."""
        instances = self._instances([tree])
        decisions, (space, weights) = self._machine.decide(instances), self._machine.linear
        place, row = int(winners(decisions)[0]), space.rows(instances)
        parts = row.data * self._of_class(weights[row.indices], place)
        order = np.argsort(-np.abs(parts), kind="stable")[: np.count_nonzero(parts)][:_MOST_NAMED]
        contributions = dict(
            zip(space.names(row.indices[order]), parts[order].tolist(), strict=True)
        )
        score = float(self._of_class(decisions, place)[0])
        label = self.classes_.tolist()[place]
        return Prediction(label, score, contributions, score - sum(contributions.values()))

    def _fitted_state(self) -> dict[str, Any]:
        machine = self._machine
        return {
            "machine": (machine.kernel, machine.weights, machine.intercepts, machine.basis()),
            "preparation": self._preparation and self._preparation._asdict(),
        }

    def _restore(self, fitted: dict[str, Any]) -> Self:
        self._machine = MACHINES[self.solver_](*fitted["machine"])
        self._preparation = fitted["preparation"] and Preparation(**fitted["preparation"])
        if len(self._machine.intercepts) != len(self.classes_) - (len(self.classes_) == 2):
            raise ValueError("the weights do not fit the classes")
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_preparation", None)
        return (
            state
            if state.pop("_machine", None) is None
            else state | {"fitted": self._fitted_state()}
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({name: value for name, value in state.items() if name != "fitted"})
        if "fitted" in state:
            self._restore(state["fitted"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as a data file, which `load` and ``dpk predict`` read."""
        check_is_fitted(self)
        state = {"params": self.get_params(deep=False), "classes": self.classes_}
        _model_file.save(path, state | {"solver": self.solver_, **self._fitted_state()})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that `save` or ``dpk train`` wrote. Unlike a pickle, it cannot run code."""

        def build(state: dict[str, Any]) -> Any:
            model = cls(**state["params"])
            model.classes_, model.solver_ = np.asarray(state["classes"]), state["solver"]
            return model._restore(state)

        loaded: Self = _model_file.load(path, build)
        return loaded
