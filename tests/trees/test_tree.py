import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpk
from dpk._trees.tree import restore_tree
from reference import built, nodes, plain
from strategies import plain_trees
from support import ELK, OWL, chain, run_python


def test_parts():
    tree = dpk.parse(OWL)
    assert tree == dpk.Tree("NP", [dpk.Tree("DT", ["a"]), dpk.Tree("NN", [dpk.Tree("owl")])])
    assert (tree.label, tree.size, tree.depth, tree.leaves()) == ("NP", 5, 2, ["a", "owl"])
    assert [str(child) for child in tree.children] == ["(DT a)", "(NN owl)"]
    assert len({tree, dpk.parse(OWL), dpk.parse(ELK), copy.deepcopy(tree)}) == 2
    assert dpk.parse("(A (B c))") != dpk.parse("(A B c)")
    assert np.array([tree, tree]).shape == (2,)
    with pytest.raises(AttributeError):
        tree.label = "VP"


def test_the_empty_tree():
    empty = dpk.parse("()")
    assert (empty.size, empty.label, empty.children, str(empty)) == (0, "", (), "()")
    assert pickle.loads(pickle.dumps(empty)) == empty.cleaned() == empty.without_words() == empty


@given(plain_trees(["A", "a b", "(", "é\0"], ["x" * 17, "x" * 8 + "y" + "x" * 8, "\ud800", ")"]))
def test_labels_are_kept_exactly(tree):
    assert plain(pickle.loads(pickle.dumps(built(tree)))) == tree


def test_odd_labels_print_in_penn_style():
    assert str(dpk.Tree("A B", ["(", "f(x)"])) == "(A_B -LRB- f-LRB-x-RRB-)"


@given(plain_trees(["A", ""], "ab", max_leaves=12, max_nodes=40))
def test_unlabelled_wrappers_go_and_the_rest_prints_back(tree):
    def written(node):
        return f"({node[0]} {''.join(map(written, node[1:]))})"

    def unwrapped(node):
        if node[0] == "" and len(node) == 2:
            return unwrapped(node[1])
        return (node[0], *map(unwrapped, node[1:]))

    parsed = dpk.parse(written(tree))
    assert plain(parsed) == unwrapped(tree)
    assert dpk.parse(str(parsed)) == parsed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff(NP(DT a)\t(NN (owl)))\r\n", OWL),
        (f"( ( {OWL} ) )", OWL),
        ("( (A b) (C d) )", "( (A b) (C d))"),
        ("( (a) (b) )", "( (a) b)"),
        ("(NNP San Remo (X y))", "(NNP San Remo (X y))"),
        ("(CD 1\xa01\\/2)", "(CD 1\xa01\\/2)"),
        ("(A ( ) b)", "(A b)"),
        *((text, "()") for text in ["(())", "(ROOT ())", "( )", "SENTENCE_SKIPPED_OR_UNPARSABLE"]),
    ],
)
def test_parse(text, expected):
    assert str(dpk.parse(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a tree"),
        ("a cat", "expected a tree"),
        ("(A (B c)", "never closed"),
        ("(A b))", "closes no bracket"),
        ("(A b) c", "text outside"),
        ("(A b) (C d)", "one tree"),
        ("(S (-LRB- () (NN x) (-RRB- )))", "-LRB-"),
        ("(S (X :)b) c)", "-RRB-"),
        ("(" * 20000, "10,000 levels"),
        ("(A " * 10001 + "b" + ")" * 10001, "10,000 levels"),
        ("(A" + " b" * 1_000_000 + ")", "1,000,000 nodes"),
    ],
    ids=lambda value: value[:20],
)
def test_parse_errors(text, message):
    with pytest.raises(dpk.ParseError, match=message):
        dpk.parse(text)


def test_at_the_limits():
    assert dpk.parse("( (A" + " b" * 999_999 + ") )").size == 1_000_000
    deep = chain(10000)
    assert dpk.parse(f"({deep})") == pickle.loads(pickle.dumps(deep)) == deep.cleaned()
    with pytest.raises(ValueError, match="10,000 levels"):
        dpk.Tree("A", [deep])


@pytest.mark.parametrize("arguments", [(3,), ("A", "bc"), ("A", [3]), ("A", None)])
def test_wrong_types(arguments):
    with pytest.raises(TypeError):
        dpk.Tree(*arguments)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "(TOP (S (NP-SBJ=2 (-NONE- *T*)) (VP=1 (-LRB- -LRB-) (V a-b))))",
            "(S (VP (-LRB- -LRB-) (V a-b)))",
        ),
        ("( (IP-MAT (N ID)) (ID 1,2) (CODE (X y)))", "(IP (N ID))"),
        ("(ROOT (A b) (C d))", "(ROOT (A b) (C d))"),
        ("(S1 (S (-NONE- *)))", "()"),
    ],
)
def test_cleaned(text, expected):
    assert str(dpk.parse(text).cleaned()) == expected


def test_without_words_keeps_the_tags():
    assert dpk.parse(OWL).without_words() == dpk.parse(ELK).without_words()
    assert dpk.kernel(*[dpk.parse(OWL).without_words()] * 2) == 9


def test_a_pickle_holds_no_ids():
    code = f"""
        import pickle
        elk = dpk.parse({ELK!r})
        print(dpk.kernel(pickle.loads({pickle.dumps(dpk.parse(OWL))!r}), elk))
    """
    assert run_python(code) == "7.0"


@pytest.mark.parametrize(
    "state",
    [
        (99, ["A"], [-1]),
        (2, ["A"], [-1], {"ranks": [0, 1]}),
        (1, ["A"], []),
        (1, ["A", "b"], [-1, 1]),
        (1, ["A", "b"], [-1, -1]),
        (1, ["A", "b"], [-1, 2**40]),
        (1, list("ABCd"), [-1, 0, 0, 1]),
    ],
)
def test_a_damaged_pickle_is_refused(state):
    with pytest.raises(ValueError, match=r"not a tree|format"):
        restore_tree(*state)


@given(plain_trees(max_leaves=12, max_nodes=40), st.randoms())
def test_arrays_and_subtrees(shape, rng):
    tree = built(shape)
    labels, parents = tree.to_arrays()
    assert [plain(subtree) for subtree in tree.subtrees()] == nodes(shape)
    assert labels == [node[0] for node in nodes(shape)]
    assert [labels[node] for node in tree.word_nodes()] == tree.leaves()
    # Any order will do in which siblings keep theirs.
    shifts = [rng.random() for _ in range(tree.size + 1)]
    order = sorted(range(tree.size), key=lambda node: shifts[parents[node]])
    moved = np.array([order.index(parents[node]) if node else -1 for node in order])
    assert dpk.Tree.from_parents([labels[node] for node in order], moved) == tree


@pytest.mark.parametrize("parents", [[-1, -1, 0], [1, 0, 0], [-1, 2, 1], [-1, 0, 3], [-1, 0]])
def test_parents_that_are_no_tree(parents):
    with pytest.raises(ValueError, match="not a tree"):
        dpk.Tree.from_parents(["a", "b", "c"], parents)


def test_a_tree_built_level_by_level():
    def grown():
        tree = "w"
        for _ in range(10000):
            tree = dpk.Tree("A", [tree])
        return tree

    assert (grown().size, grown().depth, grown().label) == (10001, 10000, "A")
    assert grown() == chain(10000)
    assert hash(grown()) == hash(chain(10000))
    assert dpk.kernel(grown(), "(A w)") == 10001
    assert pickle.loads(pickle.dumps(grown())).children == (chain(9999),)


def test_brackets_given_as_a_label_get_a_warning():
    with pytest.warns(UserWarning, match="dpk.parse"):
        dpk.Tree("(NP (NN cat))")
    assert dpk.Tree("(").size == dpk.Tree("(a)").size == 1
