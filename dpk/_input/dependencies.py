"""Dependency parses as trees, for CoNLL, spaCy and stanza alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from dpk._input.heads import dependency_tree
from dpk._support.checks import check_choice
from dpk._trees.tree import PLACEHOLDER, Tree
from dpk._trees.vectors import is_table

View = Literal["grct", "lct", "loct"]
Words = Literal["form", "lemma"] | None
Tags = Literal["upos", "xpos"] | None
VIEWS = ("grct", "lct", "loct")

_EMPTY_COLUMN = {
    "form": "this sentence has no word forms, only _; pass words=None to compare structure alone",
    "lemma": "this sentence's lemma column is empty; add a lemmatizer, or pass words='form'",
    "upos": "this sentence's upos column is empty; pass tags='xpos', or leave tags out",
    "xpos": "this sentence's xpos column is empty; pass tags='upos', or leave tags out",
}


class Word(NamedTuple):
    form: str
    lemma: str
    upos: str
    xpos: str
    head: int  # counted from 1; 0 for a root
    relation: str


def _is_empty(column: Sequence[str], forms: Sequence[str]) -> bool:
    if column[0] != "_" and forms[0].strip():  # as nearly always
        return False
    return all(cell == "_" or not form.strip() for cell, form in zip(column, forms, strict=True))


@dataclass(frozen=True)
class Converter:
    """The options that turn a sentence into a tree."""

    view: str
    words: Words
    tags: Tags

    def __post_init__(self) -> None:
        check_choice("view", self.view, VIEWS)
        check_choice("words", self.words, ("form", "lemma", None))
        check_choice("tags", self.tags, ("upos", "xpos", None))

    def tree(self, sentence: Sequence[Word], tokens: range | None = None) -> Tree:
        if not sentence:
            return dependency_tree((), (), (), (), (), self.view, tokens)
        forms, lemmas, upos, xpos, heads, relations = zip(*sentence, strict=True)
        texts = {"form": forms, "lemma": lemmas, None: [PLACEHOLDER] * len(forms)}[self.words]
        tags = xpos if self.tags == "xpos" or (not self.tags and _is_empty(upos, forms)) else upos
        tree = dependency_tree(forms, heads, texts, tags, relations, self.view, tokens)
        # An empty column would make different sentences alike. A token "_" has that lemma by right.
        is_wordless = tree.size and self.words and _is_empty(texts, forms)
        if is_wordless and [form for form in forms if form.strip()] != ["_"]:
            raise ValueError(_EMPTY_COLUMN[str(self.words)])
        if tree.size and self.tags and self.view != "loct" and _is_empty(tags, forms):
            raise ValueError(_EMPTY_COLUMN[self.tags])
        return tree


def _spacy_words(tokens: Iterable[Any]) -> list[Word]:
    tokens = list(tokens)
    numbers = {token.i: number for number, token in enumerate(tokens, 1)}
    if tokens and not any(token.dep_ for token in tokens):
        raise ValueError("this spaCy text has no dependencies; use a pipeline with a parser")
    return [
        Word(
            token.text,
            token.lemma_ or "_",
            token.pos_ or "_",
            token.tag_ or "_",
            0 if token.head.i == token.i else numbers.get(token.head.i, 0),
            "root" if token.dep_ == "ROOT" else token.dep_,
        )
        for token in tokens
    ]


def _stanza_words(sentences: Iterable[Any]) -> list[Word]:
    words: list[Word] = []
    for sentence in sentences:
        offset = len(words)
        for word in sentence.words:
            if word.head is None:
                raise ValueError("this stanza text has no dependencies; add the depparse processor")
            fields = [word.text, word.lemma, word.upos, word.xpos, word.deprel]
            form, lemma, upos, xpos, relation = (field or "_" for field in fields)
            words.append(Word(form, lemma, upos, xpos, word.head and word.head + offset, relation))
    return words


def _token_vectors(sentence: Any, words: list[str], vectors: Any) -> Any:
    if vectors is True:
        if not hasattr(sentence, "vocab") or not all(token.vector.size for token in sentence):
            raise ValueError("vectors=True needs a spaCy pipeline that has vectors")
        return [token.vector for token in sentence]
    if is_table(vectors):
        return [vectors[word] if word in vectors else None for word in words]  # noqa: SIM401
    if len(rows := np.asarray(vectors)) != len(words):
        raise ValueError(f"expected a vector for each of {len(words)} tokens, got {len(rows)}")
    return rows


def from_dependencies(
    sentence: Any,
    *,
    view: View = "grct",
    words: Words = "form",
    tags: Tags = None,
    vectors: Any = None,
) -> Tree:
    """Turn a dependency parse into a tree.

    Parameters
    ----------
    sentence : spaCy Doc or Span, or stanza Sentence or Document
        Several roots or sentences go under one ``ROOT``. Whitespace tokens get no node.
    view : {"grct", "lct", "loct"}
        For "cats sleep": ``(root (nsubj (NOUN cats)) (VERB sleep))``,
        ``(sleep (cats NOUN nsubj) VERB root)`` and ``(sleep cats)``.
    words : {"form", "lemma", None}
        None puts one placeholder for every word.
    tags : {"upos", "xpos"}, optional
        Universal or language-specific tags. By default the first of these that the sentence has.
    vectors : True, mapping or array, optional
        For `SmoothedKernel`: spaCy's own vectors, a mapping from word to vector, or an array with
        a row for every token.

    Returns
    -------
    Tree
    """
    converter, tokens = Converter(view, words, tags), None
    if hasattr(sentence, "vocab") and hasattr(sentence, "sents"):
        parsed, start = _spacy_words(sentence), getattr(sentence, "start", 0)
        tokens = range(start, start + len(parsed))
    elif hasattr(sentence, "sentences") or hasattr(sentence, "dependencies"):
        parsed = _stanza_words(getattr(sentence, "sentences", [sentence]))
    else:
        raise TypeError(
            "expected a spaCy Doc or Span, or a stanza Sentence or Document, "
            f"got {type(sentence).__name__}"
        )
    tree = converter.tree(parsed, tokens)
    if vectors is None or vectors is False:
        return tree
    rows = _token_vectors(sentence, [getattr(word, words or "form") for word in parsed], vectors)
    return tree.with_vectors(
        [row for row, word in zip(rows, parsed, strict=True) if word.form.strip()]
    )
