"""score two trees, or two files row by row"""

import sys
from argparse import ArgumentParser, Namespace
from itertools import zip_longest
from typing import Any

from dpk._cli import options
from dpk._cli.inputs import check_not_input, read_entries, trees_of
from dpk._support.errors import each_row
from dpk._support.output import replacing
from dpk._trees.tree import Tree
from dpk._uses.explain import explain
from dpk._uses.leaf_ancestor import leaf_ancestor

EXAMPLES = [
    "dpk compare '(NP (DT a) (NN cat))' '(NP (DT a) (NN dog))' --explain",
    "dpk compare gold.mrg parser.out --clean --score leaf-ancestor",
]


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("first", metavar="A", help="a tree in brackets, or a file")
    add("second", metavar="B", help="the same")
    add(
        "--score",
        choices=("kernel", "leaf-ancestor"),
        default="kernel",
        help="leaf-ancestor scores a parser's output against gold; default: kernel",
    )
    add("--costs", choices=("sampson", "unit"), default="sampson", help="of leaf-ancestor's edits")
    add("--explain", action="store_true", help="print what each score is made of")
    add("--svg", metavar="FILE", help="draw one pair; as a page if FILE ends in .html")
    options.add_kernel_options(parser, normalize=False)
    options.add_tree_options(parser)


def _score_parse(pair: tuple[Tree, Tree], costs: Any) -> float:
    if not all(tree.size for tree in pair):  # a failed parse
        return 0.0
    for place, (a, b) in enumerate(zip_longest(*(tree.leaves() for tree in pair))):
        if a != b:
            raise ValueError(
                f"the sentences differ at word {place} ({a!r:.40} and {b!r:.40}); are the files "
                "out of step, or do traces need --clean?"
            )
    return leaf_ancestor(*pair, costs=costs)


def _score_parses(first: list[Tree], second: list[Tree], costs: Any) -> None:
    scores = each_row(lambda pair: _score_parse(pair, costs), zip(first, second, strict=True))
    print(*scores, sep="\n", flush=True)
    print(f"dpk: mean of {len(scores):,} rows: {sum(scores) / len(scores):.6f}", file=sys.stderr)


def run(arguments: Namespace) -> None:
    kernel, names = options.make_kernel(arguments), [arguments.first, arguments.second]
    check_not_input(arguments.svg, [*names, arguments.vectors])
    if arguments.score != "kernel":
        unused = options.given_kernel_options(arguments)
        for option in unused + [
            f"--{x.replace('_', '-')}" for x in ("explain", "svg", "no_words") if vars(arguments)[x]
        ]:
            raise ValueError(f"{option} does not apply to --score {arguments.score}")
    first, second = map(trees_of, read_entries(arguments, names[:1], names[1:]))
    if len(first) != len(second):
        raise ValueError(
            f"comparing row by row needs equally many trees, got {len(first):,} and "
            f"{len(second):,}; for all pairs use dpk gram A --against B"
        )
    if arguments.score != "kernel":
        return _score_parses(first, second, arguments.costs)
    if arguments.svg:
        if len(first) > 1:
            raise ValueError(f"--svg draws one pair of trees, got {len(first):,}")
        drawn = explain(first[0], second[0], kernel)
        text = drawn.to_html() if arguments.svg.lower().endswith(".html") else drawn.to_svg()
        with replacing(arguments.svg) as draft:
            draft.write_text(text, encoding="utf-8")
    if arguments.explain:
        for row, (a, b) in enumerate(zip(first, second, strict=True)):
            heading = f"{chr(10) if row else ''}row {row}: " if len(first) > 1 else ""
            print(f"{heading}{explain(a, b, kernel)}")
    else:
        print(*kernel.paired(first, second, n_threads=arguments.threads).tolist(), sep="\n")
