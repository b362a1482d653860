import gzip
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpk
import reference
from dpk.sklearn import TreeClassifier
from reference import built
from strategies import plain_trees, trees
from support import ROOT, VARIANTS, assert_close, pairwise, sentences, wide

PEERS = json.loads((ROOT / "tests/data/smoothed12.json").read_text())
CLASSES = {
    "DPK": dpk.DescendingPathKernel,
    "SST": dpk.SubsetTreeKernel,
    "PTK": dpk.PartialTreeKernel,
}
TABLE = {"a": [3, 4, 0], "b": [-1, 2, 2], "B": [1, 0, 1]}
each_inner = pytest.mark.parametrize(
    "inner", [cls(**params) for cls, params in VARIANTS if cls in CLASSES.values()], ids=repr
)


def everywhere(tree, table=TABLE, group=lambda _: 0):
    labels = (tree := dpk.as_tree(tree)).to_arrays()[0]
    return tree.with_vectors(table, nodes=range(tree.size), groups=map(group, labels))


def assert_near(K, expected, tolerance=1e-12):
    """Terms can cancel, so errors are measured against the diagonal."""
    roots = np.sqrt(np.diag(expected))
    assert (np.abs(K - expected) <= tolerance * np.outer(roots, roots)).all()


@pytest.mark.parametrize("name", PEERS["cases"])
def test_matrices_of_kelp_and_cleartk(name):
    case, similarity = PEERS["cases"][name], dict(PEERS["cases"][name]["similarity"])
    by_tag = similarity.pop("same_pos")
    X = [
        everywhere(text, PEERS["vectors"], lambda label: by_tag and label.partition("::")[2])
        for text in PEERS["trees" if case["source"] == "KeLP" else "constituency_trees"]
    ]
    kernel = dpk.SmoothedKernel(CLASSES[case["kernel"]](**case["parameters"]), **similarity)
    for K in kernel.gram(X), pairwise(kernel, X, X):
        assert_near(K, np.array(case["matrix"]), 2e-5 if case["source"] == "KeLP" else 1e-12)


@each_inner
@given(st.lists(plain_trees(max_nodes=10), min_size=2, max_size=5), st.integers(1, 3))
def test_the_textbook_recursions_and_positive_semi_definiteness(inner, plain, power):
    def s(x, y):
        if x[0] not in TABLE or y[0] not in TABLE:
            return float(x[0] == y[0])
        u, v = (np.array(TABLE[z[0]]) / np.linalg.norm(TABLE[z[0]]) for z in (x, y))
        return (u @ v) ** power

    X, kernel = [everywhere(built(t)) for t in plain], dpk.SmoothedKernel(inner, power=power)
    expected = np.array([[reference.smoothed(inner, s, a, b) for b in plain] for a in plain])
    assert_near(pairwise(kernel, X, X), expected)
    assert_near(kernel.gram(X * 3)[: len(X), -len(X) :], expected)
    assert kernel.table(X[0], X[1]).sum() == pytest.approx(expected[0, 1], abs=1e-9)
    assert np.linalg.eigvalsh(kernel.gram(X))[0] >= -1e-12 * expected.max()


@each_inner
@given(st.lists(trees | trees.map(dpk.Tree.without_words), min_size=1, max_size=7))
def test_without_vectors_it_is_the_plain_kernel(inner, X):
    assert_close(dpk.SmoothedKernel(inner).gram([x.with_vectors({}) for x in X]), inner.gram(X))


@pytest.mark.parametrize("kernel_class", CLASSES.values())
def test_every_route_over_several_tiles(kernel_class):
    rng, kernel = np.random.default_rng(0), dpk.SmoothedKernel(kernel_class(normalize=True))
    X = [t.with_vectors(rng.normal(size=(len(t.leaves()), 40))) for t in sentences(600)]
    X += [
        dpk.parse("()"),
        wide(700).with_vectors(np.ones((700, 40))),
        pickle.loads(pickle.dumps(X[0])),
    ]
    K = kernel.gram(X, n_threads=1)
    assert (kernel.gram(X, n_threads=2) == K).all()
    assert_close(K[-9:], pairwise(kernel, X[-9:], X), 1e-9)
    assert_close(kernel.paired(X, X[::-1]), np.fliplr(K).diagonal(), 1e-9)
    assert dpk.Index(X, kernel).pairs(1.0)[:2] == (0, len(X) - 1)


def test_groups_and_what_the_plain_kernels_see():
    kernel, tree = dpk.SmoothedKernel(dpk.DescendingPathKernel(), power=1), dpk.parse("(N a)")
    noun, verb = (tree.with_vectors(TABLE, groups=[group]) for group in "nv")
    assert (kernel(noun, noun), kernel(noun, verb), dpk.kernel(noun, verb)) == (2, 1, 2)
    assert kernel(noun, tree.with_vectors([[0, 0, 0]])) == 1
    assert noun == tree
    for edited in noun.cleaned(), noun.map_labels(str), dpk.Tree("S", [noun]).children[0]:
        assert kernel(edited, noun) == 2


def test_a_change_to_the_inner_kernel_is_followed():
    inner, tree = dpk.DescendingPathKernel(), everywhere("(N a)")
    kernel = dpk.SmoothedKernel(inner)
    inner.lam = 3
    assert kernel.gram([tree]) == kernel(tree, tree) == 4
    assert kernel.set_params(kernel__lam=5)(tree, tree) == 6
    assert pickle.loads(pickle.dumps(kernel))(tree, tree) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vectors": [[1, 2]]}, "each of 2 nodes, got 1"),
        ({"vectors": [1, 2]}, "one row of numbers"),
        ({"vectors": {"a": [1], "b": [1, 2]}}, "equally long"),
        ({"vectors": {"a": [np.nan]}}, "'a' has a value that is not finite"),
        ({"vectors": {}, "nodes": [3]}, "from 0 to 2"),
        ({"vectors": {}, "groups": ["n"]}, "a group for each"),
    ],
)
def test_bad_vectors(options, message):
    with pytest.raises(ValueError, match=message):
        dpk.parse("(N a b)").with_vectors(**options)


def test_bad_trees_and_kernels():
    kernel, tree = dpk.SmoothedKernel(dpk.PartialTreeKernel()), everywhere("(N a)")
    with pytest.raises(ValueError, match=r"row 1: .*with_vectors"):
        kernel.gram([tree, "(N a)"])
    other = everywhere("(N a)", {"a": [1]})
    for call in lambda: kernel(tree, other), lambda: kernel.gram([tree] * 9, [other] * 9):
        with pytest.raises(ValueError, match="length"):
            call()
    with pytest.raises(TypeError, match="can be smoothed"):
        dpk.SmoothedKernel(dpk.SubtreeKernel())


def test_explain_shows_the_words_that_met():
    a, b = everywhere("(S (N a) (V b))"), everywhere("(S (N b) (W a))")
    why = dpk.explain(a, b, dpk.SmoothedKernel(dpk.DescendingPathKernel(), power=1))
    assert why.similar_words == pytest.approx({("a", "b"): 1 / 3})
    assert "a ~ b 0.33" in repr(why)
    assert sum(why.contributions.values()) == pytest.approx(why.score)


def test_explain_leaves_out_words_below_the_threshold():
    a, b = everywhere("(N a b)"), everywhere("(N b)")
    kernel = dpk.SmoothedKernel(dpk.DescendingPathKernel(), power=1, threshold=0.5)
    assert ("a", "b") not in dpk.explain(a, b, kernel).similar_words
    kernel.set_params(threshold=0.3)
    assert dpk.explain(a, b, kernel).similar_words["a", "b"] == pytest.approx(1 / 3)


def test_a_model_holds_each_vector_that_it_needs_once(tmp_path):
    table = {f"w{i}": row for i, row in enumerate(np.random.default_rng(0).normal(size=(999, 300)))}
    X = [dpk.parse(f"(S (N w{i % 2}) (M{i} w2))").with_vectors(table) for i in range(200)]
    model = TreeClassifier(dpk.SmoothedKernel(dpk.PartialTreeKernel())).fit(X, [0, 1] * 100)
    model.save(tmp_path / "m")
    assert max((tmp_path / "m").stat().st_size, len(pickle.dumps(model))) < 60_000
    assert (
        TreeClassifier.load(tmp_path / "m").decision_function(X) == model.decision_function(X)
    ).all()


def test_spacy_vectors():
    spacy = pytest.importorskip("spacy")
    vocab, words = spacy.blank("en").vocab, ["a", " ", "b"]
    for word, vector in TABLE.items():
        vocab.set_vector(word, np.array(vector, np.float32))
    doc = spacy.tokens.Doc(vocab, words, heads=[2, 0, 2], deps=["x", "dep", "ROOT"])
    kernel, expected = (
        dpk.SmoothedKernel(dpk.PartialTreeKernel(normalize=True)),
        everywhere("(b a)"),
    )
    for vectors in True, TABLE, np.array([TABLE["a"], [9, 9, 9], TABLE["b"]]):
        tree = dpk.from_dependencies(doc, view="loct", vectors=vectors)
        assert kernel(tree, expected.with_vectors(TABLE, nodes=[0, 1])) == 1


@pytest.mark.parametrize("header", ["", "4 2\n"], ids=["glove", "word2vec"])
def test_the_command_reads_vectors(header, tmp_path, monkeypatch, capsys):
    from dpk._cli import main

    monkeypatch.chdir(tmp_path)
    text = f"{header}cat 3 4 \r\n. . . 1 1\ndog 4 3\ntax 4 -3\n"
    (tmp_path / "v.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "other").write_text("cat 1 0\n")
    (tmp_path / "x").write_text("pet\t(N cat)\ncost\t(N tax)\n")
    assert main(["compare", "(N Cat .)", "(N dog)", "--vectors", "v.gz", "--power", "1"]) == 0
    assert float(capsys.readouterr().out) == pytest.approx(1.96)
    assert (
        main(["train", "x", "--vectors", "v.gz", "-o", "m"])
        == main(["predict", "m", "(N dog)"])
        == 0
    )
    assert capsys.readouterr().out.startswith("pet\t")
    assert main(["predict", "m", "(N dog)", "--vectors", "other"]) == 1
    assert main(["gram", "x", "--vectors", "x"]) == 1
