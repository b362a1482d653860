"""Files as treebanks, parsers and other tools really write them."""

import bz2
import gzip
import io
import lzma
import pickle

import pytest

import dpk
from dpk import relations
from support import OWL, ROOT, conllu, corpus, words_of

INPUTS = ROOT / "tests/data/inputs"
OWLS = "(S (NP (NNS owls)) (VP (VBP hunt)))"
HEARING = conllu("A hearing is scheduled on Kosovo to-day", [2, 4, 4, 0, 2, 5, 4])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nltk_probability.txt", ["(S (NP owls) (VP hunt))", "(S (NP cats) (VP hunt))"]),
        ("meta_node.gld", ["(S0 (NP (no uglur)))"]),
        ("spmrl.ptb", ["(S (NP (NN Eulen)) (VVFIN jagen))"]),
        ("trees.mrg.bz2", [OWLS]),
        ("plus10_reordered.conllup", ["(root (nsubj (NOUN Owls)) (VERB hunt))"]),
        ("corenlp7.conll", ["(ROOT (nsubj (NNS Owls)) (VBP hunt))"]),
        ("conllx8.conll", ["(ROOT (SBJ (N Owls)) (V hunt))"]),
        ("conll2009.txt", ["(ROOT (SBJ (NNS Owls)) (VBP hunt))"]),
        ("punct_unattached.conll", ["(main (subj (N Owls)) (V hunt) (_ (P .)))"]),
        ("space_token.conllu", ["(ROOT (nsubj (NOUN Owls)) (VERB hunt))"]),
        ("std_marker.dat", [OWLS, "(S (NP (NN rain)) (VP (VBD fell)))"]),
        ("svm_empty_inside.dat", ["(joint (owls hunt))"]),
        ("kelp_sequence.klp", [OWLS]),
    ],
)
def test_read_and_cleaned(name, expected):
    assert [str(tree.cleaned()) for tree in dpk.read(INPUTS / name)] == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("raw_in_word.mrg", "-LRB-"),
        ("raw_brackets_spaced.mrg", "-LRB-"),
        ("trees.zip", "archive or another binary file"),
        ("excel_unicode.txt", "encoding='utf-16'"),
        ("conll2012_tabs.txt", "CoNLL-2012 format, which dpk does not read"),
        ("negra.export", "NEGRA export format, which dpk does not read"),
        ("ccg.auto", "CCGbank's format, which dpk does not read"),
    ],
)
def test_refused_with_the_cause(name, message):
    with pytest.raises(dpk.ParseError, match=message):
        dpk.read(INPUTS / name)


def test_advice_on_encodings_does_not_go_in_circles(tmp_path):
    import pandas as pd

    pd.DataFrame({"tree": [OWL]}).to_parquet(tmp_path / "a.parquet")
    for encoding in "utf-8", "latin-1":
        with pytest.raises(dpk.ParseError, match="binary"):
            dpk.read(tmp_path / "a.parquet", encoding=encoding)
        with pytest.raises(dpk.ParseError, match="utf-16"):
            dpk.read(INPUTS / "excel_unicode.txt", encoding=encoding)
    assert str(dpk.read(INPUTS / "excel_unicode.txt", encoding="utf-16")[0]) == OWLS


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_content_decides_the_compression(module, tmp_path):
    (path := tmp_path / "a.gz").write_bytes(data := module.compress(OWL.encode()))
    with module.open(path) as unpacked:
        assert dpk.read(path) == dpk.read(unpacked) == [dpk.parse(OWL)]
        assert not unpacked.closed
    with pytest.raises(dpk.ParseError, match="damaged"):
        dpk.read(io.BytesIO(data[:-5]))


def test_words_for_a_failed_parse_keep_their_rows():
    with pytest.warns(UserWarning, match="2 empty"):
        assert [tree.size for tree in dpk.read(INPUTS / "null_failed.mrg")] == [7, 0, 7, 0, 7]
    with pytest.warns(UserWarning, match="4 empty"):
        assert len(dpk.read(io.StringIO(f"NA\n<NA>\n#N/A\nnan\n{OWL}"))) == 5


def test_empty_columns():
    assert round(dpk.kernel(*dpk.read(INPUTS / "upos_blank.conllu"), normalize=True), 3) == 0.231
    for name, options in {"lemma": {"words": "lemma"}, "xpos": {"tags": "xpos"}}.items():
        with pytest.raises(dpk.ParseError, match=f"line 1: .*{name} column is empty"):
            dpk.read_conllu(INPUTS / "lemma_blank.conllu", **options)


@pytest.mark.parametrize("rows", [[0, 1], [1, 0], [1, 0, 0, 1]])
def test_a_sentence_without_words_keeps_its_row(rows):
    sentences = (f"# sent_id = {i}\n# text =\n{conllu('a', [0]) * n}\n" for i, n in enumerate(rows))
    with pytest.warns(UserWarning, match="empty"):
        trees = dpk.read(io.StringIO("# newdoc\n\n" + "".join(sentences)))
    assert [len(tree.word_nodes()) for tree in trees] == rows


def test_named_columns_of_any_number():
    text = "# global.columns = FORM HEAD\nowls\t2\nhunt\t0\n\nrain\t0\n"
    assert list(map(str, dpk.read(io.StringIO(text), view="loct"))) == ["(hunt owls)", "(rain)"]


@pytest.mark.parametrize("view", ["grct", "lct", "loct"])
def test_a_dependency_tree_remembers_its_words(view):
    (tree,) = dpk.read(io.StringIO(HEARING), view=view)
    text = "A hearing is scheduled on Kosovo to-day"
    for edited in tree, tree.cleaned(), tree.map_labels(str), pickle.loads(pickle.dumps(tree)):
        assert words_of(edited) == text.split()
    assert [text[a:b] for a, b in relations.leaf_offsets(tree, text)] == text.split()
    assert words_of(tree.children[0]) == ["A", "hearing", "on", "Kosovo"]
    assert words_of(dpk.Tree("ROOT", ["x", tree, tree] * 20)) == ["x", *text.split() * 2] * 20
    assert tree.without_words() == dpk.read_conllu(io.StringIO(HEARING), view=view, words=None)[0]
    assert tree == dpk.parse(str(tree))


def test_spans_where_arcs_cross():
    (tree,) = dpk.read(io.StringIO(HEARING))
    marked = "(of-hearing (ARG1 (X hearing)) (of-on (X on) (ARG2 (of-Kosovo (X Kosovo)))))"
    assert str(relations.path_enclosed_tree(tree, (1, 2), (5, 6))) == marked
    assert relations.bag_trees(tree, (1, 2), (5, 6))[0].leaves() == words_of(tree)[1:6]
    for function in relations.path_enclosed_tree, relations.path_tree, relations.bag_trees:
        with pytest.raises(ValueError, match="lct view"):
            function(dpk.read(io.StringIO(HEARING), view="lct")[0], (1, 2), (5, 6))


def test_every_word_of_a_treebank_is_marked_where_it_stands():
    for tree in dpk.read(corpus("ewt/en_ewt-ud-dev.conllu"))[:400]:
        words = words_of(tree)
        for place in range(1, len(words)):
            marked = relations.path_enclosed_tree(tree, (0, 1), (place, place + 1))
            assert [t.leaves() for t in marked.subtrees() if t.label == "ARG2"] == [[words[place]]]


def test_svmlight_first_rows_and_queries():
    row = f"1 qid:3 |BT| {OWL} |ET|\n"
    assert dpk.read_examples(io.StringIO(row))[0] == [{"tree0": dpk.parse(OWL), "qid": "3"}]
    for first in "pos 1:2", "+1 (S x)":
        assert len(dpk.read_examples(io.StringIO(f"{first}\n{row}"))[1]) == 2
        assert len(dpk.read(io.StringIO(f"{first}\n{row}"))) == 2


def test_kelp_pairs_sequences_and_labels():
    ((row,), _) = dpk.read_examples(INPUTS / "kelp_pair.klp")
    assert [tree.leaves() for tree in row["t"]] == [["owls", "hunt"], ["rain", "fell"]]
    assert dpk.read(INPUTS / "kelp_sequence.klp", view="s")[0].leaves() == ["owls", "hunt"]
    X, y = dpk.read_examples(io.StringIO("A B |BDV| 1;2;3 |EDV|\nB A |BDV| 1 |EDV|\n"))
    assert (X[0], y) == ({"0": [1, 2, 3]}, ["A B", "A B"])
    assert dpk.read_examples(io.StringIO("score:0.5 |BDV| 1 |EDV|\n"))[1] == [0.5]


def test_kelp_views_share_the_order_of_their_words():
    grct = "(SYNT##root(SYNT##nsubj(POS##N(LEX##owl::n)))(POS##V(LEX##hunt::v)))"
    lct = "(LEX##hunt::v(LEX##owl::n(POS##N)(SYNT##nsubj))(POS##V)(SYNT##root))"
    for view in "grct", "lct":
        (tree,) = dpk.read(io.StringIO(f"A |BT:grct| {grct} |ET| |BT:lct| {lct} |ET|"), view=view)
        assert words_of(tree) == ["LEX##owl::n", "LEX##hunt::v"]
        assert "POS##N" in str(tree.without_words().cleaned())


def test_conll_2009_takes_the_gold_column_or_else_the_predicted():
    text = "1\tOwls\towl\tx\t_\tNNS\t_\t_\t0\t0\tgold\tguess\t_\t_\n"
    assert list(map(str, dpk.read(io.StringIO(text)))) == ["(gold (NNS Owls))"]


def test_a_first_word_that_is_an_underscore_is_no_empty_column():
    assert words_of(dpk.read(io.StringIO(conllu("_ b", [2, 0])))[0]) == ["_", "b"]
    with pytest.raises(ValueError, match="words must be"):
        dpk.read_conllu(io.StringIO(HEARING), words="stem")


def test_an_svmlight_row_without_a_tree_has_the_empty_one():
    found = dpk.read(io.StringIO(f"1 1:2\n-1 |BT| {OWL} |ET|\n"))
    assert [tree.size for tree in found] == [0, 5]


def test_a_tree_built_from_dependency_trees_is_one():
    parts = dpk.read(io.StringIO(HEARING), view="lct")
    assert "to-day" in words_of(dpk.Tree("D", parts * 2).cleaned())
