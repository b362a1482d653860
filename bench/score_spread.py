"""What keeps DPK's scores from crowding together, and from following length."""

import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import dpk
from dpk.sklearn import PathVectorizer
from workloads import library_functions, treebank_sentences


def tf_idf(trees):
    counts = PathVectorizer(normalize=False).fit_transform(trees)
    features = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    return (features @ features.T).toarray()


METHODS = {
    **{f"lam {x}": lambda X, x=x: dpk.gram(X, lam=x, normalize=True) for x in (0.4, 1, 2)},
    "sublinear TF-IDF": tf_idf,
}

text = [tree.cleaned() for tree in treebank_sentences(3000)[:3000]]
code = list(map(dpk.as_tree, library_functions()))

print("| Method | Correlation of length with mean similarity | Pairs of functions above 0.8 (%) |")
for name, method in METHODS.items():
    correlation = np.corrcoef(method(text).mean(axis=1), [len(t.leaves()) for t in text])[0, 1]
    above = np.mean(method(code)[np.tril_indices(len(code), -1)] > 0.8)
    print(f"| {name} | {correlation:.2f} | {100 * above:.2f} |")
