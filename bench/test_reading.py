"""From text and from other libraries' objects to trees, and the command's start."""

import csv
import json
import subprocess
import sys
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

import bs4
import conllu
import lxml.etree
import nltk
import pytest
import tree_sitter
import tree_sitter_python
from nltk.corpus.reader import BracketParseCorpusReader

import dpk
from support import ELK, OWL, find_corpus, run_python


@pytest.fixture(scope="module")
def texts(treebank):
    return [str(tree) for tree in treebank[:3000]]


@pytest.mark.parametrize("parse", [nltk.Tree.fromstring, dpk.parse], ids=["nltk", "dpk"])
def test_parse(timed, texts, parse):
    timed("one tree", lambda: list(map(parse, texts)), len(texts), baseline=parse is not dpk.parse)


def test_parse_and_index(timed, texts):
    timed("one tree", lambda: [dpk.kernel(dpk.parse(text), "()") for text in texts], len(texts))


def test_convert_from_nltk(timed, texts):
    trees = list(map(nltk.Tree.fromstring, texts))
    timed("one tree", lambda: list(map(dpk.as_tree, trees)), len(trees))


@pytest.mark.parametrize("method", ["cleaned", "without_words"])
def test_derive(timed, texts, method):
    trees = [dpk.parse(text.replace("(S (NP ", "(S (NP-SBJ ")) for text in texts]
    timed("one tree", lambda: list(map(getattr(dpk.Tree, method), trees)), len(trees))


@pytest.mark.parametrize("reader", ["nltk", "dpk"])
def test_bracket_file(timed, texts, tmp_path, monkeypatch, reader):
    indented = (nltk.Tree.fromstring(text).pformat() for text in texts)
    (path := tmp_path / "trees.mrg").write_text("\n\n".join(indented), encoding="utf-8")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])  # NLTK reads only below these
    calls = {
        "nltk": lambda: list(BracketParseCorpusReader(str(tmp_path), [path.name]).parsed_sents()),
        "dpk": lambda: dpk.read(path),
    }
    assert len(timed("a file", calls[reader], len(texts), baseline=reader != "dpk")) == len(texts)


@pytest.mark.parametrize("format", ["brackets", "tsv", "csv", "jsonl"])
def test_table(timed, treebank, tmp_path, format):
    rows = [("label", "tree"), *((tree.size % 5, str(tree)) for tree in treebank)]
    with open(path := tmp_path / "trees", "w", encoding="utf-8", newline="") as file:
        if format in ("tsv", "csv"):
            csv.writer(file, delimiter="," if format == "csv" else "\t").writerows(rows)
        for label, text in rows[1:] * (format in ("brackets", "jsonl")):
            print(json.dumps({"y": label, "t": text}) if format == "jsonl" else text, file=file)
    timed("a table", lambda: dpk.read(path), len(treebank), baseline=format == "brackets")


def sitter_by_hand(node):
    return dpk.Tree(node.type, [*map(sitter_by_hand, node.children)] or [node.text.decode()])


def element_by_hand(element):
    children = (element.text or "").split()
    for child in element:
        children += [element_by_hand(child), *(child.tail or "").split()]
    return dpk.Tree(element.tag, children)


def soup_by_hand(tag):
    parts = (x.split() if isinstance(x, str) else [soup_by_hand(x)] for x in tag.contents)
    return dpk.Tree(tag.name, [child for part in parts for child in part])


def as_markup(tree):
    label = "".join(filter(str.isalpha, tree.label)) or "x"
    return f"<{label}>{''.join(map(as_markup, tree.children))}</{label}>" if tree.depth else label


@pytest.mark.parametrize("way", ["recursion", "dpk"])
@pytest.mark.parametrize("library", ["tree-sitter", "ElementTree", "lxml", "BeautifulSoup"])
def test_convert(timed, treebank, library, way):
    if library == "tree-sitter":
        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
        paths = sorted(Path(sysconfig.get_path("stdlib")).glob("a*.py"))
        sources, by_hand = [path.read_bytes() for path in paths], sitter_by_hand
        # A node keeps its children once they are asked for, so each round gets new ones.
        roots = [[parser.parse(source).root_node for source in sources] for _ in range(6)]
    else:
        read, by_hand = {
            "ElementTree": (ElementTree.fromstring, element_by_hand),
            "lxml": (lxml.etree.fromstring, element_by_hand),
            "BeautifulSoup": (lambda text: bs4.BeautifulSoup(text, "html.parser"), soup_by_hand),
        }[library]
        pages = ("".join(map(as_markup, treebank[i : i + 20])) for i in range(0, 100, 20))
        roots = [[read(f"<page>{text}</page>") for text in pages]] * 6
    convert, nodes = (
        dpk.as_tree if way == "dpk" else by_hand,
        sum(dpk.as_tree(x).size for x in roots[0]),
    )
    timed(library, lambda: [convert(x).leaves() for x in roots.pop()], nodes, baseline=way != "dpk")


@pytest.mark.parametrize("reader", ["conllu", "dpk"])
def test_conllu_file(timed, tmp_path, scaled, reader):
    path = find_corpus("ewt/en_ewt-ud-dev.conllu")
    if path is None:
        sentence = "".join(f"{i}\tw{i}\tw\tX\tx\t_\t{i // 2}\tdep\t_\t_\n" for i in range(1, 14))
        (path := tmp_path / "a.conllu").write_text(f"{sentence}\n" * scaled(2000))
    calls = {
        "conllu": lambda: conllu.parse(path.read_text(encoding="utf-8")),
        "dpk": lambda: dpk.read(path),
    }
    timed("CoNLL-U", calls[reader], len(dpk.read(path)), baseline=reader != "dpk")


def test_stream_a_gigabyte(timed, texts, tmp_path, large_only):
    block = "\n".join([*texts, ""]).encode()
    with open(path := tmp_path / "huge.mrg", "wb") as file:
        file.writelines([block] * (10**9 // len(block) + 1))
    code = """
        from support import peak_megabytes
        before = peak_megabytes()
        count = sum(1 for _ in dpk.iter_trees(sys.argv[1]))
        print(f"{count:,} trees, peak grew {peak_megabytes() - before:.0f} MB")
    """
    timed("a 1 GB file", lambda: run_python(code, path), rounds=1, note=str)
    path.unlink()


@pytest.mark.parametrize(
    "arguments",
    [["-c", "import numpy"], ["-m", "dpk", "--help"], ["-m", "dpk", "compare", OWL, ELK]],
    ids=["numpy", "help", "compare"],
)
def test_start(timed, arguments):
    command = [sys.executable, "-P", *arguments]
    timed("start", lambda: subprocess.check_output(command), rounds=15, baseline="-c" in arguments)
