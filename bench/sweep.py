"""Time every public call, through each interface, on trees of very different shapes.

    python bench/sweep.py [WORD...]    # only the calls, or the shapes, whose names have these words

Each shape is run at one size and at ten times that. A cell is about the larger. It gives the
nanoseconds for each input node (for a matrix, for each pair of trees), how many times the smaller's
figure that is, and the megabytes that the process grew by. So a number far from its neighbours is a
gap. A dash is a refusal, or a shape that the interface cannot hold. This script needs Linux.
"""

import ast
import contextlib
import io
import pickle
import sys
import tempfile
import warnings
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree

import nltk
import numpy as np
import pandas as pd
from sklearn.svm import SVC

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import dpk
from dpk import relations
from dpk import sklearn as learning
from dpk._cli import main
from support import chain, conllu, large, peak_megabytes, sentences
from workloads import KERNELS, best_seconds

DPK, SST = KERNELS["dpk"], KERNELS["sst"]
COUNTING = KERNELS | {
    "spectrum": dpk.SpectrumKernel(normalize=True),
    "route": dpk.RouteKernel(lam=0.4, normalize=True),
}
SHAPES = {
    "tiny": lambda n: [dpk.parse(f"(N w{i % 50})") for i in range(100 * n)],
    "typical": lambda n: sentences(100 * n, seed=7),
    "deep": lambda n: [chain(200 * n + i, "A{}").map_labels(lambda x: x[:3]) for i in range(6)],
    "wide": lambda n: [
        dpk.Tree("S", [t.children[0] for t in sentences(20 * n, i)]) for i in range(6)
    ],
    "large": lambda n: [large(3000 * n, 20, seed) for seed in range(2)],
}


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        if main(list(map(str, arguments))):
            raise ValueError


def as_element(tree):
    labels, parents = tree.to_arrays()
    nodes = [ElementTree.Element(label) for label in labels]
    for node, parent in enumerate(parents[1:], 1):
        nodes[parent].append(nodes[node])
    return nodes[0]


def as_conllu(tree):
    labels, parents = tree.to_arrays()
    return conllu(" ".join(labels), [parent + 1 for parent in parents]) + "\n"


def tree_jobs(X, folder):
    texts, arrays = [str(tree) for tree in X], [tree.to_arrays() for tree in X]
    yield "parse", lambda: [dpk.parse(text) for text in texts]
    yield "from_parents", lambda: [dpk.Tree.from_parents(*pair) for pair in arrays]
    yield "children and Tree", lambda: [dpk.Tree(t.label, t.children).leaves() for t in X]
    yield "pickle both ways", lambda: pickle.loads(pickle.dumps(X))
    for name in "__str__", "leaves", "cleaned", "without_words", "to_arrays", "word_nodes":
        yield name, lambda name=name: [getattr(tree, name)() for tree in X]
    yield "subtrees", lambda: [sum(1 for _ in tree.subtrees()) for tree in X]
    yield "map_labels", lambda: [tree.map_labels(str.lower) for tree in X]
    elements = list(map(as_element, X))
    yield "from_object", lambda: [dpk.from_object(x, children=iter, label=str) for x in elements]
    yield "as_tree, ElementTree", lambda: list(map(dpk.as_tree, elements))
    programs = cache(lambda: [ast.parse(f"f({'a + 1, ' * (tree.size // 7)})") for tree in X])
    yield "as_tree, ast", lambda: list(map(dpk.as_tree, programs()))
    files = {
        "brackets": "\n".join(texts),
        "csv": pd.DataFrame({"label": 1, "tree": texts}).to_csv(),
        "jsonl": pd.DataFrame({"label": 1, "tree": texts}).to_json(orient="records", lines=True),
        "conllu": "".join(map(as_conllu, X)),
        "svmlight": "".join(f"1 |BT| {text} |ET| 1:1\n" for text in texts),
        "kelp": "".join(f"a |BT:t| {text} |ET|\n" for text in texts),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
        yield f"read, {name}", partial(dpk.read, folder / name)
    for view in relations.path_enclosed_tree, relations.path_tree, relations.bag_trees:
        yield view.__name__, lambda f=view: [f(tree, (0, 1), (0, 1)) for tree in X]
    parses, raw = cache(lambda: dpk.read(folder / "conllu")), [" ".join(t.leaves()) for t in X]
    yield (
        "dependency_path",
        lambda: [relations.dependency_path(t, (0, 1), (1, 2)) for t in parses()],
    )
    yield "leaf_offsets", lambda: list(map(relations.leaf_offsets, X, raw))
    yield "leaf_ancestor", lambda: list(map(dpk.leaf_ancestor, X, X))
    yield "optional_children", lambda: dpk.optional_children(X)


def kernel_jobs(X, folder):
    """A name that ends in * makes a matrix."""
    texts, pairs = [str(tree) for tree in X], list(zip(X, X[::-1], strict=True))
    foreign = cache(lambda: [nltk.Tree.fromstring(text) for text in texts])
    for name, rows in {"Tree": lambda: X, "string": lambda: texts, "NLTK": foreign}.items():
        yield f"kernel, {name}", lambda r=rows: list(map(dpk.kernel, r(), r()[::-1]))
        yield f"gram, {name}*", lambda rows=rows: DPK.gram(rows())
    yield "gram, pandas*", lambda: DPK.gram(pd.Series(texts))
    rng = np.random.default_rng(0)
    table = {word: rng.normal(size=50) for word in sorted({w for t in X for w in t.leaves()})}
    yield "with_vectors", lambda: [tree.with_vectors(table) for tree in X]
    rows, kernels = [tree.with_vectors(table) for tree in X], dict(COUNTING)
    kernels |= {f"smoothed {x}": dpk.SmoothedKernel(KERNELS[x]) for x in ("dpk", "sst", "ptk")}
    kernels["grammar"] = dpk.GrammarDrivenKernel(dpk.optional_children(X), normalize=True)
    kernels["rbf"] = dpk.RBFKernel(DPK)
    for name, kernel in kernels.items():
        yield f"{name} paired", partial(kernel.paired, rows, rows[::-1])
        yield f"{name} gram*", partial(kernel.gram, rows)
    for combine in "mean", "match":
        documents = [X[i : i + 5] for i in range(0, len(X), 5)]
        yield (
            f"documents, {combine}*",
            partial(dpk.DocumentKernel(DPK, combine=combine).gram, documents),
        )
    yield "preference*", partial(dpk.PreferenceKernel(DPK).gram, pairs)
    yield "table", lambda: [DPK.table(a, b).shape for a, b in pairs if a.size < 10000]
    yield "fragments", lambda: [len(DPK.fragments(tree)) for tree in X]
    for name in "dpk", "sst", "ptk", "smoothed dpk":
        chosen = list(zip(rows, rows[::-1], strict=True))
        yield (
            f"explain, {name}",
            lambda k=kernels[name], p=chosen: [repr(dpk.explain(*x, k)) for x in p],
        )
    yield "matches", lambda: [dpk.explain(a, b).matches() for a, b in pairs]
    for weighting in None, "tfidf":
        index = cache(partial(dpk.Index, X, weighting=weighting))
        yield f"Index, {weighting}", index.__wrapped__
        yield f"Index.add, {weighting}", lambda i=index: i.__wrapped__().add(X)
        yield f"Index.search, {weighting}*", lambda i=index: i().search(X)
        yield f"Index.pairs, {weighting}*", lambda i=index: i().pairs(0.9)


def learning_jobs(X, folder):
    y = [i % 2 for i in range(len(X))]
    for name, kernel in COUNTING.items():
        yield f"FragmentVectorizer, {name}", partial(learning.FragmentVectorizer(kernel).fit, X)
    vectorizer = cache(lambda: learning.PathVectorizer().fit(X))
    yield "PathVectorizer.transform", lambda: vectorizer().transform(X)
    yield "get_feature_names_out", lambda: vectorizer().get_feature_names_out()
    yield "Nystroem", partial(learning.Nystroem(SST).fit_transform, X)
    yield "KernelTransformer*", partial(learning.KernelTransformer(DPK).fit_transform, X)
    yield "GaussianProcessKernel*", partial(learning.GaussianProcessKernel(DPK), X, None, True)
    yield "SVC.fit*", partial(SVC(kernel=DPK).fit, X, y)
    for solver, mark in {"exact": "*", "features": ""}.items():
        model, path = (
            cache(partial(learning.TreeClassifier(SST, solver=solver).fit, X, y)),
            folder / "m",
        )
        yield f"fit, {solver}{mark}", model.__wrapped__
        yield f"predict, {solver}{mark}", lambda m=model: m().predict(X)
        yield f"explain, {solver}", lambda m=model: [m().explain(tree) for tree in X]
        yield f"fragment_weights, {solver}", lambda m=model: m().fragment_weights()
        yield f"save and load, {solver}", lambda m=model, p=path: m().save(p) or m().load(p)


def command_jobs(X, folder):
    (path := folder / "trees").write_text("".join(f"{i % 2}\t{x}\n" for i, x in enumerate(X)))
    model = folder / "model"
    for name, arguments in {
        "compare": ["compare", path, path],
        "compare --explain": ["compare", path, path, "--explain"],
        "compare, leaf-ancestor": ["compare", path, path, "--score", "leaf-ancestor"],
        "gram -o K.npy*": ["gram", path, "-o", folder / "K.npy"],
        "gram as CSV*": ["gram", path, "--normalize"],
        "search*": ["search", path, path, "-k", 1],
        "pairs*": ["pairs", path],
        "train*": ["train", path, "-o", model],
        "predict*": ["predict", model, path],
        "predict --explain": ["predict", model, path, "--explain"],
    }.items():
        yield f"dpk {name}", partial(command, *arguments)


def measure(X, words):
    """Return each job's nanoseconds an item and its megabytes, or None for a refusal."""
    found, nodes = {}, sum(tree.size for tree in X)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for jobs in tree_jobs, kernel_jobs, learning_jobs, command_jobs:
            for name, call in jobs(X, Path(folder)):
                if words and not any(word in name for word in words):
                    continue
                Path("/proc/self/clear_refs").write_text("5")  # makes the peak the present size
                before, items = peak_megabytes(), len(X) ** 2 if name.endswith("*") else nodes
                try:
                    found[name] = best_seconds(call, 0.2) / items * 1e9, peak_megabytes() - before
                except (MemoryError, TypeError, ValueError):
                    found[name] = None
    return found


if __name__ == "__main__":
    table, words = {}, [word for word in sys.argv[1:] if word not in SHAPES]
    shapes = [word for word in sys.argv[1:] if word in SHAPES] or list(SHAPES)
    for shape in shapes:
        small, ten_times = (measure(SHAPES[shape](size), words) for size in (1, 10))
        for name, found in ten_times.items():
            is_done = found and small[name]
            cell = (
                f"{found[0]:,.0f} x{found[0] / small[name][0]:.1f} {found[1]:.0f}M"
                if is_done
                else "-"
            )
            table.setdefault(name, []).append(cell)
    for name, cells in {"": shapes, **table}.items():
        print(f"{name:30}", *(f"{cell:>24}" for cell in cells))
