import csv
import importlib
import json
import subprocess
import sys

import numpy as np
import pytest

import dpk
from dpk.sklearn import TreeClassifier
from support import ELK, OWL, ROOT, corpus, sentences

EXAMPLES = ROOT / "examples"
TIMEML = """<TimeML><TEXT>
We <EVENT eid="e1" class="OCCURRENCE">met</EVENT> {} <TIMEX3 tid="t1" type="DATE">May</TIMEX3>.
</TEXT><MAKEINSTANCE eiid="i1" eventID="e1" tense="PAST"/>
<TLINK timeID="t1" relatedToEventInstance="i1" relType="{}"/></TimeML>"""
PARSE = "(S (NP (PRP We)) (VP (VBD met) (PP (IN {}) (NP (NNP May)))) (. .))"


def run(script, *arguments):
    command = [sys.executable, EXAMPLES / script, *arguments]
    return subprocess.check_output(command, text=True).splitlines()


def load(monkeypatch, folder, module):
    monkeypatch.syspath_prepend(EXAMPLES / folder)
    return importlib.import_module(module)


def test_table_1():
    rows = json.loads((ROOT / "tests/data/table1.json").read_text())["rows"]
    expected = [
        "{kernel} {pair} {fragments} {value} {normalized:.2f}".format(**row) for row in rows
    ]
    assert [" ".join(line.lower().split()) for line in run("table1.py")[1:]] == expected


def test_question_classification(tmp_path):
    (path := tmp_path / "a.tsv").write_text(f"owl\t{OWL}\nelk\t{ELK}\nother\t(A b)\n" * 3)
    assert [line.count("100.0%") for line in run("trec/published.py", path, path)] == [2] * 5


def test_every_kernel_and_vectors_on_questions(tmp_path):
    (path := tmp_path / "a.tsv").write_text(f"owl\t{OWL}\nelk\t{ELK}\n" * 6)
    assert [line.count("100.0") for line in run("trec/kernels.py", path, path)[2:]] == [2] * 7
    row = "{0} |BT:lct| (LEX##{0}::n(POS##NN)) |ET|\n"
    (path := tmp_path / "a.klp").write_text((row.format("owl") + row.format("elk")) * 6)
    np.savez(tmp_path / "v.npz", labels=["LEX##owl::n", "LEX##elk::n"], vectors=np.eye(2))
    lines = run("trec/vectors.py", path, path, "--static", tmp_path / "v.npz")
    assert [line.count("100.0") for line in lines[2:]] == [2] * 5


def test_sentiment():
    lines = run("sentiment.py", corpus("sentiment/train.txt.gz"), corpus("sentiment/test.txt.gz"))
    assert float(lines[0].split()[1][:-1]) >= 81
    assert "97,973 phrases" in lines[1]


def test_the_two_solvers_agree_on_trec():
    files = [corpus(f"trec/{name}.coarse.klp.gz") for name in ("train_5500", "TREC_10")]
    train, test = (([x["grct"] for x in X], y) for X, y in map(dpk.read_examples, files))
    kernel = dpk.SubsetTreeKernel(normalize=True)
    exact, features = (
        TreeClassifier(kernel, C=10, solver=solver).fit(*train).score(*test)
        for solver in ("exact", "features")
    )
    assert exact == pytest.approx(features, abs=0.0101)


def test_published_accuracy_on_trec():
    files = [corpus(f"trec/{name}.coarse.klp.gz") for name in ("train_5500", "TREC_10")]
    lines = run("trec/published.py", *files, "--view", "grct", "--kernel", "SST", "PTK", "DPK")
    found = [[float(cell[:-1]) for cell in line.split() if "%" in cell] for line in lines]
    np.testing.assert_allclose(found, [[91.4, 91.6], [91.0, 91.6], [89.6, 89.6]], atol=0.21)


def test_temporal_relations(tmp_path):
    for part in "train", "test":
        (tmp_path / part).mkdir()
        for number in range(12):
            word, relation = ("in", "INCLUDES") if number < 6 else ("before", "AFTER")
            (tmp_path / part / f"{number:02}.tml").write_text(TIMEML.format(word, relation))
            (tmp_path / part / f"{number:02}.parse").write_text(PARSE.format(word))
    rows = [line.split(" | ") for line in run("tempeval/run.py", tmp_path) if "| FF" in line]
    assert [row[4] for row in rows] == ["1.000"] * 11


@pytest.mark.parametrize("part", ["train", "test"])
def test_alignment_on_tempeval(monkeypatch, part):
    timeml, folder = load(monkeypatch, "tempeval", "timeml"), corpus("tempeval3")
    found = [
        [path.relative_to(folder).with_suffix("").as_posix(), p.sentence, p.event.id,
         *p.event.span, p.time.id, *p.time.span, p.relation or "_"]
        for path in (folder / part).rglob("*.tml")
        for p in timeml.read_pairs(path)
    ]  # fmt: skip
    with open(folder / f"pairs.{part}.tsv") as file:
        expected = [row[:8] + row[-1:] for row in csv.reader(file, delimiter="\t")][1:]
    assert sorted([str(cell) for cell in row] for row in found) == sorted(expected)


def test_diversity(monkeypatch, tmp_path):
    recipe = load(monkeypatch, "recipes", "diversity")
    rows = recipe.weighted_paths(sentences(30))
    K = (rows @ rows.T).toarray()
    assert recipe.diversity(rows) == pytest.approx(1 - K[np.triu_indices(30, 1)].mean())
    (same := tmp_path / "same").write_text(OWL + ELK)
    lines = run("recipes/diversity.py", same, EXAMPLES / "sample.mrg")
    assert abs(float(lines[0].split()[0])) == 0 < 0.5 < float(lines[1].split()[0])


@pytest.mark.parametrize(
    ("language", "name", "template"),
    [
        ("python", "a.py", "def {}({}):\n{}"),
        ("javascript", "a.js", "function {}({}) {{\n{}}}\n"),
    ],
)
def test_near_duplicates(tmp_path, language, name, template):
    body = "".join(f"    rows = f(rows[{i}] + 1, g(x))\n" for i in range(4))
    other = "    print(a.b.c, not_so - 2 * 3)\n" * 4
    functions = (
        ("first", "rows", body),
        ("other", "a", other),
        ("second", "rows", body + "    go()\n"),
    )
    (tmp_path / name).write_text("".join(template.format(*parts) for parts in functions))
    (line,) = run("recipes/near_duplicates.py", tmp_path, language, name[1:])
    places = ["1-5", "11-16"] if language == "python" else ["1-6", "13-19"]
    assert line.split()[1:] == [f"{tmp_path / name}:{lines}" for lines in places]


def test_documents(tmp_path):
    sample = EXAMPLES / "sample.mrg"
    (part := tmp_path / "part").write_text(sample.read_text().splitlines()[0])
    assert run("recipes/documents.py", sample, sample)[0] == "similarity: 1.000"
    lines = run("recipes/documents.py", sample, part)
    assert lines[0] == "similarity: 0.200"
    assert lines[1].startswith("1.00  The owl")


def test_two_collections(monkeypatch):
    recipe = load(monkeypatch, "recipes", "genres")
    trees = sentences(1200)
    documents = [trees[start : start + 20] for start in range(0, 1200, 20)]
    short = [[tree for tree in document if tree.size < 40] for document in documents]
    assert recipe.compare(documents[:30], short[30:])[1] < 0.01
    halves = [recipe.compare(documents[i::6], documents[i + 1 :: 6])[1] for i in range(5)]
    assert sum(p < 0.05 for p in halves) <= 1


def test_svmlight_tk(tmp_path):
    (path := tmp_path / "a").write_text(f"1 |BT| {OWL} |ET| 1:1\n-1 |BT| {ELK} |ET| 2:1\n")
    assert run("recipes/svmlight_tk.py", path, path) == ["accuracy: 100.00%"]
