"""How far the features, kept to each size, are from the exact kernel of two different trees."""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from dpk.sklearn import FragmentVectorizer
from workloads import KERNELS, treebank_sentences

trees = treebank_sentences(1000)[:1000]
pairs = np.tril_indices(len(trees), -1)
print("| Kernel | `max_size` | Features a tree | Mean error (%) |\n|---|--:|--:|--:|")
for name, sizes in {"sst": (2, 3, 4), "ptk": (3, 4, 5)}.items():
    exact = KERNELS[name].gram(trees)[pairs]
    for size in sizes:
        rows = FragmentVectorizer(KERNELS[name], max_size=size).fit_transform(trees)
        error = np.abs((rows @ rows.T).toarray()[pairs] - exact).mean() / exact.mean()
        print(f"| {name.upper()} | {size} | {rows.nnz / len(trees):.0f} | {100 * error:.2g} |")
