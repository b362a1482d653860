"""Files to trees and examples."""

import re
from collections.abc import Iterator
from typing import Any

from dpk._input.dependencies import Tags, View, Words
from dpk._input.formats import choose_reader
from dpk._input.formats.source import Options, Readable, Source, open_source
from dpk._support.errors import ParseError
from dpk._trees.tree import Tree

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]{1,18}(?:,[0-9]+(?:[eE][-+]?[0-9]{1,2})?)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


def pick_trees(
    source: Source, format: str | None, options: Options
) -> Iterator[tuple[Tree, str | None, dict[str, Any]]]:
    """Yield each row's tree in the chosen view, its label if it has one, and all its views."""
    view = options.view
    for row in choose_reader(source, format).read_rows(source, options):
        if isinstance(row, Tree):
            yield row, None, {}
            continue
        tree = row.views.get(view or "")
        if not isinstance(tree, Tree):
            names = [name for name, value in row.views.items() if isinstance(value, Tree)]
            if view is not None or not names:
                wanted = "no tree" if view is None else f"no tree named {view!r}"
                advice = f"its trees are {names}" if names else "use read_examples for its views"
                raise source.error(f"this row has {wanted}; {advice}", row.line)
            # Later rows keep to this name, even if they list their views in another order.
            view = names[0]
            tree = row.views[view]
        yield tree, row.label, row.views


def iter_trees(
    source: Readable,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    view: str | None = None,
) -> Iterator[Tree]:
    """Yield the trees of a file one by one, in constant memory. The options are `read`'s."""
    with open_source(source, encoding) as opened:
        for tree, _, _ in pick_trees(opened, format, Options(view, needs_labels=False)):
            yield tree


def read(
    source: Readable,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    view: str | None = None,
) -> list[Tree]:
    r"""Read the trees of a file, one for each of its rows.

    Parameters
    ----------
    source : path or open file
        It may be compressed with gzip, bzip2 or xz. ``"-"`` is standard input.
    format : {"brackets", "table", "jsonl", "conllu", "svmlight", "kelp"}, optional
        By default the first lines decide.
    encoding : str
    view : str, optional
        Which tree, where a row has several; by default the first. A table's header names it too.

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
    tags: Tags = None,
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
    options = Options(view, words=words, tags=tags)
    with open_source(source, encoding) as opened:
        return [tree for tree, _, _ in pick_trees(opened, "conllu", options)]


def as_numbers(labels: list[str], *, refuses: bool = True) -> list[Any]:
    """Return the labels as numbers if all are. One that may be either is refused, or stays text."""
    distinct = set(labels)
    if all(map(_INTEGER.fullmatch, distinct)):
        return [int(label) for label in labels]
    if all(map(_NUMBER.fullmatch, distinct)):
        return [float(label) for label in labels]
    if all(map(_DECIMAL_COMMA.fullmatch, distinct)):
        if all(_THOUSANDS.fullmatch(label) for label in distinct if "," in label):
            if not refuses:
                return labels
            example = next(label for label in labels if "," in label)
            raise ValueError(
                f"the comma in the label {example!r} may mark decimals or thousands; "
                "write decimals with a point, and thousands with no mark"
            )
        return [float(label.replace(",", ".")) for label in labels]
    return labels


def read_examples(
    source: Readable,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    label: str | None = None,
) -> tuple[list[dict[str, Any]], list[Any]]:
    r"""Read a labelled file: a table, JSON lines, or the format of SVM-Light-TK or KeLP.

    Parameters
    ----------
    source, format, encoding
        As in `read`.
    label : str, optional
        The header of a table's column of labels, where that is not plain.

    Returns
    -------
    X : list of dict
        From a view's name to its tree, features or text. KeLP's and JSON's keep their names;
        other formats give ``tree0``, ``tree1``, ..., ``vector0``, ... and ``text0``, ...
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
        options = Options(label=label, all_views=True)
        for row in choose_reader(opened, format).read_rows(opened, options):
            if isinstance(row, Tree):
                cause = f"row {len(labels)} has no label; use dpk.read for trees alone"
                raise ParseError(cause, None, opened.name)
            if row.label is None:
                cause = "no column is plainly the label; pass its header as label="
                raise ParseError(cause, None, opened.name)
            if not row.label:
                raise opened.error("this row has no label", row.line)
            examples.append(row.views)
            labels.append(row.label)
    return examples, as_numbers(labels)
