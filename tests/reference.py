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


def spectrum(a, b, q):
    def arms(node, length):
        if length == 1:
            return [(node[0],)]
        return [(node[0], *arm) for child in node[1:] for arm in arms(child, length - 1)]

    def grams(tree):
        found = Counter(arm for node in nodes(tree) for arm in arms(node, q))
        for node, size in itertools.product(nodes(tree), range(1, q - 1)):
            for left, right in itertools.combinations(node[1:], 2):
                found.update(
                    itertools.product([node[0]], arms(left, size), arms(right, q - 1 - size))
                )
        return found

    others = grams(b)
    return sum(n * others[gram] for gram, n in grams(a).items())


def route(a, b, lam, by, max_length):
    def below(node):
        end = (node[0], *(child[0] for child in node[1:] if by == "production"))
        deeper = [((i, *way), x) for i, child in enumerate(node[1:]) for way, x in below(child)]
        return [((), end), *deeper]

    first, second = (Counter(r for node in nodes(t) for r in below(node)) for t in (a, b))
    longest = math.inf if max_length is None else max_length
    return sum(n * second[r] * lam ** len(r[0]) for r, n in first.items() if len(r[0]) <= longest)


def smoothed(kernel, s, a, b):
    """The recursions with a similarity s(x, y) of two nodes, by trying every subsequence."""
    lam = kernel.lam

    def paths(x, y):
        if is_word(x) or is_word(y):
            return 0
        below = (
            s(c, d) if is_word(c) and is_word(d) else paths(c, d) for c in x[1:] for d in y[1:]
        )
        return s(x, y) * (1 + lam * sum(below))

    def subsets(x, y):
        if is_word(x) or len(x) != len(y):
            return 0
        return (
            s(x, y)
            * lam
            * math.prod(s(c, d) + subsets(c, d) for c, d in zip(x[1:], y[1:], strict=True))
        )

    def partial(x, y):
        if is_word(x) or is_word(y) or not s(x, y):
            return s(x, y) * kernel.mu * lam**2 * kernel.terminal_factor
        below, total = [[partial(c, d) for d in y[1:]] for c in x[1:]], lam**2
        for n in range(1, min(len(x), len(y), (kernel.max_subsequence or 99) + 1)):
            for i, j in itertools.product(
                *(itertools.combinations(range(len(z) - 1), n) for z in (x, y))
            ):
                skipped = i[-1] - i[0] + j[-1] - j[0] + 2 - 2 * n
                total += lam**skipped * math.prod(below[p][q] for p, q in zip(i, j, strict=True))
        return s(x, y) * kernel.mu * total

    common = {dpk.DescendingPathKernel: paths, dpk.SubsetTreeKernel: subsets}.get(
        type(kernel), partial
    )
    pairs = list(itertools.product(nodes(a), nodes(b)))
    leaves = sum(s(x, y) for x, y in pairs if is_word(x) and is_word(y))
    return sum(common(*pair) for pair in pairs) + lam * leaves * getattr(kernel, "count_leaves", 0)


def grammar_driven(a, b, optional, classes, lam, optional_decay, class_decay):
    def vector(node):
        is_tag = not is_word(node) and all(map(is_word, node[1:]))
        mates = [tag for members in classes if node[0] in members for tag in members]
        return dict.fromkeys(mates if is_tag else (), class_decay) | {node[0]: 1}

    def alike(x, y):
        return sum(weight * vector(y).get(tag, 0) for tag, weight in vector(x).items())

    def variations(node):
        droppable = optional.get((node[0], tuple(child[0] for child in node[1:])), ())
        for count in range(len(droppable) + 1):
            for dropped in itertools.combinations(droppable, count):
                yield [c for i, c in enumerate(node[1:]) if i not in dropped], optional_decay**count

    def common(x, y):
        if is_word(x) or is_word(y):
            return 0
        return lam * alike(x, y) * sum(
            p * q * math.prod(alike(c, d) + common(c, d) for c, d in zip(xs, ys, strict=True))
            for xs, p in variations(x) for ys, q in variations(y) if len(xs) == len(ys)
        )  # fmt: skip

    return sum(common(x, y) for x in nodes(a) for y in nodes(b))


def value(kernel, a, b):
    """Compute by the textbook what a dpk kernel should give for two plain trees."""
    definition = {
        dpk.DescendingPathKernel: dpk_by_rules,
        dpk.SubsetTreeKernel: sst,
        dpk.SubtreeKernel: st,
        dpk.PartialTreeKernel: ptk,
        dpk.SpectrumKernel: spectrum,
        dpk.RouteKernel: route,
        dpk.GrammarDrivenKernel: grammar_driven,
    }[type(kernel)]
    params = kernel.get_params()
    if not params.pop("normalize"):
        return definition(a, b, **params)
    norm = math.sqrt(definition(a, a, **params) * definition(b, b, **params))
    return definition(a, b, **params) / norm if norm else 0
