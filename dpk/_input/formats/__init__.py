"""Files of trees. Each format has a module; this one chooses among them."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from dpk._input.dependencies import Tags, View, Words, converter
from dpk._input.formats import brackets, conllu, kelp, svmlight
from dpk._input.formats.source import Readable, Row, Source, open_source
from dpk._support.checks import check_choice
from dpk._support.errors import ParseError
from dpk._trees.tree import Tree

Format = Literal["brackets", "conllu", "svmlight", "kelp"]
FORMATS = ("brackets", "conllu", "svmlight", "kelp")

_STARTS_TREE = re.compile(r'(?:^|[\t>]) *"?\([^\t]*[ ()\n]')
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")


def detect_format(source: Source, format: str | None) -> str:
    """Return the format given or, without one, that of the first line of data."""
    check_choice("format", format, (*FORMATS, None))
    guess = None  # from a line that a title or a parser's scores could also be
    for line in () if format else source.preview():
        line = line.lstrip(" \t")
        if line.startswith(("#", ";", "*x*")):
            continue
        for name, reader in ("kelp", kelp), ("svmlight", svmlight), ("conllu", conllu):
            if reader.SURE_LINE.match(line):
                return name
        if _STARTS_TREE.search(line):
            return "brackets"
        for name, reader in ("svmlight", svmlight), ("conllu", conllu):
            guess = guess or (name if reader.LIKELY_LINE.match(line) else None)
    return format or guess or "brackets"


def read_rows(
    source: Source, format: str, view: str | None, words: Words = "form", tags: Tags = "upos"
) -> Iterator[Tree | Row]:
    """Yield a bare tree or a labelled row for each entry. The options are for CoNLL-U."""
    if format == "conllu":
        return conllu.read_rows(source, converter(view or "grct", words, tags))
    readers = {"brackets": brackets, "svmlight": svmlight, "kelp": kelp}
    rows: Iterator[Tree | Row] = readers[format].read_rows(source)
    return rows


def pick_trees(
    source: Source, format: str, view: str | None, words: Words = "form"
) -> Iterator[tuple[str | None, Tree]]:
    """Yield each row's label, if it has one, and its tree in the chosen view."""
    for row in read_rows(source, format, view, words):
        if isinstance(row, Tree):
            if view not in (None, "tree0") and format != "conllu":
                raise ValueError(f"{source.name} has one tree a row, and no view {view!r}")
            yield None, row
            continue
        tree = row.views.get(view or "")
        if not isinstance(tree, Tree):
            names = [name for name, value in row.views.items() if isinstance(value, Tree)]
            if view is not None or not names:
                wanted = "no tree" if view is None else f"no tree named {view!r}"
                raise source.error(f"this row has {wanted}; its trees are {names}", row.line)
            # Later rows keep to this name, even if they list their views in another order.
            view = names[0]
            tree = row.views[view]
        yield row.label, tree


def iter_trees(
    source: Readable,
    *,
    format: Format | None = None,
    encoding: str = "utf-8",
    view: str | None = None,
) -> Iterator[Tree]:
    """Yield the trees of a file one by one, in constant memory. The options are `read`'s."""
    with open_source(source, encoding) as opened:
        for _, tree in pick_trees(opened, detect_format(opened, format), view):
            yield tree


def read(
    source: Readable,
    *,
    format: Format | None = None,
    encoding: str = "utf-8",
    view: str | None = None,
) -> list[Tree]:
    r"""Read the trees of a file, one for each of its rows.

    Parameters
    ----------
    source : path or open file
        It may be gzipped. ``"-"`` is standard input.
    format : {"brackets", "conllu", "svmlight", "kelp"}, optional
        By default the first line of data decides.
    encoding : str
    view : str, optional
        Which tree, where a row has several; by default the first.

    Returns
    -------
    list of Tree

    Raises
    ------
    ParseError
        With the file, the line and the cause.

    Examples
    --------
    >>> import io
    >>> dpk.read(io.StringIO("(NN cat)\n(NN\n  dog)"))
    [dpk.parse('(NN cat)'), dpk.parse('(NN dog)')]
    """
    return list(iter_trees(source, format=format, encoding=encoding, view=view))


def read_conllu(
    source: Readable,
    *,
    view: View = "grct",
    words: Words = "form",
    tags: Tags = "upos",
    encoding: str = "utf-8",
) -> list[Tree]:
    r"""Read a CoNLL-U file, with the options of `from_dependencies`.

    Examples
    --------
    >>> import io
    >>> text = "1\tcats\tcat\tNOUN\tNNS\t_\t0\troot\t_\t_\n"
    >>> dpk.read_conllu(io.StringIO(text), words="lemma", tags="xpos")
    [dpk.parse('(root (NNS cat))')]
    """
    convert = converter(view, words, tags)
    with open_source(source, encoding) as opened:
        return list(conllu.read_rows(opened, convert))


def as_numbers(labels: list[str]) -> list[Any]:
    """Return the labels as numbers if all are."""
    distinct = set(labels)
    if all(map(_INTEGER.fullmatch, distinct)):
        return [int(label) for label in labels]
    if all(map(_NUMBER.fullmatch, distinct)):
        return [float(label) for label in labels]
    return labels


def read_examples(
    source: Readable, *, format: Format | None = None, encoding: str = "utf-8"
) -> tuple[list[dict[str, Any]], list[Any]]:
    r"""Read a labelled file: SVM-Light-TK's, KeLP's, or rows of ``label<TAB>tree``.

    Returns
    -------
    X : list of dict
        From a view's name to its tree, features or text. KeLP's views keep their names; other
        formats give ``tree0``, ``tree1``, ..., ``vector0``, ... and ``text0``, ...
    y : list
        The labels; numbers if all are.

    Examples
    --------
    >>> import io
    >>> dpk.read_examples(io.StringIO("+1 |BT| (NN cat) |ET| 7:0.5\n"))
    ([{'tree0': dpk.parse('(NN cat)'), 'vector0': {'7': 0.5}}], [1])
    """
    examples: list[dict[str, Any]] = []
    labels: list[str] = []
    with open_source(source, encoding) as opened:
        found = detect_format(opened, format)
        for row in read_rows(opened, found, None):
            if isinstance(row, Tree):
                cause = f"row {len(labels)} has no label; use dpk.read for trees alone"
                raise ParseError(cause, None, opened.name)
            examples.append(row.views)
            labels.append(row.label)
    if found == "svmlight":  # a vector of zeros may be left out
        for name in sorted({name for views in examples for name in views if "vector" in name}):
            for views in examples:
                views.setdefault(name, {})
    return examples, as_numbers(labels)
