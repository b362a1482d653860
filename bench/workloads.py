"""Kernels and corpora that several benchmarks use."""

import ast
import random
import sysconfig
import time
from functools import cache
from pathlib import Path

import pytest

import dpk
from dpk._trees.tree import from_pre_order
from support import find_corpus, sentences

KERNELS = {
    "dpk": dpk.DescendingPathKernel(lam=0.4, normalize=True),
    "sst": dpk.SubsetTreeKernel(normalize=True),
    "st": dpk.SubtreeKernel(normalize=True),
    "ptk": dpk.PartialTreeKernel(normalize=True),
}
each_kernel = pytest.mark.parametrize("name", KERNELS)


def triangle(n):
    return n * (n + 1) // 2


def seconds(call):
    """Return the time that a call takes, and its result."""
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def best_seconds(call, enough=0.3):
    times = [seconds(call)[0]]
    while len(times) < 20 and sum(times) < enough:
        times.append(seconds(call)[0])
    return min(times)


def nested_loop(kernel, trees):
    for row, a in enumerate(trees, 1):
        for b in trees[:row]:
            kernel(a, b)


def treebank_sentences(generated):
    """Return GUM's trees, shuffled and cleaned; or, without that corpus, so many generated ones."""
    folder = find_corpus("gum")
    if folder is None:
        return sentences(generated)
    trees = [tree for path in sorted(folder.glob("*.ptb")) for tree in dpk.read(path)]
    random.Random(0).shuffle(trees)
    return [dpk.Tree("ROOT", [tree.cleaned()]) for tree in trees]


@cache
def library_modules():
    """Return the top-level modules of Python's standard library, parsed."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [ast.parse(path.read_bytes()) for path in paths]


def library_functions():
    nodes = (node for module in library_modules() for node in ast.walk(module))
    return [node for node in nodes if isinstance(node, ast.FunctionDef)]


def recombined(trees, count, rng):
    """Make many different sentences from few, by swapping subtrees of equal label."""
    flat, donors = [tree.to_arrays() for tree in trees], {}
    ends = []
    for number, (labels, parents) in enumerate(flat):
        ends.append(list(range(1, len(labels) + 1)))
        for node in range(len(labels) - 1, 0, -1):
            ends[-1][parents[node]] = max(ends[-1][parents[node]], ends[-1][node])
            if ends[-1][node] > node + 1:
                donors.setdefault(labels[node], []).append((number, node))
    result = []
    while len(result) < count:
        host = rng.randrange(len(flat))
        at = rng.randrange(len(ends[host]))
        if at == 0 or ends[host][at] == at + 1:
            continue
        donor, start = rng.choice(donors[flat[host][0][at]])
        (labels, parents), (new_labels, new_parents) = flat[host], flat[donor]
        end, stop = ends[host][at], ends[donor][start]
        shift = (stop - start) - (end - at)
        result.append(
            from_pre_order(
                labels[:at] + new_labels[start:stop] + labels[end:],
                parents[: at + 1]
                + [parent - start + at for parent in new_parents[start + 1 : stop]]
                + [parent + shift * (parent >= end) for parent in parents[end:]],
            )
        )
    return result
