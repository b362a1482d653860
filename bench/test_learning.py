"""From trees to features, to a fitted model and to a prediction."""

import subprocess
import sys

import pytest
from sklearn.svm import SVC

import dpk
from dpk.sklearn import FragmentVectorizer, TreeClassifier
from support import corpus, run_python
from workloads import KERNELS, each_kernel


@pytest.mark.parametrize("step", ["fit_transform", "transform"])
@each_kernel
def test_vectorize(timed, treebank, scaled, name, step):
    trees, vectorizer = treebank[: scaled(10000)], FragmentVectorizer(KERNELS[name])
    entries = vectorizer.fit_transform(trees).nnz
    is_baseline = (name, step) == ("dpk", "fit_transform")
    note = f"{entries / len(trees):.0f} a tree"
    call = getattr(vectorizer, step)
    timed("an entry of the features", lambda: call(trees), entries, 3, is_baseline, lambda _: note)


def test_sentiment_phrases(timed, scaled):
    sentences = dpk.read(corpus("sentiment/train.txt.gz"))
    phrases = (x for tree in sentences[: scaled(len(sentences))] for x in tree.subtrees())
    polar = [tree for tree in phrases if tree.size > 1 and tree.label != "2"]
    X, y = [t.map_labels(lambda _: "X", words=False) for t in polar], [t.label > "2" for t in polar]
    timed(f"SST on {len(X):,} phrases", lambda: TreeClassifier(KERNELS["sst"]).fit(X, y), rounds=2)


@pytest.mark.parametrize("interface", ["python", "command"])
def test_train_on_trec(timed, large_only, tmp_path, interface):
    path, model = corpus("trec/constituency.train.tsv"), tmp_path / "model"
    code = """
        from dpk.sklearn import TreeClassifier
        rows, labels = dpk.read_examples(sys.argv[1])
        model = TreeClassifier(dpk.PartialTreeKernel(normalize=True))
        model.fit([row["tree0"] for row in rows], labels).save(sys.argv[2])
    """
    command = [sys.executable, "-P", "-m", "dpk", "train", path, "--kernel", "ptk", "-o", model]
    calls = {
        "python": lambda: run_python(code, path, model),
        "command": lambda: subprocess.run(command, check=True, capture_output=True),
    }
    timed("a process that trains PTK", calls[interface], rounds=2, baseline=interface == "python")


@pytest.mark.parametrize("model", ["SVC", "exact", "features"])
def test_predict_one_tree(timed, treebank, scaled, model):
    X, new, kernel = treebank[: scaled(5000)], treebank[-100:], KERNELS["ptk"]
    y = [tree.size % 3 if tree.depth > 9 else 3 for tree in X]
    fitted = (SVC(kernel=kernel) if model == "SVC" else TreeClassifier(kernel, solver=model)).fit(
        X, y
    )
    predict = fitted.predict
    timed("a prediction", lambda: [predict([x]) for x in new], len(new), 3, model == "SVC")
