import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import dpk
from dpk._cli import matrices
from support import ELK, OWL, sentences, wide

COMMAND = [sys.executable, "-P", "-m", "dpk"]
CONLLU = "1\t{}\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\t{}\t_\tVERB\t_\t_\t0\troot\t_\t_\n"


def test_compare(run):
    assert run("compare", OWL, ELK) == "7.0\n"
    assert run("compare", OWL, ELK, "--kernel", "ptk", "--lam", "1", "--mu", "1") == "10.0\n"
    assert run("compare", "a.mrg", "train.tsv", "--normalize") == "1.0\n1.0\n"
    assert (
        run("compare", f"(TOP {OWL})", ELK.replace("NP", "NP-X"), "--clean", "--no-words")
        == "9.0\n"
    )
    assert "NP > DT" in run("compare", OWL, ELK, "--explain", "--svg", "a.svg")
    with open("a.svg") as picture:
        assert ">owl<" in picture.read()


@pytest.mark.parametrize("view", ["grct", "lct", "loct"])
def test_no_words_in_every_dependency_view(run, tmp_path, view):
    (tmp_path / "x").write_text(CONLLU.format("cats", "sleep") + CONLLU.format("e-mails", "ID"))
    options = "--view", view, "--no-words", "--clean"
    assert run("gram", "x", "--normalize", *options) == "1.0,1.0\n1.0,1.0\n"
    assert view == "loct" or "NOUN" in run("search", "x", "x", *options)


def test_no_words_in_kelp_trees(run, tmp_path):
    (tmp_path / "x").write_text("A |BT:lct| (LEX##e-mail::n(POS##NN)(SYNT##root)) |ET|\n")
    assert "(<w> POS##NN SYNT##root)" in run("search", "x", "x", "--no-words")


@pytest.mark.parametrize("is_large", [False, True])
def test_gram(run, monkeypatch, is_large):
    monkeypatch.setattr(matrices, "is_large", lambda *_: is_large)
    run("gram", "a.mrg", "test.tsv", "--against", "a.mrg", "-o", "K.NPY", "--dtype", "float32")
    assert np.load("K.NPY").tolist() == [[9, 7], [7, 9], [7, 9]]
    assert run("gram", "train.tsv") == '\'=1+1,9.0,7.0\n"b,c",7.0,9.0\n'
    libsvm = run("gram", "test.tsv", "--against", "train.tsv", "--output-format", "libsvm")
    assert libsvm == "2 0:1 1:7.0 2:9.0\n"


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("(A é)".encode("latin-1"))))
    assert run("gram", "-", "--encoding", "latin-1") == "2.0\n"


@pytest.mark.skipif(not shutil.which("svm-train"), reason="needs LIBSVM's svm-train")
def test_libsvm_accepts_the_matrix(run):
    run("gram", "train.tsv", "-o", "train.libsvm")
    run("gram", "test.tsv", "--against", "train.tsv", "-o", "test.libsvm")
    subprocess.run(["svm-train", "-t", "4", "train.libsvm", "model"], check=True)
    assert b"100%" in subprocess.check_output(["svm-predict", "test.libsvm", "model", "out"])


def test_search(run):
    assert run("search", ELK, "a.mrg", "-k", "1").splitlines()[1] == f"0\t1\t1\t1\ta.mrg\t1\t{ELK}"
    hits = [
        json.loads(line) for line in run("search", "test.tsv", "train.tsv", "--json").splitlines()
    ]
    assert [(hit["index"], hit["label"]) for hit in hits] == [(1, "b,c"), (0, "=1+1")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.mrg"], "missing.mrg: No such file"),
        (["(A (b"], "never closed"),
        (["a.mrg", "--lam", "-1"], "lam must be"),
        (["a.mrg", "--mu", "1"], "--mu does not apply"),
        (["a.mrg", "--view", "lct"], "no view"),
        (["a.mrg", "--encoding", "nope"], "unknown encoding"),
        (
            ["a.mrg", "--kernel", "sst", "--lam", "1", "--against", "x", "-o", "no/K.npy"],
            "no/K.npy",
        ),
        (["a.mrg", "-o", "K.xyz"], "--output-format"),
        (["a.mrg", "-o", "a.mrg", "--output-format", "csv"], "also an input"),
        ([str(wide(1100)), "--kernel", "sst", "--lam", "1"], "pass --normalize"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_is_one_line_and_leaves_no_trace(run, tmp_path, arguments, message):
    (tmp_path / "K.npy").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    error = run("gram", "-o", "K.npy", *arguments, status=1)
    assert (error.count("\n"), message in error) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_version_and_help():
    assert subprocess.check_output([*COMMAND, "--version"], text=True) == f"dpk {dpk.__version__}\n"
    assert "examples:" in subprocess.check_output([*COMMAND, "gram", "--help"], text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
def test_a_closed_pipe_ends_quietly(tmp_path):
    (path := tmp_path / "a.mrg").write_text("\n".join(map(str, sentences(500))))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "gram", path], **pipes) as child:
        child.stdout.readline()
        child.stdout.close()
        assert child.stderr.read() == b""


posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def shell(line, folder):
    command = f'dpk() {{ "{sys.executable}" -P -m dpk "$@"; }}; {line}'
    return subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True)


@posix_only
@pytest.mark.parametrize("name", ["K.npy", "K.csv", "K.libsvm"])
def test_a_write_that_fails_keeps_the_old_file(tmp_path, name):
    (tmp_path / "twenty.mrg").write_text(OWL * 20)
    (tmp_path / name).write_text("earlier")
    done = shell(f"ulimit -f 1; dpk gram twenty.mrg -o {name}", tmp_path)
    assert (done.returncode, (tmp_path / name).read_text()) == (1, "earlier")


@posix_only
def test_standard_streams(tmp_path):
    (tmp_path / "x.csv").write_text(f"{OWL}\n()\n")
    assert "also an input" in shell("dpk gram - -o x.csv < x.csv", tmp_path).stderr
    assert shell("dpk gram x.csv 2>&-", tmp_path).stdout == "9.0,0.0\n0.0,0.0\n"
    assert "Traceback" not in shell("dpk gram x.csv >&-", tmp_path).stderr
    assert "given twice" in shell("dpk gram x.csv --view a --view b", tmp_path).stderr


def test_the_training_labels_alone_number_the_classes(run, tmp_path):
    for name, labels in ("train", ["1", "2", "10"]), ("test", ["2", "10", "?"]):
        (tmp_path / name).write_text("".join(f"{label}\t{OWL}\n" for label in labels))
    lines = run("gram", "test", "--against", "train", "--output-format", "libsvm").splitlines()
    assert [line.split()[0] for line in lines] == ["2", "10", "11"]


def test_labels_stay_text_in_csv(run, tmp_path):
    long = "-" + "1" * 100_000 + "x"
    (tmp_path / "x").write_text(f"\x1b[31mred\t{OWL}\n{long}\t{OWL}\n-1.5\t{OWL}\n")
    labels = [line.split(",")[0] for line in run("gram", "x").splitlines()]
    assert labels == ["\\x1b[31mred", f"'{long}", "-1.5"]


def test_choosing_columns(run, tmp_path):
    (tmp_path / "x").write_text(f"id,kind,a,b\n7,cat,{OWL},(A b)\n")
    assert run("gram", "x", "--view", "b", "--label", "kind") == "cat,2.0\n"
    (tmp_path / "y").write_text(CONLLU.format("cats", "sleep"))
    assert "pass --tags upos" in run("gram", "y", "--tags", "xpos", status=1)
    assert "lemma column is empty" in run("gram", "y", "--words", "lemma", status=1)


def test_every_counting_kernel_has_its_options(run):
    assert run("compare", OWL, ELK, "--kernel", "spectrum", "--q", "2") == "3.0\n"
    assert (
        run("compare", OWL, ELK, "--kernel", "route", "--by", "production", "--max-length", "0")
        == "3.0\n"
    )


def test_scoring_a_parser(run, tmp_path):
    (tmp_path / "parsed").write_text("(NX (DT a) (NN owl))\n(())\n")
    assert run("compare", "a.mrg", "parsed", "--score", "leaf-ancestor") == "0.875\n0.0\n"
    assert "mean of 2 rows: 0.4375" in run.err
    (tmp_path / "shifted").write_text(f"{OWL}\n{OWL}\n")
    assert "row 1: the sentences differ at word 1" in run(
        "compare", "a.mrg", "shifted", "--score", "leaf-ancestor", status=1
    )
    assert "does not apply" in run(
        "compare", OWL, OWL, "--score", "leaf-ancestor", "--lam", "1", status=1
    )


def test_pairs_and_weighted_search(run, tmp_path):
    (tmp_path / "x").write_text(f"{OWL}\n{ELK}\n{OWL}\n")
    assert run("pairs", "x", "--min-score", "0.9").splitlines()[1:] == ["1\t0\t2\tx\t0\tx\t2"]
    weighted, plain = (
        json.loads(run("pairs", "x", "--json", *more).splitlines()[1])["score"]
        for more in ([], ["--weighting", "none"])
    )
    assert weighted < plain == pytest.approx(7 / 9)
    hits = run("search", ELK, "x", "--weighting", "tfidf", "--min-score", "0.7")
    assert [line.split("\t")[3] for line in hits.splitlines()] == ["index", "1"]
    assert "plays no part" in run("pairs", "x", "--lam", "2", status=1)
    assert "from 0 to 1" in run("pairs", "x", "--min-score", "80", status=1)
    assert "\tx\t" in run("pairs", "x", "--min-score", "9", "--weighting=none", "--no-normalize")


def test_a_matrix_too_large_for_the_disk(run, monkeypatch, tmp_path):
    monkeypatch.setattr(matrices, "is_large", lambda *_: True)
    usage = shutil.disk_usage(tmp_path)._replace(free=2 * 2 * 8 - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "2 x 2 matrix needs" in run("gram", "a.mrg", "-o", "K.npy", status=1)
    assert not (tmp_path / "K.npy").exists()


def test_an_unknown_option_is_a_usage_error():
    result = subprocess.run([*COMMAND, "gram", "x", "--lamda", "1"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "--lamda" in result.stderr
