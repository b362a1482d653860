"""Choose a kernel's settings on the training set, and then test it once."""

import time

import numpy as np
from joblib import parallel_config
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from dpk.sklearn import TreeClassifier

C = 10
HEADER = (
    "| Kernel | Settings | Cross-validated (%) | Test (%) | Matrix (s) |\n|---|---|--:|--:|--:|"
)


def print_row(name, candidates, train, labels, test, answers):
    """`candidates` maps a description of some settings to a kernel that has them."""
    found = {}
    for settings, kernel in candidates.items():
        started = time.perf_counter()
        matrix = kernel.gram(train)
        seconds = time.perf_counter() - started
        model = OneVsRestClassifier(SVC(kernel="precomputed", C=C), n_jobs=-1)
        with parallel_config(backend="threading"):
            folds = StratifiedKFold(3, shuffle=True, random_state=0)
            found[settings] = np.mean(cross_val_score(model, matrix, labels, cv=folds)), seconds
    settings = max(found, key=lambda settings: found[settings][0])
    accuracy = TreeClassifier(candidates[settings], C=C).fit(train, labels).score(test, answers)
    score, seconds = found[settings]
    print(
        f"| {name} | {settings} | {100 * score:.1f} | {100 * accuracy:.1f} | {seconds:.1f} |",
        flush=True,
    )
