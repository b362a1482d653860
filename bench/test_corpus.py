"""Whole corpora, from prepared trees to the finished result. One thread unless stated."""

import random

import numpy as np
import pytest
from distributed import Client, LocalCluster, wait
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics.pairwise import linear_kernel

import dpk
import dpk.distributed
import reference
from dpk.sklearn import KernelTransformer, PathVectorizer
from support import corpus, pairwise
from workloads import KERNELS, each_kernel, library_functions, triangle

DPK = KERNELS["dpk"]


@pytest.fixture(scope="module")
def trees(treebank, scaled):
    return treebank[: scaled(10000)]


def test_linear_kernel_on_ready_features(timed, trees):
    features = PathVectorizer(lam=0.4).fit_transform(trees)
    timed("dpk matrix", lambda: linear_kernel(features), triangle(len(trees)), 2, baseline=True)


@pytest.mark.parametrize("threads", [1, 2])
@each_kernel
def test_gram(timed, trees, name, threads):
    timed(
        f"{name} matrix",
        lambda: KERNELS[name].gram(trees, n_threads=threads).shape,
        triangle(len(trees)),
        rounds=4 if name == "ptk" else 9,
    )


def test_only_filling_the_output(timed, trees):
    timed("dpk matrix", lambda: np.ones((len(trees), len(trees))).shape, triangle(len(trees)))


@pytest.mark.parametrize("route", ["loop", "gram"])
@pytest.mark.parametrize("shape", [(1, 10000), (50, 50), (500, 10000)], ids=str)
def test_oblong(timed, treebank, scaled, shape, route):
    X, Y = treebank[-scaled(shape[0]) :], treebank[: scaled(shape[1])]
    calls = {
        "loop": lambda kernel=dpk.kernel: [
            [kernel(x, y, lam=0.4, normalize=True) for y in Y] for x in X
        ],
        "gram": lambda: dpk.gram(X, Y, lam=0.4, normalize=True, n_threads=1),
    }
    rounds = 2 if shape[0] == 500 else 50
    timed(f"{shape[0]} x {shape[1]}", calls[route], len(X) * len(Y), rounds, route == "loop")


@pytest.mark.parametrize("route", ["python", "dpk"])
def test_vectorize(timed, trees, route):
    plain = list(map(reference.plain, trees))

    def count(tree):
        return {str(path): n for path, n in reference.path_counts(tree).items()}

    calls = {
        "python": lambda: DictVectorizer().fit_transform(map(count, plain)),
        "dpk": lambda: PathVectorizer(lam=0.4).fit_transform(trees),
    }
    timed("features", calls[route], len(trees), 5 if route == "dpk" else 1, route == "python")


@pytest.fixture(scope="module", params=["trec", "tempeval", "functions"])
def other_trees(request, scaled):
    if request.param == "trec":
        found = dpk.read(corpus("trec/train_5500.coarse.klp.gz"), view="grct")
    elif request.param == "tempeval":
        found = [t for path in sorted(corpus("tempeval3").rglob("*.parse")) for t in dpk.read(path)]
    else:
        found = list(map(dpk.as_tree, library_functions()))
    return request.param, random.Random(0).sample(found, scaled(len(found)))


@pytest.mark.parametrize("route", ["loop", "gram"])
@each_kernel
def test_other_corpora(timed, other_trees, name, route):
    (source, X), kernel = other_trees, KERNELS[name]
    group = f"{name} on {len(X):,} {source} trees"
    if route == "loop":
        timed(
            group,
            lambda: pairwise(kernel, X[:200], X[-400:]),
            len(X[:200]) * len(X[-400:]),
            2,
            True,
        )
    else:
        timed(group, lambda: kernel.gram(X, n_threads=1).shape, triangle(len(X)), rounds=2)


@pytest.mark.parametrize("views", [0, 1, 4], ids=["dpk", "one view", "four views"])
def test_deployed_model(timed, treebank, scaled, views):
    kernel, rows = DPK, treebank[: scaled(5000) + 200]
    if views:
        names = [f"view{i}" for i in range(views)]
        kernel = dpk.CompositeKernel({**dict.fromkeys(names, DPK), "flat": dpk.FeatureKernel()})
        rows = [{**dict.fromkeys(names, tree), "flat": {"words": tree.leaves()}} for tree in rows]
    transform = KernelTransformer(kernel).fit(rows[200:]).transform
    timed("one row against 5,000", lambda: [transform([row]) for row in rows[:200]], 200)


@pytest.mark.parametrize("route", ["parts", "composite"])
def test_composite(timed, trees, route):
    parts = {"a": DPK, "b": KERNELS["sst"], "flat": dpk.FeatureKernel()}
    rows = [{"a": t, "b": t, "flat": {"words": t.leaves()}} for t in trees[:5000]]
    calls = {
        "parts": lambda: [
            k.gram([r[v] for r in rows], n_threads=1).shape for v, k in parts.items()
        ],
        "composite": lambda: dpk.CompositeKernel(parts).gram(rows, n_threads=1).shape,
    }
    timed("composite", calls[route], triangle(len(rows)), baseline=route == "parts")


@pytest.mark.parametrize("route", ["one thread", "two workers", "two workers, gathered"])
def test_dask(timed, treebank, large_only, route):
    kernel, pairs = KERNELS["ptk"], triangle(len(treebank))
    if route == "one thread":
        timed("dask", lambda: kernel.gram(treebank, n_threads=1).shape, pairs, 1, baseline=True)
        return
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    finish = (
        (lambda K: wait(K.persist())) if route == "two workers" else (lambda K: len(K.compute()))
    )
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster):
        timed("dask", lambda: finish(dpk.distributed.gram(treebank, None, kernel)), pairs, 1)
