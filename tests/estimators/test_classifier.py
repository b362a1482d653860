import io
import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import dpk
from dpk.sklearn import TreeClassifier, _classifier
from support import chain, every_class, sentences

KINDS = {"city": "place", "poet": "person", "year": "time"}
X = [dpk.Tree("S", [t, dpk.Tree("NN", [w])]) for t in sentences(25) if t.size < 40 for w in KINDS]
Y = [KINDS[tree.leaves()[-1]] for tree in X]
each_solver = pytest.mark.parametrize("solver", ["exact", "features"])


@pytest.mark.parametrize("count", [2, 3])
def test_the_exact_solver_is_scikit_learns_one_against_rest(count):
    trees, kernel = sentences(80), dpk.PartialTreeKernel(normalize=True)
    y = np.array([tree.size % count for tree in trees])
    expected = OneVsRestClassifier(SVC(kernel="precomputed", C=3)).fit(kernel.gram(trees), y)
    model, new = TreeClassifier(kernel, C=3).fit(trees, y), sentences(9, seed=1)
    scores = expected.decision_function(kernel.gram(new, trees))
    np.testing.assert_allclose(model.decision_function(new), scores, atol=1e-9)
    assert (model.predict(new) == expected.predict(kernel.gram(new, trees))).all()


@every_class
@each_solver
@pytest.mark.parametrize("labels", [Y, [label == "place" for label in Y]], ids=["three", "two"])
def test_it_names_what_it_learned(kernel_class, solver, labels):
    model = TreeClassifier(kernel_class(normalize=True), C=100, solver=solver).fit(X, labels)
    assert model.score(X, labels) == 1
    weights = model.fragment_weights(3)[labels[0]]
    assert "city" in next(iter(weights))
    assert list(weights.values()) == sorted(weights.values(), reverse=True)
    assert len(weights) == 6
    for tree, label in zip(X[:3], labels, strict=False):
        why = model.explain(tree)
        assert (why.label, why.score > 0) == (label, True)
        assert why.score == pytest.approx(
            np.abs(model.decision_function([tree])).max()
            if label in (0, 1)
            else model.decision_function([tree]).max()
        )
        assert sum(why.contributions.values()) + why.rest == pytest.approx(why.score)
        assert repr(why).startswith(str(label))
    why = model.explain(X[0])
    assert "city" in max(why.contributions, key=why.contributions.get)
    if kernel_class._auto_size is None:  # every fragment is listed, so only the intercept is left
        assert why.rest == pytest.approx(model._machine.intercepts[0 if labels[0] is True else 1])


@each_solver
def test_views_with_features(solver, tmp_path):
    rows = [{"t": X[0], "f": {"kind": label, "n": 1}} for label in Y]
    kernel = dpk.CompositeKernel({"t": dpk.SubsetTreeKernel(), "f": dpk.FeatureKernel()}, tau=0.01)
    TreeClassifier(kernel, solver=solver).fit(rows, Y).save(tmp_path / "m")
    model = TreeClassifier.load(tmp_path / "m")
    assert model.predict(rows).tolist() == Y
    assert next(iter(model.fragment_weights()["time"])) == "f: kind=time"


def test_the_solver_follows_the_rows_and_the_kernel(monkeypatch):
    assert TreeClassifier().fit(X, Y).solver_ == "exact"
    monkeypatch.setattr(_classifier, "_MOST_EXACT_ROWS", 10)
    assert TreeClassifier().fit(X, Y).solver_ == "features"
    curved, rows = dpk.FeatureKernel(degree=2), [{label: 1} for label in Y]
    assert TreeClassifier(curved).fit(rows, Y).solver_ == "exact"
    with pytest.raises(ValueError, match="only solver='exact'"):
        TreeClassifier(curved, solver="features").fit(rows, Y)


@each_solver
def test_class_weights(solver):
    trees, y = [X[0]] * 4, ["a", "a", "a", "b"]
    assert TreeClassifier(solver=solver).fit(trees, y).predict(X[:1]) == "a"
    assert TreeClassifier(solver=solver, class_weight={"b": 9}).fit(trees, y).predict(X[:1]) == "b"


@each_solver
def test_stored_models(solver, tmp_path):
    model = TreeClassifier(dpk.SubsetTreeKernel(normalize=True), solver=solver).fit(X, Y)
    model.save(tmp_path / "m")
    for copy in TreeClassifier.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert (copy.decision_function(X) == model.decision_function(X)).all()
        assert (repr(copy), copy.fragment_weights()) == (repr(model), model.fragment_weights())
    assert b"dpk.sklearn._" not in pickle.dumps(model)


def test_damaged_and_foreign_files(tmp_path):
    model, path, rng = TreeClassifier().fit(X[:6], Y[:6]), tmp_path / "m", random.Random(0)
    model.save(path)
    whole, header = path.read_bytes(), json.loads(np.load(path)["header"].tobytes())

    def with_header(text):
        arrays = {**np.load(io.BytesIO(whole)), "header": np.frombuffer(text.encode(), np.uint8)}
        np.savez(file := io.BytesIO(), **arrays)
        return file.getvalue()

    foreign = json.dumps(header).replace("DescendingPathKernel", "eval")
    for data in (
        b"",
        b"text",
        pickle.dumps(model),
        whole[:-40],
        with_header(foreign),
        with_header("1"),
    ):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="not a dpk model, or is damaged"):
            TreeClassifier.load(path)
    path.write_bytes(with_header(json.dumps({**header, "format": 9})))
    with pytest.raises(ValueError, match="upgrade dpk"):
        TreeClassifier.load(path)
    for _ in range(200):
        at = rng.randrange(len(whole))
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        try:
            loaded = TreeClassifier.load(path)
        except ValueError:
            continue
        assert (loaded.decision_function(X) == model.decision_function(X)).all()


def test_in_scikit_learn():
    grid = {"kernel__lam": [0.4, 1], "C": [100]}
    search = GridSearchCV(TreeClassifier(dpk.DescendingPathKernel()), grid, cv=2).fit(X, Y)
    assert search.best_score_ > 0.9
    with pytest.raises(NotFittedError):
        TreeClassifier().predict(X)
    for options, y in ({"C": 0}, Y), ({"solver": "x"}, Y), ({}, Y[1:]), ({}, ["a"] * len(Y)):
        with pytest.raises(ValueError, match=r"C must|solver|labels|classes"):
            TreeClassifier(**options).fit(X, y)


def test_a_deep_tree_is_explained_by_its_heaviest_paths():
    X = [chain(300, "A{}"), chain(300, "B{}")]
    why = TreeClassifier().fit(X, [0, 1]).explain(X[1])
    assert (why.label, len(why.contributions)) == (1, 1000)
    assert sum(why.contributions.values()) + why.rest == pytest.approx(why.score)


def test_labels_from_pandas_survive_a_model_file(tmp_path):
    TreeClassifier().fit(X, np.array(Y, object)).save(tmp_path / "m")
    assert TreeClassifier.load(tmp_path / "m").predict(X).tolist() == Y


@pytest.mark.parametrize("gap", [None, float("nan"), pd.NA])
@pytest.mark.parametrize("holder", [list, pd.Series])
def test_a_missing_label_is_no_class(holder, gap):
    with pytest.raises(ValueError, match="row 2 has no label"):
        TreeClassifier().fit(X[:4], holder(["a", "b", gap, "nan"]))


def test_explaining_needs_fragments():
    model = TreeClassifier(dpk.RBFKernel(dpk.SubtreeKernel())).fit(X, Y)
    with pytest.raises(ValueError, match=r"this RBFKernel has no fragments.* explain"):
        model.explain(X[0])
