"""Every route through a corpus agrees with the pairwise core."""

import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpk
from dpk._scoring.routes import choose_route, make_scorer
from dpk._scoring.sinks import MatrixSink
from dpk._scoring.strips import thread_count
from strategies import trees
from support import (
    OWL,
    assert_close,
    chain,
    every_class,
    every_kernel,
    large,
    pairwise,
    sentences,
    wide,
)

EMPTY = dpk.parse("()")
MIXED = [*sentences(270), EMPTY, dpk.parse("(X)"), wide(40), chain(30), *sentences(20)]


def through(scorer, rows, shape):
    matrix = np.full(shape, np.nan)
    scorer.score(rows, 0, shape[0], shape[1], MatrixSink(matrix, False))
    return matrix


@every_kernel
@given(st.lists(trees | st.just(EMPTY), min_size=1, max_size=14), st.lists(trees, min_size=1))
def test_each_scorer(kernel, X, Y):
    square, oblong = pairwise(kernel, X, X), pairwise(kernel, Y, X)
    measure = kernel._measure
    for route in ["pair"] + ["tile"] * measure.walks + ["features"] * measure.fragments_suffice:
        assert_close(through(make_scorer(route, measure, X, X), None, square.shape), square)
        scorer = make_scorer(route, measure, X, None)
        assert_close(through(scorer, None, square.shape), square)
        assert_close(through(scorer, Y, oblong.shape), oblong)


@every_kernel
def test_square(kernel):
    K = kernel.gram(MIXED, n_threads=1)
    assert_close(K, pairwise(kernel, MIXED, MIXED))
    assert (K == K.T).all()
    assert (kernel.gram(MIXED, n_threads=3) == K).all()
    assert (kernel(MIXED, MIXED) == K).all()
    assert_close(kernel.paired(MIXED, MIXED[::-1], n_threads=2), np.fliplr(K).diagonal())
    if kernel.normalize:
        assert K.max() == 1
        assert (K[:20, -20:].diagonal() == 1).all()


@every_class
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 294), (294, 2), (33, 257), (257, 255)])
def test_oblong(kernel_class, shape):
    kernel, X, Y = kernel_class(lam=0.6, normalize=True), MIXED[: shape[0]], MIXED[::-1][: shape[1]]
    assert_close(kernel.gram(iter(X), iter(Y), n_threads=2), pairwise(kernel, X, Y))


def test_past_a_block_of_columns():
    X, kernel = sentences(8300), dpk.DescendingPathKernel(lam=0.4, normalize=True)
    rows = [0, 8191, 8192, 8299]
    expected = pairwise(kernel, [X[i] for i in rows], X)
    assert_close(kernel.gram(X, dtype=np.float32, n_threads=2)[rows], expected, 1e-7)
    assert_close(dpk.Index(X, kernel).search([X[i] for i in rows], 8300)[0], -np.sort(-expected))


@pytest.mark.parametrize("square", [True, False])
def test_counts_too_large_for_narrow_integers(square):
    counts = np.array([70000, 65536, 300, 256, 255, 254, 17, 16, 15, 3, 2, 1, 255, 255])
    X = [wide(count) for count in counts]
    scorer = make_scorer("features", dpk.DescendingPathKernel()._measure, X, X if square else None)
    expected = 1 + 4 * np.outer(counts, counts)
    assert (through(scorer, None if square else X, expected.shape) == expected).all()
    assert (dpk.gram(X) == expected).all()


@every_class
def test_large_trees_keep_their_precision(kernel_class):
    X = [large(6000, 5, seed) for seed in (0, 1, 2, 3, 4, 0)]
    kernel = kernel_class(lam=0.3, normalize=True)
    K = kernel.gram(X)
    assert_close(K, pairwise(kernel, X, X))
    assert K[0, -1] == 1
    assert_close(dpk.Index(X, kernel).search(X[:1], 6)[0][0], np.sort(K[0])[::-1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "layout", [lambda a: a[:70, :70], lambda a: a[::-2, ::2], lambda a: a.T[:70, 70:]]
)
def test_out_of_any_layout(dtype, layout):
    backing = np.full((140, 140), -1, dtype)
    out = layout(backing)
    assert dpk.gram(MIXED[:70], out=out) is out
    assert (out == dpk.gram(MIXED[:70]).astype(dtype)).all()
    assert (backing >= 0).sum() == out.size


@pytest.mark.parametrize(
    "options",
    [{"out": np.empty((2, 1))}, {"out": np.empty((1, 1), int)}, {"dtype": int}, {"n_threads": 0}],
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=r"shape|float64|n_threads"):
        dpk.gram([OWL], **options)


def test_too_large_for_memory():
    with pytest.raises(MemoryError, match=r"1,000,000 x 1,000,000.* 8,000.0 GB.*memmap"):
        dpk.gram([dpk.parse(OWL)] * 1_000_000)


@pytest.mark.skipif("DPK_SLOW" not in os.environ, reason="writes 9 GB; set DPK_SLOW=1")
def test_more_than_2_to_the_31_cells(tmp_path):
    X = sentences(46400)
    out = np.lib.format.open_memmap(tmp_path / "K.npy", "w+", np.float32, (len(X), len(X)))
    try:
        dpk.gram(X, out=out)
        assert (out[-1] == [dpk.kernel(X[-1], x) for x in X]).all()
        assert (out[-1, -99:] == out[-99:, -1]).all()
    finally:
        (tmp_path / "K.npy").unlink()


def test_progress(capsys):
    dpk.gram(MIXED)
    assert not capsys.readouterr().err
    dpk.gram(MIXED, progress=True)
    assert "100%" in capsys.readouterr().err


def test_omp_num_threads_caps_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(None), thread_count(5)) == (1, 5)


@every_kernel
def test_search_is_the_sorted_gram_row(kernel):
    queries, index = [*MIXED[:9], EMPTY, *sentences(5, seed=1)], dpk.Index(MIXED, kernel)
    K = pairwise(kernel, queries, MIXED)
    scores, indices = index.search(queries, k=7)
    assert_close(scores, -np.sort(-K)[:, :7])
    assert_close(np.take_along_axis(K, indices, 1), scores)
    assert (np.diff(indices)[np.diff(scores) == 0] > 0).all()
    if kernel.normalize:
        assert indices[3].tolist().index(3) < indices[3].tolist().index(277)
    again = pickle.loads(pickle.dumps(index)).search(queries, k=7, n_threads=2)
    assert (again[0] == scores).all()
    assert (again[1] == indices).all()


@every_class
def test_search_among_the_others_and_pairs(kernel_class):
    kernel = kernel_class(normalize=True)
    index, K = dpk.Index(MIXED, kernel), kernel.gram(MIXED)
    kernel.set_params(lam=0.1)  # the index has its own copy
    np.fill_diagonal(K, -1)
    scores, indices = index.search(k=1000)
    assert_close(scores, -np.sort(-K)[:, :-1])
    assert (indices != np.arange(len(MIXED))[:, None]).all()
    first, second, scores = index.pairs(0.4321)
    assert np.column_stack([first, second]).tolist() == np.argwhere(np.triu(K >= 0.4321)).tolist()
    assert_close(scores, K[first, second])


def test_search_with_little_to_find():
    assert dpk.Index([]).search([OWL])[0].shape == (1, 0)
    assert dpk.Index([OWL]).search()[0].shape == (1, 0)
    assert dpk.Index([OWL]).search([])[1].shape == (0, 1)
    assert len(dpk.Index([]).pairs(0).scores) == 0


def test_a_query_too_deep_for_doubles():
    kernel = dpk.DescendingPathKernel(lam=3, normalize=True)
    X, query = [chain(5), chain(9)], chain(800)
    assert_close(dpk.Index(X, kernel).search([query])[0], pairwise(kernel, [query], X[::-1]))


def test_a_threshold_forgives_rounding():
    first, second, scores = dpk.Index(["(A b)", "(A c)"]).pairs(0.5)
    assert (first.tolist(), second.tolist(), scores.tolist()) == ([0], [1], [0.5])


def test_an_index_gives_out_only_copies_of_its_kernel():
    index = dpk.Index([OWL])
    index.kernel.set_params(normalize=False)
    assert index.kernel.normalize


@every_class
def test_the_route_follows_the_shape_of_the_job(kernel_class):
    measure, X, files = kernel_class()._measure, MIXED * 20, [large(4000, 5)] * 100
    indexed = "features" if measure.fragments_suffice else "tile"
    assert choose_route(measure, X, X) == choose_route(measure, X[:9], None) == indexed
    assert choose_route(measure, X[:100], X[:100]) == ("tile" if measure.walks else "pair")
    assert choose_route(measure, X, X[:1]) == choose_route(measure, X[:4], X[:4]) == "pair"
    assert choose_route(measure, files, files) != "tile"


@every_kernel
def test_equal_trees_score_exactly_one_however_wide(kernel):
    X = [wide(2000 if not kernel.get_params().get("max_subsequence") else 300), *sentences(4)]
    X.append(dpk.parse(str(X[0])))
    kernel = kernel._snapshot().set_params(normalize=True)
    assert kernel.gram(X)[0, 5] == kernel(X[0], X[5]) == 1
    assert dpk.Index(X, kernel).pairs(1.0).second.tolist() == [5]


def test_graded_kernels_go_by_tiles_unless_the_job_is_thin():
    kernel = dpk.GrammarDrivenKernel({})
    routes = [type(kernel._scorer(MIXED, rows)).__name__ for rows in (MIXED, MIXED[:1])]
    assert routes == ["GradedTileScorer", "PairScorer"]


def test_deep_or_wide_trees_stay_out_of_tiles():
    measure = dpk.PartialTreeKernel()._measure
    for X in [chain(300)] * 50, [wide(200)] * 50:
        assert choose_route(measure, X, X) == "pair"


def test_too_many_pairs_are_refused_at_once():
    with pytest.raises(MemoryError, match="raise min_score"):
        dpk.Index([OWL] * 300_000).pairs(0)
