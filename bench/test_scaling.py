"""The cost of one pair of nodes with rho equally labelled children. scaling.py plots it."""

import pytest

import dpk
from dpk._scoring.by_tile import sample_visits
from support import wide

# Here two children have C = 0.75, so a subsequence weighs at least 0.75 ** 384 and the sum stays
# below 1e300: no denormal and no overflow enters the timing.
SERIES = {
    "DPK": lambda rho: dpk.DescendingPathKernel(),
    "PTK, Moschitti's recursion": lambda rho: dpk.PartialTreeKernel(
        lam=1, mu=0.5, max_subsequence=rho
    ),
    "PTK, uncapped": lambda rho: dpk.PartialTreeKernel(lam=1, mu=0.5),
}


def wide_under_stem(rho):
    """DPK only counts short paths, so the children must lie deep enough to be visited."""
    return dpk.Tree("top", [dpk.Tree("stem", [wide(rho)])])


@pytest.mark.parametrize("rho", [4, 8, 16, 32, 64, 128, 256, 384])
@pytest.mark.parametrize("series", SERIES)
def test_rho(benchmark, series, rho):
    kernel, a, b = SERIES[series](rho), wide_under_stem(rho), wide_under_stem(rho)
    benchmark.group = f"rho: {series}"
    benchmark.extra_info.update(series=series, rho=rho)
    assert 1 < benchmark(kernel, a, b) < 1e300
    assert sample_visits(kernel._pair_measure, [a, b])[0] >= rho**2
