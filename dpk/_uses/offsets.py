"""Where a tree's words stand in the raw text."""

import re
from functools import lru_cache
from typing import Any

from dpk._input.coerce import as_tree
from dpk._uses.spans import words_by_position

_QUOTE = "``|''|[\"“”„«»]"
_APOSTROPHE = "['`\u2018\u2019\u2039\u203a]"
# What a tokenizer in the Penn style writes, and the raw text that it may stand for.
_ESCAPES = {
    "-LRB-": r"[(\[{]",
    "-RRB-": r"[)\]}]",
    "-LSB-": r"\[",
    "-RSB-": r"\]",
    "-LCB-": r"\{",
    "-RCB-": r"\}",
    "``": _QUOTE,
    "''": _QUOTE,
    "`": f'{_APOSTROPHE}|"',
    "'": f'{_APOSTROPHE}|"',
    "...": r"…|\.(?: ?\.){2,}",
    "--": "[\u2012-\u2015]|-{2,}",
    "\\/": "/",
    "\\*": r"\*",
    "&": "&amp;",
    "_": r"\s+",
    "\xa0": r"\s+",
}
_PIECE = re.compile("|".join(map(re.escape, _ESCAPES)) + "|.", re.DOTALL)
_SPACE = re.compile(r"[\s\u200b\ufeff]*")


@lru_cache(maxsize=1024)
def _spellings(leaf: str) -> re.Pattern[str]:
    return re.compile(
        "".join(
            f"(?:{_ESCAPES[piece]}|{re.escape(piece)})" if piece in _ESCAPES else re.escape(piece)
            for piece in _PIECE.findall(leaf)
        )
    )


def leaf_offsets(tree: Any, text: str, *, start: int = 0) -> list[tuple[int, int]]:
    """Find each word's characters in the raw text, Penn escapes understood.

    A trace, or a full stop that the tokenizer repeated after an abbreviation, gets an empty range.
    So does a whitespace token of a spaCy text, so that places in the result serve as spans.

    Parameters
    ----------
    tree : Tree, or anything that `as_tree` takes
    text : str
    start : int
        Where the sentence begins, if `text` is a whole document.

    Returns
    -------
    list of (start, end)

    Examples
    --------
    >>> from dpk.relations import leaf_offsets
    >>> leaf_offsets("(NP (NN tea) (-LRB- -LRB-) (JJ hot) (-RRB- -RRB-))", "tea (hot)")
    [(0, 3), (4, 5), (5, 8), (8, 9)]
    """
    if not isinstance(text, str):
        raise TypeError(f"expected the raw text as a string, got {type(text).__name__}")
    tree = as_tree(tree)
    labels, parents = tree.to_arrays()
    offsets: list[tuple[int, int]] = []
    for node in words_by_position(tree):
        leaf = labels[node] if node >= 0 else ""
        space = _SPACE.match(text, start)
        at = space.end() if space else start
        if node < 0 or labels[parents[node]] == "-NONE-":
            offsets.append((start, start))
        elif text.startswith(leaf, at) and leaf not in _ESCAPES:
            offsets.append((at, at + len(leaf)))
        elif match := _spellings(leaf).match(text, at):
            offsets.append(match.span())
        elif leaf == "." and text.endswith(".", 0, start):
            offsets.append((start, start))
        else:
            raise ValueError(
                f"leaf {len(offsets)}, {leaf!r}, is not next in the text, "
                f"which has {text[at : at + 30]!r} at character {at}"
            )
        start = offsets[-1][1]
    return offsets
