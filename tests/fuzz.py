"""Mutation fuzzing of every parser and of the loading of pickles.

``python tests/fuzz.py SECONDS`` runs it for longer; build with DPK_CHECKED=1 first.
"""

import io
import pickle
import random
import sys
import time
import warnings

import numpy as np

import dpk
from dpk._trees.tree import restore_tree
from dpk._uses.features import make_space
from support import KERNEL_CLASSES, OWL, sentences

_WORD = "{}\ta\tb\tN\tn\t_\t{}\tdep\t_\t_\n"
_TEXTS = {
    "brackets": f'# c\n( (S {OWL}\n ( ) b) )\n<s>(())</s>\nx\t{OWL}\ttext\t"(A b)"\ny\t\n',
    "table": f'id,label,text,tree\n1,a,"b,\n""c",{OWL}\n2,b,,"(A (, ,))"\n3,c,( a b ),\n',
    "jsonl": f'{{"y": 1, "t": "{OWL}", "f": {{"a": 1}}}}\n{{"t": null, "y": "b"}}\n',
    "conllu": "# c\n" + "".join(map(_WORD.format, ["1-2", 1, 2, 3, 3.1, 1], "_202_0")),
    "svmlight": f"1 |BT| {OWL} |BT| |ET| 1:0.5 |BV| 2:1 |EV| # c\n-1 |BT| (A b) |ET|\n",
    "kelp": f"A |BT:t| {OWL} |ET| |BV:v| a:1 |EV| |BDV| 1 2 |EDV| |BS:s| x |ES|\n"
    "B |<| |BT:t| (LEX##a(b)) |ET| |,| |BT:t| (c(d(LEX##a))) |ET| |>|\n",
}
_PIECES = [bytes([byte]) for byte in b'((()))  \t\t\n\n\r|:#<>",;{-.019_\0\xff']
_PIECES += [piece.encode() for piece in ["()", "( )", "|BT|", "|ET|", "é", "²", "\ufeff", "x" * 20]]
_KERNELS = [cls(normalize=True) for cls in KERNEL_CLASSES]
_KERNELS.append(dpk.PartialTreeKernel(max_subsequence=2, lam=1e60, normalize=True))
_TREES = sentences(8)
_VALUES = [-2, -1, 0, 1, 2, 3, 5, 2**31, 2**70, None, 1.0, "", "a", b"a", [], True]


def _mutated(rng, sequence, pieces):
    for _ in range(rng.randint(1, 5)):
        at, other = rng.randint(0, len(sequence)), rng.randint(0, len(sequence))
        new = rng.choice([rng.choice(pieces), sequence[:0], sequence[other : other + 12]])
        sequence = sequence[:at] + new + sequence[at + rng.choice([0, 1, len(new), 9]) :]
    return sequence


def _exercise(rng, trees):
    for tree in trees:
        assert pickle.loads(pickle.dumps(tree)) == tree
        assert tree.cleaned().size <= tree.without_words().size == tree.size
        assert sum(child.size for child in tree.children) == max(tree.size - 1, 0)
    kernel, trees = rng.choice(_KERNELS), trees + _TREES[:6]
    scores, indices = dpk.Index(trees, kernel).search(trees[:1], len(trees))
    expected = [kernel(trees[0], trees[index]) for index in indices[0]]
    np.testing.assert_allclose(scores[0], expected, rtol=1e-12, atol=1e-300)


def _read(rng):
    format = rng.choice(list(_TEXTS))
    data = _mutated(rng, _TEXTS[format].encode(), _PIECES)
    if rng.random() < 0.2:
        return [x for row in dpk.read_examples(io.BytesIO(data))[0] for x in row.values()]
    return dpk.read(io.BytesIO(data), format=rng.choice([format, None]))


def _parse(rng):
    tree = dpk.parse(_mutated(rng, str(rng.choice(_TREES)).encode(), _PIECES).decode("latin-1"))
    assert dpk.parse(str(tree)) == tree
    return [tree]


def _load(rng):
    # The state is mutated, not the pickle's bytes, which could name any function to call.
    labels, parents = rng.choice(_TREES).to_arrays()
    for _ in range(rng.randint(1, 2)):
        rng.choice([labels, parents, parents])[rng.randrange(len(labels))] = rng.choice(_VALUES)
    return [restore_tree(1, labels[: rng.choice([None, None, 3])], parents)]


def _load_vocabulary(rng):
    space = make_space(kernel := rng.choice(_KERNELS[:4]))
    space.rows(_TREES[:2], adds=True)
    labels, *arrays = space.stored()
    array = rng.choice(arrays)
    array[rng.randrange(len(array))] = rng.choice([0, 1, 2, 3, 4, 5, 6, 7, 255])
    space = make_space(kernel, (labels, *(a[: rng.choice([None] * 9 + [0, 9])] for a in arrays)))
    space.rows(_TREES)
    return []


def fuzz(seed, rounds):
    """Return how many inputs were accepted. The rest must raise a clear exception."""
    rng, accepted = random.Random(seed), 0
    for _ in range(rounds):
        target = rng.choice([_read, _read, _read, _read, _parse, _parse, _load, _load_vocabulary])
        clear = dpk.ParseError if target in (_read, _parse) else (ValueError, TypeError)
        try:
            with warnings.catch_warnings(action="ignore"):
                found = target(rng)
        except clear:
            continue
        _exercise(rng, [tree for tree in found if isinstance(tree, dpk.Tree)])
        accepted += 1
    return accepted


if __name__ == "__main__":
    deadline, seed, accepted = time.monotonic() + float(sys.argv[1]), 0, 0
    while time.monotonic() < deadline:
        seed += 1
        accepted += fuzz(seed, 1000)
    print(f"{seed * 1000:,} inputs, {accepted:,} accepted, no fault")
