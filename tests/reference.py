"""Slow textbook definitions that share no code with dpk.

A tree here is a tuple of a label and its children; a word has no children.
"""

import itertools
import math
from collections import Counter

import dpk


def plain(tree):
    return (tree.label, *map(plain, tree.children))


def built(tree):
    return dpk.Tree(tree[0], map(built, tree[1:]))


def nodes(tree):
    return [tree, *(node for child in tree[1:] for node in nodes(child))]


def is_word(node):
    return len(node) == 1


def common_paths(a, b, lam):
    """Rules 1-3 of the paper. Rule 2 is Rule 3 where two equal words count 1."""
    if a[0] != b[0] or is_word(a) != is_word(b):
        return 0
    return 1 + lam * sum(common_paths(x, y, lam) for x in a[1:] for y in b[1:])


def dpk_by_rules(a, b, lam=1.0):
    others = [node for node in nodes(b) if not is_word(node)]
    return sum(common_paths(x, y, lam) for x in nodes(a) if not is_word(x) for y in others)


def path_counts(tree):
    """Count paths as tuples of labels; one that ends in a word ends in a 1-tuple."""

    def starting_at(node):
        if is_word(node):
            return [(node,)]
        return [(node[0],)] + [(node[0], *path) for c in node[1:] for path in starting_at(c)]

    return Counter(path for node in nodes(tree) if not is_word(node) for path in starting_at(node))


def dpk_by_paths(a, b, lam=1.0):
    others = path_counts(b)
    return sum(n * others[path] * lam ** (len(path) - 1) for path, n in path_counts(a).items())


def _subset_trees(node):
    """List (fragment, productions) for the fragments rooted at a node."""
    if is_word(node):
        return []
    choices = [[((child[0],), 0), *_subset_trees(child)] for child in node[1:]]
    return [
        ((node[0], *(fragment for fragment, _ in chosen)), 1 + sum(n for _, n in chosen))
        for chosen in itertools.product(*choices)
    ]


def sst(a, b, lam, count_leaves=False):
    first, second = (Counter(f for node in nodes(t) for f in _subset_trees(node)) for t in (a, b))
    value = sum(n * second[entry] * lam ** entry[1] for entry, n in first.items())
    equal_words = sum(x == y for x in nodes(a) if is_word(x) for y in nodes(b))
    return value + lam * equal_words * count_leaves


def st(a, b, lam):
    return sum(
        lam ** sum(not is_word(node) for node in nodes(x))
        for x in nodes(a)
        for y in nodes(b)
        if x == y and not is_word(x)
    )


def _partial_trees(node, lam, cap):
    """List (fragment, lam ** children skipped, whether each of its leaves is a word)."""
    found = [((node[0],), 1, (is_word(node),))]
    below = [_partial_trees(child, lam, cap) for child in node[1:]]
    for length in range(1, min(len(below), cap or len(below)) + 1):
        for places in itertools.combinations(range(len(below)), length):
            skipped = places[-1] - places[0] + 1 - length
            for chosen in itertools.product(*(below[place] for place in places)):
                fragments, weights, words = zip(*chosen, strict=True)
                weight = lam**skipped * math.prod(weights)
                found.append(((node[0], *fragments), weight, sum(words, ())))
    return found


def ptk(a, b, lam, mu, terminal_factor=1.0, max_subsequence=None):
    first, second = {}, {}
    for tree, found in (a, first), (b, second):
        for node in nodes(tree):
            for fragment, weight, words in _partial_trees(node, lam, max_subsequence):
                found.setdefault(fragment, Counter())[words] += weight
    return sum(
        x * y * mu ** len(nodes(fragment)) * lam ** (2 * len(x_words))
        * terminal_factor ** sum(map(max, x_words, y_words))
        for fragment in first.keys() & second.keys()
        for x_words, x in first[fragment].items()
        for y_words, y in second[fragment].items()
    )  # fmt: skip


def value(kernel, a, b):
    """Compute by the textbook what a dpk kernel should give for two plain trees."""
    definition = {
        dpk.DescendingPathKernel: dpk_by_rules,
        dpk.SubsetTreeKernel: sst,
        dpk.SubtreeKernel: st,
        dpk.PartialTreeKernel: ptk,
    }[type(kernel)]
    params = kernel.get_params()
    if not params.pop("normalize"):
        return definition(a, b, **params)
    norm = math.sqrt(definition(a, a, **params) * definition(b, b, **params))
    return definition(a, b, **params) / norm if norm else 0
