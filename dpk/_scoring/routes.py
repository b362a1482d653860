"""Which route a matrix of trees takes. Every route gives the same values."""

import math

from dpk._scoring.blocks import BlockScorer
from dpk._scoring.by_features import FeatureScorer
from dpk._scoring.by_pair import PairScorer
from dpk._scoring.by_tile import TileScorer, sample_visits
from dpk._scoring.counting import Counter
from dpk._scoring.graded import GradedMeasure, GradedTileScorer
from dpk._scoring.matrix import Scorer
from dpk._scoring.measure import PlanMeasure
from dpk._scoring.sinks import Sink
from dpk._trees.tree import Tree, totals

# Where the routes' times cross, as bench/test_routes.py measures them.
_FEWEST_FOR_GRADED_TILES = 5
_LARGE_TREE = 1000  # nodes; a tile holds few such trees
# Paths grow with size times depth, so past this mean depth listing them takes too much memory.
_MOST_PATHS_A_NODE = 40


def _sample(trees: list[Tree], count: int) -> list[Tree]:
    return trees[:: len(trees) // count + 1]


def mean_size(trees: list[Tree]) -> float:
    # A sample is enough, and spares a thin job one more pass over its trees.
    sample = _sample(trees, 256)
    return totals(sample)[0] / max(len(sample), 1)


def _can_list_fragments(measure: PlanMeasure, trees: list[Tree]) -> bool:
    nodes, paths, _ = totals(trees)
    return not measure.walks or paths <= _MOST_PATHS_A_NODE * nodes + 4_000_000


class _UnlessDeep:
    """Dot products, but for a strip whose trees have too many fragments to list."""

    def __init__(self, measure: PlanMeasure, columns: list[Tree]) -> None:
        self._measure, self._columns = measure, columns
        self._scorer = FeatureScorer(Counter(measure), columns, False)
        self.max_rows = self._scorer.max_rows

    def score(self, rows: list[Tree] | None, start: int, stop: int, width: int, sink: Sink) -> None:
        scorer: BlockScorer = self._scorer
        if rows is not None and not _can_list_fragments(self._measure, rows[start:stop]):
            scorer = PairScorer(self._measure, self._columns)
        scorer.score(rows, start, stop, width, sink)


def choose_route(measure: PlanMeasure, columns: list[Tree], rows: list[Tree] | None) -> str:
    """Return "pair", "tile" or "features". The rows are None if they are not yet known."""
    if not measure.fits_doubles:
        return "pair"
    # An index has a cost for each tree, which is repaid by each pair that the tree is in.
    n_columns, size = len(columns), mean_size(columns)
    pairs_a_tree = (
        math.inf if rows is None else n_columns * len(rows) / (n_columns + len(rows) or 1)
    )
    if not measure.walks:
        return "features" if pairs_a_tree > min(40 + size / 2, 180) else "pair"
    if pairs_a_tree <= min(measure.pairs_for_tiles, 20_000 / (size or 1)):
        return "pair"
    has_features = measure.fragments_suffice and _can_list_fragments(measure, columns)
    if has_features and rows is None:
        return "features"
    visits, repeats = sample_visits(measure, sample := _sample(columns, 16))
    # Many visits to one tree are faster in a pair, which keeps their sum in a register.
    suits_tiles = repeats < (16 if size < _LARGE_TREE else 4)
    # In nanoseconds for one tree. Rows that are not the columns must be looked up as well.
    walking = pairs_a_tree * (0.1 * size + visits * (2.4 if suits_tiles else 1.2))
    counting = 50 * size + 2.5 * totals(sample)[1] / max(len(sample), 1)
    if has_features and walking > counting * (0.8 if rows is columns else 1.3):
        return "features"
    return "tile" if suits_tiles and pairs_a_tree > measure.pairs_for_tiles else "pair"


def make_scorer(
    route: str, measure: PlanMeasure, columns: list[Tree], rows: list[Tree] | None
) -> Scorer:
    if route != "features":
        return PairScorer(measure, columns) if route == "pair" else TileScorer(measure, columns)
    if rows is columns:
        return FeatureScorer(Counter(measure), columns, True)
    return _UnlessDeep(measure, columns)


def graded_scorer(measure: GradedMeasure, columns: list[Tree], rows: list[Tree] | None) -> Scorer:
    is_thin = rows is not None and min(len(rows), len(columns)) < _FEWEST_FOR_GRADED_TILES
    if is_thin or not measure.fits_doubles or mean_size(columns) > _LARGE_TREE:
        return PairScorer(measure, columns)
    return GradedTileScorer(measure, columns)
