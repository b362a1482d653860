"""The command's options and help."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from dpk import __version__
from dpk._cli import commands
from dpk._cli.inputs import KERNELS
from dpk._cli.matrices import OUTPUT_FORMATS
from dpk._input.formats import FORMATS

_EXAMPLES = {
    "compare": [
        "dpk compare '(NP (DT a) (NN cat))' '(NP (DT a) (NN dog))' --explain",
        "dpk compare parser.out gold.mrg --clean --normalize",
    ],
    "gram": [
        "dpk gram treebank/*.mrg --normalize -o K.npy",
        "dpk gram test.tsv --against train.tsv --kernel ptk --normalize -o test.libsvm",
    ],
    "search": ["dpk search '(NP (DT a) (NN cat))' treebank/*.mrg -k 5 --json"],
}


class _Once(argparse.Action):
    """Stores an option's value, and refuses a second, which would silently replace it."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        given = vars(namespace).setdefault("given", set())
        if self.dest in given:
            parser.error(f"{option} is given twice")
        given.add(self.dest)
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def _epilog(examples: list[str]) -> str:
    return "examples:\n" + "".join(f"  {example}\n" for example in examples)


def _add_shared_options(parser: argparse.ArgumentParser, normalize: bool) -> None:
    kernel = parser.add_argument_group("kernel").add_argument
    kernel("--kernel", choices=KERNELS, default="dpk", help="default: dpk")
    kernel("--lam", type=float, help="decay; default: 1 for dpk, else 0.4")
    kernel("--mu", type=float, help="ptk: decay for each node; default: 0.4")
    kernel("--terminal-factor", type=float, metavar="F", help="ptk: weight of words; default: 1")
    kernel("--max-subsequence", type=int, metavar="N", help="ptk: most children in a fragment")
    kernel("--count-leaves", action="store_true", default=None, help="sst: count equal words too")
    kernel(
        "--normalize",
        action=argparse.BooleanOptionalAction,
        default=normalize,
        help=f"give scores from 0 to 1; {'on' if normalize else 'off'} unless given",
    )
    kernel("--threads", type=int, metavar="N", help="default: all cores")
    reading = parser.add_argument_group("input (a file may be compressed; - is standard input)")
    reading.add_argument("--format", choices=FORMATS, help="default: the first lines decide")
    reading.add_argument("--encoding", default="utf-8", help="default: utf-8")
    reading.add_argument(
        "--view", action=_Once, help="which tree of a row; for CoNLL-U grct, lct or loct"
    )
    reading.add_argument(
        "--label", action=_Once, metavar="HEADER", help="a table's column of labels"
    )
    reading.add_argument("--words", choices=("form", "lemma"), default="form", help="for CoNLL-U")
    reading.add_argument("--tags", choices=("upos", "xpos"), help="default: those the file has")
    reading.add_argument(
        "--clean",
        action="store_true",
        help="drop function tags, traces and the wrapping root of constituency trees",
    )
    reading.add_argument("--no-words", action="store_true", help="compare structure alone")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="dpk",
        description="Measure how similar parse trees are.",
        epilog=_epilog([examples[0] for examples in _EXAMPLES.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"dpk {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(run: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        command = subparsers.add_parser(
            run.__name__,
            help=summary,
            description=summary,
            epilog=_epilog(_EXAMPLES[run.__name__]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.set_defaults(run=run)
        _add_shared_options(command, normalize=run is commands.search)
        return command

    compare = add(commands.compare, "score two trees, or two files row by row").add_argument
    compare("first", metavar="A", help="a tree in brackets, or a file")
    compare("second", metavar="B", help="the same")
    compare("--explain", action="store_true", help="print what each score is made of")
    compare("--svg", metavar="FILE", help="draw one pair; as a page if FILE ends in .html")

    gram = add(commands.gram, "compute the matrix of all pairs").add_argument
    gram("files", nargs="+", metavar="FILE", help="the rows")
    gram("--against", nargs="+", action="extend", metavar="FILE", help="the columns, if others")
    gram("-o", "--output", metavar="FILE", help=".npy, .csv or .libsvm; default: print CSV")
    gram("--output-format", choices=OUTPUT_FORMATS, help="default: the extension decides")
    gram("--dtype", choices=("float64", "float32"), default="float64", help="default: float64")

    search = add(commands.search, "find the most similar trees").add_argument
    search("query", metavar="QUERY", help="a tree in brackets, or a file of queries")
    search("files", nargs="+", metavar="FILE", help="the trees to search")
    search("-k", type=int, default=10, help="results for each query; default: 10")
    search("--json", action="store_true", help="print JSON lines instead of a table")
    return parser
