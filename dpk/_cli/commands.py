"""What each subcommand does."""

import os
import sys
from argparse import Namespace
from contextlib import ExitStack, suppress
from functools import partial

from dpk._cli import matrices
from dpk._cli.inputs import make_kernel, read_entries, trees_of
from dpk._support.output import printable, replacing
from dpk._uses.explain import explain
from dpk._uses.index import Index


def _check_not_input(output: str | None, inputs: list[str]) -> None:
    for name in inputs if output and os.path.isfile(output) else ():
        with suppress(OSError):
            if os.path.samestat(os.stat(0 if name == "-" else name), os.stat(str(output))):
                raise ValueError(f"{output} is also an input, and would be overwritten")


def compare(arguments: Namespace) -> None:
    kernel, names = make_kernel(arguments), [arguments.first, arguments.second]
    _check_not_input(arguments.svg, names)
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


def gram(arguments: Namespace) -> None:
    kernel, dtype = make_kernel(arguments), arguments.dtype
    output = None if arguments.output == "-" else arguments.output
    format = matrices.output_format(output, arguments.output_format)
    _check_not_input(output, arguments.files + (arguments.against or []))
    with ExitStack() as stack:
        draft = stack.enter_context(replacing(output)) if output else None
        rows = read_entries(arguments.files, arguments)
        columns = read_entries(arguments.against, arguments) if arguments.against else rows
        shape, labels = (len(rows), len(columns)), [entry.label for entry in rows]
        others = None if columns is rows else trees_of(columns)
        fill = partial(kernel.gram, trees_of(rows), others, n_threads=arguments.threads)
        if format == "npy" and draft and draft.is_file() and matrices.is_large(shape, dtype):
            fill(out=matrices.map_npy(draft, shape, dtype)).flush()  # type: ignore[attr-defined]
            return
        matrix = fill(out=stack.enter_context(matrices.scratch_matrix(shape, dtype, draft)))
        if format == "npy" and draft:
            matrices.write_npy(matrix, stack.enter_context(draft.open("wb")))
            return
        file = stack.enter_context(draft.open("w", encoding="utf-8")) if draft else sys.stdout
        if format == "csv":
            matrices.write_csv(matrix, labels, file)
        else:
            targets = matrices.libsvm_targets(labels, [entry.label for entry in columns])
            matrices.write_libsvm(matrix, targets, file)


def search(arguments: Namespace) -> None:
    import json

    kernel = make_kernel(arguments)
    queries = trees_of(read_entries([arguments.query], arguments))
    entries = read_entries(arguments.files, arguments)
    index = Index(trees_of(entries), kernel)
    scores, indices = index.search(queries, arguments.k, n_threads=arguments.threads)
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
