"""Weighted search, and indexes that grow."""

import pickle

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer

import dpk
from dpk.sklearn import FragmentVectorizer
from support import OWL, assert_close, every_class, sentences, wide

X = [*sentences(200), dpk.parse("()"), wide(300)]


def whole(index, queries):
    scores, indices = index.search(queries, len(index))
    return np.take_along_axis(scores, indices.argsort(axis=1), 1)


@every_class
def test_weighted_scores_are_scikit_learns(kernel_class):
    ones = {name: 1 for name in kernel_class().get_params() if name in ("lam", "mu")}
    counts = FragmentVectorizer(kernel_class(**ones)).fit_transform(X)
    rows = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    index, expected = dpk.Index(X, kernel_class(), weighting="tfidf"), (rows @ rows.T).toarray()
    assert_close(whole(index, X), expected, 1e-10)
    first, second, _ = index.pairs(0.3)
    assert (
        np.column_stack([first, second]).tolist()
        == np.argwhere(np.triu(expected > 0.3, 1)).tolist()
    )


def test_unseen_fragments_weigh_as_the_rarest_and_weights_stay():
    index, rare = dpk.Index(["(A b)", "(A c)"], weighting="tfidf"), 1 + np.log(3 / 2)
    apart = 1 / (1 + rare**2)
    assert_close(whole(index, ["(A d)"]), [[apart, apart]])
    for _ in range(4):
        index.add(["(A d)"])
        for copy in index, pickle.loads(pickle.dumps(index)):
            assert_close(whole(copy, ["(A d)"]), [[apart, apart, *[1] * (len(index) - 2)]])


@every_class
def test_an_index_that_grew_answers_as_one_built_at_once(kernel_class):
    kernel = kernel_class(normalize=True)
    index, at_once = dpk.Index([], kernel), dpk.Index(X, kernel)
    for start, stop in (0, 150), (150, 150), (150, 190), (190, 200), (200, 201), (201, 202):
        index.add(X[start:stop])
    for copy in index, pickle.loads(pickle.dumps(index)):
        assert_close(whole(copy, X[::9]), whole(at_once, X[::9]))
        assert_close(copy.search(k=3)[0], at_once.search(k=3)[0])
        for found, expected in zip(copy.pairs(0.4321), at_once.pairs(0.4321), strict=True):
            assert_close(found, expected)


def test_a_refused_addition_changes_nothing():
    index = dpk.Index([OWL])
    with pytest.raises(dpk.ParseError, match="row 1"):
        index.add([OWL, "(A"])
    assert index.search([OWL])[1].tolist() == [[0]]


def test_min_score():
    scores, indices = dpk.Index(["(A b)", "(B c)", "(A c)"]).search(["(A b)"], min_score=0.5)
    assert (scores.tolist(), indices.tolist()) == ([[1, 0.5, 0]], [[0, 2, -1]])


def test_weighting_needs_fragments():
    with pytest.raises(TypeError, match="counts fragments"):
        dpk.Index([], dpk.FeatureKernel(), weighting="tfidf")
    with pytest.raises(ValueError, match="weighting"):
        dpk.Index([], weighting="bm25")
