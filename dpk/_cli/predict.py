"""label trees with a trained model"""

import sys
import textwrap
from argparse import ArgumentParser, Namespace

import numpy as np

from dpk._cli import options
from dpk._cli.inputs import Entry, read_raw, with_vectors
from dpk._cli.train import as_row, spelled_alike
from dpk._input.preparation import Preparation
from dpk._scoring.strips import limiting_threads
from dpk._support.output import csv_text, printable
from dpk._trees.tree import notes_of

EXAMPLES = [
    "dpk predict questions.model test.tsv > labels.txt",
    "dpk predict questions.model '(SBARQ (WHNP (WP Who)) (SQ (VBD won)))' --explain",
]


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="it holds the kernel, the view and the cleaning")
    add("files", nargs="+", metavar="FILE", help="trees with or without labels, or one in brackets")
    add("--explain", action="store_true", help="add to each line the fragments that weigh most")
    add("--vectors", metavar="FILE", help="where the word vectors are now, if they have moved")
    add("--threads", type=int, metavar="N", help="default: all cores")
    options.add_file_options(parser)


def _report(answers: list[str], predicted: list[str]) -> None:
    from sklearn.metrics import accuracy_score, f1_score

    names = sorted({*answers, *predicted})
    scores = f1_score(answers, predicted, labels=names, average=None, zero_division=0)
    by_class = ", ".join(f"{name} {score:.3f}" for name, score in zip(names, scores, strict=True))
    print(
        f"dpk: accuracy {accuracy_score(answers, predicted):.2%} on {len(answers):,} labelled "
        f"rows; macro F {scores.mean():.3f}",
        f"dpk: F by class: {textwrap.shorten(printable(by_class), 2000)}",
        sep="\n",
        file=sys.stderr,
    )


def _check_like_training(entries: list[Entry], preparation: Preparation) -> None:
    for entry in entries:
        if notes_of(entry.tree).view and not preparation.dependency_view:
            raise ValueError(
                f"{entry.file} has dependency trees, but the model was trained on others"
            )
    for name in preparation.features:
        if not any(name in entry.views for entry in entries):
            raise ValueError(
                f"the model needs the feature vector {name!r}, which these rows do not have; "
                "to do without it, train with --trees-only"
            )


def run(arguments: Namespace) -> None:
    from dpk.sklearn import TreeClassifier

    model = TreeClassifier.load(arguments.model)
    preparation = model._preparation or Preparation()
    wanted = preparation.options()._replace(
        label=arguments.label or preparation.label, is_from_model=arguments.label is None
    )
    entries = read_raw(arguments.files, arguments, wanted)
    if model._preparation:
        _check_like_training(entries, preparation)
    if arguments.vectors or preparation.vectors:
        file, mark = preparation.vectors or ("", None)
        entries, found = with_vectors(entries, arguments.vectors or file, arguments.encoding)
        if mark not in (None, found):
            raise ValueError(
                f"these are not the vectors that the model was trained with, in {file}"
            )
    rows = [as_row(entry, preparation) for entry in entries]
    with limiting_threads(arguments.threads):
        scores = model.decision_function(rows)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    predicted = list(map(str, model.classes_[scores.argmax(axis=1)]))
    for row, label, score in zip(rows, predicted, scores.max(axis=1), strict=True):
        parts = list(model.explain(row).contributions.items())[:5] if arguments.explain else []
        reasons = (csv_text(f"{name} {part:+.3f}") for name, part in parts)
        print(printable(label), f"{score:.4f}", *reasons, sep="\t")
    if labelled := [place for place, entry in enumerate(entries) if entry.label]:
        answers = [str(entries[place].label) for place in labelled]
        known = list(map(str, model.classes_))
        _report(spelled_alike(answers, known), [predicted[place] for place in labelled])
