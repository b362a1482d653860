"""Trees as SVG, laid out by svgling."""

import html
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from dpk._support.errors import import_extra
from dpk._support.output import printable
from dpk._trees.tree import Tree

# svgling recurses, and nobody could read a larger picture.
_MOST_NODES = 2000
_MOST_DEPTH = 100
_FONT_SIZE = 14
_MARGIN = 20
_CAPTION_HEIGHT = 30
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
    if tree.size > _MOST_NODES or tree.depth > _MOST_DEPTH:
        raise ValueError(
            f"a tree of {tree.size:,} nodes and depth {tree.depth:,} is too large to draw; "
            f"the limits are {_MOST_NODES:,} and {_MOST_DEPTH}"
        )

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
    inner, build = set(parents), core.node_builder(draw_node)
    nested = [
        [build(printable(label), shades[node] if shades else 0, node not in inner)]
        for node, label in enumerate(labels)
    ]
    for node in range(1, len(nested)):
        nested[parents[node]].append(nested[node])
    layout = core.draw_tree(
        nested[0], font_style=core.SANS, font_size=_FONT_SIZE, distance_to_daughter=1.4
    )
    return Picture(layout.get_svg().tostring(), layout.width(), layout.height())


def draw(trees: Sequence[Tree], shades: Sequence[Sequence[float]], caption: str = "") -> str:
    """Return trees side by side as one SVG, each node coloured by a shade from 0 to 1."""
    top = _CAPTION_HEIGHT if caption else 0
    parts, left, height = [], _MARGIN / 2, 0.0
    for tree, tree_shades in zip(trees, shades, strict=True):
        picture = _draw_tree(tree, tree_shades)
        parts.append(f'<g transform="translate({left:.0f} {top + 4})">{picture.svg}</g>')
        left, height = left + picture.width + _MARGIN, max(height, picture.height)
    width, height = max(left, _ems(caption) * _FONT_SIZE + _MARGIN), height + top + _MARGIN
    # A white ground keeps black text readable in a dark notebook.
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}"><rect width="100%" height="100%" fill="white"/>'
        f'<text x="{_MARGIN // 2}" y="20" font-family="sans-serif" font-size="{_FONT_SIZE}">'
        f"{html.escape(caption)}</text>{''.join(parts)}</svg>"
    )


def notebook_picture(tree: Tree) -> str:
    """Draw a tree or, since a notebook must show something, say why it is not drawn."""
    try:
        return draw([tree], [[]])
    except (ImportError, ValueError) as error:
        return draw([], [], f"{printable(str(tree)[:80])}  [{error}]")
