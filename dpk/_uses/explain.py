"""What a score is made of."""

import csv
import html
import io
import os
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpk._input.coerce import as_tree
from dpk._kernels.tree_kernel import DescendingPathKernel, TreeKernel
from dpk._matching.vocabulary import count_paths
from dpk._support.output import csv_text, printable, replacing
from dpk._trees.tree import Tree
from dpk._uses.drawing import draw

_ROWS_SHOWN = 10
_ONLY_SHOWN = 3


class Explanation:
    """The parts of a score. It prints as a table, and draws itself in a notebook.

    Attributes
    ----------
    score : float
    contributions : dict
        From each shared path to its part of the score, largest first. For kernels other than DPK,
        from each label to the part of the fragments rooted at it.
    counts : dict
        From the same keys to how often each occurs in the first tree and in the second.
    only_in_first, only_in_second : dict
        From the paths, or labels, that one tree alone has to their counts.
    node_contributions : (ndarray, ndarray)
        For each tree, each node's part of the score, in pre-order.
    trees : (Tree, Tree)
    """

    def __init__(self, first: Tree, second: Tree, kernel: TreeKernel) -> None:
        self.trees = first, second
        self._kernel_name = repr(kernel)
        table = kernel._table(first, second, kernel.normalize)
        self.node_contributions = table.sum(axis=1), table.sum(axis=0)
        del table
        self.score: float = kernel(first, second)
        if isinstance(kernel, DescendingPathKernel):
            self._unit, (names, counts, parts) = "path", self._by_path(kernel.lam)
        else:
            self._unit, (names, counts, parts) = "root label", self._by_label()
        shared = np.flatnonzero(counts.all(axis=1))
        shared = shared[np.argsort(-parts[shared], kind="stable")].tolist()
        self.contributions = {names[i]: float(parts[i]) for i in shared}
        self.counts = {names[i]: (int(counts[i, 0]), int(counts[i, 1])) for i in shared}
        self.only_in_first, self.only_in_second = (
            {names[i]: int(counts[i, side]) for i in np.flatnonzero(counts[:, 1 - side] == 0)}
            for side in (0, 1)
        )

    def _by_path(self, lam: float) -> tuple[list[str], NDArray[np.int64], NDArray[np.float64]]:
        names, edges, counts = count_paths(list(self.trees))
        parts = counts.prod(axis=1, dtype=np.float64)
        shared = parts > 0
        if shared.any():
            # Weights relative to the heaviest path cannot overflow.
            heaviest = edges[shared].max() if lam > 1 else 0
            parts[shared] *= float(lam) ** (edges[shared] - heaviest)
            parts *= self.score / parts.sum()
        return names, counts, parts

    def _by_label(self) -> tuple[list[str], NDArray[np.int64], NDArray[np.float64]]:
        first, second = (tree.to_arrays()[0] for tree in self.trees)
        places = {label: place for place, label in enumerate(dict.fromkeys(first + second))}
        tallies = Counter(first), Counter(second)
        counts = np.array([[tally[label] for tally in tallies] for label in places], np.int64)
        parts = np.zeros(len(places))
        np.add.at(parts, np.array([places[x] for x in first], int), self.node_contributions[0])
        return list(places), counts.reshape(-1, 2), parts

    def _rows(self, limit: int | None) -> list[tuple[str, int, int, float]]:
        shared = [(name, *self.counts[name], part) for name, part in self.contributions.items()]
        return [row for row in shared if row[3] or limit is None][:limit]

    def _remarks(self, limit: int) -> list[str]:
        rest = [part for part in self.contributions.values() if part][limit:]
        remarks = [f"{len(rest):,} more shared, adding {sum(rest):.4g}"] if rest else []
        for side, only in (("first", self.only_in_first), ("second", self.only_in_second)):
            if only:
                examples = ";  ".join(list(only)[:_ONLY_SHOWN])
                more = ";  ..." if len(only) > _ONLY_SHOWN else ""
                remarks.append(f"only in the {side} ({len(only):,}):  {examples}{more}")
        return remarks

    def _title(self) -> str:
        return f"{self.score:.6g} = {self._kernel_name}"

    def __repr__(self) -> str:
        lines = [self._title(), f"{'part':>10} {'first':>6} {'second':>6}  {self._unit}"]
        lines += [
            f"{part:10.4g} {a:6} {b:6}  {name}" for name, a, b, part in self._rows(_ROWS_SHOWN)
        ]
        return "\n".join(map(printable, lines + self._remarks(_ROWS_SHOWN)))

    def _shades(self) -> list[list[float]]:
        largest = max(parts.max(initial=0) for parts in self.node_contributions) or 1
        shades = [np.sqrt(parts / largest).tolist() for parts in self.node_contributions]
        words = []
        for labels, parents in map(Tree.to_arrays, self.trees):
            leaves = set(range(1, len(labels))).difference(parents)
            words.append({n: (parents[n], (labels[parents[n]], labels[n])) for n in leaves})
        # Most kernels credit a shared word to its tag, but a reader looks for it on the word.
        for side in (0, 1):
            others = {edge for _, edge in words[1 - side].values()}
            for node, (parent, edge) in words[side].items():
                if edge in others and not shades[side][node]:
                    shades[side][node] = shades[side][parent]
        return shades

    def to_svg(self) -> str:
        """Draw both trees side by side, with what they share coloured by its weight."""
        return draw(self.trees, self._shades(), self._title())

    def _html(self, picture: str) -> str:
        def cell(text: str) -> str:
            # Isolated, or right-to-left labels would reverse the path around them.
            labels = html.escape(printable(text)).split(" ")
            return " ".join(x if x.isascii() else f"<bdi>{x}</bdi>" for x in labels)

        limit = 2 * _ROWS_SHOWN
        rows = "".join(
            f"<tr><td>{part:.4g}</td><td>{a}</td><td>{b}</td>"
            f'<td style="text-align:left">{cell(name)}</td></tr>'
            for name, a, b, part in self._rows(limit)
        )
        return (
            f'<div style="font-family:sans-serif"><div style="overflow-x:auto">{picture}</div>'
            '<table style="text-align:right;border-spacing:1em 0.1em"><tr><th>part</th>'
            f'<th>first</th><th>second</th><th style="text-align:left">{self._unit}</th></tr>'
            f"{rows}</table>{''.join(f'<p>{cell(r)}</p>' for r in self._remarks(limit))}</div>"
        )

    def to_html(self) -> str:
        """Return a whole page with the picture and the table."""
        head = f'<!DOCTYPE html><meta charset="utf-8"><title>{html.escape(self._title())}</title>'
        return head + self._html(self.to_svg())

    def to_csv(self) -> str:
        """Return the full table, with what only one tree has."""
        rows = self._rows(None)
        rows += [(name, count, 0, 0.0) for name, count in self.only_in_first.items()]
        rows += [(name, 0, count, 0.0) for name, count in self.only_in_second.items()]
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow([self._unit, "first", "second", "part"])
        writer.writerows((csv_text(name), *numbers) for name, *numbers in rows)
        return text.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write SVG, HTML or CSV, as the path's extension says."""
        forms = {".svg": self.to_svg, ".html": self.to_html, ".csv": self.to_csv}
        extension = os.path.splitext(path)[1].lower()
        if extension not in forms:
            raise ValueError(f"expected a path ending in {', '.join(forms)}, got {path!r}")
        with replacing(path) as draft:
            draft.write_bytes(forms[extension]().encode("utf-8", "backslashreplace"))

    def _repr_html_(self) -> str:
        try:
            return self._html(self.to_svg())
        except (ImportError, ValueError) as error:
            return self._html(html.escape(f"{self._title()}. No picture: {error}"))


def explain(t1: Any, t2: Any, kernel: TreeKernel | None = None) -> Explanation:
    """Break the score of two trees into its parts.

    Parameters
    ----------
    t1, t2 : Tree, or anything that `as_tree` takes
    kernel : tree kernel, optional
        By default the normalised descending path kernel.

    Examples
    --------
    >>> dpk.explain("(NP (NN cat))", "(NP (NN dog))")
    0.6 = DescendingPathKernel(lam=1.0, normalize=True)
          part  first second  path
           0.2      1      1  NP
           0.2      1      1  NN
           0.2      1      1  NP > NN
    only in the first (2):  NN > "cat";  NP > NN > "cat"
    only in the second (2):  NN > "dog";  NP > NN > "dog"
    """
    if kernel is None:
        kernel = DescendingPathKernel(normalize=True)
    if not isinstance(kernel, TreeKernel):
        raise TypeError(f"expected a tree kernel, got {kernel!r}; explain one view at a time")
    return Explanation(as_tree(t1), as_tree(t2), kernel)
