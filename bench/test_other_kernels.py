"""Smoothed kernels, the paper's related work, and kernels on documents."""

import numpy as np
import pytest

import dpk
from support import corpus, words_of
from workloads import KERNELS, nested_loop, triangle

SPTK = dpk.SmoothedKernel(
    dpk.PartialTreeKernel(terminal_factor=0.2, normalize=True), power=1, threshold=0.01
)


@pytest.fixture(scope="module")
def questions(scaled):
    """TREC's lct trees with 300 dimensions, grouped by tag letter."""
    trees = dpk.read(corpus("trec/train_5500.coarse.klp.gz"), view="lct")
    with np.load(corpus("trec/vectors.npz")) as file:
        table = dict(zip(file["labels"].tolist(), file["vectors"], strict=True))
    trees = trees[: scaled(len(trees))]
    return [t.with_vectors(table, groups=[word[-1] for word in words_of(t)]) for t in trees]


@pytest.mark.parametrize("threads", [1, 2])
def test_smoothed_matrix(timed, questions, threads):
    pairs = triangle(len(questions))
    timed("SPTK", lambda: SPTK.gram(questions, n_threads=threads).shape, pairs, 2, threads == 1)


def test_smoothed_pair(timed, questions):
    timed("SPTK", lambda: nested_loop(SPTK, questions[:500]), triangle(len(questions[:500])))


@pytest.mark.parametrize("name", ["dpk", "spectrum", "route", "ptk", "grammar-driven"])
@pytest.mark.parametrize("job", ["pair", "matrix"])
def test_related_work(timed, treebank, scaled, job, name):
    kernel = {
        **KERNELS,
        "spectrum": dpk.SpectrumKernel(normalize=True),
        "route": dpk.RouteKernel(lam=0.4, normalize=True),
        "grammar-driven": dpk.GrammarDrivenKernel(dpk.optional_children(treebank), normalize=True),
    }[name]
    X = treebank[: scaled(1000 if job == "pair" else 3000)]
    calls = {"pair": lambda: nested_loop(kernel, X), "matrix": lambda: kernel.gram(X, n_threads=1)}
    timed(f"related work, {job}", calls[job], triangle(len(X)), 3, name == "dpk")


def test_leaf_ancestor(timed, treebank):
    """The parser here has made every prepositional phrase an adverbial one."""
    gold = treebank[:3000]
    test = [tree.map_labels(lambda x: "ADVP" if x == "PP" else x, words=False) for tree in gold]
    timed("related work, pair", lambda: list(map(dpk.leaf_ancestor, gold, test)), len(gold))


@pytest.mark.parametrize("unit", ["sentences", "documents"])
def test_documents(timed, treebank, scaled, unit):
    X, kernel = treebank[: scaled(10000)], KERNELS["dpk"]
    if unit == "documents":
        X, kernel = [X[i : i + 50] for i in range(0, len(X), 50)], dpk.DocumentKernel(kernel)
    timed("documents", lambda: kernel.gram(X, n_threads=1).shape, baseline=unit == "sentences")
