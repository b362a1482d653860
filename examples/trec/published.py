"""Question classification as KeLP does it: published.py TRAIN TEST [--view grct] [--kernel PTK]

The files may be in any labelled format. The settings are those of KeLP's published experiment.
"""

import argparse
import time

import numpy as np
from sklearn.svm import SVC, LinearSVC

import dpk
from dpk.sklearn import KernelTransformer, PathVectorizer

KERNELS = {
    "DPK": dpk.DescendingPathKernel(lam=0.4, normalize=True),
    "SST": dpk.SubsetTreeKernel(count_leaves=True, normalize=True),
    "ST": dpk.SubtreeKernel(normalize=True),
    "PTK": dpk.PartialTreeKernel(terminal_factor=5, normalize=True),
}


def load(path, view):
    examples, labels = dpk.read_examples(path)
    view = view or next(name for name, x in examples[0].items() if isinstance(x, dpk.Tree))
    return [example[view] for example in examples], np.array(labels)


def predict(train, labels, test, C, is_linear):
    """One against the rest, with each class weighted by negatives over positives."""
    classes, scores = np.unique(labels), []
    for name in classes:
        positive = labels == name
        options = {"C": C, "class_weight": {True: (~positive).sum() / positive.sum(), False: 1}}
        if is_linear:
            model = LinearSVC(max_iter=10000, random_state=0, **options)
        else:
            model = SVC(kernel="precomputed", **options)
        scores.append(model.fit(train, positive).decision_function(test))
    return classes[np.argmax(scores, axis=0)]


def main():
    transformers = {name: KernelTransformer(kernel) for name, kernel in KERNELS.items()}
    transformers["paths"] = PathVectorizer(lam=0.4)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--view", help="default: the first tree of a row")
    parser.add_argument("--kernel", nargs="+", choices=transformers, default=list(transformers))
    parser.add_argument("-C", nargs="+", type=float, default=[3, 10])
    arguments = parser.parse_args()

    train, labels = load(arguments.train, arguments.view)
    test, answers = load(arguments.test, arguments.view)
    for name in arguments.kernel:
        started = time.perf_counter()
        # Each matrix is computed once, and serves every class and every C.
        fitted, new = transformers[name].fit_transform(train), transformers[name].transform(test)
        cells = [
            f"C={C:g}: {np.mean(predict(fitted, labels, new, C, name == 'paths') == answers):.1%}"
            for C in arguments.C
        ]
        print(f"{name:6}", *cells, f"({time.perf_counter() - started:.1f} s)", sep="  ")


if __name__ == "__main__":
    main()
