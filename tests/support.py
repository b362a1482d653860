"""Trees and helpers that tests and benchmarks share."""

import itertools
import os
import random
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import pytest

import dpk

ROOT = Path(__file__).resolve().parents[1]
OWL, ELK = "(NP (DT a) (NN owl))", "(NP (DT a) (NN elk))"
KERNEL_CLASSES = [
    dpk.DescendingPathKernel,
    dpk.SubsetTreeKernel,
    dpk.SubtreeKernel,
    dpk.PartialTreeKernel,
]
VARIANTS = [
    (dpk.DescendingPathKernel, {"lam": 0.7}),
    (dpk.DescendingPathKernel, {"lam": 1.5}),
    (dpk.SubsetTreeKernel, {"lam": 0.7}),
    (dpk.SubsetTreeKernel, {"lam": 0.3, "count_leaves": True}),
    (dpk.SubtreeKernel, {"lam": 0.7}),
    (dpk.PartialTreeKernel, {"lam": 0.7, "mu": 0.3}),
    (dpk.PartialTreeKernel, {"lam": 1.2, "mu": 0.6, "terminal_factor": 0.5}),
    (dpk.PartialTreeKernel, {"lam": 0.6, "mu": 0.9, "max_subsequence": 2}),
    (dpk.PartialTreeKernel, {"lam": 0.6, "mu": 0.9, "max_subsequence": 3}),
    (dpk.SpectrumKernel, {"q": 3}),
    (dpk.SpectrumKernel, {"q": 4}),
    (dpk.RouteKernel, {"lam": 0.7}),
    (dpk.RouteKernel, {"lam": 1.5, "by": "production", "max_length": 2}),
]
every_class = pytest.mark.parametrize("kernel_class", KERNEL_CLASSES)
every_kernel = pytest.mark.parametrize(
    "kernel",
    [cls(**params, normalize=flag) for cls, params in VARIANTS for flag in (False, True)],
    ids=repr,
)

_GRAMMAR = {
    "S": ["NP VP", "NP VP .", "PP , NP VP .", "S CC S", "ADVP NP VP", "VP"],
    "NP": ["DT NN", "DT JJ NN", "PRP", "NNP NNP", "NP PP", "NNS", "NP , NP", "NP SBAR"],
    "VP": ["VBZ NP", "VBD NP PP", "MD VP", "VB", "TO VP", "VBD SBAR", "VBZ ADVP PP"],
    "PP": ["IN NP"],
    "SBAR": ["IN S", "WDT VP"],
    "ADVP": ["RB", "RB RB"],
}


def sentences(count, seed=0):
    """Generate trees with the size and the long-tailed vocabulary of a treebank's."""
    rng = random.Random(seed)

    def expand(label, depth):
        if label not in _GRAMMAR:
            return f"({label} {label.lower()}{int(rng.paretovariate(0.45)) if label[1:] else ''})"
        rule = _GRAMMAR[label][0] if depth > 7 else rng.choice(_GRAMMAR[label])
        return f"({label} {' '.join(expand(child, depth + 1) for child in rule.split())})"

    return [dpk.parse(expand("S", 0)) for _ in range(count)]


def wide(count, child="(N a)"):
    return dpk.parse(f"(S {child * count})")


def chain(depth, label="A"):
    return dpk.parse("".join(f"({label.format(i)} " for i in range(depth)) + "w" + ")" * depth)


def large(size, depth, seed=0):
    """Generate about `size` nodes: sentences hung along a spine of this depth."""
    trees = sentences(size // 20, seed)
    ends = np.searchsorted(np.cumsum([t.size for t in trees]), np.linspace(0, size, depth + 1))
    parts = (" ".join(map(str, trees[a:b])) for a, b in itertools.pairwise(ends))
    return dpk.parse("".join(f"(S {part} " for part in parts) + "w" + ")" * depth)


def words_of(tree):
    labels = tree.to_arrays()[0]
    return [labels[node] for node in tree.word_nodes()]


def conllu(words, heads, tag="X"):
    """Return a sentence whose relations are named after their words."""
    rows = zip(words.split(), heads, strict=True)
    return "".join(
        f"{i}\t{w}\t{w}\t{tag}\t_\t_\t{h}\tof-{w}\t_\t_\n" for i, (w, h) in enumerate(rows, 1)
    )


def pairwise(kernel, X, Y):
    return np.array([[kernel(x, y) for y in Y] for x in X]).reshape(len(X), len(Y))


def assert_close(actual, expected, tolerance=1e-12):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=0)


def find_corpus(name):
    """Return a path under DPK_DATA, the folder of public corpora, or None."""
    path = Path(os.environ.get("DPK_DATA", "unset"), name)
    return path if path.exists() else None


def corpus(name):
    return find_corpus(name) or pytest.skip(f"needs {name} in the folder that DPK_DATA names")


def peak_megabytes():
    """Return this process's peak memory. getrusage would give its parent's, if that was more."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1.024e-3


def python_command(code):
    # -P keeps the unbuilt source in the current folder from hiding an installed wheel.
    setup = f"import sys; sys.path.append({str(ROOT / 'tests')!r}); import dpk\n"
    return [sys.executable, "-P", "-c", setup + textwrap.dedent(code)]


def run_python(code, *arguments):
    """Run code in a new process, and return what it prints."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*python_command(code), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
