"""Instances prepared once, to be scored against many times."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from dpk._kernels.base import Kernel, check_kernel
from dpk._scoring.matrix import Columns, Matrix
from dpk._support.errors import check_format


class Corpus:
    def __init__(self, kernel: Kernel, instances: Iterable[Any]) -> None:
        self.kernel = check_kernel(kernel)._snapshot()
        self.instances = self.kernel._instances(instances)
        self.columns = Columns(
            self.instances, self.kernel._scorer(self.instances, None), self.kernel._bulk
        )

    def __len__(self) -> int:
        return len(self.instances)

    @cached_property
    def diagonal(self) -> Matrix:
        return self.kernel.paired(self.instances, self.instances)

    def __getstate__(self) -> dict[str, Any]:
        return {"format": 1, "kernel": self.kernel, "instances": self.instances}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "corpus")
        Corpus.__init__(self, state["kernel"], state["instances"])
