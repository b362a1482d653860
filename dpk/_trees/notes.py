"""What some trees remember beyond labels and shape. None of it takes part in equality."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Notes(NamedTuple):
    """Each array has a row for every node, in pre-order."""

    # A word's place in the sentence, or -1 for a non-word. Without it the words are the leaves.
    ranks: NDArray[np.int32] | None = None
    # The first and the last line of the source.
    lines: NDArray[np.int32] | None = None
    # None, or a pair of a Vector and its group.
    vectors: NDArray[np.object_] | None = None
    # For a dependency parse: "grct", "lct" or "loct".
    view: str | None = None
    # The spaCy tokens that the ranks count. Whitespace tokens are among them, but have no node.
    tokens: range | None = None

    def take(self, nodes: slice | Sequence[int], view: str | None) -> "Notes":
        """Return the notes of a tree made of these nodes; -1 stands for a new node."""
        arrays: list[Any] = []
        for array, blank in zip(self[:3], _BLANKS, strict=True):
            if array is not None:
                array = array[nodes].copy()
                if not isinstance(nodes, slice):
                    array[np.less(nodes, 0)] = blank
            arrays.append(array)
        return Notes(*arrays, view=view)  # type: ignore[misc]

    def stored(self) -> dict[str, Any]:
        """Return the notes as plain lists, which any version of NumPy can load."""
        state = {name: value for name, value in self._asdict().items() if value is not None}
        if self.tokens is not None:
            state["tokens"] = [self.tokens.start, self.tokens.stop]
        return {name: x.tolist() if isinstance(x, np.ndarray) else x for name, x in state.items()}


_BLANKS: tuple[Any, ...] = -1, 0, None


def object_array(items: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(items, object, len(items))


def restore_notes(state: dict[str, Any], size: int) -> Notes:
    ranks, lines, vectors, view, tokens = (state.get(name) for name in Notes._fields)
    if any(rows is not None and len(rows) != size for rows in (ranks, lines, vectors)):
        raise ValueError("not a tree: its notes do not have a row for each node")
    return Notes(
        None if ranks is None else np.array(ranks, np.int32).reshape(size),
        None if lines is None else np.array(lines, np.int32).reshape(size, 2),
        None if vectors is None else object_array(vectors),
        view,
        tokens and range(*tokens),
    )


def join_notes(parts: list[tuple[int, Notes]], is_leaf: Sequence[bool]) -> Notes:
    """Return the notes of a tree built from others, each given with the number of its root."""
    size = len(is_leaf)
    ranks, lines, vectors = None, None, None
    if any(notes.ranks is not None for _, notes in parts):
        ranks = np.where(is_leaf, np.arange(size), -1).astype(np.int32)
    if any(notes.lines is not None for _, notes in parts):
        lines = np.zeros((size, 2), np.int32)
    if any(notes.vectors is not None for _, notes in parts):
        vectors = np.empty(size, object)
    for root, notes in parts:
        if ranks is not None and notes.ranks is not None:
            words = word_order(notes.ranks)
            ranks[root : root + len(notes.ranks)] = -1
            ranks[root + words] = root + np.arange(len(words))
        if lines is not None and notes.lines is not None:
            lines[root : root + len(notes.lines)] = notes.lines
        if vectors is not None and notes.vectors is not None:
            vectors[root : root + len(notes.vectors)] = notes.vectors
    view = next((notes.view for _, notes in parts if notes.view), None)
    return Notes(ranks, lines, vectors, view)


def word_order(ranks: NDArray[np.int32]) -> NDArray[np.intp]:
    """Return the words' nodes, in sentence order."""
    words = np.flatnonzero(ranks >= 0)
    return words[np.argsort(ranks[words], kind="stable")]
