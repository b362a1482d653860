"""find the most similar trees"""

import json
from argparse import ArgumentParser, Namespace

from dpk._cli import options
from dpk._cli.inputs import read_entries, trees_of
from dpk._support.output import printable
from dpk._uses.index import Index

EXAMPLES = ["dpk search '(NP (DT a) (NN cat))' treebank/*.mrg -k 5 --json"]


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", metavar="QUERY", help="a tree in brackets, or a file of queries")
    add("files", nargs="+", metavar="FILE", help="the trees to search")
    add("-k", type=int, default=10, help="results for each query; default: 10")
    add("--json", action="store_true", help="print JSON lines instead of a table")
    options.add_kernel_options(parser, normalize=True)
    options.add_tree_options(parser)


def run(arguments: Namespace) -> None:
    kernel = options.make_kernel(arguments)
    queries, entries = read_entries(arguments, [arguments.query], arguments.files)
    index = Index(trees_of(entries), kernel)
    scores, indices = index.search(trees_of(queries), arguments.k, n_threads=arguments.threads)
    if not arguments.json:
        print("query\trank\tscore\tindex\tfile\trow\ttree")
    for query, (row_scores, row_indices) in enumerate(zip(scores, indices, strict=True)):
        for rank, number in enumerate(row_indices.tolist(), 1):
            entry, score = entries[number], float(row_scores[rank - 1])
            hit = {"query": query, "rank": rank, "score": score, "index": number}
            place = {"file": entry.file, "row": entry.row, "tree": str(entry.tree)}
            if arguments.json:
                label = {} if entry.label is None else {"label": entry.label}
                print(json.dumps({**hit, **place, **label}))
            else:
                cells = {**hit, "score": f"{score:.6g}", **place}.values()
                print(*(printable(str(cell)) for cell in cells), sep="\t")
