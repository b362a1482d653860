import ast
import importlib
import pickle
from xml.etree import ElementTree

import bs4
import lxml.etree
import lxml.html
import pytest
from tree_sitter import Language, Parser

import dpk
from support import words_of

PROGRAMS = {
    "java": "class A {\n  // note\n  int f(int x) {\n    return x + 1; /* more */\n  }\n}\n",
    "c": "#include <a.h>\n// note\nint f(int x) {\n  return x + 1; /* more */\n}\n",
    "javascript": "let a;\n// note\nfunction f(x) {\n  return x + 1; /* more */\n}\n",
}
PAGE = "<div>\n<!-- a\nnote -->\n<p>one <b>two</b>\nthree</p><br/>\n</div>"
PARSERS = {
    "ElementTree": ElementTree.fromstring,
    "its tree": lambda text: ElementTree.ElementTree(ElementTree.fromstring(text)),
    "lxml": lxml.etree.fromstring,
    "lxml's tree": lambda text: lxml.etree.fromstring(text).getroottree(),
    "lxml.html": lxml.html.fromstring,
    "soup": lambda text: bs4.BeautifulSoup(text, "html.parser"),
}


def sit(language, text):
    grammar = importlib.import_module(f"tree_sitter_{language}").language()
    return Parser(Language(grammar)).parse(text.encode())


def lines_of(tree, label):
    return tree.lines[tree.to_arrays()[0].index(label)].tolist()


@pytest.mark.parametrize("language", PROGRAMS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_tree_sitter(language, newline):
    def convert(old="", new=""):
        return dpk.as_tree(
            sit(language, PROGRAMS[language].replace(old, new).replace("\n", newline))
        )

    tree = convert()
    assert (
        tree == convert("note", "other") == dpk.as_tree(sit(language, PROGRAMS[language]).root_node)
    )
    assert "(identifier x)" in str(tree)
    assert (
        tree.without_words()
        == convert("x", "y").without_words()
        != convert("+", "-").without_words()
    )
    assert lines_of(tree, "return_statement") == [4, 4]
    assert tree.lines[0].tolist() == [1, PROGRAMS[language].count("\n")]
    assert {"f", "x"} <= set(convert("return", "return @(").leaves())
    assert convert(PROGRAMS[language], "// only this").size == 2


def test_a_tree_sitter_node_is_only_itself_and_may_be_deep():
    assert dpk.as_tree(sit("c", "int a; int b;").root_node.children[0]).leaves() == [
        "int",
        "a",
        ";",
    ]
    assert dpk.as_tree(sit("javascript", "[" * 5000 + "]" * 5000)).depth > 5000
    first, second = (dpk.as_tree(sit("python", f"'{x}\\n'")) for x in "ab")
    assert first != second


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines_of_python(newline):
    source = 'x = 1\n\n@decorated\ndef f(a):\n    """One,\n    two."""\n    return (a +\n 1)\n'
    tree = dpk.as_tree(ast.parse(source.replace("\n", newline)))
    for copy in (
        tree,
        tree.without_words().cleaned(),
        pickle.loads(pickle.dumps(tree)),
        tree.children[1],
        dpk.Tree("files", ["first", tree]),
    ):
        found = [lines_of(copy, label) for label in ("FunctionDef", "Expr", "Return", "Add")]
        assert found == [[3, 8], [5, 6], [7, 8], [7, 8]]
    assert (tree.lines[0].tolist(), dpk.parse(str(tree)).lines) == ([1, 8], None)
    with pytest.raises(ValueError, match="read-only"):
        tree.lines[0] = 0


@pytest.mark.parametrize("parser", PARSERS)
def test_markup(parser):
    tree = dpk.as_tree(PARSERS[parser](PAGE))
    assert str(tree) == "(div (p one (b two) three) (br <empty>))"
    assert words_of(tree) == ["one", "two", "three"]
    assert str(tree.without_words()) == "(div (p <w> (b <w>) <w>) (br <empty>))"
    assert dpk.DescendingPathKernel(normalize=True)(PARSERS[parser](PAGE), tree) == 1
    if tree.lines is not None:
        assert [lines_of(tree, x) for x in ("div", "p", "three", "br")] == [
            [1, 6],
            [4, 5],
            [5, 5],
            [5, 5],
        ]
    assert (tree.lines is None) == (parser in ("ElementTree", "its tree"))


@pytest.mark.parametrize("parser", ["lxml.html", "soup"])
def test_broken_html(parser):
    tree = dpk.as_tree(PARSERS[parser]("<div><my-tag>one<b>two</i></div>three <p"))
    assert words_of(tree)[:3] == ["one", "two", "three"]
    assert "my-tag" in tree.cleaned().to_arrays()[0]


def test_from_object_does_not_recurse():
    nested = []
    for _ in range(9000):
        nested = [nested]
    assert dpk.from_object(nested, children=iter, label=lambda _: "").depth == 9000
    nested.append(nested)
    with pytest.raises(ValueError, match="at most"):
        dpk.from_object(nested, children=iter, label=lambda _: "A")
    with pytest.raises(TypeError, match="string as a label, got int"):
        dpk.from_object([], children=iter, label=len)


def test_newick_gets_its_own_message():
    with pytest.raises(dpk.ParseError, match="Newick"):
        dpk.as_tree("((A:0.1,B:0.2):0.3,C);")


def test_matches():
    loop, call = "for {0} in rows:\n    total += {0} * 2\n", "print(f({0}), g({0}, 1))\n"
    first = ast.parse(call.format("a") + loop.format("a") + call.format("c"))
    second = ast.parse("import os\n" + loop.format("b") + "del x\n" + call.format("b"))
    why = dpk.explain(first, second)
    assert [(m.first_lines, m.second_lines) for m in why.matches()] == [
        ((2, 3), (2, 3)),
        ((1, 1), (5, 5)),
    ]
    for match in why.matches(min_size=2):
        a, b = ([*t.subtrees()][n] for t, n in zip(why.trees, match[1:3], strict=True))
        assert (a.without_words(), a.size) == (b.without_words(), match.size)
    assert sum(match.size for match in why.matches(min_size=2)) < why.trees[1].size
