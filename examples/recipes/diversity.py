"""The syntactic diversity of each file, in linear time: diversity.py FILE..."""

import sys

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline

import dpk
from dpk.sklearn import PathVectorizer


def weighted_paths(trees):
    """Return unit rows of paths under sublinear TF-IDF.

    Plain DPK is dominated by the short paths that every long tree has many of.
    """
    steps = PathVectorizer(normalize=False), TfidfTransformer(sublinear_tf=True)
    return make_pipeline(*steps).fit_transform(trees)


def diversity(rows):
    """Return 1 minus the mean similarity of two different rows."""
    n, sums = rows.shape[0], np.bincount(rows.indices, rows.data)
    # The squared column sums add up every pair of rows, each row with itself included.
    return 1 - (sums @ sums - rows.data @ rows.data) / (n * (n - 1)) if n > 1 else np.nan


if __name__ == "__main__":
    files = {path: [t.cleaned().without_words() for t in dpk.read(path)] for path in sys.argv[1:]}
    # One weighting for all files, so that their figures can be compared.
    rows, start = weighted_paths([tree for trees in files.values() for tree in trees]), 0
    for path, trees in files.items():
        print(f"{diversity(rows[start : start + len(trees)]):.3f}  {path}")
        start += len(trees)
