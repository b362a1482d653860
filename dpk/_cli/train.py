"""train a classifier on labelled trees"""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from dpk._cli import options
from dpk._cli.inputs import Entry, check_not_input, preparation_of, read_raw, with_vectors
from dpk._input.preparation import Preparation
from dpk._input.reading import as_numbers
from dpk._kernels.base import Kernel
from dpk._kernels.composite import CompositeKernel
from dpk._kernels.flat_features import FeatureKernel
from dpk._scoring.strips import limiting_threads
from dpk._support.checks import check_count
from dpk._support.output import replacing
from dpk._trees.tree import notes_of

EXAMPLES = [
    "dpk train questions.tsv --kernel ptk -o questions.model",
    "dpk train train.tsv --clean -C 1,10,100 --class-weight balanced -o best.model",
]


def costs(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="labelled rows")
    add("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    add(
        "-C",
        type=costs,
        action="extend",
        help="the cost of an error, or several with commas to cross-validate; default: 1",
    )
    add("--folds", type=int, metavar="N", help="cross-validate; default: 5 if there are several C")
    add("--class-weight", choices=["balanced"], help="weigh rare classes up")
    add("--solver", choices=("auto", "exact", "features"), default="auto", help="default: auto")
    add("--tau", type=float, default=1.0, help="the tree's weight beside a file's feature vectors")
    add("--trees-only", action="store_true", help="leave out a file's feature vectors")
    options.add_kernel_options(parser, normalize=True)
    options.add_tree_options(parser)


def spelled_alike(labels: list[str], known: list[str]) -> list[str]:
    """Give each label the first spelling of its value, so that 1, +1 and 1.0 are one class."""
    values = {label: as_numbers([label], refuses=False)[0] for label in {*known, *labels}}
    are_numbers = not any(isinstance(values[label], str) for label in known)
    first = {values[label]: label for label in reversed(known)} if are_numbers else {}
    return [first.get(values[label], label) for label in labels]


def _labels(entries: list[Entry]) -> list[str]:
    for entry in entries:
        if not entry.label:
            advice = "" if entry.label == "" else "; if a table has labels, name them with --label"
            raise ValueError(f"{entry.file}: row {entry.row} has no label{advice}")
    labels = [str(entry.label) for entry in entries]
    return spelled_alike(labels, labels)


def _preparation(arguments: Namespace, entries: list[Entry]) -> Preparation:
    """Add to the options what the files decided."""
    preparation, first = preparation_of(arguments), entries[0]
    view = next((name for name, value in first.views.items() if value is first.tree), None)
    kinds = {name: value for entry in entries for name, value in entry.views.items()}
    features = [name for name, value in kinds.items() if isinstance(value, dict | list)]
    return preparation._replace(
        view=preparation.view or (None if view in ("tree0", "tree") else view),
        dependency_view=next(filter(None, (notes_of(e.tree).view for e in entries)), None),
        features=() if arguments.trees_only else tuple(features),
    )


def as_row(entry: Entry, preparation: Preparation) -> Any:
    if not preparation.features:
        return entry.tree
    features = {name: entry.views[name] for name in preparation.features if name in entry.views}
    return {preparation.view or "tree": entry.tree, **features}


def run(arguments: Namespace) -> None:
    from dpk.sklearn import TreeClassifier

    kernel: Kernel = options.make_kernel(arguments)
    candidates = arguments.C or [1.0]
    folds = arguments.folds if arguments.folds is not None or len(candidates) == 1 else 5
    check_not_input(arguments.output, [*arguments.files, arguments.vectors])
    with replacing(arguments.output) as draft, limiting_threads(arguments.threads):
        entries = read_raw(arguments.files, arguments, preparation_of(arguments).options())
        labels, preparation = _labels(entries), _preparation(arguments, entries)
        if arguments.vectors:
            entries, mark = with_vectors(entries, arguments.vectors, arguments.encoding)
            preparation = preparation._replace(vectors=(os.path.abspath(arguments.vectors), mark))
        if preparation.features:  # Equation 2
            flat = dict.fromkeys(preparation.features, FeatureKernel(normalize=arguments.normalize))
            kernel = CompositeKernel({"tree": kernel, **flat}, tau=arguments.tau)
        model = TreeClassifier(
            kernel, C=candidates[0], class_weight=arguments.class_weight, solver=arguments.solver
        )
        rows = preparation.apply(as_row(entry, preparation) for entry in entries)
        folds = None if folds is None else check_count("--folds", folds, 2)
        for cost, accuracy in model._fit(rows, labels, candidates, folds).items():
            print(f"dpk: C = {cost:g}: accuracy {accuracy:.2%} over {folds} folds", file=sys.stderr)
        model._preparation = preparation
        model.save(draft)
    used = ", ".join(["the tree", *preparation.features])
    print(
        f"dpk: trained on {len(rows):,} rows of {len(model.classes_)} classes, from {used}, "
        f"with C = {model.C:g} and the {model.solver_} solver",
        file=sys.stderr,
    )
