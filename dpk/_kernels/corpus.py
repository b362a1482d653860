"""Instances prepared once, to be scored against many times."""

from collections.abc import Iterable
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

from dpk._kernels.base import Kernel, check_kernel
from dpk._kernels.counting_kernel import CountingKernel, refusal
from dpk._scoring.by_features import FeatureScorer, Rarity
from dpk._scoring.counting import Counter
from dpk._scoring.matrix import Columns, Matrix, Scorer, moving_overflows
from dpk._scoring.sinks import ShiftedSink, Sink
from dpk._support.checks import check_choice
from dpk._support.errors import TooManyFragments, check_format
from dpk._trees.packing import pack_trees, unpack_trees
from dpk._trees.tree import Tree

_FORMAT = 2


class _Segment(NamedTuple):
    start: int
    size: int
    scorer: Scorer


class _Segments:
    """Columns that came at different times, each lot with a scorer of its own."""

    def __init__(self, instances: list[Any], segments: list[_Segment]) -> None:
        self._instances, self._segments = instances, segments
        self.max_rows = min(segment.scorer.max_rows for segment in segments)

    def score(self, rows: list[Any] | None, start: int, stop: int, width: int, sink: Sink) -> None:
        rows = self._instances if rows is None else rows
        for first, size, scorer in self._segments:
            if size and first < width:
                with moving_overflows(columns=first):
                    scorer.score(
                        rows, start, stop, min(size, width - first), ShiftedSink(sink, first)
                    )


class Corpus:
    def __init__(
        self, kernel: Kernel, instances: Iterable[Any], weighting: str | None = None
    ) -> None:
        check_choice("weighting", weighting, (None, "tfidf"))
        kernel = check_kernel(kernel)._snapshot()
        if weighting and not isinstance(kernel, CountingKernel):
            raise TypeError(f"weighting needs a kernel that counts fragments, got {kernel!r:.200}")
        found = kernel._instances(instances)
        self._begin(kernel, found, weighting, len(found))
        self._prepare(found)

    def _begin(
        self, kernel: Kernel, instances: list[Any], weighting: str | None, weighed: int
    ) -> None:
        self.kernel, self.instances, self.weighting = kernel, instances, weighting
        self._weighed = weighed  # the rows that the weights are taken from
        self._segments: list[_Segment] = []
        self._columns: Columns | None = None
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self.instances)

    @cached_property
    def _weights(self) -> tuple[Counter, Rarity]:
        assert isinstance(self.kernel, CountingKernel)
        kernel = self.kernel._snapshot().set_params(normalize=True)
        return kernel._counter(self.instances[: self._weighed], kernel._auto_size), Rarity()

    def _scorer(self, instances: list[Any]) -> Scorer:
        if not self.weighting:
            return self.kernel._scorer(instances, None)
        try:
            counter, rarity = self._weights
            return FeatureScorer(counter, instances, False, rarity)
        except TooManyFragments as error:
            raise refusal(error, "fragments of a tree", "leave out the weighting") from None

    def _prepare(self, instances: list[Any]) -> None:
        """Make the columns for these instances, of which the segments already have the first.

        The new ones take in each last segment that is not over twice their number. So there are few
        segments, and a row is prepared again only when its segment grows by half.
        """
        segments = list(self._segments)
        if self.weighting and not segments and self._weighed < len(instances):
            # A loaded corpus that had grown: its first rows give the weights.
            segments.append(_Segment(0, self._weighed, self._scorer(instances[: self._weighed])))
        start = segments[-1].start + segments[-1].size if segments else 0
        while segments and segments[-1].size <= 2 * (len(instances) - start):
            start = segments.pop().start
        segments.append(_Segment(start, len(instances) - start, self._scorer(instances[start:])))
        scorer = _Segments(instances, segments) if len(segments) > 1 else segments[0].scorer
        columns = Columns(instances, scorer, self.kernel._bulk)
        self.instances, self._segments, self._columns = instances, segments, columns

    @property
    def columns(self) -> Columns:
        """The prepared instances. A loaded corpus prepares them on first use."""
        while self._columns is None:
            with self._lock:
                if self._columns is None:
                    self._prepare(self.instances)
        return self._columns

    def add(self, instances: Iterable[Any]) -> None:
        added = self.kernel._instances(instances)
        self.kernel._instances(self.instances[:1] + added[:1])  # they must be of one kind
        with self._lock:
            if added:
                self._prepare(self.instances + added)
            vars(self).pop("diagonal", None)

    @cached_property
    def diagonal(self) -> Matrix:
        return self.kernel.paired(self.instances, self.instances)

    def __getstate__(self) -> dict[str, Any]:
        state = {
            "format": _FORMAT,
            "kernel": self.kernel,
            "weighting": (self.weighting, self._weighed),
        }
        if all(type(instance) is Tree for instance in self.instances):
            return state | {"trees": pack_trees(self.instances)}
        return state | {"instances": self.instances}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "corpus", _FORMAT)
        instances = unpack_trees(*state["trees"]) if "trees" in state else state["instances"]
        self._begin(state["kernel"], instances, *state.get("weighting", (None, 0)))
