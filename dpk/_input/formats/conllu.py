"""CoNLL-U and its relatives: one word a line, in columns."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any

from dpk._input.dependencies import Converter, Word
from dpk._input.formats.source import Fit, Options, Source, first_data, warn
from dpk._input.heads import BadHead
from dpk._trees.tree import NODE_LIMIT, Tree

_STANDARD = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
_CORENLP = "ID FORM LEMMA XPOS NER HEAD DEPREL"
_CONLL_2009 = "ID FORM LEMMA PLEMMA XPOS PXPOS FEATS PFEATS HEAD PHEAD DEPREL PDEPREL"
_FIELDS = "ID", "FORM", "LEMMA", "UPOS", "XPOS", "HEAD", "DEPREL"

_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_SENTENCE_COMMENT = re.compile(r"#\s*(sent_id|text)\b")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")
_FIRST_WORD = re.compile(r"1(?:-\d+)?(?:\t[^\t]*){4,7}\t(?:\d+|_) *\t[^\t]")
# Loose enough to catch a first word whose tabs became spaces, so as to say so.
_LIKELY_LINE = re.compile(r"1(?:-\d+)?(?! +\(\S)(?:\s+\S+){9}")
_TREE_IN_CELL = re.compile(r"\t\"?\([^\t (]*+[ (][^\t]*\)")
_UNATTACHED = -1


def recognises(lines: list[str]) -> Fit:
    if any(map(_COLUMNS.match, lines[:5])):
        return Fit.SURE
    data = list(first_data(lines))[:20]
    if any(_FIRST_WORD.match(line) and not _TREE_IN_CELL.search(line) for line in data):
        return Fit.SURE
    is_likely = any(map(_LIKELY_LINE.match, data)) or any(map(_SENTENCE_COMMENT.match, lines))
    return Fit.LIKELY if is_likely else Fit.NO


class _Layout:
    """Where a file has each field. Its first word decides, unless a comment names the columns."""

    def __init__(self, fields: list[str], named: str | None) -> None:
        self.width = len(named.split()) if named else len(fields)
        self.is_2009 = not named and len(fields) >= 12 and not fields[6].isdecimal()
        by_width = _CONLL_2009 if self.is_2009 else _CORENLP if len(fields) == 7 else _STANDARD
        names = (named or by_width).split()
        for name in {"FORM", "HEAD"}.difference(names):
            raise ValueError(f"this file has no {name} column, so it holds no dependency trees")
        if not named and len(fields) < 7:
            self.width = 10
        # A field that the file lacks is read from a "_" put after the others.
        self.places = [names.index(name) if name in names else -1 for name in _FIELDS]
        self._pick = itemgetter(*self.places)

    def pick(self, fields: list[str]) -> Any:
        if self.is_2009 and len(fields) >= 12:  # each predicate of a sentence adds a column
            for gold in 2, 4, 8, 10:  # a parser writes to the next column
                fields[gold] = fields[gold + 1] if fields[gold] == "_" else fields[gold]
        elif len(fields) != self.width:
            is_spaced = len(" ".join(fields).split()) >= self.width > len(fields)
            advice = "; use tabs, not spaces" * is_spaced
            raise ValueError(
                f"expected {self.width} tab-separated columns, got {len(fields)}{advice}"
            )
        fields.append("_")
        return self._pick(fields)


def _attached(words: list[Word]) -> list[Word]:
    """Hang the words that a parser left without a head, such as punctuation, from the root."""
    root = next((number for number, word in enumerate(words, 1) if word.head == 0), None)
    if root is None:
        raise ValueError("no word has the head 0; expected a word's number as the head, got '_'")
    return [word._replace(head=root) if word.head == _UNATTACHED else word for word in words]


def _sentences(source: Source) -> Iterator[tuple[list[Word], list[int]]]:
    """Yield each sentence's words and their lines."""
    # Where a blank line follows every line, it cannot mark the end of a sentence.
    blank_ends = any(a.strip() and b.strip() for a, b in pairwise(source.preview()))
    words: list[Word] = []
    lines: list[int] = []
    comments: set[str] = set()  # of a sentence that has had no word yet
    layout, named, title_line = None, None, 0
    for line, text in enumerate(chain(source.lines(), [""]), source.line):
        text = text.strip(" \t")
        if not text or (text[0] == "#" and (layout is None or layout.places[0] == 0)):
            key = _SENTENCE_COMMENT.match(text)
            ends = (key and key[1] in comments) or (not text and blank_ends)
            if words and (key or (ends and layout and layout.places[0] < 0)):
                yield words, lines
                words, lines = [], []
            if comments and ends:
                yield [], [line]
                comments = set()
            comments.update(key.groups() if key else ())
            if columns := _COLUMNS.match(text):
                layout, named = None, columns[1]
            continue
        fields = text.split("\t")
        is_word = named or (text[0].isdecimal() and len(fields) > 1) or _LIKELY_LINE.match(text)
        if layout is None and not is_word:
            title_line = title_line or line
            continue
        if text[0] == "#" and len(fields) == 1:
            continue
        try:
            if " " in text:
                fields = [field.strip(" ") or field for field in fields]
            layout = layout or _Layout(fields, named)
            number, form, lemma, upos, xpos, head, relation = layout.pick(fields)
            if number == "1" and words:
                yield words, lines
                words, lines = [], []
            elif number != str(len(words) + 1) and layout.places[0] >= 0:
                if _NOT_A_WORD.fullmatch(number):
                    continue
                raise ValueError(f"expected word number {len(words) + 1}, got {number!r:.40}")
            if head != "_" and not (head.isdecimal() and len(head) < 10):
                raise ValueError(f"expected a word's number as the head, got {head!r:.40}")
            if not (form and lemma and upos and xpos and relation):
                raise ValueError("a column is empty; write _ for no value")
            if len(words) == NODE_LIMIT:
                raise ValueError(f"a tree may have at most {NODE_LIMIT:,} nodes")
        except ValueError as error:
            raise source.error(str(error), line) from None
        words.append(
            Word(form, lemma, upos, xpos, _UNATTACHED if head == "_" else int(head), relation)
        )
        lines.append(line)
        comments.clear()
    if words:
        yield words, lines
    elif title_line and layout is None:
        raise source.error("the file has text but no line of 10 tab-separated columns", title_line)


def read_rows(source: Source, options: Options) -> Iterator[Tree]:
    converter, empty = Converter(options.view or "grct", options.words, options.tags), 0
    for words, lines in _sentences(source):
        try:
            is_loose = any(word.head == _UNATTACHED for word in words)
            tree = converter.tree(_attached(words) if is_loose else words)
        except ValueError as error:
            line = lines[error.word - 1 if isinstance(error, BadHead) else 0]
            raise source.error(str(error), line) from None
        empty += not tree.size
        yield tree
    warn(source, empty, [])
