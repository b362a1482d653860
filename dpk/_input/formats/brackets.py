"""Bracket files: bare trees, and the text that may stand between them."""

import re
from collections.abc import Iterator

from dpk._input.brackets import describe_stray
from dpk._input.formats.source import FAILURES, Fit, Options, Source, decode, first_data, warn
from dpk._trees.tree import Tree

_TAG = re.compile(rb"<(?!NA>)[^<>\n]*>")
_TAG_TEXT = re.compile(decode(_TAG.pattern))
_BRACKET_OR_END = re.compile(rb"[()\n]")
_EXCERPT = re.compile(rb"[^\n]{0,200}")
_COMMENTS = (b"#", b";", b"*x*")
_SPREADSHEET_FAILURE = re.compile(rb"#N/A[ \t]*\n")
_PROBABILITY = re.compile(r"p=[-+.\deE]+")  # NLTK prints (p=0.6) after a tree
# An n-best list has a line of scores before each tree, and a count before each sentence's.
_SCORES = re.compile(r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?(?:\s+[-+.\deE]+)*|\d+\s+\S+")
FULL_WIDTH_TREE = re.compile("\\s*\uff08[^\uff09]*\uff08")
FULL_WIDTH_ADVICE = "this tree has full-width brackets; write ( and )"


def recognises(lines: list[str]) -> Fit:
    has_tree = any(re.match(r"(?:<[^<>]*> *)*\(", line) for line in first_data(lines))
    return Fit.SURE if has_tree else Fit.NO


def _skip_text(source: Source) -> str:
    text = source.take_until(_BRACKET_OR_END)
    if source.line == source.scanner.last_line or not source.next_is(b"\n"):
        rest = source.peek(_EXCERPT)
        raise source.error(describe_stray(text + (rest[0].decode(errors="ignore") if rest else "")))
    if FULL_WIDTH_TREE.match(text):
        raise source.error(FULL_WIDTH_ADVICE)
    return _TAG_TEXT.sub("", text).strip()


def read_rows(source: Source, options: Options) -> Iterator[Tree]:
    if options.view not in (None, "tree0") and not options.is_from_model:
        raise ValueError(f"{source.name} has one tree a row, and no view {options.view!r}")
    failed, tag_line, has_text, has_rows = 0, 0, False, False
    skipped: list[int] = []
    has_scores = False
    while True:
        for tree in source.trees():
            if tree.size != 1 or not _PROBABILITY.fullmatch(tree.label):
                has_rows = True
                yield tree
        if not source.has_more():
            break
        has_text, starts_line = True, source.line not in (source.scanner.last_line, tag_line)
        if starts_line and source.next_is(_COMMENTS) and not source.peek(_SPREADSHEET_FAILURE):
            source.take_line()
        elif source.take(_TAG):
            tag_line = source.line
        elif (text := _skip_text(source)).lower() in FAILURES:
            failed, has_rows = failed + 1, True
            yield Tree("")
        elif _SCORES.fullmatch(text) and ("." in text or has_scores):
            has_scores = True
        elif has_rows and text.strip(",;\t ") and len(skipped) < 5:
            skipped.append(source.line)
    if has_text and not has_rows:
        raise source.error("the file has text but no tree; expected brackets, as in (NN cat)", 1)
    warn(source, failed + source.scanner.empty_count, skipped)
