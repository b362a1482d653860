"""CoNLL-U: one word a line, in ten columns."""

import re
from collections.abc import Callable, Iterator, Sequence

from dpk._input.dependencies import BadHead, Word
from dpk._input.formats.source import Source
from dpk._trees.tree import NODE_LIMIT, Tree

SURE_LINE = re.compile(
    r"\d+(?:[-.]\d+)?(?:\t[^\t]*){4}\t(?:_|[^\t=]*=[^\t]*)\t(?:\d+|_)(?:\t[^\t]*){3}"
)
# Loose enough to catch a first word whose tabs became spaces, so as to say so.
LIKELY_LINE = re.compile(r"1(?:-\d+)?(?:\s+\S+){9}")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")


def _sentences(source: Source) -> Iterator[tuple[list[Word], list[int]]]:
    """Yield each sentence's words and their lines."""
    words: list[Word] = []
    lines: list[int] = []
    title_line = 0
    for line, text in enumerate(source.lines(), source.line):
        text = text.strip(" \t")
        if not text or text[0] == "#":
            continue
        fields = text.split("\t")
        if len(fields) != 10 or not (words or text[0].isdecimal()):
            if words or LIKELY_LINE.match(text) or (text[0].isdecimal() and len(fields) > 1):
                advice = "; use tabs, not spaces" if len(text.split()) >= 10 > len(fields) else ""
                cause = f"expected 10 tab-separated columns, got {len(fields)}{advice}"
                raise source.error(cause, line)
            title_line = title_line or line
            continue
        if " " in text:
            fields = [field.strip(" ") for field in fields]
        number, form, lemma, upos, xpos, _, head, relation, _, _ = fields
        if number == "1" and words:
            yield words, lines
            words, lines = [], []
        elif number != str(len(words) + 1):
            if _NOT_A_WORD.fullmatch(number):
                continue
            raise source.error(f"expected word number {len(words) + 1}, got {number!r:.40}", line)
        if not head.isdecimal() or len(head) > 9:
            raise source.error(f"expected a word's number as the head, got {head!r:.40}", line)
        if not (form and lemma and upos and xpos and relation):
            raise source.error("a column is empty; write _ for no value", line)
        if len(words) == NODE_LIMIT:
            raise source.error(f"a tree may have at most {NODE_LIMIT:,} nodes", lines[0])
        words.append(Word(form, lemma, upos, xpos, int(head), relation))
        lines.append(line)
    if words:
        yield words, lines
    elif title_line:
        raise source.error("the file has text but no line of 10 tab-separated columns", title_line)


def read_rows(source: Source, convert: Callable[[Sequence[Word]], Tree]) -> Iterator[Tree]:
    for words, lines in _sentences(source):
        try:
            tree = convert(words)
        except ValueError as error:
            line = lines[error.word - 1 if isinstance(error, BadHead) else 0]
            raise source.error(str(error), line) from None
        yield tree
