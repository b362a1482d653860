"""The paper's related work. Spectrum and route are also among every other test's kernels."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpk
import reference
from reference import built
from strategies import plain_trees
from support import ROOT, assert_close, corpus, pairwise, sentences, wide

EXPECTED = json.loads((ROOT / "tests/data/related.json").read_text())
TREES, PARSES = EXPECTED["trees"], EXPECTED["parses"]
GRAMMAR = {
    (parent, children): range(len(children))[::2]
    for parent in "AB"
    for n in (1, 2, 3)
    for children in itertools.product("ABa", repeat=n)
}


def as_map(rules):
    return {(rule["parent"], tuple(rule["children"])): rule["optional"] for rule in rules}


@pytest.mark.parametrize(
    ("kernel_class", "case"),
    [
        (kernel_class, case)
        for name, kernel_class in [
            ("spectrum", dpk.SpectrumKernel),
            ("route", dpk.RouteKernel),
            ("grammar_driven", dpk.GrammarDrivenKernel),
        ]
        for case in EXPECTED[name]
    ],
)
def test_matrices_by_brute_force(kernel_class, case):
    params = {
        name: as_map(x) if name == "optional" else x for name, x in case["parameters"].items()
    }
    kernel = kernel_class(**params)
    assert_close(pairwise(kernel, TREES, TREES), case["matrix"])
    assert_close(kernel.gram(TREES * 60)[:8, -8:], case["matrix"])


@given(st.lists(plain_trees(max_nodes=10), min_size=1, max_size=4), st.booleans())
def test_grammar_driven_by_enumeration(plain, normalize):
    kernel = dpk.GrammarDrivenKernel(GRAMMAR, classes=[["A", "B", "C"]], normalize=normalize)
    X = list(map(built, plain))
    expected = np.array([[reference.value(kernel, a, b) for b in plain] for a in plain])
    assert_close(pairwise(kernel, X, X), expected)
    assert_close(kernel.gram(X * 5)[: len(X), -len(X) :], expected)
    assert np.linalg.eigvalsh(expected)[0] >= -1e-12 * expected.max()


def test_grammar_driven_without_its_decays_is_sst():
    X = [*sentences(40), wide(2000)]
    rules = dpk.optional_children(X, min_count=1)
    kernel = dpk.GrammarDrivenKernel(rules, optional_decay=0, class_decay=0, normalize=True)
    assert rules
    assert_close(kernel.gram(X), dpk.SubsetTreeKernel(normalize=True).gram(X), 1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"optional": {"NP": [0]}},
        {"optional": {("NP", ("A",)): [1]}},
        {"optional": {"S": 0}},
        {"classes": ["AB"]},
    ],
)
def test_a_bad_grammar(options):
    with pytest.raises((TypeError, ValueError), match=r"optional|classes"):
        dpk.GrammarDrivenKernel(**{"optional": {}, **options})


def test_optional_children():
    def head(label, children):
        return len(children) - 1 if label == "NP" else 0

    expected = as_map(EXPECTED["optional_children"]["rules"])
    assert dpk.optional_children(TREES, head=head, min_count=1) == expected
    assert dpk.optional_children(TREES, min_count=1) == expected
    assert dpk.optional_children(TREES, min_count=2) == {("NP", ("DT", "JJ", "NN")): [1]}


def test_the_head_of_a_noun_phrase_is_its_last_noun():
    treebank = ["(NP (JJ a) (NNS b) (NN c) (POS d))", "(NP (JJ a) (NN c) (POS d))"]
    assert list(dpk.optional_children(treebank, min_count=1).values()) == [[1]]


def test_a_node_with_2000_children():
    assert dpk.SpectrumKernel()(wide(2000), wide(2000)) == (2000 * 1999 // 2) ** 2 + 2000**2
    assert dpk.RouteKernel(max_length=1)(wide(2000), wide(2000)) == 1 + 3 * 2000**2 + 2000


@pytest.mark.parametrize(
    "case", EXPECTED["leaf_ancestor"], ids=lambda case: str(case["parameters"])
)
def test_leaf_ancestor(case):
    scores = [[dpk.leaf_ancestor(a, b, **case["parameters"]) for b in PARSES] for a in PARSES]
    assert_close(scores, case["matrix"])


def test_published_leaf_ancestor_scores():
    for row in json.loads(corpus("../expected/related.json").read_text())[
        "leaf_ancestor_published"
    ]:
        assert round(dpk.leaf_ancestor(row["gold"], row["test"]), 3) == row["score"]


def test_leaf_ancestor_sees_boundaries_and_counts_words():
    gold, test = "(NP (NP New York) (NP City))", "(NP (NP New) (NP York City))"
    assert dpk.leaf_ancestor(gold, test) < dpk.leaf_ancestor(gold, gold) == 1
    with pytest.raises(ValueError, match="3 words, and the other 1"):
        dpk.leaf_ancestor(gold, "(N a)")


def test_a_route_cannot_have_a_negative_length():
    with pytest.raises(ValueError, match="max_length"):
        dpk.RouteKernel(max_length=-1)
