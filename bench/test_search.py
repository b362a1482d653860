"""Indexes on the standard library's functions: plain, weighted, and grown."""

import pickle
import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline

import dpk
from dpk.sklearn import PathVectorizer
from support import large
from workloads import library_functions, recombined, seconds


class BruteForce:
    """What a user would write with scikit-learn in place of a weighted index."""

    def __init__(self, trees):
        self.steps = make_pipeline(
            PathVectorizer(normalize=False), TfidfTransformer(sublinear_tf=True)
        )
        self.rows = self.steps.fit_transform(trees)
        self.nearest = NearestNeighbors(metric="cosine", algorithm="brute").fit(self.rows)

    def search(self, queries, n_threads):
        return self.nearest.kneighbors(self.steps.transform(queries), 10)

    def pairs(self, min_score, n_threads):
        strips = range(0, self.rows.shape[0], 500)
        return [
            (self.rows[i : i + 500] @ self.rows[: i + 500].T > min_score).nonzero() for i in strips
        ]


INDEXES = {
    "plain": dpk.Index,
    "weighted": lambda trees: dpk.Index(trees, weighting="tfidf"),
    "scikit-learn": BruteForce,
}


@pytest.fixture(scope="module")
def functions(scaled):
    found = library_functions()
    return list(map(dpk.as_tree, random.Random(0).sample(found, scaled(len(found)))))


@pytest.mark.parametrize("kind", INDEXES)
@pytest.mark.parametrize("job", ["build", "search", "pairs"])
def test_index(timed, functions, job, kind):
    index, queries = INDEXES[kind](functions[100:]), functions[:100]
    calls = {
        "build": lambda: INDEXES[kind](functions[100:]),
        "search": lambda: index.search(queries, n_threads=1),
        "pairs": lambda: index.pairs(0.9, n_threads=1),
    }
    timed(f"{job}, {len(functions):,} functions", calls[job], rounds=3, baseline=kind == "plain")


@pytest.mark.parametrize("job", ["build", "load", "load and query", "load the trees and build"])
def test_load(timed, treebank, job):
    stored, trees = pickle.dumps(dpk.Index(treebank)), pickle.dumps(treebank)
    calls = {
        "build": lambda: dpk.Index(treebank),
        "load": lambda: pickle.loads(stored),
        "load and query": lambda: pickle.loads(stored).search(treebank[:1]),
        "load the trees and build": lambda: dpk.Index(pickle.loads(trees)),
    }
    timed("a stored index", calls[job], len(treebank), baseline=job == "build")


@pytest.mark.parametrize("weighting", [None, "tfidf"])
def test_add(timed, treebank, scaled, weighting):
    size, rng = scaled(100000), random.Random(0)
    trees = recombined(treebank, 2 * size + 100, rng)
    group, lots = f"adding 100 to {size:,}, {weighting}", iter(range(size, 2 * size, 100))
    built, index = seconds(lambda: dpk.Index(trees[:size], weighting=weighting))

    def add_all():
        for start in lots:
            index.add(trees[start : start + 100])

    def query(index):
        return seconds(lambda: [index.search([x], n_threads=1) for x in trees[-100:]])[0]

    def note(_):
        fresh = dpk.Index(trees[:-100], weighting=weighting)
        slowing = np.median([query(index) / query(fresh) for _ in range(3)])
        return f"built in {built:.2f} s; a query takes {slowing:.2f} times a fresh index's"

    timed(group, add_all, size // 100, rounds=1, note=note)


def test_matches(timed, scaled):
    a, b = (large(scaled(30000), 20, seed) for seed in (0, 1))
    timed("matches on 30,000 nodes", lambda: dpk.explain(a, b).matches())
