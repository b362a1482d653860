"""list the pairs of rows that are nearly the same"""

from argparse import ArgumentParser, Namespace

from dpk._cli import options
from dpk._cli.inputs import read_entries
from dpk._cli.search import add_index_options, make_index, print_records

EXAMPLES = ["dpk pairs treebank/*.mrg --min-score 0.8"]


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="the trees")
    add("--min-score", type=float, default=0.6, metavar="S", help="default: 0.6")
    add_index_options(parser, "tfidf")
    options.add_kernel_options(parser, normalize=True)
    options.add_tree_options(parser)


def run(arguments: Namespace) -> None:
    kernel = options.make_kernel(arguments)
    (entries,) = read_entries(arguments, arguments.files)
    found = make_index(entries, kernel, arguments).pairs(
        arguments.min_score, n_threads=arguments.threads
    )
    order = (-found.scores).argsort(kind="stable")
    rows = zip(*(array[order].tolist() for array in found), strict=True)
    records = (
        [score, a, b, entries[a].file, entries[a].row, entries[b].file, entries[b].row]
        for a, b, score in rows
    )
    names = ["score", "first", "second", "first_file", "first_row", "second_file", "second_row"]
    print_records(names, (dict(zip(names, x, strict=True)) for x in records), arguments.json)
