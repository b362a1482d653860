import time

import numpy as np
import psutil
import pytest
import zarr
from distributed import Client, LocalCluster

import dpk
import dpk.distributed
from support import assert_close, sentences, wide

X = sentences(330)
PTK = dpk.PartialTreeKernel(normalize=True)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("Y", [None, X[:70], []], ids=["square", "oblong", "empty"])
@pytest.mark.parametrize("chunks", [100, (64, 200)])
def test_equals_the_local_result(client, Y, chunks):
    K = dpk.distributed.gram(X, Y, PTK, chunks=chunks).compute()
    assert_close(K, PTK.gram(X, Y))
    assert Y is not None or (K == K.T).all()


def test_dask_stores_and_searches(client, tmp_path):
    matrix, expected = dpk.distributed.gram(X, chunks=110), dpk.gram(X)
    matrix.to_zarr(str(tmp_path / "K.zarr"))
    assert (zarr.open(str(tmp_path / "K.zarr"))[:] == expected).all()
    best = np.take_along_axis(expected, matrix.argtopk(3, axis=1).compute(), 1)
    assert (best == -np.sort(-expected)[:, :3]).all()


def test_one_triangle_and_one_task_a_block():
    """A worker fetches a task's result once, however many of its tiles need it."""
    graph = dict(dpk.distributed.gram(sentences(1500, seed=3), kernel=PTK, chunks=150).dask)
    tiles = [task for task in graph.values() if task[0] is dpk.distributed._tile]
    blocks = {key for task in tiles for key in task[2:4] if key}
    assert (len(tiles), len(blocks), len(blocks & graph.keys())) == (55, 10, 10)


def test_a_worker_killed_part_way(client):
    trees = sentences(3000, seed=4)
    victim = next(iter(client.run(lambda: psutil.Process().pid).values()))
    future = client.compute(dpk.distributed.gram(trees, kernel=PTK, chunks=100))
    while not any("gram" in str(key) for keys in client.has_what().values() for key in keys):
        time.sleep(0.01)
    assert not future.done()
    psutil.Process(victim).kill()
    assert_close(future.result(timeout=120), PTK.gram(trees))


def test_an_overflow_names_the_users_row():
    matrix = dpk.distributed.gram([*X[:7], wide(1100)], None, dpk.SubsetTreeKernel(lam=1), chunks=3)
    with pytest.raises(OverflowError, match=r"row 7 .* and row 7 "):
        matrix.compute(scheduler="sync")


def test_two_kernels_on_the_same_trees_stay_apart():
    first, second = (dpk.distributed.gram(X[:5], kernel=k) for k in (None, PTK))
    assert_close((first - second).compute(scheduler="sync"), dpk.gram(X[:5]) - PTK.gram(X[:5]))
