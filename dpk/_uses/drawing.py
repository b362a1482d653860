"""Trees as SVG, laid out by svgling."""

import html
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpk._support.errors import import_extra
from dpk._support.output import printable
from dpk._trees.tree import Tree

# svgling recurses, and nobody could read a larger picture.
_MOST_NODES = 2000
_MOST_DEPTH = 100
_FONT_SIZE = 14
_MARGIN = 20
_CAPTION_HEIGHT = 30
_PAGE_WIDTH = 1000  # trees that are wider together stand one above the other
_LEGEND = "A darker node adds more to the score; one with no colour adds nothing."
_SHARED_COLOUR = "#f59e0b"


class Picture(NamedTuple):
    svg: str
    width: float
    height: float


def _ems(text: str) -> float:
    return sum(1.0 if unicodedata.east_asian_width(c) in "WF" else 0.62 for c in text)


def _draw_tree(tree: Tree, shades: Sequence[float]) -> Picture:
    core = import_extra("svgling.core", "draw")
    svgwrite = import_extra("svgwrite", "draw")

    def draw_node(text: str, shade: float, is_word: bool, options: Any = None) -> Any:
        box = svgwrite.container.SVG(x=0, y=0, width="100%", debug=False)
        ems = _ems(text) + 0.4
        if shade:
            patch = svgwrite.shapes.Rect(("50%", 0), (ems * _FONT_SIZE, 1.3 * _FONT_SIZE), rx=4)
            patch.fill(_SHARED_COLOUR, opacity=round(0.2 + 0.8 * shade, 3))
            patch.translate(-ems * _FONT_SIZE / 2)
            box.add(patch)
        label = svgwrite.text.Text(text, ("50%", _FONT_SIZE), text_anchor="middle")
        box.add(label)
        label["font-style"] = "italic" if is_word else "normal"
        return core.NodePos(box, x=50, width=ems + 0.5, height=1.1, options=options, text=text)

    labels, parents = tree.to_arrays() if tree.size else (["()"], [-1])
    words, build = set(tree.word_nodes()), core.node_builder(draw_node)
    nested = [
        [build(printable(label), shades[node] if shades else 0, node in words)]
        for node, label in enumerate(labels)
    ]
    for node in range(1, len(nested)):
        nested[parents[node]].append(nested[node])
    layout = core.draw_tree(
        nested[0], font_style=core.SANS, font_size=_FONT_SIZE, distance_to_daughter=1.4
    )
    return Picture(layout.get_svg().tostring(), layout.width(), layout.height())


def shades(trees: Sequence[Tree], parts: Sequence[NDArray[Any]]) -> list[list[float]]:
    """Turn the nodes' parts of a score into shades from 0 to 1, for two trees."""
    largest = max(np.abs(own).max(initial=0) for own in parts) or 1
    result = [np.sqrt(np.abs(own) / largest).tolist() for own in parts]
    edges = []
    for tree in trees:
        labels, parents = tree.to_arrays()
        edges.append({n: (parents[n], (labels[parents[n]], labels[n])) for n in tree.word_nodes()})
    # Most kernels credit a shared word to its tag, but a reader looks for it on the word.
    for side in (0, 1):
        others = {edge for _, edge in edges[1 - side].values()}
        for node, (parent, edge) in edges[side].items():
            if node and edge in others and not result[side][node]:
                result[side][node] = result[side][parent]
    return result


def _text(text: str, x: float, y: float) -> str:
    style = f'font-family="sans-serif" font-size="{_FONT_SIZE}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{html.escape(printable(text))}</text>'


def _legend(top: float) -> str:
    patches = (
        f'<rect x="{_MARGIN // 2 + 20 * step}" y="{top:.0f}" width="18" height="14" rx="3" '
        f'fill="{_SHARED_COLOUR}" opacity="{opacity}"/>'
        for step, opacity in enumerate((0.2, 0.6, 1))
    )
    return "".join(patches) + _text(_LEGEND, _MARGIN // 2 + 66, top + 12)


def draw(
    trees: Sequence[Tree], shade: Callable[[], list[list[float]]] | None = None, caption: str = ""
) -> str:
    """Return trees as one SVG. `shade` gives each node's colour, and is called only if they fit."""
    for tree in trees:
        if tree.size > _MOST_NODES or tree.depth > _MOST_DEPTH:
            raise ValueError(
                f"a tree of {tree.size:,} nodes and depth {tree.depth:,} is too large to draw; "
                f"the limits are {_MOST_NODES:,} and {_MOST_DEPTH}"
            )
    pictures = list(map(_draw_tree, trees, shade() if shade else [[]] * len(trees)))
    is_stacked = sum(picture.width for picture in pictures) > _PAGE_WIDTH
    left, top = _MARGIN / 2, _CAPTION_HEIGHT + 4.0 if caption else 4.0
    parts, width, height = [_text(caption, left, 20)], _ems(caption) * _FONT_SIZE + _MARGIN, top
    for picture in pictures:
        parts.append(f'<g transform="translate({left:.0f} {top:.0f})">{picture.svg}</g>')
        width = max(width, left + picture.width + _MARGIN)
        height = max(height, top + picture.height + _MARGIN)
        left, top = (left, height) if is_stacked else (left + picture.width + _MARGIN, top)
    if shade:
        parts.append(_legend(height))
        width, height = max(width, _ems(_LEGEND) * _FONT_SIZE), height + _CAPTION_HEIGHT
    # A white ground keeps black text readable in a dark notebook.
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}"><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(parts)}</svg>"
    )


def notebook_picture(tree: Tree) -> str:
    """Draw a tree or, since a notebook must show something, say why it is not drawn."""
    try:
        return draw([tree])
    except (ImportError, ValueError) as error:
        return draw([], None, f"{str(tree)[:80]}  [{error}]")
