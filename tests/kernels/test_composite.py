import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics.pairwise import polynomial_kernel

import dpk
from support import OWL, assert_close, pairwise, sentences, wide

TREES, OTHERS = sentences(150), sentences(150, seed=1)
DICTS = [{"size": t.size / 9, "first": t.leaves()[0], f"d{t.depth}": True} for t in TREES]
ROWS = [{"a": a, "b": str(b), "flat": f} for a, b, f in zip(TREES, OTHERS, DICTS, strict=True)]
PARTS = {
    "a": dpk.DescendingPathKernel(lam=0.4, normalize=True),
    "b": dpk.SubsetTreeKernel(),
    "flat": dpk.FeatureKernel(degree=2, coef0=1),
}


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("params", [(1, 1, 0), (2, 0.5, 0), (3, 0.5, 1), (6, 0.1, 2)])
def test_features_against_scikit_learn(params, normalize):
    params = dict(zip(["degree", "gamma", "coef0"], params, strict=True))
    kernel, vectors = dpk.FeatureKernel(**params, normalize=normalize), DictVectorizer()
    vectors = vectors.fit_transform(DICTS).toarray()
    expected = polynomial_kernel(vectors, **params)
    if normalize:
        expected /= np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    for X in DICTS, vectors, vectors.tolist(), sparse.csr_matrix(vectors):
        K = kernel.gram(X)
        assert_close(K, expected)
        assert (K == K.T).all()
        assert not normalize or (K.diagonal() == 1).all()
        assert_close(kernel(X[:5], X[3:]), expected[:5, 3:])
        assert_close(kernel.paired(X[:5], X[1:6]), expected.diagonal(1)[:5])
    assert_close([kernel(X[0], X[1]) for X in (DICTS, vectors)], expected[0, 1])


def test_features_in_a_data_frame():
    frame, kernel = pd.DataFrame({"tense": ["past", "past"], "n": [2, 3]}), dpk.FeatureKernel()
    assert kernel(frame.iloc[0], frame.iloc[1]) == kernel(frame, frame)[0, 1] == 7


def test_a_one_hot_feature_is_not_a_name_with_an_equals_sign():
    assert dpk.FeatureKernel()({"a": "b"}, {"a=b": 1}) == 0
    assert dpk.FeatureKernel()({"a": ["b", "b", "c"]}, {"a": "b"}) == 2
    assert dpk.FeatureKernel(normalize=True)({}, {}) == 0


@pytest.mark.parametrize(
    ("options", "formula"),
    [
        ({"tau": 0.5}, lambda a, b, flat: 0.5 * (a + b) + flat),
        ({"tau": {"a": 2, "b": 3}}, lambda a, b, flat: 2 * a + 3 * b + flat),
        ({"tau": [2, 3], "combine": "product"}, lambda a, b, flat: (2 * a + 3 * b) * flat),
    ],
)
def test_equation_2(options, formula):
    kernel = pickle.loads(pickle.dumps(dpk.CompositeKernel(PARTS, **options)))
    views = {name: [row[name] for row in ROWS] for name in PARTS}
    expected = formula(*(pairwise(PARTS[name], X, X) for name, X in views.items()))
    frame = pd.DataFrame(ROWS, index=range(150, 0, -1))
    for X in ROWS, frame, pd.Series(ROWS):
        assert_close(kernel.gram(X), expected)
    assert_close(kernel(ROWS[:140], frame.iloc[20:]), expected[:140, 20:])
    assert_close([kernel(ROWS[0], ROWS[1]), kernel(frame.iloc[0], frame.iloc[1])], expected[0, 1])
    assert_close(dpk.Index(ROWS, kernel).search(ROWS[:3], 4)[0], -np.sort(-expected)[:3, :4])


def test_a_view_changes_alone():
    shared = dpk.DescendingPathKernel()
    kernel = dpk.CompositeKernel({"a": shared, "b": shared}).set_params(a__lam=0, tau=2)
    assert (kernel.get_params()["a__lam"], kernel.get_params()["b__lam"]) == (0, 1)
    assert kernel(*[{"a": OWL, "b": OWL}] * 2) == 2 * (3 + 9)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([ROWS[0], {"a": OWL, "flat": {}}], ValueError, "row 1: the view 'b' is missing"),
        (pd.DataFrame([ROWS[0], {"a": OWL, "flat": {}}]), ValueError, "row 1: .*'b' is missing"),
        ([{**ROWS[0], "a": "(A"}], dpk.ParseError, "view 'a', row 0"),
        ([{**ROWS[0], "flat": {"x": np.nan}}], ValueError, "view 'flat', row 0.*'x'"),
        ([ROWS[0], {**ROWS[0], "flat": [1]}], ValueError, "row 1: cannot compare"),
        ([OWL], TypeError, "row 0: expected a dict"),
        (ROWS[0], TypeError, r"pass \[instance\]"),
        ([ROWS[0], {**ROWS[0], "b": wide(2500)}], OverflowError, "row 1"),
        ([{**ROWS[0], "flat": {"x": 1e100}}], OverflowError, "row 0"),
    ],
)
def test_bad_instances(X, error, message):
    with pytest.raises(error, match=message):
        dpk.CompositeKernel(PARTS).gram(X)


@pytest.mark.parametrize(
    "options", [{"tau": -1}, {"tau": {"a": 1}}, {"tau": [1]}, {"combine": "x"}]
)
def test_bad_parameters(options):
    with pytest.raises(ValueError, match=r"tau|combine"):
        dpk.CompositeKernel(PARTS, **options)


def test_a_series_of_weights_goes_by_name():
    parts = dict.fromkeys("ab", dpk.DescendingPathKernel())
    kernel = dpk.CompositeKernel(parts, tau=pd.Series({"b": 0, "a": 1}))
    assert kernel(*[{"a": OWL, "b": "(A b)"}] * 2) == 9


@pytest.mark.parametrize("form", ["coo", "dok", "lil", "csc", "csr"])
@pytest.mark.parametrize("family", ["matrix", "array"])
def test_every_sparse_format(form, family):
    make, kernel = getattr(sparse, f"{form}_{family}"), dpk.FeatureKernel()
    rows = np.array([[1.0, 2, 3], [0, 0, 0], [0, 4, 0]])
    assert (kernel(make(rows), make(rows)) == rows @ rows.T).all()
    assert kernel.gram([make(rows[:1].T), make(rows[2:])]).tolist() == [[14, 8], [8, 16]]
    with pytest.raises(ValueError, match="cannot compare"):
        kernel.gram(pd.DataFrame(rows, columns=list("abc")), make(rows))
    with pytest.raises(ValueError, match="cannot compare"):
        kernel.gram(make(rows[:, :2]), make(rows))


@pytest.mark.parametrize("size", [1e-320, 1e-170, 1e170])
def test_normalising_features_of_any_size(size):
    kernel = dpk.FeatureKernel(normalize=True)
    for X in [[size, 0], [3, 4]], [{"a": size}, {"a": 3, "b": 4}]:
        assert_close(kernel.gram(X), [[1, 0.6], [0.6, 1]])
        assert_close(kernel(*X), 0.6)


def test_an_absent_vector_or_tree_adds_nothing():
    text = "1 |BT| (A (B b)) |BT| (C d) |ET| 1:1\n1 |BT| (A (B c)) |ET|\n"
    X = pickle.loads(pickle.dumps(dpk.read_examples(io.StringIO(text))[0]))
    trees = dict.fromkeys(["tree0", "tree1"], dpk.SubsetTreeKernel(normalize=True))
    for normalize in True, False:
        vectors = dpk.FeatureKernel(degree=3, coef0=1, normalize=normalize)
        kernel = dpk.CompositeKernel({**trees, "vector0": vectors})
        assert_close([kernel(*X), kernel.gram(pd.DataFrame(X))[0, 1]], 5 / 12)
        assert kernel(X[1], X[1]) == 1


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table])
def test_polars_and_pyarrow(table):
    columns = {"t": [OWL, "(A b)"], "n": [2, 3]}
    frame = table(columns)
    assert dpk.gram(frame["t"]).tolist() == dpk.gram(table({"t": columns["t"]})).tolist()
    assert dpk.gram(frame["t"]).tolist() == [[9, 0], [0, 2]]
    kernel = dpk.CompositeKernel({"t": dpk.DescendingPathKernel(), "n": dpk.FeatureKernel()})
    assert kernel(frame, frame).tolist() == [[13, 6], [6, 11]]
    assert dpk.FeatureKernel().gram(table({"n": [2, 3], "m": [1, 0]})).tolist() == [[5, 6], [6, 9]]
    with pytest.raises(TypeError, match=r"row 1: .*missing"):
        dpk.gram(table({"t": [OWL, None]})["t"])


def test_a_call_keeps_the_parameters_that_it_began_with():
    def meddling(kernel, rows, **changes):
        yield from rows
        kernel.set_params(**changes)

    flat = dpk.FeatureKernel()
    assert flat.gram(meddling(flat, [[2.0]], normalize=True)) == 4
    tree = dpk.DescendingPathKernel()
    assert dpk.CompositeKernel({"a": tree}).gram(meddling(tree, [{"a": OWL}], lam=0)) == 9


def test_an_overflow_names_its_own_row_in_a_later_strip():
    rows = [*ROWS, {**ROWS[0], "b": wide(2500)}]
    with pytest.raises(OverflowError, match=r"of row 150 .* and row 1 "):
        dpk.CompositeKernel(PARTS).gram(rows, [ROWS[0], rows[-1]])


def test_a_product_needs_both_sides():
    with pytest.raises(ValueError, match="needs both"):
        dpk.CompositeKernel({"a": PARTS["a"]}, combine="product")


@pytest.mark.parametrize("name", ["gamma", "coef0", "degree"])
def test_bad_feature_parameters(name):
    with pytest.raises(ValueError, match=name):
        dpk.FeatureKernel(**{name: -1})


@pytest.mark.parametrize(
    ("kernels", "error", "message"),
    [
        ({"a": dpk.SubsetTreeKernel}, TypeError, "'a' needs a kernel"),
        ({"tau": PARTS["a"]}, ValueError, "cannot be named 'tau'"),
    ],
)
def test_bad_parts(kernels, error, message):
    with pytest.raises(error, match=message):
        dpk.CompositeKernel(kernels)
