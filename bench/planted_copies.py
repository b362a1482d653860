"""How well weighted paths, and TF-IDF on tokens, find copies planted among real functions.

Half of the standard library's modules choose each method's threshold, and the other half test it.
Precision counts only pairs with a planted copy in them, since the library has copies of its own.
"""

import ast
import copy
import random
import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import dpk
from workloads import library_functions

THRESHOLDS = np.arange(0.2, 0.95, 0.1).round(1)
COPIES = 100  # of each kind


def renamed(function, rng):
    nodes = list(ast.walk(function))
    own = {n.arg for n in nodes if isinstance(n, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in nodes:
        for field in "id", "arg":
            if getattr(node, field, None) in own - {"self"}:
                setattr(node, field, f"{getattr(node, field)}_copy")
    function.name += "_copy"


def dropped(function, rng):
    del function.body[rng.randrange(len(function.body))]


def reordered(function, rng):
    rng.shuffle(function.body)


def by_paths(functions):
    return dpk.Index(functions, weighting="tfidf").pairs(THRESHOLDS[0])


def by_tokens(functions):
    vectorizer = TfidfVectorizer(token_pattern=r"\w+|\S", lowercase=False, sublinear_tf=True)
    rows = vectorizer.fit_transform(map(ast.unparse, functions))
    scores = np.triu((rows @ rows.T).toarray(), 1)
    return *np.nonzero(scores >= THRESHOLDS[0]), scores[scores >= THRESHOLDS[0]]


def measure(functions, method):
    """Return, for each threshold, the precision and each kind of copy's recall."""
    rng, copies = random.Random(0), []
    originals = rng.sample([i for i, f in enumerate(functions) if len(f.body) >= 4], 3 * COPIES)
    for number, original in enumerate(originals):
        copies.append(copy.deepcopy(functions[original]))
        (renamed, dropped, reordered)[number // COPIES](copies[-1], rng)
    first, second, scores = method(functions + copies)
    found = {}
    for threshold in THRESHOLDS:
        kept = (second >= len(functions)) & (scores >= threshold)
        numbers = second[kept] - len(functions)
        right = numbers[np.take(originals, numbers) == first[kept]]
        found[threshold] = (
            len(right) / kept.sum(),
            np.bincount(right // COPIES, minlength=3) / COPIES,
        )
    return found


functions = [f for f in library_functions() if dpk.as_tree(f).size >= 40]
tuning, testing = functions[: len(functions) // 2], functions[len(functions) // 2 :]
print("| Method | Threshold | Precision | Recall: renamed | Statement dropped | Reordered |")
for name, method in {"Weighted paths": by_paths, "Token TF-IDF": by_tokens}.items():
    tuned = measure(tuning, method)
    best = max(tuned, key=lambda x: 1 / (1 / tuned[x][0] + 1 / tuned[x][1].mean()))
    precision, recalls = measure(testing, method)[best]
    print(f"| {name} | {best} | {precision:.0%} |", " | ".join(f"{x:.0%}" for x in recalls), "|")
