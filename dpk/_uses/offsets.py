"""Where a tree's leaves stand in the raw text."""

import re
from functools import lru_cache
from typing import Any

from dpk._input.coerce import as_tree
from dpk._trees.tree import flatten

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
    """Find each leaf's characters in the raw text, Penn escapes understood.

    A trace, or a full stop that the tokenizer repeated after an abbreviation, gets an empty range.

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
    labels, parents = flatten(as_tree(tree))
    inner = set(parents)
    offsets: list[tuple[int, int]] = []
    for node, leaf in enumerate(labels):
        if node in inner:
            continue
        space = _SPACE.match(text, start)
        at = space.end() if space else start
        if labels[parents[node]] == "-NONE-":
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
