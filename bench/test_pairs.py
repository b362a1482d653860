"""One pair, called from Python: random pairs among 1,000 trees."""

import random

import pytest

import dpk
import reference
from support import run_python
from workloads import KERNELS, each_kernel, nested_loop, triangle


def random_pairs(trees, count):
    rng = random.Random(1)
    return [(rng.choice(trees), rng.choice(trees)) for _ in range(count)]


@pytest.fixture(scope="module")
def pairs(treebank, scaled):
    return random_pairs(treebank[:1000], scaled(50000))


def loop(kernel, pairs):
    for a, b in pairs:
        kernel(a, b)


def test_rules_in_plain_python(timed, pairs):
    few = [(reference.plain(a), reference.plain(b)) for a, b in pairs[:300]]
    timed("a pair", lambda: loop(reference.dpk_by_rules, few), len(few), baseline=True)


def test_kernel(timed, pairs):
    timed("a pair", lambda: loop(dpk.kernel, pairs), len(pairs), rounds=20)


def test_kernel_normalized(timed, pairs):
    def normalized(kernel=dpk.kernel):
        for a, b in pairs:
            kernel(a, b, normalize=True)

    timed("a pair", normalized, len(pairs), rounds=20)


def test_kernel_on_strings(timed, pairs):
    texts = {tree: str(tree) for tree in {tree for pair in pairs for tree in pair}}
    strings = [(texts[a], texts[b]) for a, b in pairs]
    timed("a pair", lambda: loop(dpk.kernel, strings), len(pairs), rounds=20)


@pytest.mark.parametrize("name", ["kernel", *KERNELS])
def test_in_a_nested_loop(timed, treebank, scaled, name):
    trees = treebank[: scaled(1000)]
    timed("a pair", lambda: nested_loop(KERNELS.get(name, dpk.kernel), trees), triangle(len(trees)))


def test_kernel_among_all_trees(timed, treebank, scaled):
    scattered = random_pairs(treebank, scaled(50000))
    timed("a pair", lambda: loop(dpk.kernel, scattered), len(scattered), rounds=20)


@each_kernel
def test_kernel_object(timed, pairs, name):
    timed("a pair", lambda: loop(KERNELS[name], pairs), len(pairs), rounds=20)


@each_kernel
def test_two_trees_of_100000_nodes(timed, scaled, name):
    code = f"""
        import time
        from support import large, peak_megabytes
        a, b = (large({scaled(100000)}, {scaled(500)}, seed) for seed in (0, 1))
        started = time.perf_counter()
        dpk.{KERNELS[name]!r}(a, b)
        print(f"the call {{time.perf_counter() - started:.2f}} s, peak {{peak_megabytes():.0f}} MB")
    """
    timed("a process for two large trees", lambda: run_python(code), rounds=1, note=str)


def test_memory_of_a_tree(timed, treebank, tmp_path):
    (path := tmp_path / "trees").write_text("\n".join(map(str, treebank)), encoding="utf-8")
    code = """
        import psutil
        def held(): return psutil.Process().memory_info().rss
        start = held()
        trees = dpk.read(sys.argv[1])
        parsed = held()
        for tree in trees: dpk.kernel(tree, tree)
        print(*(f"{(x - start) / len(trees):.0f} B" for x in (parsed, held())), sep=", indexed ")
    """
    timed("a process that holds a corpus", lambda: run_python(code, path), rounds=1, note=str)
