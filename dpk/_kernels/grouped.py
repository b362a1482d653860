"""What kernels on documents and on pairs share: an instance is a list of another kernel's."""

from collections.abc import Iterable, Sized
from typing import Any

from dpk._input.frames import single_column
from dpk._kernels.base import Kernel, check_kernel
from dpk._scoring.matrix import Scorer
from dpk._support.errors import each_row


def flattened(groups: list[list[Any]]) -> list[Any]:
    return [member for group in groups for member in group]


class GroupedKernel(Kernel):
    kernel: Kernel

    def _configure(self) -> None:
        check_kernel(self.kernel)

    @property
    def _is_flat(self) -> bool:
        return self.kernel._is_flat

    def _is_instance(self, obj: Any) -> bool:
        if self.kernel._is_instance(obj):
            raise TypeError(f"an instance of a {type(self).__name__} is a list, got {obj!r:.60}")
        return isinstance(obj, Sized) and len(obj) > 0 and self.kernel._is_instance(next(iter(obj)))  # type: ignore[call-overload]

    def _members(self, group: Any) -> list[Any]:
        return self.kernel._instances(group)

    def _instances(self, collection: Iterable[Any]) -> list[list[Any]]:
        is_frame = hasattr(collection, "columns")
        return each_row(self._members, single_column(collection) if is_frame else collection)

    def _bulk(self, instances: list[list[Any]]) -> float:
        return self.kernel._bulk(flattened(instances))

    def _inner_scorer(self, columns: list[list[Any]], rows: list[list[Any]] | None) -> Scorer:
        members = flattened(columns)
        given = members if rows is columns else None if rows is None else flattened(rows)
        return self.kernel._scorer(members, given)
