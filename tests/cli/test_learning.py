import pytest

from dpk.sklearn import TreeClassifier
from support import ELK, OWL, conllu


def labels(output):
    return [line.split("\t")[0] for line in output.splitlines()]


@pytest.mark.parametrize("solver", ["exact", "features"])
def test_labels_keep_their_spelling(run, tmp_path, solver):
    (tmp_path / "x").write_text(f"+1\t{OWL}\n-1\t{ELK}\n1\t{OWL}\n-1\t{ELK}\n" * 2)
    (tmp_path / "y").write_text(f"1.0\t{OWL}\n1\t{ELK}\n\t{ELK}\n")
    run(*f"train x -o m --kernel sst --solver {solver} -C 10,1e-9 --folds 2".split())
    assert "C = 10: accuracy 100.00% over 2 folds" in run.err
    assert labels(run("predict", "m", "y")) == ["+1", "-1", "-1"]
    assert "accuracy 50.00% on 2 labelled rows; macro F 0.333" in run.err
    assert "\t(NN owl) +" in run("predict", "m", OWL, "--explain")
    assert not run.err


def test_the_model_holds_the_view_and_the_cleaning(run, tmp_path):
    (tmp_path / "x").write_text(
        "kind,a,b\nnp,(A b),(TOP (NP-1 (N a)))\nvp,(A b),(TOP (VP-1 (N b)))\n"
    )
    (tmp_path / "y").write_text("id,b,a\n1,(TOP (VP-2 (N a))),(NP (N a))\n")
    run("train", "x", "-o", "m", "--view", "b", "--label", "kind", "--clean", "--no-words")
    assert labels(run("predict", "m", "y", "a.mrg")) == ["vp", "np", "np"]
    model = TreeClassifier.load("m")
    assert model.predict(["(TOP (VP-2 (N a)))"]) == "vp"
    assert model.kernel.normalize
    (tmp_path / "z").write_text(conllu("a b", [0, 1]))
    assert "dpk: error" in run("predict", "m", "z", status=1)


def test_feature_vectors_join_the_tree(run, tmp_path):
    (tmp_path / "x").write_text(
        f"1 |BT| {OWL} |ET| 1:1\n-1 |BT| {OWL} |ET| 2:1\n0 |BT| {ELK} |ET|\n"
    )
    run("train", "x", "-o", "m", "-C", "10")
    assert labels(run("predict", "m", "x")) == ["1", "-1", "0"]
    assert "--trees-only" in run("predict", "m", "a.mrg", status=1)
    run("train", "x", "-o", "m", "--trees-only")
    assert len(set(labels(run("predict", "m", "x"))[:2])) == 1


def test_errors_leave_the_old_model(run, tmp_path):
    (tmp_path / "m").write_text("earlier")
    assert "row 0 has no label" in run("train", "a.mrg", "-o", "m", status=1)
    assert "2 classes" in run("train", "test.tsv", "-o", "m", status=1)
    assert "also an input" in run("train", "train.tsv", "-o", "train.tsv", status=1)
    assert (tmp_path / "m").read_text() == "earlier"
    assert "not a dpk model" in run("predict", "m", "a.mrg", status=1)


def test_several_costs_get_five_folds_and_the_model_knows_its_column_of_labels(run, tmp_path):
    (tmp_path / "x").write_text("note,kind,tree\n" + f"a,owl,{OWL}\na,elk,{ELK}\n" * 5)
    run("train", "x", "-o", "m", "--label", "kind", "-C", "1,10")
    assert "over 5 folds" in run.err
    run("predict", "m", "x")
    assert "accuracy 100.00% on 10" in run.err
