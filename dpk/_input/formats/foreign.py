"""Formats that dpk does not read, and that would otherwise be taken for damaged trees."""

import re

from dpk._input.brackets import NEWICK_ADVICE
from dpk._input.formats.source import Source

_ADVICE = "which dpk does not read; convert it to Penn brackets"
_SIGNS = {
    r"#begin document|\S+\s+\d+\s+0\s+\S+\s+\S+\s+\(TOP[^\s)]*\*": (
        f"this is the CoNLL-2012 format, {_ADVICE}"
    ),
    r"#(?:BOS|BOT|FORMAT) ": f"this is the NEGRA export format, {_ADVICE}",
    r"\(<[TL] \S+ \S+ [^()]*>|\(<[TL] \S*[/\\]": f"this is CCGbank's format, {_ADVICE}",
    r"\([^\s,]*,.*\)[^\s()]*;\s*$": NEWICK_ADVICE,
    r'\s*\[\s*(?:\{|"|$)|\{\s*$': "this is one JSON value; dpk reads JSON lines, an object a line",
}
_SIGN = re.compile("|".join(f"({sign})" for sign in _SIGNS))


def refuse(source: Source, lines: list[str]) -> None:
    for number, line in enumerate(lines[:5], 1):
        if match := _SIGN.match(line[:10000]):
            raise source.error(list(_SIGNS.values())[(match.lastindex or 1) - 1], number)
        if "(" in line and not line.startswith(("#", "%%")):
            return
