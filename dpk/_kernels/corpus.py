"""Instances prepared once, to be scored against many times."""

import copy
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from dpk._kernels.base import PICKLE_FORMAT, Kernel, Matrix, check_format, check_kernel
from dpk._scoring.strips import Strip, cut_strips


class Corpus:
    def __init__(self, kernel: Kernel, instances: Iterable[Any]) -> None:
        # A copy, or a later change to the caller's kernel would leave the scorer behind.
        self.kernel = copy.deepcopy(check_kernel(kernel))
        self.instances = self.kernel._instances(instances)
        self.bulk = self.kernel._bulk(self.instances)
        self.scorer = self.kernel._scorer(self.instances, None)

    def __len__(self) -> int:
        return len(self.instances)

    @cached_property
    def diagonal(self) -> Matrix:
        return self.kernel.paired(self.instances, self.instances)

    def strips(self, rows: list[Any] | None, *, triangle: bool = False) -> list[Strip]:
        """Cut the job of scoring these rows, or with None the corpus's own."""
        n_rows, bulk = (
            (len(self), self.bulk) if rows is None else (len(rows), self.kernel._bulk(rows))
        )
        return cut_strips(
            n_rows, len(self), bulk * self.bulk, self.scorer.max_rows, triangle=triangle
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"format": PICKLE_FORMAT, "kernel": self.kernel, "instances": self.instances}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "corpus")
        Corpus.__init__(self, state["kernel"], state["instances"])
