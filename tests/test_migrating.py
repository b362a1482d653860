"""The code on the page for those who migrate gives the other programs' values."""

import itertools
import json
import re

import numpy as np
import pytest

import dpk
import reference
from support import ROOT

PEERS = json.loads((ROOT / "tests/data/smoothed12.json").read_text())
PAGE = {"dpk": dpk}
for code in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/migrating.md").read_text("utf-8")):
    exec(code, PAGE)


def test_sptk_gives_kelps_matrix():
    trees = [dpk.parse(re.sub(r"[^\s()]+::", r"LEX##\g<0>", text)) for text in PEERS["trees"]]
    K = PAGE["sptk"].gram([PAGE["with_kelp_vectors"](tree, PEERS["vectors"]) for tree in trees])
    np.testing.assert_allclose(K, PEERS["cases"]["kelp_default"]["matrix"], rtol=2e-5)


def test_csptk_compares_the_sums_of_head_and_modifier():
    shape = "(COMP##root<*::*,{0}> (COMP##nsubj<{0},{1}> POS##NN LEX##{1}) LEX##{0})"
    words = [("chase::v", "cat::n"), ("follow::v", "dog::n"), ("sleep::v", "big::j")]
    trees = [dpk.parse(shape.format(*pair)) for pair in words]

    def similarity(x, y):
        parts = [re.findall(r"(\w+|\*)::(.)", node[0]) for node in (x, y)]
        if x[0] == y[0] or not parts[0] or [p[1] for p in parts[0]] != [p[1] for p in parts[1]]:
            return float(x[0] == y[0])
        u, v = (sum(np.array(PEERS["vectors"].get("::".join(p), 0)) for p in own) for own in parts)
        return max(u @ v / np.sqrt((u @ u) * (v @ v)), 0)

    plain, inner = list(map(reference.plain, trees)), PAGE["sptk"].kernel
    expected = [[reference.smoothed(inner, similarity, a, b) for b in plain] for a in plain]
    K = PAGE["sptk"].gram([PAGE["with_kelp_vectors"](tree, PEERS["vectors"]) for tree in trees])
    np.testing.assert_allclose(K, expected, rtol=1e-12)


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
