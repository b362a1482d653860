import ast
import pickle
import random
import re
import sysconfig
import warnings
from pathlib import Path

import nltk
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import dpk
from support import ELK, OWL, run_python

CATS = dpk.parse("(root (nsubj (NOUN cats)) (VERB sleep))")


@pytest.mark.parametrize("kind", [nltk.Tree, nltk.ParentedTree, nltk.ImmutableTree])
@pytest.mark.parametrize(
    "text", [OWL, f"( {OWL} )", "( (A b) (C d))", "(())", "(ROOT ())", "(A (b))", "(X)", "( (X))"]
)
def test_nltk(kind, text):
    assert dpk.as_tree(kind.convert(nltk.Tree.fromstring(text))) == dpk.parse(text)


def test_an_nltk_tree_is_one_instance():
    owl, kernel = nltk.Tree.fromstring(OWL), dpk.DescendingPathKernel()
    assert kernel(owl, ELK) == kernel([owl], [ELK])[0, 0] == dpk.kernel(owl, ELK) == 7
    with pytest.raises(TypeError, match=r"pass \[tree\]"):
        kernel.gram(owl)
    assert dpk.as_tree(nltk.Tree("NP", [("a", "DT"), ("owl", "NN")])) == dpk.parse(OWL)
    owl.append(owl)
    with pytest.raises(ValueError, match="at most"):
        dpk.as_tree(owl)


def test_columns():
    frame = pd.DataFrame({"tree": [OWL, ELK]}, index=[7, 3])
    for column in frame["tree"], frame, np.array([OWL, ELK]), frame["tree"].map(dpk.parse):
        assert dpk.gram(column).tolist() == [[9, 7], [7, 9]]
    for column in [OWL, None], pd.Series([OWL, np.nan]), pd.Series([OWL, pd.NA], dtype="string"):
        with pytest.raises(TypeError, match=r"row 1: .*missing value"):
            dpk.gram(column)


def test_spacy():
    spacy = pytest.importorskip("spacy")
    doc = spacy.tokens.Doc(
        spacy.blank("en").vocab,
        words=["cats", "sleep"] * 2,
        lemmas=["cat", "sleep"] * 2,
        pos=["NOUN", "VERB"] * 2,
        tags=["NNS", "VBP"] * 2,
        heads=[1, 1, 3, 3],
        deps=["nsubj", "ROOT"] * 2,
    )
    assert [dpk.as_tree(sentence) for sentence in doc.sents] == [CATS, CATS]
    assert dpk.as_tree(doc) == dpk.Tree("ROOT", [CATS, CATS])
    assert str(dpk.as_tree(doc[:1])) == "(nsubj (NOUN cats))"
    assert dpk.DescendingPathKernel(normalize=True)(doc[2:], CATS) == 1
    lct = dpk.from_dependencies(doc[2:], view="lct", words="lemma", tags="xpos")
    assert str(lct) == "(sleep (cat NNS nsubj) VBP root)"
    with pytest.raises(ValueError, match="parser"):
        dpk.as_tree(spacy.blank("en")("cats sleep"))


def test_stanza():
    stanza = pytest.importorskip("stanza")
    from stanza.models.constituency.tree_reader import read_trees

    assert dpk.as_tree(read_trees(f"(ROOT {OWL})")[0]) == dpk.parse(f"(ROOT {OWL})")
    words = [
        {"id": 1, "text": "cats", "upos": "NOUN", "head": 2, "deprel": "nsubj"},
        {"id": 2, "text": "sleep", "upos": "VERB", "head": 0, "deprel": "root"},
    ]
    document = stanza.Document([words, [dict(word) for word in words]])
    assert dpk.from_dependencies(document.sentences[1]) == CATS
    assert dpk.from_dependencies(document) == dpk.Tree("ROOT", [CATS, CATS])
    with pytest.raises(TypeError, match="from_dependencies"):
        dpk.as_tree(document.sentences[0])
    with pytest.raises(ValueError, match="lemmatizer"):
        dpk.from_dependencies(document, words="lemma")


def test_ast():
    def shape(code):
        return dpk.as_tree(ast.parse(code)).without_words()

    assert shape("a + b") == shape("c + d") != shape("a * b")
    assert shape("while a: pass") != shape("while a: break")
    assert dpk.as_tree(ast.parse("f(x, 1, '1', None)")).leaves() == ["f", "x", "1", "'1'", "None"]
    assert dpk.as_tree(ast.parse("0x" + "f" * 5000)).size == 4


def test_every_module_of_the_standard_library():
    root, kernel, count = (
        Path(sysconfig.get_path("stdlib")),
        dpk.SubsetTreeKernel(normalize=True),
        0,
    )
    for path in root.rglob("*.py"):
        if {"site-packages", "test", "tests"}.isdisjoint(path.relative_to(root).parts):
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(path.read_bytes())
            tree = dpk.as_tree(module)
            names = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
            assert names <= set(tree.leaves())
            assert kernel(tree, tree) == 1
            count += 1
    assert count > 300


def test_import_loads_nothing_heavy():
    heavy = {"nltk", "spacy", "stanza", "scipy", "sklearn", "pandas", "dask", "tqdm", "svgling"}
    assert run_python(f"dpk.gram(['(A b)']); print({heavy} & set(sys.modules))") == "set()"


def test_stanza_keeps_the_penn_escapes():
    pytest.importorskip("stanza")
    from stanza.models.constituency.tree_reader import read_trees

    text = "(ROOT (S (-LRB- -LRB-) (NN a) (X :-RRB-)))"
    assert dpk.as_tree(read_trees(text)[0]) == dpk.parse(text)


def test_spacy_whitespace_and_spans():
    spacy = pytest.importorskip("spacy")
    words, heads = ["Hi", "\n", "cats", " ", "chase", "mice"], [0, 4, 4, 2, 4, 4]
    deps = ["ROOT", "dep", "nsubj", "dep", "ROOT", "obj"]
    doc = spacy.tokens.Doc(spacy.blank("en").vocab, words, heads=heads, deps=deps, tags=["T"] * 6)
    sentence, tree = doc[1:], dpk.as_tree(doc[1:])
    assert str(tree) == "(root (nsubj (T cats)) (T chase) (obj (T mice)))"
    expected = "(root (ARG1 (nsubj (T cats))) (T chase) (ARG2 (obj (T mice))))"
    for source in sentence, tree, pickle.loads(pickle.dumps(tree)):
        for spans in (doc[2:3], doc[5:6]), ((1, 2), (4, 5)), ((0, 3), doc[5:6]):
            assert str(dpk.relations.path_enclosed_tree(source, *spans)) == expected
    offsets = dpk.relations.leaf_offsets(tree, sentence.text)
    assert [sentence.text[a:b] for a, b in offsets] == ["", "cats", "", "chase", "mice"]
    for options in {"words": "lemma"}, {"tags": "upos"}:
        with pytest.raises(ValueError, match="column is empty"):
            dpk.from_dependencies(doc, **options)


def test_an_svm_fitted_on_spacy_spans_pickles():
    spacy, words = pytest.importorskip("spacy"), ["cats", "sleep", "dogs", "bark"]
    deps = ["nsubj", "ROOT"] * 2
    doc = spacy.tokens.Doc(spacy.blank("en").vocab, words, heads=[1, 1, 3, 3], deps=deps)
    spans = [spacy.tokens.Span(doc, 0, 2, "FIRST"), doc[2:]]
    model = SVC(kernel=dpk.SubsetTreeKernel()).fit(spans, ["a", "b"])
    assert pickle.loads(pickle.dumps(model)).predict(spans).tolist() == ["a", "b"]
    copy = pickle.loads(pickle.dumps(spans[0]))
    assert (type(copy), copy.text, copy.label_) == (spacy.tokens.Span, "cats sleep", "FIRST")


_PROGRAMS = """
E[E:E:E] ¦ E[E:] ¦ E[:E] ¦ E[::E] ¦ f(*E) ¦ f(**E) ¦ f(E, a=E) ¦ f(E, E) ¦ {E: E} ¦
{**E, E: E} ¦ {E: E, **E}
¦ lambda a, /: E ¦ lambda a: E ¦ lambda *a: E ¦ lambda **a: E ¦ lambda *, a: E
¦ lambda a, b=E: E ¦ lambda a=E, *, b: E ¦ lambda a, *, b=E: E ¦ lambda *, a=E, b: E ¦ u'a' ¦ 'a'
¦ lambda *, a, b=E: E ¦ [E for a in E if E] ¦ [E async for a in E] ¦ f'{a!r}' ¦ f'{a}' ¦ f'{a:{a}}'
¦ a: E ¦ (a): E ¦ a: E = E ¦ raise E ¦ raise E from E ¦ from . import a ¦ from a import a
¦ from .a import a ¦ import a as a ¦ import a, a ¦ assert E, E ¦ class a(E):B ¦ class a:B
¦ if E:B;else:B ¦ if E:B ¦ for a in E:B;else:B ¦ for a in E:B ¦ while E:B;else:B ¦ while E:B
¦ try:B;finally:B ¦ try:B;except E:B;else:B ¦ try:B;except E:B;finally:B ¦ try:B;except:B
¦ @a;def a():B ¦ def a() -> E:B ¦ def a():B ¦ with E as a:B ¦ with E, a:B
¦ match a:; case [*_]: a ¦ match a:; case [*matchstar]: a ¦ match a:; case _: a
¦ match a:; case matchas: a ¦ match a:; case a(a): a ¦ match a:; case a(a=a): a"""


def test_different_programs_give_different_trees():
    rng, found = random.Random(0), {}
    parts = {"E": ["a", "b", "1", "a[a:]", "a[:a]"], "B": ["\n a", "\n a\n a", "\n a\n a\n a"]}
    for template in _PROGRAMS.split("¦") * 60:
        code = re.sub("[EB]", lambda m: rng.choice(parts[m[0]]), template.strip())
        module = ast.parse(code.replace(";", "\n"))
        assert found.setdefault(dpk.as_tree(module), ast.dump(module)) == ast.dump(module)
    assert len(found) > 500
