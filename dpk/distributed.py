"""Gram matrices as lazy Dask arrays. They need the ``distributed`` extra."""

import hashlib
import pickle
from collections.abc import Iterable
from typing import Any

import numpy as np

from dpk._kernels.base import Kernel, check_kernel
from dpk._kernels.descending_path import DescendingPathKernel
from dpk._scoring.matrix import Matrix
from dpk._support.checks import check_count
from dpk._support.errors import import_extra

__all__ = ["gram"]


def _tile(kernel: bytes, rows: list[Any], columns: list[Any] | None, top: int, left: int) -> Matrix:
    # Two places of the matrix may hold one block, and only the diagonal's tiles are triangles.
    columns = rows if columns is None else list(columns)
    tile = np.empty((len(rows), len(columns)))
    # Dask's workers bring the threads.
    return check_kernel(pickle.loads(kernel))._fill(
        tile, rows, columns, 1, False, corner=(top, left)
    )


def _add_blocks(graph: dict[Any, Any], instances: list[Any], size: int) -> tuple[list[str], Any]:
    """Give each block a task of its own, so that a worker fetches it once for all its tiles.

    Data in the graph, unlike scattered data, outlives a worker's death.
    """
    keys, lengths = [], []
    for start in range(0, max(len(instances), 1), size):
        block = instances[start : start + size]
        stored = pickle.dumps(block)
        keys.append(f"trees-{hashlib.sha256(stored).hexdigest()[:32]}")
        lengths.append(len(block))
        graph[keys[-1]] = (pickle.loads, stored)
    return keys, tuple(lengths)


def gram(
    X: Iterable[Any],
    Y: Iterable[Any] | None = None,
    kernel: Kernel | None = None,
    *,
    chunks: int | tuple[int, int] = 2048,
) -> Any:
    """Describe a Gram matrix as a Dask array of tiles, without computing it.

    Parameters
    ----------
    X, Y : iterable of instances
        Without Y, one triangle of tiles is computed and the other mirrors it.
    kernel : kernel, optional
        By default ``DescendingPathKernel()``, as in `dpk.gram`.
    chunks : int or (int, int)
        The rows and columns of a tile.

    Returns
    -------
    dask.array.Array

    Examples
    --------
    >>> import dpk.distributed
    >>> dpk.distributed.gram(["(NN cat)", "(NN dog)"], chunks=1).compute()
    array([[2., 1.],
           [1., 2.]])
    """
    arrays = import_extra("dask.array", "distributed")
    kernel = DescendingPathKernel() if kernel is None else check_kernel(kernel)
    sizes = chunks if isinstance(chunks, tuple | list) else (chunks, chunks)
    height, width = (check_count("chunks", size) for size in sizes)
    square = Y is None or Y is X
    graph: dict[Any, Any] = {}
    rows, heights = columns, widths = _add_blocks(graph, kernel._instances(X), height)
    if Y is not None and not square:
        columns, widths = _add_blocks(graph, kernel._instances(Y), width)

    stored = pickle.dumps(kernel)
    name = f"gram-{hashlib.sha256(repr((stored, rows, columns, square)).encode()).hexdigest()[:32]}"
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            if square and j > i:
                graph[name, i, j] = (np.transpose, (name, j, i))
            else:
                graph[name, i, j] = (
                    _tile,
                    stored,
                    row,
                    None if square and i == j else column,
                    i * height,
                    j * widths[0],
                )
    matrix = arrays.Array(graph, name, (heights, widths), meta=np.empty((0, 0)))
    return matrix.rechunk({1: width}) if square and width != height else matrix
