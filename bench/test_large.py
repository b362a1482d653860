"""Trees far larger than sentences, and how the cost grows with them."""

import pytest

import dpk
from dpk.sklearn import PathVectorizer
from support import chain, large, wide
from workloads import KERNELS, each_kernel, library_modules

SHAPES = {
    "document": lambda size, seed: large(size, 20, seed),
    "equal children": lambda size, seed: wide(size // 2 + seed),
}


@each_kernel
def test_source_files(timed, scaled, name):
    X = [dpk.as_tree(module) for module in library_modules()[: scaled(80)]]
    timed(f"the matrix of {len(X)} files", lambda: KERNELS[name].gram(X, n_threads=1), rounds=3)


@pytest.mark.parametrize("size", [25000, 250000])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", ["dpk", "st"])
def test_one_pair(timed, scaled, name, shape, size):
    texts = [str(SHAPES[shape](scaled(size), seed)) for seed in (0, 1)]
    pairs = [list(map(dpk.parse, texts)) for _ in range(4)]  # new trees, so that norms count too
    timed(f"{name}, one {shape}", lambda: KERNELS[name](*pairs.pop()), 1, 3, size == 25000)


@pytest.mark.parametrize("depth", [1000, 10000])
def test_build_level_by_level(timed, depth):
    def build():
        tree = dpk.Tree("w")
        for _ in range(depth):
            tree = dpk.Tree("A", [tree])
        return tree.leaves()

    timed("a deep tree", build, baseline=depth == 1000)


def test_refuse_deep_chains(timed):
    X = [chain(10000, f"{i}-{{}}") for i in range(50)]

    def refuse():
        with pytest.raises(MemoryError):
            PathVectorizer().fit(X)

    timed("a refusal", refuse, rounds=1)
