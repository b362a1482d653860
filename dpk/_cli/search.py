"""find the most similar trees"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import starmap
from typing import Any

import numpy as np

from dpk._cli import options
from dpk._cli.inputs import Entry, read_entries, trees_of
from dpk._kernels.base import Kernel
from dpk._support.output import csv_text
from dpk._uses.index import Index

EXAMPLES = ["dpk search '(NP (DT a) (NN cat))' treebank/*.mrg -k 5 --json"]


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", metavar="QUERY", help="a tree in brackets, or a file of queries")
    add("files", nargs="+", metavar="FILE", help="the trees to search")
    add("-k", type=int, default=10, help="results for each query; default: 10")
    add("--min-score", type=float, metavar="S", help="leave out lower scores")
    add_index_options(parser, "none")
    options.add_kernel_options(parser, normalize=True)
    options.add_tree_options(parser)


def add_index_options(parser: ArgumentParser, weighting: str) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON lines instead of a table")
    parser.add_argument(
        "--weighting",
        choices=("tfidf", "none"),
        default=weighting,
        help=f"tfidf makes common fragments count little; default: {weighting}",
    )


def make_index(entries: list[Entry], kernel: Kernel, arguments: Namespace) -> Index:
    if arguments.normalize and (arguments.min_score or 0) > 1:
        raise ValueError(f"scores go from 0 to 1, so none reaches {arguments.min_score:g}")
    if arguments.weighting == "none":
        return Index(trees_of(entries), kernel)
    unused = {"--lam", "--mu", "--terminal-factor", "--vectors"}
    unused &= set(options.given_kernel_options(arguments))
    for option in sorted(unused) + ["--no-normalize"] * (not arguments.normalize):
        raise ValueError(f"{option} plays no part under tfidf; add --weighting none")
    return Index(trees_of(entries), kernel, weighting="tfidf")


def print_records(names: list[str], records: Iterable[dict[str, Any]], as_json: bool) -> None:
    """Print JSON lines, or a table of the named fields."""
    if not as_json:
        print(*names, sep="\t")
    for record in records:
        if as_json:
            print(json.dumps(record))
        else:
            cells = (
                f"{record[name]:.6g}" if name == "score" else str(record[name]) for name in names
            )
            print(*map(csv_text, cells), sep="\t")


def run(arguments: Namespace) -> None:
    kernel = options.make_kernel(arguments)
    queries, entries = read_entries(arguments, [arguments.query], arguments.files)
    scores, indices = make_index(entries, kernel, arguments).search(
        trees_of(queries), arguments.k, min_score=arguments.min_score, n_threads=arguments.threads
    )

    def hit(query: int, place: int) -> dict[str, Any]:
        entry = entries[number := int(indices[query, place])]
        found: dict[str, Any] = {
            "query": query,
            "rank": place + 1,
            "score": float(scores[query, place]),
        }
        found |= {"index": number, "file": entry.file, "row": entry.row, "tree": str(entry.tree)}
        return found if entry.label is None else found | {"label": entry.label}

    names = ["query", "rank", "score", "index", "file", "row", "tree"]
    print_records(names, starmap(hit, np.argwhere(indices >= 0).tolist()), arguments.json)
