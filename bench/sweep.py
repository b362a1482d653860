"""Time every public call, through each interface, on trees of very different shapes.

Each cell is microseconds for a thousand input nodes (for matrices, a thousand cells), so a number
far from its neighbours is a gap. A dash is a refusal, or a shape that the interface cannot hold.
"""

import contextlib
import io
import pickle
import sys
import tempfile
import time
from pathlib import Path

import nltk
import pandas as pd
from sklearn.svm import SVC

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import dpk
from dpk import relations
from dpk._cli import main
from dpk.sklearn import KernelTransformer, PathVectorizer
from support import chain, large, sentences
from workloads import KERNELS

DPK = KERNELS["dpk"]
SHAPES = {
    "tiny": [dpk.parse(f"(N w{i % 50})") for i in range(1000)],
    "typical": sentences(1000, seed=7),
    "deep": [chain(2000 + i, "A{}").map_labels(lambda x: x[:3]) for i in range(8)],
    "wide": [dpk.Tree("S", [tree.children[0] for tree in sentences(300, i)]) for i in range(8)],
    "large": [large(50000, 20, seed) for seed in range(2)],
}


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()):
        if main(list(map(str, arguments))):
            raise ValueError


def jobs(X, folder):
    """Yield each job's name, whether it makes a matrix, and its call."""
    texts, labels = [str(tree) for tree in X], [i % 2 for i in range(len(X))]
    (path := folder / "trees").write_text("\n".join(texts))
    pairs = list(zip(X, X[::-1], strict=True))
    yield "parse", False, lambda: [dpk.parse(text) for text in texts]
    yield "read", False, lambda: dpk.read(path)
    yield "str", False, lambda: [str(tree) for tree in X]
    yield "pickle both ways", False, lambda: pickle.loads(pickle.dumps(X))
    yield "children and Tree", False, lambda: [dpk.Tree(t.label, t.children) for t in X]
    for name in "leaves", "cleaned", "without_words":
        yield name, False, lambda name=name: [getattr(tree, name)() for tree in X]
    yield "map_labels", False, lambda: [tree.map_labels(str.lower) for tree in X]
    try:
        foreign = [nltk.Tree.fromstring(text) for text in texts]
    except ValueError:
        foreign = None
    for name, rows in {"Tree": X, "string": texts, "NLTK": foreign}.items():
        yield f"kernel, {name}", False, lambda r=rows: list(map(dpk.kernel, r, r[::-1]))
    for name, kernel in KERNELS.items():
        yield f"{name} paired", False, lambda k=kernel: k.paired(X, X[::-1])
    yield "table", False, lambda: [DPK.table(a, b).shape for a, b in pairs[:2] + pairs[8:]]
    yield "fragments", False, lambda: [len(DPK.fragments(tree)) for tree in X]
    yield "explain", False, lambda: [dpk.explain(a, b).score for a, b in pairs]
    for view in relations.path_enclosed_tree, relations.path_tree, relations.bag_trees:
        yield view.__name__, False, lambda f=view: [f(tree, (0, 1), (0, 1)) for tree in X]
    raw = [" ".join(tree.leaves()) for tree in X]
    yield "leaf_offsets", False, lambda: list(map(relations.leaf_offsets, X, raw))
    yield "Index", False, lambda: dpk.Index(X)
    yield "PathVectorizer.fit_transform", False, lambda: PathVectorizer().fit_transform(X)
    vectorizer, index = PathVectorizer().fit(X), dpk.Index(X)
    yield "PathVectorizer.transform", False, lambda: vectorizer.transform(X)
    yield "dpk compare", False, lambda: command("compare", path, path)
    for name, rows in {"string": texts, "NLTK": foreign, "pandas": pd.Series(texts)}.items():
        yield f"dpk gram, {name}", True, lambda rows=rows: DPK.gram(rows)
    for name, kernel in KERNELS.items():
        yield f"{name} gram", True, lambda k=kernel: k.gram(X)
    yield "Index.search", True, lambda: index.search(X)
    yield "Index.pairs", True, lambda: index.pairs(0.9)
    yield "KernelTransformer", True, lambda: KernelTransformer(DPK, distance=True).fit_transform(X)
    yield "SVC.fit", True, lambda: SVC(kernel=DPK).fit(X, labels)
    yield "dpk gram -o K.npy", True, lambda: command("gram", path, "-o", folder / "K.npy")
    yield "dpk gram as CSV", True, lambda: command("gram", path, "--normalize")
    yield "dpk search", True, lambda: command("search", path, path, "-k", 1)


def best_seconds(call):
    times = []
    while len(times) < 3 and sum(times) < 1:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


if __name__ == "__main__":
    table = {}
    for X in SHAPES.values():
        with tempfile.TemporaryDirectory() as folder:
            for name, is_matrix, call in jobs(X, Path(folder)):
                items = len(X) ** 2 if is_matrix else sum(tree.size for tree in X)
                try:
                    cell = f"{best_seconds(call) / items * 1e9:,.0f}"
                except (MemoryError, TypeError, ValueError):
                    cell = "-"
                table.setdefault(name, []).append(cell)
    for name, cells in {"": SHAPES, **table}.items():
        print(f"{name:30}", *(f"{cell:>14}" for cell in cells))
