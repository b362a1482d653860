"""compute the matrix of all pairs"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from functools import partial

from dpk._cli import matrices, options
from dpk._cli.inputs import check_not_input, read_entries, trees_of
from dpk._cli.matrices import OUTPUT_FORMATS
from dpk._support.output import replacing

EXAMPLES = [
    "dpk gram treebank/*.mrg --normalize -o K.npy",
    "dpk gram test.tsv --against train.tsv --kernel ptk --normalize -o test.libsvm",
]


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="the rows")
    add("--against", nargs="+", action="extend", metavar="FILE", help="the columns, if others")
    add("-o", "--output", metavar="FILE", help=".npy, .csv or .libsvm; default: print CSV")
    add("--output-format", choices=OUTPUT_FORMATS, help="default: the extension decides")
    add("--dtype", choices=("float64", "float32"), default="float64", help="default: float64")
    options.add_kernel_options(parser, normalize=False)
    options.add_tree_options(parser)


def run(arguments: Namespace) -> None:
    kernel, dtype = options.make_kernel(arguments), arguments.dtype
    output = None if arguments.output == "-" else arguments.output
    format = matrices.output_format(output, arguments.output_format)
    check_not_input(output, [*arguments.files, *(arguments.against or []), arguments.vectors])
    with ExitStack() as stack:
        draft = stack.enter_context(replacing(output)) if output else None
        groups = read_entries(arguments, *filter(None, [arguments.files, arguments.against]))
        rows, columns = groups[0], groups[-1]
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
