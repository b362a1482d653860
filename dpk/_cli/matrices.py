"""A Gram matrix as .npy, as CSV, or in LIBSVM's precomputed format."""

import csv
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from dpk._input.reading import as_numbers
from dpk._scoring.matrix import Matrix
from dpk._support.output import csv_text, printable
from dpk._support.resources import fits_in_memory

OUTPUT_FORMATS = ("npy", "csv", "libsvm")
_EXTENSIONS = {".npy": "npy", ".csv": "csv", ".libsvm": "libsvm", ".svm": "libsvm"}

Labels = list[str | None]


def output_format(path: str | None, given: str | None) -> str:
    found = given or (_EXTENSIONS.get(Path(path).suffix.lower()) if path else "csv")
    if found is None:
        raise ValueError(f"end {path} in .npy, .csv or .libsvm, or pass --output-format")
    if found == "npy" and not path:
        raise ValueError("a .npy matrix needs -o FILE")
    return found


def is_large(shape: tuple[int, int], dtype: str) -> bool:
    # Writing a matrix that is held in memory puts a second copy in the system's cache.
    return not fits_in_memory(2 * shape[0] * shape[1] * np.dtype(dtype).itemsize)


def map_npy(path: Path, shape: tuple[int, int], dtype: str) -> Matrix:
    """Create a .npy file as a memory map, which would crash rather than fail on a full disk."""
    import shutil

    needed, free = shape[0] * shape[1] * np.dtype(dtype).itemsize, shutil.disk_usage(path).free
    if needed > free:
        raise OSError(
            f"a {shape[0]:,} x {shape[1]:,} matrix needs {needed / 1e9:,.1f} GB, but the disk has "
            f"{free / 1e9:,.1f} GB free; try --dtype float32, or dpk search"
        )
    matrix: Matrix = np.lib.format.open_memmap(path, "w+", dtype, shape)
    return matrix


@contextmanager
def scratch_matrix(shape: tuple[int, int], dtype: str, beside: Path | None) -> Iterator[Matrix]:
    """Yield room for a matrix: in memory if it fits, else on the output's disk."""
    if not is_large(shape, dtype):
        yield np.empty(shape, dtype)
        return
    import tempfile

    folder = beside.parent if beside and beside.is_file() else os.curdir
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        (path := Path(scratch, "matrix.npy")).touch()
        yield map_npy(path, shape, dtype)


def write_npy(matrix: Matrix, file: IO[bytes]) -> None:
    # np.save writes through C's own buffer, and does not notice if the last of it is lost.
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(matrix))
    file.write(matrix.data)


def _cells(row: Matrix) -> list[str]:
    # Nine digits identify a float32; repr would spell out its noise as a float64.
    return list(map(repr if row.itemsize == 8 else "{:.9g}".format, row.tolist()))


def write_csv(matrix: Matrix, labels: Labels, file: IO[str]) -> None:
    """Write numbers alone or, for labelled rows, each row's label first."""
    is_labelled = any(label is not None for label in labels)
    for label, row in zip(labels, matrix, strict=True):
        if is_labelled:
            start = io.StringIO()
            csv.writer(start).writerow([csv_text(label or ""), ""])
            file.write(start.getvalue().removesuffix("\r\n"))
        file.write(",".join(_cells(row)) + "\n")


def libsvm_targets(labels: Labels, training_labels: Labels) -> list[str]:
    """Return a number for each row; names are numbered as they are for the training file."""
    if all(label is None for label in labels):
        print("dpk: the rows have no labels, so every target is 0", file=sys.stderr)
        return ["0"] * len(labels)
    if None in labels:
        raise ValueError(f"row {labels.index(None)} has no label, though others have")
    known = sorted({label for label in training_labels if label is not None})
    # The training labels alone decide, or a stray test label would renumber the classes.
    values = as_numbers(known)
    are_names = bool(values) and isinstance(values[0], str)
    numbers = dict(zip(known, range(1, len(known) + 1) if are_names else values, strict=True))
    named = known * are_names
    for label in sorted(set(map(str, labels)).difference(known)):
        (value,) = as_numbers([label], refuses=False)
        if are_names or isinstance(value, str):
            value = int(max(numbers.values(), default=0)) + 1
            named.append(label)
        numbers[label] = value
    if named:
        legend = ", ".join(f"{numbers[name]} = {printable(name)}" for name in named)
        print(f"dpk: targets: {legend}", file=sys.stderr)
    return [str(numbers[str(label)]) for label in labels]


def write_libsvm(matrix: Matrix, targets: list[str], file: IO[str]) -> None:
    template = " ".join(f"{column}:%s" for column in range(1, matrix.shape[1] + 1))
    for number, (target, row) in enumerate(zip(targets, matrix, strict=True), 1):
        file.write(f"{target} 0:{number} {template % tuple(_cells(row))}\n")
