import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.utils import estimator_checks

import dpk
import reference
from dpk.sklearn import (
    FragmentVectorizer,
    KernelTransformer,
    Nystroem,
    PathVectorizer,
    TreeClassifier,
)
from strategies import trees
from support import ELK, KERNEL_CLASSES, OWL, assert_close, chain, run_python, sentences

X = sentences(60)
Y = np.array([tree.children[0].label == "NP" for tree in X], dtype=int)
DICTS = [{"size": tree.size / 50} for tree in X]
ROWS = [{"pet": tree, "flat": flat} for tree, flat in zip(X, DICTS, strict=True)]
DPK = dpk.DescendingPathKernel(lam=0.5, normalize=True)
COMPOSITE = dpk.CompositeKernel({"pet": DPK, "flat": dpk.FeatureKernel()})
CASES = [
    *((kernel_class(normalize=True), X, "lam") for kernel_class in KERNEL_CLASSES),
    (DPK, pd.Series(map(str, X)), "lam"),
    (dpk.FeatureKernel(), DICTS, "gamma"),
    (COMPOSITE, ROWS, "pet__lam"),
    (COMPOSITE, pd.DataFrame(ROWS), "tau"),
]


@pytest.mark.parametrize(("kernel", "data", "parameter"), CASES)
def test_as_the_kernel_of_an_svm(kernel, data, parameter):
    K = kernel.gram(data)
    for model in SVC, SVR:
        fitted = pickle.loads(pickle.dumps(clone(model(kernel=kernel)).fit(data, Y)))
        expected = model(kernel="precomputed").fit(K, Y).predict(K[:9])
        np.testing.assert_allclose(fitted.predict(data[:9]), expected, atol=1e-9)
    grid = {f"kernel__{parameter}": [0.2, 0.9]}
    search = GridSearchCV(SVC(kernel=kernel), grid, cv=2, n_jobs=2, error_score="raise").fit(
        data, Y
    )
    assert search.best_params_.items() <= search.best_estimator_.get_params().items()


@pytest.mark.parametrize(("kernel", "data", "_"), CASES)
def test_kernel_transformer(kernel, data, _):
    K = kernel.gram(data)
    squares = K.diagonal()[:, None] + K.diagonal() - 2 * K
    for distance, expected in (False, K), (True, np.sqrt(np.maximum(squares, 0))):
        transformer = KernelTransformer(kernel, distance=distance)
        square = transformer.fit_transform(data)
        assert (square == square.T).all()
        for result in square, pickle.loads(pickle.dumps(transformer)).transform(data):
            np.testing.assert_allclose(result, expected, atol=1e-7)
            assert not (distance and result.diagonal().any())


def test_pipelines():
    nearest = KNeighborsClassifier(1, metric="precomputed")
    assert make_pipeline(KernelTransformer(DPK, distance=True), nearest).fit(X, Y).score(X, Y) == 1
    ridge = make_pipeline(KernelTransformer(DPK), KernelRidge(kernel="precomputed", alpha=1e-3))
    assert ridge.fit(X, Y).score(X, Y) > 0.99
    pca = make_pipeline(KernelTransformer(DPK), KernelPCA(2, kernel="precomputed"))
    assert pca.fit(X).transform(X[:3]).shape == (3, 2)
    assert make_pipeline(PathVectorizer(), LinearSVC(C=100)).fit(X, Y).score(X, Y) == 1


@given(
    st.lists(trees, min_size=1, max_size=6), trees, st.sampled_from([0, 0.4, 1, 2]), st.booleans()
)
def test_features_give_the_kernel(fitted, new, lam, normalize):
    vectorizer = PathVectorizer(lam=lam, normalize=normalize)
    features = vectorizer.fit_transform(fitted)
    rows = vectorizer.transform([*fitted, new])
    assert_close(rows[:-1].toarray(), features.toarray())
    expected = dpk.gram([*fitted, new], fitted, lam=lam, normalize=normalize)
    assert_close((rows @ features.T).toarray(), expected)
    assert rows.indices.dtype == rows.indptr.dtype == features.indices.dtype == np.int32


@given(st.lists(trees, min_size=1, max_size=6), st.integers(1, 3), st.integers(0, 3))
def test_min_df_and_max_length(fitted, min_df, max_length):
    def name(path):
        return " > ".join(f'"{x[0]}"' if isinstance(x, tuple) else x for x in path)

    counts = [reference.path_counts(reference.plain(tree)) for tree in fitted]
    counts = [{name(p): n for p, n in c.items() if len(p) <= max_length + 1} for c in counts]
    kept = {path for path, n in Counter(p for c in counts for p in c).items() if n >= min_df}
    vectorizer = PathVectorizer(min_df=min_df, max_length=max_length)
    results = vectorizer.fit_transform(fitted), vectorizer.transform(fitted)
    names = vectorizer.get_feature_names_out()
    assert sorted(names) == sorted(kept)
    norms = [np.linalg.norm(list(c.values())) or 1 for c in counts]
    expected = [[c.get(n, 0) / norm for n in names] for c, norm in zip(counts, norms, strict=True)]
    for result in results:
        assert_close(result.toarray(), expected)


def test_unseen_paths_count_and_a_refit_forgets():
    vectorizer = PathVectorizer().fit([OWL])
    assert_close((vectorizer.transform([ELK]) @ vectorizer.transform([OWL]).T)[0, 0], 7 / 9)
    row = vectorizer.fit(X[:1]).transform(X[:1])
    assert_close((row @ row.T)[0, 0], 1)
    assert KernelTransformer(DPK).fit([OWL]).fit(X[:1]).transform(X[:1]) == 1


def test_too_many_paths():
    with pytest.raises(MemoryError, match="max_length"):
        PathVectorizer().fit([chain(10000, f"{name}-{{}}") for name in range(200)])


@pytest.mark.parametrize(
    "transformer",
    [
        PathVectorizer(),
        FragmentVectorizer(DPK),
        KernelTransformer(DPK),
        Nystroem(DPK),
        TreeClassifier(),
    ],
    ids=repr,
)
def test_estimator_checks(transformer):
    """The other checks feed numeric arrays."""
    for check in (
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
    ):
        getattr(estimator_checks, check)(type(transformer).__name__, transformer)
    if not hasattr(transformer, "transform"):
        return
    with pytest.raises(NotFittedError):
        transformer.transform([OWL])
    fitted = clone(transformer).fit(X)
    state = dict(vars(fitted))
    assert fitted.transform(X[:2]).shape == (2, len(fitted.get_feature_names_out()))
    assert vars(fitted).keys() == state.keys()
    assert all(vars(fitted)[name] is value for name, value in state.items())


def test_models_survive_a_new_process(tmp_path):
    models = [
        SVC(kernel=DPK),
        make_pipeline(KernelTransformer(DPK), SVC(kernel="precomputed")),
        make_pipeline(PathVectorizer(), LinearSVC()),
    ]
    expected = [model.fit(X, Y).decision_function(X[:5]).tolist() for model in models]
    (path := tmp_path / "models.pickle").write_bytes(pickle.dumps((models, X[:5])))
    code = """
        import pickle
        from support import sentences
        others = sentences(9, seed=5)
        models, X = pickle.load(open(sys.argv[1], "rb"))
        print([model.decision_function(X).tolist() for model in models])
    """
    assert run_python(code, path) == str(expected)


def test_the_classifier_passes_the_checks_that_need_numbers():
    """On flat features it takes numeric arrays, so scikit-learn's own data can go through it."""
    for check in (
        "check_classifiers_classes",
        "check_classifiers_one_label",
        "check_classifiers_regression_target",
        "check_dict_unchanged",
        "check_dont_overwrite_parameters",
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_estimators_pickle",
        "check_estimators_unfitted",
        "check_fit_idempotent",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
        "check_pipeline_consistency",
        "check_supervised_y_2d",
    ):
        getattr(estimator_checks, check)("TreeClassifier", _OnArrays(dpk.FeatureKernel()))


class _OnArrays(TreeClassifier):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = False, True
        return tags
