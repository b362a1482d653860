import gzip
import io
import warnings

import conllu
import nltk
import pytest

import dpk
from dpk._input.formats import source
from support import ELK, OWL, corpus, words_of


def word(number, form, head, relation="dep", tag="X"):
    return f"{number}\t{form}\t{form.upper()}\t{tag}\t{tag.lower()}\t_\t{head}\t{relation}\t_\t_\n"


CATS = word(1, "cats", 2, "nsubj", "NOUN") + word(2, "sleep", 0, "root", "VERB")
CATS_TREE = "(root (nsubj (NOUN cats)) (VERB sleep))"
CAFE = "(NP (NN café))"
SAMPLES = {
    "brackets": (f"{OWL}\n( (NP\n    (NN café)) )\n", [OWL, CAFE]),
    "labelled": (f"x\t{OWL}\ny\t{CAFE}\n", [OWL, CAFE]),
    "csv": (f'label,tree\nx,"{OWL}"\ny,{CAFE}\n', [OWL, CAFE]),
    "jsonl": (f'{{"y": 1, "t": "{OWL}"}}\n{{"y": 2, "t": "{CAFE}"}}\n', [OWL, CAFE]),
    "conllu": (f"# text\n{CATS}\n{word(1, 'café', 0)}\n", [CATS_TREE, "(dep (X café))"]),
    "svmlight": (f"1 |BT| {OWL} |ET| 1:2\n-1 \t|BT| {CAFE} |ET|\n", [OWL, CAFE]),
    "kelp": (f"A |BS:s| a (b |ES| |BT:t| {OWL} |ET|\nB |BT:t| (NP(NN(café))) |ET|\n", [OWL, CAFE]),
}
SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "title": lambda text: "2024 export of our treebank\n\n" + text,
    "fenced": lambda text: f"```text\n{text}```\n",
    "no last newline": str.rstrip,
}


def read(text, **options):
    return list(map(str, dpk.read(io.StringIO(text), **options)))


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("saved", SAVED_AS)
def test_files_as_people_save_them(sample, saved, tmp_path):
    text, expected = SAMPLES[sample]
    data = SAVED_AS[saved](text).encode()
    (plain := tmp_path / "a.TXT").write_bytes(data)
    (zipped := tmp_path / "a.GZ").write_bytes(gzip.compress(data))
    with open(plain, encoding="utf-8") as text_file, open(zipped, "rb") as binary_file:
        for given in plain, str(zipped), text_file, binary_file, io.BytesIO(data):
            assert list(map(str, dpk.read(given))) == expected


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("chunk", [1, 2, 7])
def test_the_size_of_chunks_changes_nothing(sample, chunk, monkeypatch):
    monkeypatch.setattr(source, "_CHUNK", chunk)
    text, expected = SAMPLES[sample]
    assert list(map(str, dpk.read(io.BytesIO(text.replace("\n", "\r\n").encode())))) == expected


def test_one_very_long_line():
    assert read(f"<s>{OWL}</s>" * 60000 + OWL * 60000) == [OWL] * 120000


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_are_named_not_guessed(sample, encoding):
    text, expected = SAMPLES[sample]
    with pytest.raises(dpk.ParseError, match="encoding") as caught:
        dpk.read(io.BytesIO(text.encode(encoding)))
    if encoding == "latin-1":
        assert caught.value.line == text.count("\n", 0, text.index("é")) + 1
    assert (
        list(map(str, dpk.read(io.BytesIO(text.encode(encoding)), encoding=encoding))) == expected
    )


def test_text_between_trees():
    text = f"*x* (c) *x*\n; a (note)\n# (too)\n-8.8 -30.4\n<s n='(1)'> {OWL} </s>\n{ELK}{OWL}\n"
    assert read(text) == [OWL, ELK, OWL]
    assert read("") == read("\n \n") == []


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("title", ["2024 set of the best top 10 trees", "At 12:30", "Trees, v2"])
def test_a_title_does_not_decide_the_format(sample, title):
    assert read(f"{title}\n{SAMPLES[sample][0]}") == SAMPLES[sample][1]


def test_lines_that_resemble_another_format():
    assert read(f"1 2 3 4 5 6 7 8 9 10\n1 2:3\n{OWL}") == [OWL]
    assert read(f"1\t{OWL}\ta\tb\tc\td\t3\te\tf\tg\n") == [OWL]
    assert dpk.read(io.StringIO(word(1, "(a)", 0)))[0].leaves() == ["(a)"]


@pytest.mark.parametrize("failed", ["(())", "()", "(ROOT ())", "SENTENCE_SKIPPED_OR_UNPARSABLE"])
@pytest.mark.parametrize("label", ["", "x\t"])
def test_a_failed_parse_keeps_its_row(failed, label):
    with pytest.warns(UserWarning, match="2 empty") as caught:
        trees = read("".join(f"{label}{tree}\n" for tree in [failed, OWL, failed]))
    assert (trees, len(caught)) == (["()", OWL, "()"], 1)
    assert dpk.gram(trees).shape == (3, 3)


def test_labelled_rows():
    with pytest.warns(UserWarning, match="1 empty"):
        X, y = dpk.read_examples(io.StringIO("label\ttree\n#tag\t(N a)\n<=50K\t(N b)\nc\t"))
    assert ([str(x["tree0"]) for x in X], y) == (["(N a)", "(N b)", "()"], ["#tag", "<=50K", "c"])
    text = f'1\tan owl\t{OWL}\t(A\n b)\n2.5\t(aside)\t"(, "","")"\t(A\tc)\n'
    X, y = dpk.read_examples(io.StringIO(text))
    assert ([x["text0"] for x in X], y) == (["an owl", "(aside)"], [1, 2.5])
    assert (read(text), read(text, view="tree1")) == ([OWL, '(, ",")'], ["(A b)", "(A c)"])


def test_a_line_that_may_have_been_a_row_is_reported():
    with pytest.warns(UserWarning, match=r"line\(s\) 3, 5") as caught:
        assert read(f"A title\n{OWL}\ntoo long\n{ELK}\n42\n{OWL}") == [OWL, ELK, OWL]
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("just words\n", 1, "no tree"),
        (f"{OWL}\n(NP (DT a)\n  (NN b)\n{OWL}\n", 2, "never closed .1 bracket open at line 4"),
        (f"{OWL}\n\n(S (NP\n", 3, "never closed"),
        (f"{OWL})\n", 1, "closes no bracket"),
        (f"\n{OWL} 0.5\n", 2, "text outside"),
        (f"1. {OWL}\n", 1, "text outside"),
        (f"a\t{OWL}\nb\t0.5 {OWL}\n", 2, "text outside"),
        (f"a\t{OWL} x\n", 1, "text outside"),
        ("(S\n (-LRB- () (NN x) (-RRB- )))", 2, "-LRB-"),
        (word(1, "a", 0) + word(2, "b", 3) + word(3, "c", 2), 2, "cut off"),
        (word(1, "a", 5), 1, "no word"),
        (word(1, "a", "_"), 1, "head"),
        (word(1, "a", 0) + word(3, "b", 1), 2, "number 2"),
        ("# c\n" + CATS.replace("\t", " "), 2, "tabs, not spaces"),
        (CATS + "3\tb\n", 3, "10 tab-separated"),
        (f"1 |BT| {OWL} |ET|\n1 |BT| {OWL}\n", 2, r"\|ET\|"),
        (f"1 |BT| {OWL} |ET| 1:x\n", 1, "finite number"),
        (f"1 |BT| {OWL} |ET|\nstray words\n", 2, "name:value"),
        (f"1 |bt| {OWL} |et|\n1 |BT| {OWL} |ET|\n", 1, "text outside"),
        (f"a\t\uff08A \uff08B c\uff09\uff09\nb\t{OWL}\n", 1, "full-width"),
        (f"A |BT:t| {OWL}\n", 1, r"\|ET\|"),
        (f"A |BT:t| {OWL} |ET|\nB |BT:u| {OWL} |ET|\n", 2, "no tree named 't'"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_errors_give_file_line_and_cause(text, line, cause, tmp_path):
    (path := tmp_path / "bad.txt").write_text(text)
    with pytest.raises(dpk.ParseError, match=f"bad.txt, line {line}: .*{cause}"):
        dpk.read(path)


def test_damaged_gzip(tmp_path):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(OWL.encode() * 99)[:-9])
    with pytest.raises(dpk.ParseError, match="compressed data is damaged"):
        dpk.read(path)


class Endless(io.RawIOBase):
    def __init__(self, start, repeated):
        self.start, self.repeated, self.given = start, repeated, 0

    def read(self, size):
        assert self.given < 20_000_000, "read on long after the limit"
        data = self.repeated * (size // len(self.repeated))
        data, self.given = (b"" if self.given else self.start) + data, self.given + size
        return data


@pytest.mark.parametrize(
    "format", [None, "brackets", "table", "jsonl", "conllu", "svmlight", "kelp"]
)
def test_endless_brackets_are_refused_early(format):
    with pytest.raises(dpk.ParseError):
        dpk.read(Endless(b"", b"("), format=format)


@pytest.mark.parametrize("start", [b"(A", b"x\t(A", b"1 |BT| (A", b"x |BT:t| (A"])
@pytest.mark.parametrize("repeated", [b"(", b" b", b"(A b)"])
def test_an_endless_tree_is_refused_early(start, repeated):
    with pytest.raises(dpk.ParseError, match="at most"):
        dpk.read(Endless(start, repeated))


def test_iter_trees_streams():
    stream = Endless(b"", OWL.encode() + b"\n")
    assert str(next(dpk.iter_trees(stream))) == OWL
    assert stream.given < 1_000_000


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, CATS_TREE),
        ({"view": "lct"}, "(sleep (cats NOUN nsubj) VERB root)"),
        ({"view": "loct"}, "(sleep cats)"),
        ({"view": "lct", "words": None}, "(<w> (<w> NOUN nsubj) VERB root)"),
        ({"words": "lemma", "tags": "xpos"}, "(root (nsubj (noun CATS)) (verb SLEEP))"),
    ],
)
def test_dependency_views(options, expected):
    assert dpk.read_conllu(io.StringIO(CATS), **options) == [dpk.parse(expected)]


def test_conllu_ranges_empty_nodes_and_several_roots():
    rows = [word("1-2", "ab", "_"), word(1, "a", 0), word(2, "b", 1), word(3, "c", 0)]
    assert read("".join([*rows, word("3.1", "d", "_")]), view="loct") == ["(ROOT (a b) c)"]


def test_svmlight_views():
    text = f"+1 |BT| {OWL} |BT| |BT| {ELK}|ET| qid:3 1:0.5 7:1 |BV| 2:1 |EV| # note\n-1 |BT| |ET|\n"
    X, y = dpk.read_examples(io.StringIO(text))
    empty, owl, elk = map(dpk.parse, ["()", OWL, ELK])
    assert y == [1, -1]
    assert [
        {"tree0": owl, "tree1": empty, "tree2": elk, "qid": "3"}
        | {"vector0": {"1": 0.5, "7": 1}, "vector1": {"2": 1}},
        {"tree0": empty, "tree1": empty, "tree2": empty, "vector0": {}, "vector1": {}},
    ] == X
    assert dpk.read_examples(io.StringIO("1 3:1\n")) == ([{"vector0": {"3": 1}}], [1])


def test_kelp_views():
    text = "A B |BV:bow| a::n:1.0 |:2 |EV| |BDV| 1 2.5 |EDV| |BS:s| x | y |ES| |BT| (A(b)) |ET|\n"
    views = {"bow": {"a::n": 1, "|": 2}, "1": [1, 2.5], "s": "x | y", "3": dpk.parse("(A b)")}
    assert dpk.read_examples(io.StringIO(text)) == ([views], ["A B"])


@pytest.mark.parametrize(
    ("pattern", "count", "empty"),
    [
        ("gum/*.ptb", 14597, 0),
        ("ewt/*.conllu", 2001, 0),
        ("trec/*.klp.gz", 5952, 0),
        ("trec/*.tsv", 5952, 0),
        ("svmlight_tk/arg0.*", 225, 0),
        ("in_the_wild/icepahc.psd", 130, 0),
        ("in_the_wild/charniak-nbest.txt", 63, 0),
        ("in_the_wild/berkeley.out", 40, 8),
        ("in_the_wild/stanford-penn.out", 12, 2),
    ],
)
def test_public_corpora(pattern, count, empty):
    folder, name = pattern.split("/")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        trees = [tree for path in corpus(folder).glob(name) for tree in dpk.read(path)]
    assert (len(trees), sum(not t.size for t in trees), len(caught)) == (count, empty, bool(empty))


def test_gum_equals_nltk():
    for path in sorted(corpus("gum").glob("*.ptb")):
        theirs = nltk.Tree.fromstring(f"(ALL {path.read_text(encoding='utf-8')})")
        assert list(map(str, dpk.read(path))) == [tree.pformat(margin=10**9) for tree in theirs]


def test_ewt_equals_the_conllu_package():
    def convert(node):
        return dpk.Tree(node.token["form"], map(convert, node.children))

    path = corpus("ewt/en_ewt-ud-dev.conllu")
    sentences = conllu.parse(path.read_text(encoding="utf-8"))
    assert dpk.read(path, view="loct") == [convert(s.to_tree()) for s in sentences]
    forms = [[t["form"] for t in s if isinstance(t["id"], int)] for s in sentences]
    for view in "grct", "lct", "loct":
        assert [words_of(tree) for tree in dpk.read(path, view=view)] == forms


def test_a_count_is_skipped_in_silence_only_in_an_n_best_list():
    with pytest.warns(UserWarning, match="skipped text with no tree"):
        assert len(dpk.read(io.StringIO("(A b)\n2 owls\n(A c)\n"))) == 2
    assert len(dpk.read(io.StringIO("1 s1\n-9.5\n(A b)\n1 s2\n-7.5\n(A c)\n"))) == 2
