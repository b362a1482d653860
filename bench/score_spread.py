"""What keeps DPK's scores from crowding together, and from following length."""

import ast
import copy
import random
import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import dpk
from dpk.sklearn import PathVectorizer
from support import find_corpus, sentences
from workloads import library_functions


def tf_idf(trees):
    counts = PathVectorizer(normalize=False).fit_transform(trees)
    features = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    return (features @ features.T).toarray()


def edited(function, rng):
    """Copy a function with one statement dropped and every variable renamed."""
    function = copy.deepcopy(function)
    del function.body[rng.randrange(len(function.body))]
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            node.id += "_"
    return function


METHODS = {
    **{f"lam {x}": lambda X, x=x: dpk.gram(X, lam=x, normalize=True) for x in (0.4, 1, 2)},
    "sublinear TF-IDF": tf_idf,
}

rng, gum = random.Random(0), find_corpus("gum")
text = (
    [t.cleaned() for p in sorted(gum.glob("*.ptb")) for t in dpk.read(p)]
    if gum
    else sentences(3000)
)
text = rng.sample(text, 3000)
functions = library_functions()
originals = rng.sample([i for i, f in enumerate(functions) if len(f.body) >= 4], 300)
code = [dpk.as_tree(f) for f in functions + [edited(functions[i], rng) for i in originals]]

print("| Method | Length against mean similarity | Pairs of functions above 0.8 | Copies found |")
for name, method in METHODS.items():
    correlation = np.corrcoef(method(text).mean(axis=1), [len(t.leaves()) for t in text])[0, 1]
    cells = []
    for trees in code, [tree.without_words() for tree in code]:
        K = method(trees)[:, : len(functions)]
        above = np.mean(K[np.tril_indices(len(functions), -1)] > 0.8)
        cells.append((above, np.mean(K[len(functions) :].argmax(axis=1) == originals)))
    (above, found), (bare_above, bare_found) = cells
    print(
        f"| {name} | {correlation:.2f} | {above:.2%} ({bare_above:.2%}) "
        f"| {found:.0%} ({bare_found:.0%}) |"
    )
print("In brackets: without words.")
