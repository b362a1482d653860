"""Dependency parses as trees, for CoNLL, spaCy and stanza alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from dpk._support.checks import check_choice
from dpk._trees.notes import Notes
from dpk._trees.tree import PLACEHOLDER, Tree, from_pre_order, with_notes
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


class BadHead(ValueError):
    """A word whose head does not lead to a root."""

    def __init__(self, cause: str, word: int) -> None:
        super().__init__(cause)
        self.word = word


def _dependents(sentence: Sequence[Word]) -> list[list[int]]:
    """List each word's dependents, and first the roots. Those of whitespace pass to its head."""
    dependents: list[list[int]] = [[] for _ in range(len(sentence) + 1)]
    for number, word in enumerate(sentence, 1):
        if not 0 <= word.head <= len(sentence):
            raise BadHead(f"the head of word {number} is {word.head}, which is no word", number)
        dependents[word.head].append(number)
    reached = list(dependents[0])
    for number in reached:
        reached += dependents[number]
    if len(reached) < len(sentence):
        number = min(set(range(1, len(sentence) + 1)).difference(reached))
        raise BadHead(f"word {number} is cut off from the root: its heads form a cycle", number)
    if all(word.form.strip() for word in sentence):
        return dependents
    heirs, dependents = [0] * len(dependents), [[] for _ in dependents]
    for number in reached:
        word = sentence[number - 1]
        heirs[number] = number if word.form.strip() else heirs[word.head]
    for number, word in enumerate(sentence, 1):
        if word.form.strip():
            dependents[heirs[word.head]].append(number)
    return dependents


def _is_empty(sentence: Sequence[Word], column: str) -> bool:
    return all(getattr(word, column) == "_" or not word.form.strip() for word in sentence)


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

    def tag_column(self, sentence: Sequence[Word]) -> str:
        return self.tags or ("xpos" if _is_empty(sentence, "upos") else "upos")

    def _check_columns(self, sentence: Sequence[Word]) -> None:
        """An empty column would make different sentences alike."""
        # A token "_" has that lemma by right.
        if self.words and _is_empty(sentence, self.words):
            forms = [word.form for word in sentence if word.form.strip()]
            if len(forms) > 1 or forms != ["_"]:
                raise ValueError(_EMPTY_COLUMN[self.words])
        if self.tags and self.view != "loct" and _is_empty(sentence, self.tags):
            raise ValueError(_EMPTY_COLUMN[self.tags])

    def tree(self, sentence: Sequence[Word], tokens: range | None = None) -> Tree:
        view, dependents, tags = self.view, _dependents(sentence), self.tag_column(sentence)
        if dependents[0]:
            self._check_columns(sentence)
        first_rank = tokens.start if tokens else 0
        labels: list[str] = ["ROOT"] if len(dependents[0]) > 1 else []
        parents, ranks = [-1] * len(labels), [-1] * len(labels)
        # A negative number stands for what a word adds beside its dependents.
        pending = [(root, len(labels) - 1) for root in reversed(dependents[0])]
        while pending:
            number, parent = pending.pop()
            word, rank = sentence[abs(number) - 1], first_rank + abs(number) - 1
            text = getattr(word, self.words) if self.words else PLACEHOLDER
            node = len(labels)
            if number < 0:
                labels += (getattr(word, tags), text if view == "grct" else word.relation)
                parents += (parent, node if view == "grct" else parent)
                ranks += (-1, rank if view == "grct" else -1)
                continue
            labels.append(word.relation if view == "grct" else text)
            parents.append(parent)
            ranks.append(-1 if view == "grct" else rank)
            below = dependents[number]
            if view == "grct":
                below = sorted([*below, -number], key=abs)
            elif view == "lct":
                below = [*below, -number]
            pending += [(child, node) for child in reversed(below)]
        notes = Notes(np.array(ranks, np.int32), None, None, view, tokens)
        return with_notes(from_pre_order(labels, parents), notes)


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
