"""Kernels on kernels."""

import itertools
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel

import dpk
from dpk.sklearn import GaussianProcessKernel
from support import OWL, pairwise, sentences, wide

TREES = sentences(640)
INNER = dpk.DescendingPathKernel(lam=0.4, normalize=True)
DOCUMENTS = [TREES[:3], [], TREES[3:4], TREES[2:6], TREES[6:8], TREES[:3]]
PAIRS = list(zip(TREES[:150], TREES[100:], strict=False))


def matching(a, b):
    K = pairwise(INNER, *sorted((a, b), key=len))
    ways = itertools.permutations(range(K.shape[1]), len(K))
    return max(sum(K[i, j] for i, j in enumerate(way)) for way in ways) / max(*K.shape, 1)


def mean(a, b):
    return pairwise(INNER, a, b).sum() / max(len(a) * len(b), 1)


def normalized(f):
    return lambda a, b: f(a, b) / (np.sqrt(f(a, a) * f(b, b)) or 1)


def preference(x, y):
    return INNER(x[0], y[0]) + INNER(x[1], y[1]) - INNER(x[0], y[1]) - INNER(x[1], y[0])


CASES = {
    "sum": (
        dpk.DocumentKernel(INNER, combine="sum"),
        DOCUMENTS,
        lambda a, b: pairwise(INNER, a, b).sum(),
    ),
    "mean": (dpk.DocumentKernel(INNER), [*DOCUMENTS, TREES[:330], TREES[320:]], mean),
    "normalized": (dpk.DocumentKernel(INNER, normalize=True), DOCUMENTS, normalized(mean)),
    "match": (dpk.DocumentKernel(INNER, combine="match"), DOCUMENTS, matching),
    "preference": (dpk.PreferenceKernel(INNER), PAIRS, preference),
    "rbf": (
        dpk.RBFKernel(dpk.SubtreeKernel(), gamma=0.1),
        TREES[:150],
        lambda a, b, k=dpk.SubtreeKernel(): np.exp(-0.1 * (k(a, a) + k(b, b) - 2 * k(a, b))),  # noqa: B008
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_every_route_gives_the_definition(name):
    kernel, X, definition = CASES[name]
    kernel, expected = pickle.loads(pickle.dumps(clone(kernel))), pairwise(definition, X, X)
    rows = [{"x": x} for x in X]
    for found, wanted in [
        (kernel.gram(X), expected),
        (kernel(X[::-1], X[:4]), expected[::-1, :4]),
        (kernel.paired(X, X[::-1]), np.fliplr(expected).diagonal()),
        (kernel(X[0], X[3]), expected[0, 3]),
        (dpk.Index(X, kernel).search(X, 2)[0], -np.sort(-expected)[:, :2]),
        (dpk.CompositeKernel({"x": kernel}, tau=2).gram(rows), 2 * expected),
    ]:
        np.testing.assert_allclose(found, wanted, atol=1e-11)
    assert name == "match" or np.linalg.eigvalsh(expected)[0] > -1e-10


def test_parameters_reach_through_every_level():
    kernel = dpk.CompositeKernel({"d": dpk.RBFKernel(dpk.DocumentKernel(INNER))})
    assert (
        kernel.set_params(d__kernel__kernel__lam=0.9).get_params()["d__kernel__kernel__lam"] == 0.9
    )
    assert INNER.lam == 0.4


def test_bad_instances():
    with pytest.raises(TypeError, match=r"row 0: .*pass \[tree\]"):
        dpk.DocumentKernel(INNER).gram(TREES)
    with pytest.raises(TypeError, match="is a list"):
        dpk.DocumentKernel(INNER)(OWL, OWL)
    with pytest.raises(ValueError, match="row 1: expected a pair, got 3"):
        dpk.PreferenceKernel(INNER).gram([TREES[:2], TREES[:3]])
    for wrapper in dpk.DocumentKernel, dpk.PreferenceKernel:
        with pytest.raises(OverflowError, match="normalize"):
            wrapper(dpk.SubsetTreeKernel(lam=1)).gram([[OWL, OWL], [OWL, wide(1100)]])
    with pytest.raises(OverflowError, match=r"row 3 .* row 3"):
        dpk.PreferenceKernel(dpk.SubsetTreeKernel(lam=1)).gram(
            [[OWL] * 2] * 3 + [[OWL, wide(1100)]]
        )


def test_a_gaussian_process_finds_the_decay_that_made_the_data():
    X, rng = TREES[:200], np.random.default_rng(0)
    K = dpk.DescendingPathKernel(lam=0.3, normalize=True).gram(X)
    y = rng.multivariate_normal(np.zeros(len(X)), K + 1e-4 * np.eye(len(X)))
    start = dpk.DescendingPathKernel(normalize=True)
    kernel = ConstantKernel(1, "fixed") * GaussianProcessKernel(start) + WhiteKernel(1e-4, "fixed")
    model = pickle.loads(pickle.dumps(GaussianProcessRegressor(kernel).fit(X, y)))
    assert model.kernel_.k1.k2.kernel.lam == pytest.approx(0.3, rel=0.2)
    assert (start.lam, model.predict(list(map(str, X[:3])), return_std=True)[1].shape) == (1, (3,))
    fixed = GaussianProcessKernel(start, bounds={"lam": "fixed"})
    assert (
        GaussianProcessClassifier(fixed).fit(X, y > np.median(y)).score(X, y > np.median(y)) > 0.7
    )


def test_the_gradient_is_by_the_logarithm():
    kernel = GaussianProcessKernel(dpk.DescendingPathKernel(lam=0.5))
    assert kernel(["(A (B c))"], eval_gradient=True)[1] == pytest.approx(2 * 0.5 + 2 * 0.25)
    assert not len(kernel.set_params(bounds={"lam": "fixed"}).theta)
    with pytest.raises(ValueError, match="'mu'"):
        GaussianProcessKernel(INNER, bounds={"mu": (0.1, 1)})(TREES[:2])


def test_bounds_reach_inside_other_kernels():
    parts = {"a": dpk.PartialTreeKernel(), "b": dpk.RBFKernel(dpk.SubtreeKernel())}
    bounds = {"lam": "fixed", "a__lam": (0.1, 1), "mu": (0.2, 0.5)}
    kernel = GaussianProcessKernel(dpk.CompositeKernel(parts), bounds=bounds)
    assert np.exp(kernel.bounds) == pytest.approx(np.array([[0.1, 1], [0.2, 0.5]]))


def test_an_empty_document_in_a_pair():
    kernel = dpk.DocumentKernel(INNER)
    assert (kernel([], [OWL]), kernel([OWL], []), kernel([], [[OWL]]).shape) == (0, 0, (0, 1))
