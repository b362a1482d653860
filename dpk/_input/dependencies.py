"""Dependency parses as trees, for CoNLL-U, spaCy and stanza alike."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from dpk._support.checks import check_choice
from dpk._trees.tree import PLACEHOLDER, Tree, unflatten

View = Literal["grct", "lct", "loct"]
Words = Literal["form", "lemma"] | None
Tags = Literal["upos", "xpos"]
VIEWS = ("grct", "lct", "loct")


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
    return dependents


def converter(view: str, words: Words, tags: Tags) -> Callable[[Sequence[Word]], Tree]:
    """Check the options, and return the function from a sentence to its tree."""
    check_choice("view", view, VIEWS)
    check_choice("words", words, ("form", "lemma", None))
    check_choice("tags", tags, ("upos", "xpos"))

    def convert(sentence: Sequence[Word]) -> Tree:
        dependents = _dependents(sentence)
        labels: list[str] = ["ROOT"] if len(dependents[0]) > 1 else []
        parents = [-1] * len(labels)
        # A negative number stands for what a word adds beside its dependents.
        pending = [(root, len(labels) - 1) for root in reversed(dependents[0])]
        while pending:
            number, parent = pending.pop()
            word = sentence[abs(number) - 1]
            text = getattr(word, words) if words else PLACEHOLDER
            node = len(labels)
            if number < 0:
                labels += (getattr(word, tags), text if view == "grct" else word.relation)
                parents += (parent, node if view == "grct" else parent)
                continue
            labels.append(word.relation if view == "grct" else text)
            parents.append(parent)
            below = dependents[number]
            if view == "grct":
                below = sorted([*below, -number], key=abs)
            elif view == "lct":
                below = [*below, -number]
            pending += [(child, node) for child in reversed(below)]
        return unflatten(labels, parents)

    return convert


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


def from_dependencies(
    sentence: Any, *, view: View = "grct", words: Words = "form", tags: Tags = "upos"
) -> Tree:
    """Turn a dependency parse into a tree.

    Parameters
    ----------
    sentence : spaCy Doc or Span, or stanza Sentence or Document
        Several roots or sentences go under one ``ROOT``.
    view : {"grct", "lct", "loct"}
        For "cats sleep": ``(root (nsubj (NOUN cats)) (VERB sleep))``,
        ``(sleep (cats NOUN nsubj) VERB root)`` and ``(sleep cats)``.
    words : {"form", "lemma", None}
        None puts one placeholder for every word.
    tags : {"upos", "xpos"}
        Universal or language-specific tags.

    Returns
    -------
    Tree
    """
    convert = converter(view, words, tags)
    if hasattr(sentence, "vocab") and hasattr(sentence, "sents"):
        parsed = _spacy_words(sentence)
    elif hasattr(sentence, "sentences") or hasattr(sentence, "dependencies"):
        parsed = _stanza_words(getattr(sentence, "sentences", [sentence]))
    else:
        raise TypeError(
            "expected a spaCy Doc or Span, or a stanza Sentence or Document, "
            f"got {type(sentence).__name__}"
        )
    if words == "lemma" and parsed and all(word.lemma == "_" != word.form for word in parsed):
        raise ValueError("this text has no lemmas; add a lemmatizer, or pass words='form'")
    return convert(parsed)
