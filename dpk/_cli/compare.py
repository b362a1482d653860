"""score two trees, or two files row by row"""

from argparse import ArgumentParser, Namespace

from dpk._cli import options
from dpk._cli.inputs import check_not_input, read_entries, trees_of
from dpk._support.output import replacing
from dpk._uses.explain import explain

EXAMPLES = [
    "dpk compare '(NP (DT a) (NN cat))' '(NP (DT a) (NN dog))' --explain",
    "dpk compare parser.out gold.mrg --clean --normalize",
]


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("first", metavar="A", help="a tree in brackets, or a file")
    add("second", metavar="B", help="the same")
    add("--explain", action="store_true", help="print what each score is made of")
    add("--svg", metavar="FILE", help="draw one pair; as a page if FILE ends in .html")
    options.add_kernel_options(parser, normalize=False)
    options.add_tree_options(parser)


def run(arguments: Namespace) -> None:
    kernel, names = options.make_kernel(arguments), [arguments.first, arguments.second]
    check_not_input(arguments.svg, names)
    first, second = (trees_of(read_entries([name], arguments)) for name in names)
    if len(first) != len(second):
        raise ValueError(
            f"comparing row by row needs equally many trees, got {len(first):,} and "
            f"{len(second):,}; for all pairs use dpk gram A --against B"
        )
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
