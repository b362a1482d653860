"""FragmentVectorizer and Nystroem."""

import pickle
import re

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import dpk
import reference
from dpk.sklearn import FragmentVectorizer, Nystroem, PathVectorizer
from reference import built
from strategies import plain_trees
from support import OWL, assert_close, chain, every_class, every_kernel, sentences, wide

apart = st.lists(plain_trees(words="ab"), min_size=1, max_size=4)  # no word is spelled as a label


@every_kernel
@given(apart, apart)
def test_uncapped_features_give_the_kernel(kernel, fitted, new):
    fitted, new = list(map(built, fitted)), list(map(built, new))
    vectorizer = FragmentVectorizer(kernel, max_size=None)
    features = vectorizer.fit_transform(fitted)
    rows = pickle.loads(pickle.dumps(vectorizer)).transform(fitted + new)
    assert_close((rows @ features.T).toarray(), kernel.gram(fitted + new, fitted))
    assert features.has_canonical_format


def _by_enumeration(kernel, tree, size):
    """Return each fragment's value in a tree, with the fragment as nested tuples."""
    values = {}
    for node in reference.nodes(tree):
        if isinstance(kernel, dpk.SubsetTreeKernel):
            found = [(f, n, kernel.lam ** (n / 2)) for f, n in reference._subset_trees(node)]
        elif isinstance(kernel, dpk.SubtreeKernel):
            n = sum(not reference.is_word(x) for x in reference.nodes(node))
            found = [(node, n, kernel.lam ** (n / 2))] if n else []
        else:
            found = [
                (f, n, x * kernel.lam ** len(words) * kernel.mu ** (n / 2) * 2 ** sum(words))
                for f, x, words in reference._partial_trees(node, kernel.lam, 2)
                for n in [len(reference.nodes(f))]
            ]
        for fragment, n, value in found:
            if n <= size:
                name = str(built(fragment)) if n > 1 or fragment[1:] else fragment[0]
                values[name] = values.get(name, 0) + value
    return values


@pytest.mark.parametrize(
    "kernel",
    [
        dpk.SubsetTreeKernel(normalize=True),
        dpk.SubtreeKernel(normalize=True),
        dpk.PartialTreeKernel(mu=0.7, terminal_factor=4, max_subsequence=2, normalize=True),
    ],
    ids=repr,
)
@given(plain_trees(words="ab"), st.integers(1, 4))
def test_capped_features_equal_enumeration(kernel, tree, size):
    vectorizer = FragmentVectorizer(kernel, max_size=size)
    row = vectorizer.fit_transform([built(tree)]).toarray()[0]
    norm = reference.value(kernel._snapshot().set_params(normalize=False), tree, tree) ** 0.5
    expected = {name: x / norm for name, x in _by_enumeration(kernel, tree, size).items()}
    assert dict(zip(vectorizer.get_feature_names_out(), row, strict=True)) == pytest.approx(
        expected
    )


def test_the_usual_caps():
    def largest(kernel):
        names = FragmentVectorizer(kernel).fit([chain(9)]).get_feature_names_out()
        return max(len(re.findall("A", name)) for name in names)

    kernels = dpk.SubsetTreeKernel(), dpk.PartialTreeKernel(), dpk.DescendingPathKernel()
    assert list(map(largest, kernels)) == [4, 4, 9]  # three productions have four labels


@pytest.mark.parametrize(("min_df", "expected"), [(0.5, 2), (0.51, 1), (1.0, 1), (1, 4), (2, 2)])
def test_min_df_as_a_share(min_df, expected):
    trees = ["(A b)", "(A b)", "(A c)", "(A d)"]
    assert PathVectorizer(min_df=min_df).fit_transform(trees).shape == (4, expected)


def test_too_many_fragments_name_the_row_and_the_cap():
    with pytest.raises(MemoryError, match=r"row 1 .*max_size"):
        FragmentVectorizer(dpk.SubsetTreeKernel(), max_size=None).fit([OWL, wide(60)])
    assert FragmentVectorizer(dpk.PartialTreeKernel()).fit_transform([wide(2000)]).nnz == 10


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="needs scikit-learn 1.9")
def test_sparse_interface():
    with sklearn.config_context(sparse_interface="sparray"):
        assert isinstance(PathVectorizer().fit_transform([OWL]), sparse.csr_array)
    assert isinstance(PathVectorizer().fit_transform([OWL]), sparse.csr_matrix)


@every_class
def test_nystroem_is_exact_on_its_sample(kernel_class):
    kernel, X = kernel_class(normalize=True), sentences(30) * 2
    model = Nystroem(kernel, n_components=20, random_state=0)
    rows, sample = model.fit_transform(iter(X)), model.component_indices_
    assert rows.shape == (60, 20)
    np.testing.assert_allclose(rows @ rows[sample].T, kernel.gram(X)[:, sample], atol=1e-9)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).transform(X), rows, atol=1e-9)
