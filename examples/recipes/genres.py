"""Do two collections of documents differ in syntax? genres.py 'news/*.mrg' 'fiction/*.mrg'

Each file is a document. Sentences of one document are alike, so whole documents are permuted;
permuting sentences would find a difference between any two sets of documents.
"""

import glob
import sys

import numpy as np

import dpk

KERNEL = dpk.DocumentKernel(dpk.DescendingPathKernel(lam=0.4, normalize=True))


def compare(first, second, permutations=9999):
    """Return the squared distance between the collections' means, and its p-value."""
    K = KERNEL.gram([[tree.without_words() for tree in trees] for trees in first + second])
    weights = np.repeat([1 / len(first), -1 / len(second)], [len(first), len(second)])
    shuffled = np.random.default_rng(0).permuted(np.tile(weights, (permutations, 1)), axis=1)
    distance, by_chance = weights @ K @ weights, (shuffled @ K * shuffled).sum(axis=1)
    return distance, (1 + np.sum(by_chance >= distance - 1e-12)) / (1 + permutations)


def documents(pattern):
    paths = sorted(glob.glob(pattern)) or sys.exit(f"no file matches {pattern}")
    return [[tree.cleaned() for tree in dpk.read(path)] for path in paths]


if __name__ == "__main__":
    print("distance {:.4f}, p = {:.4f}".format(*compare(*map(documents, sys.argv[1:3]))))
