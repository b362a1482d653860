"""Word vectors from the text files of word2vec and GloVe."""

import hashlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dpk._input.formats.source import Readable, Source, open_source
from dpk._trees.tree import Tree

_FIELDS_SIGNED = 1000


def _spellings(label: str) -> list[str]:
    """Return what to look a word up as, the best first. KeLP writes LEX##cat::n."""
    tagged = label.removeprefix("LEX##")
    bare = tagged.rpartition("::")[0] if tagged != label else label
    return [label, tagged, bare, bare.lower()]


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _entries(source: Source, wanted: set[str]) -> Iterator[tuple[str, NDArray[np.float64]]]:
    """Yield the wanted words' vectors. The other lines are not parsed."""
    dimension = 0
    for line, text in enumerate(source.lines(), 1):
        word, _, rest = text.replace("\t", " ").strip(" ").partition(" ")
        if not word or (dimension and word not in wanted):
            continue
        fields = rest.split()
        if not dimension and len(fields) == 1 and word.isdecimal() and fields[0].isdecimal():
            dimension = int(fields[0])  # word2vec starts with its two sizes
            continue
        dimension = dimension or len(fields)
        if len(fields) > dimension and not _is_number(fields[0]):  # a phrase that starts so
            continue
        if len(fields) != dimension or not fields or not all(map(_is_number, fields)):
            cause = (
                f"expected a word and {dimension or 'some'} numbers, as word2vec and GloVe write"
            )
            raise source.error(cause, line)
        if not np.isfinite(vector := np.array(fields, np.float64)).all():
            raise source.error("this vector has a value that is not finite", line)
        yield word, vector


def add_vectors(trees: list[Tree], file: Readable, encoding: str) -> tuple[list[Tree], str]:
    """Return the trees with their words' vectors, and a mark by which to know the file again."""
    words: set[str] = set()
    for tree in trees:
        labels = tree.to_arrays()[0]
        words.update(labels[node] for node in tree.word_nodes())
    found: dict[str, NDArray[np.float64]] = {}
    with open_source(file, encoding) as source:
        first = " ".join(line for line in source.preview() if line.strip()).split()
        mark = hashlib.sha256(" ".join(first[:_FIELDS_SIGNED]).encode()).hexdigest()
        for spelling, vector in _entries(source, {x for word in words for x in _spellings(word)}):
            found.setdefault(spelling, vector)
    table = {word: found[x] for word in words for x in reversed(_spellings(word)) if x in found}
    if len(words) > 20 and not table:
        raise ValueError(f"{source.name} has a vector for none of the {len(words):,} words")
    return [tree.with_vectors(table) for tree in trees], mark
