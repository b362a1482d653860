import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpk
from dpk.relations import bag_trees, dependency_path, leaf_offsets, path_enclosed_tree, path_tree
from support import chain, conllu, sentences

SCAN = (
    "(S (NP (PRP She)) (VP (VBD had) (NP (DT a) (NN scan)) (PP (IN on) (NP (NNP March) (CD 3)))))"
)


def test_the_three_representations():
    arguments = SCAN, (3, 4), (5, 7), ("EVENT", "TIME")
    assert [str(t) for t in (path_enclosed_tree(*arguments), path_tree(*arguments))] == [
        "(VP (NP (EVENT (NN scan))) (PP (IN on) (TIME (NP (NNP March) (CD 3)))))",
        "(VP (NP (EVENT arg1)) (PP (TIME arg2)))",
    ]
    assert list(map(str, bag_trees(*arguments))) == [
        "(BOW (EVENT (TOK scan)) (TOK on) (TIME (TOK March) (TOK 3)))",
        "(BOP (EVENT (TOK NN)) (TOK IN) (TIME (TOK NNP) (TOK CD)))",
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((1, 4), (0, 1), "(S (B (NP (PRP She))) (VP (A (VBD had) (NP (DT a) (NN scan)))))"),
        (
            (1, 2),
            (3, 7),
            "(VP (A (VBD had)) (NP (DT a) (NN scan)) (B (PP (IN on) (NP (NNP March) (CD 3)))))",
        ),
        ((6, 7), (5, 7), "(B (NP (NNP March) (A (CD 3))))"),
        ((0, 1), (0, 1), "(A (B (NP (PRP She))))"),
    ],
    ids=["run of siblings", "longest part", "nested", "equal"],
)
def test_where_markers_go(first, second, expected):
    assert str(path_enclosed_tree(SCAN, first, second, ["A", "B"])) == expected


@given(st.integers(0, 999), st.data())
def test_disjoint_spans_keep_their_markers_apart(seed, data):
    tree = dpk.Tree("S", sentences(4, seed))
    cuts = st.sets(st.integers(0, len(tree.leaves())), min_size=4, max_size=4)
    a, b, c, d = sorted(data.draw(cuts))
    assert path_tree(tree, (b, d), (a, b)).leaves() == ["arg2", "arg1"]
    words = path_enclosed_tree(tree, (a, b), (c, d)).leaves()
    assert " ".join(tree.leaves()[b:c]) in " ".join(words) in " ".join(tree.leaves()[a:d])


def test_depth():
    assert path_tree(dpk.Tree("S", [chain(5000), "x"]), (0, 1), (1, 2)).size == 5


@pytest.mark.parametrize("function", [path_enclosed_tree, path_tree, bag_trees])
@pytest.mark.parametrize("span", [(1, 4), (2, 2), (-1, 1), (6, 8)])
def test_bad_spans(function, span):
    with pytest.raises(ValueError, match=r"cross|outside"):
        function(SCAN, (0, 2), span)


def test_leaf_offsets():
    pieces = {"``": "“", "ca": "ca", "n't": "n\u2019t", "''": '"', "-LRB-": "(", "2_1\\/2": "2 1/2"}
    pieces |= {"--": "—", "...": ". . .", "U.S.": "U.S.", ".": ""}
    text = 'Title. “can\u2019t"\n (2 1/2— . . . U.S.'
    tree = dpk.Tree("S", [dpk.Tree("-NONE-", ["*"]), *pieces])
    assert [text[a:b] for a, b in leaf_offsets(tree, text, start=6)] == ["", *pieces.values()]
    with pytest.raises(ValueError, match="leaf 1, 'c', is not next"):
        leaf_offsets("(S a c)", "a b c")


def test_dependency_path():
    text = conllu("A hearing is scheduled on Kosovo today", [2, 4, 4, 0, 2, 5, 4])
    (tree,) = dpk.read(io.StringIO(text))
    assert str(dependency_path(tree, (4, 6), (6, 7))) == (
        "(of-scheduled (of-hearing (X hearing) (of-on (ARG1 (X on)))) (X scheduled) "
        "(of-today (ARG2 (X today))))"
    )
    assert str(dependency_path(tree, (0, 2), (1, 2))) == "(of-hearing (ARG1 (ARG2 (X hearing))))"
    with pytest.raises(ValueError, match="expected a dependency tree"):
        dependency_path(SCAN, (0, 1), (1, 2))


def test_a_relation_tree_keeps_its_word_vectors():
    table = {"scan": [1.0, 0.0], "test": [1.0, 0.0]}
    a, b = (
        path_enclosed_tree(dpk.parse(text).with_vectors(table), (3, 4), (5, 7))
        for text in (SCAN, SCAN.replace("scan", "test"))
    )
    kernel = dpk.SmoothedKernel(dpk.DescendingPathKernel(normalize=True))
    assert kernel(a, b) == pytest.approx(1)


def test_a_relation_tree_keeps_the_order_of_crossing_words():
    (tree,) = dpk.read(io.StringIO(conllu("a b c d", [3, 4, 0, 3])))
    enclosed = path_enclosed_tree(tree, (0, 1), (3, 4))
    labels = enclosed.to_arrays()[0]
    assert [labels[node] for node in enclosed.word_nodes()] == ["a", "b", "c", "d"]
