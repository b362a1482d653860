"""One pair at a time: published values, the peers' values and the textbook definitions."""

import itertools
import json
import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpk
import reference
from reference import built
from strategies import plain_trees, trees
from support import (
    ELK,
    KERNEL_CLASSES,
    OWL,
    ROOT,
    assert_close,
    chain,
    corpus,
    every_class,
    every_kernel,
    pairwise,
    sentences,
    wide,
)

TABLE1 = json.loads((ROOT / "tests/data/table1.json").read_text())
DPK, SST, ST = dpk.DescendingPathKernel(), dpk.SubsetTreeKernel(lam=1), dpk.SubtreeKernel(lam=1)
PTK = dpk.PartialTreeKernel(lam=1, mu=1)
PEERS = {
    "dpk_lam1": DPK,
    "dpk_lam0.4": dpk.DescendingPathKernel(lam=0.4),
    "sst_lam0.4": dpk.SubsetTreeKernel(),
    "sst_leaves_lam0.4": dpk.SubsetTreeKernel(count_leaves=True),
    "st_lam0.4": dpk.SubtreeKernel(),
    "ptk_lam0.4_mu0.4": dpk.PartialTreeKernel(),
    "ptk_lam0.7_mu0.3": dpk.PartialTreeKernel(lam=0.7, mu=0.3),
    "ptk_lam0.4_mu0.4_terminal5": dpk.PartialTreeKernel(terminal_factor=5),
    "ptk_lam1_mu1_cap5": dpk.PartialTreeKernel(lam=1, mu=1, max_subsequence=5),
}


@pytest.mark.parametrize("row", TABLE1["rows"], ids=lambda row: row["kernel"] + row["pair"])
def test_table_1_of_the_paper(row):
    kernel = {"dpk": DPK, "sst": SST, "ptk": PTK}[row["kernel"]]
    a, b = TABLE1["pairs"][row["pair"]]
    normalized = type(kernel)(**{**kernel.get_params(), "normalize": True})
    assert kernel(a, b) == row["value"]
    assert round(normalized(a, b), 2) == row["normalized"]
    assert len(kernel.fragments(a) | kernel.fragments(b)) == row["fragments"]


@pytest.mark.parametrize("source", ["made_up16", "gum40"])
def test_matrices_of_the_other_implementations(source):
    path = ROOT / "tests/data/made_up16.json"
    expected = json.loads(
        (corpus("../expected/gum40.json") if "gum" in source else path).read_text()
    )
    X = expected.pop("trees")
    assert expected.keys() - {"about"} == PEERS.keys()
    for name, kernel in PEERS.items():
        tolerance = 2e-5 if "terminal" in name else 1e-12  # KeLP computes in float32
        assert_close(pairwise(kernel, X, X), expected[name], tolerance)
        assert_close(kernel.gram(X), expected[name], tolerance)


@every_kernel
@given(plain_trees(), plain_trees())
def test_agrees_with_the_textbook(kernel, a, b):
    assert_close(kernel(built(a), built(b)), reference.value(kernel, a, b))
    assert_close(kernel(built(b), built(a)), reference.value(kernel, a, b))
    assert_close(kernel(built(a), built(a)), reference.value(kernel, a, a))


@given(trees, trees, st.floats(0, 2))
def test_dpk_is_rules_1_to_3_and_a_count_of_paths(a, b, lam):
    value = dpk.kernel(a, b, lam=lam)
    assert_close(value, reference.dpk_by_rules(reference.plain(a), reference.plain(b), lam))
    assert_close(value, reference.dpk_by_paths(reference.plain(a), reference.plain(b), lam))


@given(trees, trees, st.integers(0, 99))
def test_dpk_ignores_the_order_of_children(a, b, seed):
    def shuffled(tree, rng=random.Random(seed)):  # noqa: B008
        return dpk.Tree(tree.label, map(shuffled, rng.sample(tree.children, len(tree.children))))

    assert dpk.kernel(shuffled(a), b) == dpk.kernel(a, b)
    assert dpk.kernel(shuffled(a), a, lam=0.3, normalize=True) == (a.size > 1)


@every_kernel
@given(st.lists(trees, min_size=1, max_size=6))
def test_positive_semi_definite(kernel, X):
    eigenvalues = np.linalg.eigvalsh(pairwise(kernel, X, X))
    assert eigenvalues[0] >= -1e-12 * eigenvalues[-1]


@given(plain_trees(words="ab", max_leaves=12, max_nodes=40), plain_trees(words="ab"))
def test_dpk_is_ptk_with_subsequences_of_one(a, b):
    a, b = built(a), built(b)
    equal_words = sum(x == y for x in a.leaves() for y in b.leaves())
    assert dpk.PartialTreeKernel(lam=1, mu=1, max_subsequence=1)(a, b) == DPK(a, b) + equal_words


@every_kernel
@given(trees, trees)
def test_table_sums_to_the_raw_kernel(kernel, a, b):
    table = kernel.table(a, b)
    assert table.shape == (a.size, b.size)
    assert_close(table.sum(), type(kernel)(**{**kernel.get_params(), "normalize": False})(a, b))


@given(plain_trees(), plain_trees())
def test_table_holds_c_in_pre_order(a, b):
    expected = [
        [
            0 if reference.is_word(x) else reference.common_paths(x, y, 0.5)
            for y in reference.nodes(b)
        ]
        for x in reference.nodes(a)
    ]
    assert_close(dpk.DescendingPathKernel(lam=0.5).table(built(a), built(b)), expected)


@pytest.mark.parametrize(
    "kernel",
    [
        *(DPK, SST, ST, PTK),
        dpk.SubsetTreeKernel(lam=1, count_leaves=True),
        dpk.PartialTreeKernel(lam=1, mu=1, max_subsequence=2),
    ],
    ids=repr,
)
@given(st.lists(plain_trees(["A", "A B", ""], ["A", '"A"', "A B", "(A"]), min_size=2, max_size=2))
def test_kernel_is_the_dot_product_of_fragments(kernel, pair):
    a, b = map(built, pair)
    others = kernel.fragments(b)
    assert kernel(a, b) == sum(n * others[name] for name, n in kernel.fragments(a).items())


@pytest.mark.parametrize(
    ("kernel", "a", "b", "expected"),
    [
        (DPK, wide(30), wide(30), 3601),
        (SST, wide(30), wide(30), 1073742724),
        (DPK, OWL, dpk.parse(OWL), 9),
        (SST, OWL, dpk.parse(OWL), 6),
        (DPK, *[dpk.Tree("S", [dpk.parse("(N a)")] * 2)] * 2, 17),
        (dpk.DescendingPathKernel(lam=0.5), OWL, ELK, 4.75),
        (DPK, "(A (B C))", "(A (B (C d)))", 3),
        (SST, "(A (B C))", "(A (B (C d)))", 3),
        (ST, OWL, ELK, 1),
        (ST, "(A (B C))", "(A (B (C d)))", 0),
        (dpk.DescendingPathKernel(normalize=True), "(X)", "(X)", 0),
        (dpk.SubsetTreeKernel(normalize=True), "(X)", "(X)", 0),
        (PTK, "()", "()", 0),
        (DPK, chain(5000), chain(5000), sum(n * n + 1 for n in range(1, 5001))),
    ],
    ids=lambda value: str(value)[:30],
)
def test_known_values(kernel, a, b, expected):
    assert kernel(a, b) == expected
    assert kernel.gram([a, b])[0, 1] == expected


def test_a_node_with_2000_children():
    tree, n = wide(2000), 2000
    assert DPK(tree, tree) == 1 + 4 * n * n
    assert_close(dpk.SubsetTreeKernel()(tree, tree), 0.4 * 1.4**n + 0.4 * n * n, 1e-9)
    assert ST(tree, tree) == 1 + n * n
    # With distinct words as children, only equal subsequences match.
    words = dpk.Tree("S", map(str, range(n)))
    child, ending, total = 0.4**3, 0, 0
    for _ in range(n):
        weight = child * (1 + ending)
        ending, total = ending * 0.16 + weight, total + weight
    assert_close(dpk.PartialTreeKernel()(words, words), 0.4 * (0.16 + total) + n * child, 1e-9)


@pytest.mark.parametrize(("lam", "width"), [(0.5, 12), (2.0**-40, 40), (0.5, 1100), (8.0, 130)])
def test_ptk_with_long_gaps_against_exact_fractions(lam, width):
    def exact(xs, ys, lam):
        ending = {}
        for (i, x), (j, y) in itertools.product(enumerate(xs), enumerate(ys)):
            if x == y:
                before = [(a, b) for a, b in ending if a < i and b < j]
                longer = sum(ending[a, b] * lam ** (i - a + j - b - 2) for a, b in before)
                ending[i, j] = lam**2 * (1 + longer)
        return float(lam**2 + sum(ending.values()) + len(ending) * lam**2)

    rng = random.Random(width)
    xs = [f"x{i}" for i in range(width)]
    for place in *rng.sample(range(width), 5), 0, width - 2, width - 1:
        xs[place] = rng.choice("ab")
    rows = [rng.choices("abc", k=length) for length in range(1, 11)]
    X, Y = [dpk.Tree("S", xs)] * 10, [dpk.Tree("S", ys) for ys in rows]
    kernel = dpk.PartialTreeKernel(lam=lam, mu=1)
    expected = [[exact(xs, ys, Fraction(lam)) for ys in rows]] * 10
    for route in kernel.gram, lambda X, Y: pairwise(kernel, X, Y):
        assert_close(route(X, Y), expected)
        assert_close(route(Y, X).T, expected)


@pytest.mark.parametrize("cap", [None, 3, 700])
def test_ptk_past_float64_against_exact_integers(cap):
    def exact(n, m):
        lengths = range(1, min(n, m, cap or n) + 1)
        return 1 + 3 * n * m + sum(math.comb(n, k) * math.comb(m, k) * 2**k for k in lengths)

    n, m = (420, 419) if cap != 700 else (150, 149)
    kernel = dpk.PartialTreeKernel(lam=1, mu=1, max_subsequence=cap, normalize=True)
    expected = math.sqrt(Fraction(exact(n, m) ** 2, exact(n, n) * exact(m, m)))
    assert_close(kernel(wide(n), wide(m)), expected, 1e-9)


def test_overflow():
    a, b = wide(1500), dpk.parse(f"(S {'(N a)' * 1499} (N b))")
    kernel = dpk.SubsetTreeKernel(lam=1, normalize=True)
    assert_close(kernel(a, b), 0.5, 1e-9)
    X = [a, b, *sentences(6), a]
    assert_close(kernel.gram(X), pairwise(kernel, X, X))
    assert kernel(a, a) == 1
    for call in SST, SST.table:
        with pytest.raises(OverflowError, match=r"3,001 nodes.*normalize"):
            call(a, b)
    with pytest.raises(OverflowError, match=r"row 1 .*3,001 nodes.*normalize"):
        SST.gram([OWL, a])
    with pytest.raises(OverflowError, match="row 1"):
        SST.paired([OWL, a], [OWL, b])
    with pytest.raises(OverflowError, match="float32"):
        SST.gram([wide(200)], dtype=np.float32)


@every_class
@pytest.mark.parametrize("lam", [5e-324, 1e-200, 1e-40, 1e40, 1e300])
def test_extreme_decay_still_normalises(kernel_class, lam):
    kernel, X = kernel_class(lam=lam, normalize=True), sentences(8)
    K = kernel.gram(X)
    assert (np.diag(K) == 1).all()
    assert ((K >= 0) & (K <= 1)).all()
    np.testing.assert_allclose(K, pairwise(kernel, X, X), rtol=1e-12, atol=1e-300)


def test_a_large_terminal_factor_is_not_clamped():
    kernel = dpk.PartialTreeKernel(terminal_factor=5, normalize=True)
    a, b = ("A", ("B",)), ("B", ("A",))
    assert_close(kernel(built(a), built(b)), reference.value(kernel, a, b))
    assert kernel(built(a), built(b)) > 1
    assert kernel(built(a), built(a)) == 1


@every_class
@pytest.mark.parametrize("lam", [-1, math.nan, math.inf])
def test_bad_decay(kernel_class, lam):
    kernel = kernel_class(lam=0.5)
    for attempt in (
        lambda: kernel_class(lam=lam),
        lambda: kernel.set_params(lam=lam),
        lambda: dpk.kernel(OWL, ELK, lam=lam),
    ):
        with pytest.raises(ValueError, match="lam must be"):
            attempt()
    assert kernel.lam == 0.5


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: dpk.kernel(OWL, ELK, lam="1"), TypeError, "lam must be a number"),
        (lambda: dpk.kernel(OWL, None), TypeError, "missing value"),
        (lambda: dpk.kernel(OWL, [OWL]), TypeError, "got list"),
        (lambda: DPK(OWL, 3), TypeError, "got int"),
        (lambda: DPK(OWL, [OWL]), TypeError, r"k\(\[x\], Y\)"),
        (lambda: DPK([OWL], OWL), TypeError, r"k\(X, \[y\]\)"),
        (lambda: DPK.gram(OWL), TypeError, r"pass \[text\]"),
        (lambda: DPK.gram([OWL, "(A"]), dpk.ParseError, "row 1"),
        (lambda: DPK.paired([OWL], []), ValueError, "equally many"),
        (lambda: DPK.set_params(mu=1), ValueError, "no parameter 'mu'"),
        (lambda: dpk.PartialTreeKernel(max_subsequence=0), ValueError, "max_subsequence"),
        (lambda: dpk.PartialTreeKernel(mu=-1), ValueError, "mu"),
        (lambda: SST.fragments(wide(100)), MemoryError, "fragments needs .* GB"),
        (lambda: PTK.fragments(wide(20000)), MemoryError, "fragments needs .* GB"),
        (lambda: DPK.fragments(chain(10000, "A{}")), MemoryError, "paths needs .* GB"),
        (lambda: DPK.table(*[wide(400000)] * 2), MemoryError, "800,001 x 800,001"),
    ],
)
def test_clear_errors(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt()


def test_parameters_change_in_place():
    kernel = dpk.DescendingPathKernel(normalize=True)
    assert_close(kernel(OWL, ELK), 7 / 9)
    assert kernel.set_params(lam=0) is kernel
    assert kernel(OWL, ELK) == 1
    kernel.normalize = False
    assert kernel(OWL, ELK) == 3
    assert repr(kernel) == "DescendingPathKernel(lam=0, normalize=False)"


@every_kernel
def test_pickle(kernel):
    copy = pickle.loads(pickle.dumps(kernel))
    assert (repr(copy), copy(OWL, ELK)) == (repr(kernel), kernel(OWL, ELK))


@pytest.mark.parametrize(
    "kernel",
    [dpk.PartialTreeKernel(terminal_factor=x, normalize=True) for x in (1, 0.2, 500)]
    + [dpk.SubsetTreeKernel(count_leaves=True, normalize=True)],
    ids=repr,
)
def test_the_placeholder_is_no_fragment_by_itself(kernel):
    X = [dpk.parse(x).without_words() for x in ("(NP (DT a) (NN b))", "(VP (VB c) (RB d))")]
    assert kernel(*X) == kernel.gram(X * 20)[0, 1] == kernel.table(*X).sum() == 0
    assert not {"<w>", '"<w>"'} & set(kernel.fragments(X[0]))
    assert "(DT <w>)" in kernel.fragments(X[0])


@pytest.mark.parametrize("factor", [5, 99, 101, 1e30])
@given(plain_trees(), plain_trees())
def test_large_terminal_factors(factor, a, b):
    kernel = dpk.PartialTreeKernel(terminal_factor=factor)
    assert_close(kernel(built(a), built(b)), reference.value(kernel, a, b))


@pytest.mark.parametrize("seed", range(6))
def test_dpk_on_trees_with_too_many_matches_to_visit(seed):
    rng = random.Random(seed)

    def crowded():
        parents = [-1] + [rng.randint(max(0, node - 3**seed), node) for node in range(4000)]
        return dpk.Tree.from_parents(rng.choices("AAAAAAAB", k=len(parents)), parents)

    a, b, kernel = crowded(), crowded(), dpk.DescendingPathKernel(lam=0.7)
    assert_close(kernel(a, b), dpk.explain(a, b, kernel).node_contributions[0].sum(), 1e-11)


def test_a_cached_norm_knows_its_kernel():
    a, b = dpk.parse(OWL), dpk.parse(ELK)
    for cls in [*KERNEL_CLASSES, *KERNEL_CLASSES]:
        kernel = cls(normalize=True)
        assert kernel(a, b) == kernel(dpk.parse(OWL), dpk.parse(ELK))


def test_marks_do_not_outlive_their_tree():
    elk = dpk.parse(ELK)
    values = [dpk.kernel(dpk.parse(text), elk) for text in [OWL, ELK, "(NP (DT b) (NN c))"] * 50]
    assert values == [7, 9, 5] * 50


def test_every_way_to_call():
    class Doubled(dpk.DescendingPathKernel):
        def __call__(self, x, y):
            return 2 * super().__call__(x, y)

    assert (DPK(x=OWL, y=ELK), DPK(OWL, y=ELK), Doubled()(OWL, ELK)) == (7, 7, 14)
    assert dpk.gram([OWL], [ELK], kernel=SST) == 3
    with pytest.raises(TypeError):
        DPK(OWL)
    with pytest.raises(TypeError, match="to the kernel itself"):
        dpk.gram([OWL], kernel=SST, normalize=True)
