"""Runs a job in strips of rows: on threads, stoppable, with a progress bar."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from dpk._support.checks import check_count
from dpk._support.interrupt import stop_when
from dpk._support.resources import usable_cores

Result = TypeVar("Result")

_STRIP_NANOSECONDS = 300_000  # less than this is not worth handing to a thread
_STRIP_CELLS = 1 << 21
_WORTH_TOUCHING = 1 << 25  # bytes
_LONG_SECONDS = 1.5


class Strip(NamedTuple):
    start: int
    stop: int
    width: int

    @property
    def cells(self) -> int:
        return (self.stop - self.start) * self.width


_default_threads: ContextVar[int | None] = ContextVar("default_threads", default=None)


@contextmanager
def limiting_threads(n_threads: int | None) -> Iterator[None]:
    """Set the number of threads for calls that have no parameter for it."""
    token = _default_threads.set(n_threads)
    try:
        yield
    finally:
        _default_threads.reset(token)


def thread_count(n_threads: int | None) -> int:
    n_threads = _default_threads.get() if n_threads is None else n_threads
    if n_threads is not None:
        return check_count("n_threads", n_threads)
    cores = usable_cores()
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(cap)) if cap.isdecimal() and int(cap) else cores


def rows_that_fit(n_columns: int) -> int:
    """Return a `max_rows` for a scorer that holds its whole strip at once."""
    return max(1, min(128, _STRIP_CELLS // max(n_columns, 1)))


def cut_strips(
    n_rows: int, n_columns: int, nanoseconds: float, max_rows: int, *, triangle: bool = False
) -> list[Strip]:
    """Cut a job, largest strip first. The thread count plays no part, so it changes no bit."""
    if not n_rows or not n_columns:
        return []
    wanted = min(32, max(1, int(nanoseconds / _STRIP_NANOSECONDS)))
    height = min(max_rows, math.ceil(n_rows / wanted))
    if height > 32:
        height = min(max_rows, math.ceil(height / 32) * 32)  # scorers work on 32 rows at a time
    stops = [(start, min(start + height, n_rows)) for start in range(0, n_rows, height)]
    if triangle:
        return [Strip(start, stop, stop) for start, stop in reversed(stops)]
    return [Strip(start, stop, n_columns) for start, stop in stops]


@contextmanager
def touching_pages(matrix: NDArray[Any], n_threads: int | None) -> Iterator[None]:
    """Have a spare thread fault in a new matrix's pages, while this one prepares the job."""
    if matrix.nbytes < _WORTH_TOUCHING or thread_count(n_threads) == 1:
        yield
        return
    cells, done = matrix.reshape(-1), threading.Event()

    def touch() -> None:
        for start in range(0, len(cells), 1 << 22):
            if not done.is_set():
                cells[start : start + (1 << 22) : 512] = 0

    helper = threading.Thread(target=touch)
    helper.start()
    try:
        yield
    finally:
        done.set()
        helper.join()


def _on_threads(
    task: Callable[[Strip], Result], strips: list[Strip], n_threads: int
) -> Iterator[Result]:
    # A pool made for the call: a long-lived one would hang after fork.
    from concurrent.futures import ThreadPoolExecutor, wait

    stopped = threading.Event()
    pool = ThreadPoolExecutor(n_threads, initializer=stop_when, initargs=(stopped,))
    try:
        for future in [pool.submit(task, strip) for strip in strips]:
            # On Windows, Ctrl-C does not end a wait that has no time limit.
            while not wait([future], timeout=0.2).done:
                pass
            yield future.result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def run_strips(
    task: Callable[[Strip], Result],
    strips: list[Strip],
    n_threads: int | None,
    progress: bool | None,
) -> list[Result]:
    """Return the task's result for each strip, in order."""
    if len(strips) < 3 and not progress:
        thread_count(1 if n_threads is None else n_threads)
        return [task(strip) for strip in strips]
    n_threads = min(thread_count(n_threads), len(strips))
    finished: Any = (
        _on_threads(task, strips, n_threads) if n_threads > 1 else (task(s) for s in strips)
    )
    if progress is None and not (sys.stderr and sys.stderr.isatty()):
        progress = False
    results: list[Result] = []
    started, cells, bar = time.monotonic(), 0, None
    try:
        with closing(finished):
            for strip, result in zip(strips, finished, strict=True):
                results.append(result)
                cells += strip.cells
                if bar is not None:
                    bar.update(strip.cells)
                elif progress or (progress is None and time.monotonic() > started + _LONG_SECONDS):
                    from tqdm import tqdm

                    total = sum(strip.cells for strip in strips)
                    bar = tqdm(total=total, initial=cells, unit=" pairs", unit_scale=True)
    finally:
        if bar is not None:
            bar.close()
    return results
