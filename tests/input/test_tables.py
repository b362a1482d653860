"""Tables as pandas, R, spreadsheets and print() write them."""

import csv
import io
import random
import warnings

import pandas as pd
import pytest

import dpk
from support import ROOT, wide

INPUTS = ROOT / "tests/data/inputs"
OWLS = dpk.parse("(S (NP (NNS owls)) (VP (VBP hunt)))")
RAIN = dpk.parse("(S (NP (NN rain)) (VP (VBD fell)))")
EMPTY = dpk.parse("()")


def examples(text, **options):
    X, y = dpk.read_examples(io.StringIO(text.format(OWLS, RAIN)), **options)
    return [next(view for view in x.values() if isinstance(view, dpk.Tree)) for x in X], y


@pytest.mark.parametrize(
    "name",
    [
        *("id_label_tree.tsv", "first_text_empty.tsv", "text_with_newline_first.tsv"),
        *("label_tree.csv", "label_tree.jsonl", "tree_label.tsv", "header_brackets.tsv"),
        "first_text_opens_bracket.tsv",
    ],
)
def test_files_with_two_plain_rows(name):
    assert dpk.read(INPUTS / name) == [OWLS, RAIN]
    assert dpk.read_examples(INPUTS / name)[1] == ["pos", "neg"]


@pytest.mark.parametrize(
    "text",
    [
        '"label"\t"tree"\n"1"\t"pos"\t"{}"\n"2"\t"neg"\t"{}"\n',  # R's write.table
        '"label"\t"text"\t"tree"\n"pos"\t"a \\"b\\""\t"{}"\n"neg"\t"\\""\t"{}"\n',
        '"","label","tree"\n"1","pos","{}"\n"2","neg","{}"\n',  # R's write.csv
        "Our trees, 2024;\n;\nLabel;Tree\npos;{}\n;\nneg;{}\n",
        "sep=;\nCLASS;tree\npos;{}\nneg;{}\n",
        "0,1\npos,{}\nneg,{}\n",
        "label, tree\npos, {}\nneg, {}\n",
        'pos\t"Stray quote\t{}\nneg\tand another"\t{}\n',
        'pos\t{}\t"Hi," she said\nneg\t{}\t"\n',
        "label\tnote\ttree\npos\t(see above)\t{}\nneg\t\t{}\n",
        "label\ta\ttree\tb\npos\t(x\t{}\ty)\nneg\t:(\t{}\t:)\n",
        "label\ttree\npos\t{}\nlabel\ttree\n# a comment\nneg\t{}\n",
        "{}\tpos\n{}\tneg\n",
        "pos {}\nneg {}\n",
    ],
)
def test_other_ways_to_write_them(text):
    assert examples(text) == ([OWLS, RAIN], ["pos", "neg"])


@pytest.mark.parametrize("failed", ["", "NA", "null", "()", "could not parse"])
@pytest.mark.parametrize("header", ["", "label\ttree\n"])
@pytest.mark.parametrize("count", [1, 1500])
def test_failed_rows_at_the_start_keep_their_places(failed, header, count):
    with pytest.warns(UserWarning, match=f"{count} empty"):
        found = examples(header + f"neg\t{failed}\n" * count + "pos\t{}\nneg\t{}\n")
    assert found == ([*[EMPTY] * count, OWLS, RAIN], [*["neg"] * count, "pos", "neg"])


def test_files_with_something_more():
    with pytest.warns(UserWarning, match="1 empty"):
        assert dpk.read(INPUTS / "first_row_failed_3col.tsv") == [EMPTY, OWLS, RAIN]
    assert dpk.read(INPUTS / "missing_label.tsv") == [OWLS, RAIN]
    with pytest.raises(dpk.ParseError, match="line 3: this row has no label"):
        dpk.read_examples(INPUTS / "missing_label.tsv")
    assert dpk.read(INPUTS / "two_tree_columns.tsv") == [OWLS, RAIN]
    for view in "tree1", "predicted":
        assert dpk.read(INPUTS / "two_tree_columns.tsv", view=view) == [OWLS, OWLS]
    assert dpk.read_examples(INPUTS / "decimal_comma.tsv")[1] == [1.5, 2.25]
    assert dpk.read_examples(INPUTS / "label_space_tree.txt")[1] == [1, -1]
    assert [tree.size for tree in dpk.read(INPUTS / "pandas_multiline.tsv")] == [19, 7]
    assert dpk.read(INPUTS / "two_sentences_in_cell.tsv") == [dpk.Tree("ROOT", [OWLS, RAIN]), RAIN]
    for view in None, "s1_parse":
        assert dpk.read(INPUTS / "snli_style.tsv", view=view)[0].leaves() == [
            "The",
            "owls",
            "hunt",
            ".",
        ]
    assert dpk.read(io.StringIO("a\t(NN\tcat)")) == [dpk.parse("(NN cat)")]


def test_the_label_is_never_an_id():
    for text in "id\ttree\n1\t{}\n2\t{}\n", ",kind,tree\n0,a,{}\n1,b,{}\n":
        with pytest.raises(dpk.ParseError, match="label="):
            examples(text)
    assert examples(",kind,tree\n0,a,{}\n1,b,{}\n", label="kind")[1] == ["a", "b"]
    with pytest.raises(ValueError, match="no labels headed 'sort'"):
        examples("kind,tree\na,{}\n", label="sort")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,text,tree\na,b,{0}\nc,one, two,{0}\n", "line 3: this row has 4 cells"),
        ("y,text,tree\na,b,{0}\na,b,{0}\nc,{0}\n", "line 4: .* in another column"),
        ("y\ttree\na\t{0}\nb\t(S (NP a)\nc\t{0}\n", "line 3: .*never closed"),
        ("y\ttree\n1,234\t{0}\n", "decimals or thousands"),
        ('{{"y": 1, "t": "{0}"}}\n{{"y": 1,\n', "line 2: this line is not JSON"),
        ('[{{"y": 1, "t": "{0}"}}]', "JSON lines"),
    ],
)
def test_what_cannot_be_read_names_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        examples(text)


def test_a_cell_past_the_csv_modules_limit():
    tree, limit = wide(50000, "(, ,)"), csv.field_size_limit()
    assert dpk.read(io.StringIO(f'a,"{tree}"\n')) == [tree]
    assert csv.field_size_limit() == limit


def _random_table(rng):
    def text():
        pieces = ["a", "b c", '"', "'", "\n", "(", ")", "(x)", ",", ";", "\t", "é", "#", "\\", " "]
        return "".join(rng.choices(pieces, k=rng.choice([0, 1, 2, 5])))

    trees = [str(OWLS), "(S (, ,) (: ;) ('' \"))", "(S\n  (NP (NN a))\n  (VP b))", ""]
    rows = [
        {"label": rng.choice(["pos", "neg"]), "text": text(), "note": text(), "id": number}
        | {"tree": rng.choice(trees if number else trees[:-1])}
        for number in range(rng.randint(1, 8))
    ]
    rng.shuffle(rows)
    names = ["label", "tree", *rng.sample(["text", "note", "id"], rng.randint(0, 3))]
    return pd.DataFrame(rows)[rng.sample(names, len(names))]


def _written(frame, rng):
    way, delimiter = rng.randrange(4), rng.choice("\t,;")
    if way == 0:
        return frame.to_json(orient="records", lines=True)
    if way == 1:
        return frame.to_csv(sep=delimiter, index=rng.random() < 0.5)
    writer = csv.writer(file := io.StringIO(), delimiter=delimiter, quoting=way - 2)
    writer.writerows([frame.columns, *frame.itertuples(index=False)])
    return file.getvalue()


def test_random_tables_read_back_row_for_row():
    for seed in range(1500):
        frame = _random_table(rng := random.Random(seed))
        with warnings.catch_warnings(action="ignore"):
            X, y = dpk.read_examples(io.StringIO(_written(frame, rng)))
        trees = [x.get("tree0", x.get("tree")) for x in X]
        assert trees == [dpk.parse(text or "()") for text in frame["tree"]], seed
        assert y == list(frame["label"]), seed


def test_json_without_a_tree_or_a_label():
    rows = '{{"y": "a", "t": "{0}"}}\n{{"y": "b", "t": "{1}"}}\n'
    with pytest.warns(UserWarning, match="1 empty"):
        assert examples(rows + '{{"y": "c", "t": null}}')[0] == [OWLS, RAIN, EMPTY]
    for last, cause in ('"y": "c", "t": 7', "got 7"), ('"y": null, "t": "{0}"', "no label"):
        with pytest.raises(dpk.ParseError, match=f"line 3: .*{cause}"):
            examples(rows + "{{" + last + "}}")


@pytest.mark.parametrize("cell", ["(S", "owls)"])
def test_a_cut_tree_is_no_failed_parse(cell):
    with pytest.raises(dpk.ParseError, match="line 3"):
        examples("a\t{0}\nb\t{1}\nc\t" + cell)


def test_a_first_row_with_a_label_that_others_have_is_no_header():
    with pytest.warns(UserWarning, match="1 empty"):
        found = examples("pos\tgave up\npos\t{0}\nneg\t{1}\n")
    assert found == ([EMPTY, OWLS, RAIN], ["pos", "pos", "neg"])


@pytest.mark.parametrize("index", [False, True])
def test_columns_that_pandas_numbered(index):
    text = pd.DataFrame([[7, OWLS], [8, RAIN]]).to_csv(index=index)
    assert dpk.read(io.StringIO(text)) == [OWLS, RAIN]
