"""The code on the page for those who migrate gives the other programs' values."""

import itertools
import json
import re

import numpy as np
import pytest

import dpk
from support import ROOT

PEERS = json.loads((ROOT / "tests/data/smoothed12.json").read_text())
PAGE = {"dpk": dpk}
for code in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/migrating.md").read_text("utf-8")):
    exec(code, PAGE)


def test_sptk_gives_kelps_matrix():
    trees = [dpk.parse(re.sub(r"[^\s()]+::", r"LEX##\g<0>", text)) for text in PEERS["trees"]]
    K = PAGE["sptk"].gram([PAGE["with_kelp_vectors"](tree, PEERS["vectors"]) for tree in trees])
    np.testing.assert_allclose(K, PEERS["cases"]["kelp_default"]["matrix"], rtol=2e-5)


def test_csptk_gives_kelps_matrix():
    """The values are from KeLP's CompositionalNodeSimilaritySum. There is no vector for gnu."""
    shape = "(COMP##root<*::*,{0}> (COMP##nsubj<{0},{1}> POS##NN LEX##{1}) LEX##{0})"
    words = ["chase::v cat::n", "follow::v dog::n", "sleep::v big::j", "chase::v gnu::n"]
    trees = [dpk.parse(shape.format(*pair.split())) for pair in words]
    expected = [
        [0.4481649, 0.2333202, 0.0640000, 0.3079214],
        [0.2333202, 0.4481649, 0.0640000, 0.2090772],
        [0.0640000, 0.0640000, 0.4481649, 0.0640000],
        [0.3079214, 0.2090772, 0.0640000, 0.4481649],
    ]
    K = PAGE["sptk"].gram([PAGE["with_kelp_vectors"](tree, PEERS["vectors"]) for tree in trees])
    np.testing.assert_allclose(K, expected, rtol=2e-6)


def test_a_tree_of_unknown_words_equals_itself():
    tree = PAGE["with_kelp_vectors"](dpk.parse("(LEX##gnu::n POS##NN)"), PEERS["vectors"])
    assert PAGE["sptk"](tree, tree) == pytest.approx(dpk.PartialTreeKernel()(tree, tree))


@pytest.mark.parametrize(("lam", "factor", "longest"), [(0.75, 1, 4), (0.4, 1 / 0.4**2, 5)])
def test_the_sequence_kernel_counts_gapped_subsequences(lam, factor, longest):
    a, b = list("abcabcd"), list("acbabdc")
    expected = sum(
        (lam**2 * factor) ** n * lam ** (i[-1] - i[0] + j[-1] - j[0] + 2 - 2 * n)
        for n in range(1, longest + 1)
        for i in itertools.combinations(range(len(a)), n)
        for j in itertools.combinations(range(len(b)), n)
        if [a[x] for x in i] == [b[x] for x in j]
    )
    assert PAGE["sequence_kernel"](a, b, lam, factor, longest) == pytest.approx(expected, rel=1e-12)
