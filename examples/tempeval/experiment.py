"""Table 2 of Lin et al. (2014) for any binary relation: tune, test and report each system."""

import time
from typing import NamedTuple

import numpy as np
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV, GroupKFold, ParameterGrid
from sklearn.svm import SVC
from tqdm import tqdm

import dpk
from dpk.relations import bag_trees, path_enclosed_tree, path_tree

ALL_VIEWS = ("pet", "bow", "bop", "pt")


def _normalized(kernel_class):
    return lambda lam, train: kernel_class(lam=lam, normalize=True)


def _spectrum(lam, train):
    """It has no decay, so the grid's two values choose between two lengths."""
    return dpk.SpectrumKernel(q=2 if lam < 0.5 else 3, normalize=True)


def _grammar_driven(lam, train):
    grammar = dpk.optional_children(instance["pet"] for instance in train.instances)
    return dpk.GrammarDrivenKernel(grammar, lam=lam, normalize=True)


def _smoothed(lam, train):
    return dpk.SmoothedKernel(DPK(lam, train))


DPK, SST, ST, PTK, ROUTE = map(
    _normalized,
    [
        *(dpk.DescendingPathKernel, dpk.SubsetTreeKernel, dpk.SubtreeKernel),
        *(dpk.PartialTreeKernel, dpk.RouteKernel),
    ],
)
SYSTEMS = [
    ("FF", "-", {}),
    ("FF+PET", "DPK", {"pet": DPK}),
    ("FF+PET", "SST", {"pet": SST}),
    ("FF+PET", "ST", {"pet": ST}),
    ("FF+PET", "PTK", {"pet": PTK}),
    ("FF+PET", "Spectrum", {"pet": _spectrum}),
    ("FF+PET", "Route", {"pet": ROUTE}),
    ("FF+PET", "Grammar-driven", {"pet": _grammar_driven}),
    ("FF+BT+PET+PT", "DPK", dict.fromkeys(ALL_VIEWS, DPK)),
    ("FF+BT+PET+PT", "SST", dict.fromkeys(ALL_VIEWS, SST)),
    ("FF+BT+PET+PT", "DPK on PET, else SST", {**dict.fromkeys(ALL_VIEWS, SST), "pet": DPK}),
]
# For instances whose trees have vectors, and that have a dependency path as "dep".
SPACY_SYSTEMS = [
    ("FF+PET", "Smoothed DPK", {"pet": _smoothed}),
    ("FF+DEP", "DPK", {"dep": DPK}),
]
KERNEL_GRID = {"lam": [0.4, 0.8], "tau": [4, 32, 256]}
C_GRID = [0.01, 0.03, 0.1, 0.3]
FOLDS = 3


class Data(NamedTuple):
    instances: list  # from make_instance
    labels: list  # True where the relation holds
    documents: list  # a name for each instance's document


def make_instance(tree, span1, span2, labels, features):
    """Return the paper's views of two spans of a sentence, with their flat features."""
    bow, bop = bag_trees(tree, span1, span2, labels)
    pet, pt = (view(tree, span1, span2, labels) for view in (path_enclosed_tree, path_tree))
    return {"pet": pet, "pt": pt, "bow": bow, "bop": bop, "flat": features}


def _kernel(classes, train, lam=None, tau=1):
    trees = {view: kind(lam, train) for view, kind in classes.items()}
    return dpk.CompositeKernel({**trees, "flat": dpk.FeatureKernel()}, tau=tau)


def _tune(classes, settings, train, progress):
    """Return the best kernel, its SVM and its settings, judged on the training set alone."""
    best_score, best = -1, None
    for setting in settings:
        kernel = _kernel(classes, train, **setting)
        svm = SVC(kernel="precomputed", class_weight="balanced")
        search = GridSearchCV(svm, {"C": C_GRID}, scoring="f1", cv=GroupKFold(FOLDS), n_jobs=-1)
        # One matrix serves every C and every fold, and threads share it without a copy.
        with parallel_config(backend="threading"):
            search.fit(kernel.gram(train.instances), train.labels, groups=train.documents)
        if search.best_score_ > best_score:
            best_score = search.best_score_
            best = kernel, search.best_estimator_, {**setting, **search.best_params_}
        progress.update()
    return best_score, *best


def _scores(correct, predicted, true):
    precision, recall = correct / np.maximum(predicted, 1), correct / np.maximum(true, 1)
    return precision, recall, 2 * correct / np.maximum(predicted + true, 1)


def _evaluate(predicted, test, samples=2000):
    """Return precision, recall, F, and F's 95% bootstrap interval over documents."""
    true, (_, documents) = np.array(test.labels), np.unique(test.documents, return_inverse=True)
    counts = np.array([np.bincount(documents, x) for x in (predicted & true, predicted, true)])
    draws = np.random.default_rng(0).integers(counts.shape[1], size=(samples, counts.shape[1]))
    resampled = _scores(*counts[:, draws].sum(axis=2))[2]
    return *_scores(*counts.sum(axis=1)), *np.percentile(resampled, [2.5, 97.5])


def print_table(train, test, systems=SYSTEMS):
    grids = [ParameterGrid(KERNEL_GRID if classes else {}) for _, _, classes in systems]
    print(
        "| Features | Tree kernel | P | R | F | 95% interval | Training F | Settings | Matrix (s) |"
    )
    print("|---|---|--:|--:|--:|---|--:|---|--:|")
    with tqdm(total=sum(map(len, grids)), unit=" matrices") as progress:
        for (features, name, classes), grid in zip(systems, grids, strict=True):
            score, kernel, svm, settings = _tune(classes, grid, train, progress)
            predicted = svm.predict(kernel.gram(test.instances, train.instances))
            started = time.perf_counter()
            kernel.gram(train.instances)
            seconds = time.perf_counter() - started
            p, r, f, low, high = _evaluate(predicted, test)
            chosen = ", ".join(f"{key} {value}" for key, value in settings.items())
            progress.write(
                f"| {features} | {name} | {p:.3f} | {r:.3f} | {f:.3f} | {low:.2f} to {high:.2f} "
                f"| {score:.3f} | {chosen} | {seconds:.1f} |"
            )
