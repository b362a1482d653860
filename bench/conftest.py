"""Fixtures, and a closing table of time for each item beside each group's baseline."""

from collections import defaultdict

import pytest

from support import find_corpus
from workloads import treebank_sentences

_TIMINGS = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption("--large", action="store_true", help="also run what takes minutes and 10 GB")
    parser.addoption("--quick", action="store_true", help="use tiny inputs, to check the code")


@pytest.fixture(scope="session")
def scaled(request):
    """Shrink a size under --quick."""
    return lambda size: max(size // 25, 1) if request.config.getoption("--quick") else size


@pytest.fixture
def large_only(request):
    if not request.config.getoption("--large"):
        pytest.skip("pass --large")


@pytest.fixture(scope="session")
def treebank(scaled):
    return treebank_sentences(scaled(14597))[: scaled(14597)]


@pytest.fixture
def timed(benchmark, request):
    """Time a call that handles `items` things, after one to warm up. `note` words its result."""

    def run(group, call, items=1, rounds=5, baseline=False, note=lambda _: ""):
        benchmark.group = group
        result = benchmark.pedantic(call, rounds=rounds, warmup_rounds=int(rounds > 1))
        if benchmark.stats:
            name = request.node.name.removeprefix("test_")
            _TIMINGS[group].append((name, benchmark.stats["min"] / items, baseline, note(result)))
        return result

    return run


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    write(f"\nTrees: {'GUM' if find_corpus('gum') else 'generated'}. Best time for one item:")
    for group, rows in _TIMINGS.items():
        write(f"\n{group}")
        base = next((seconds for _, seconds, baseline, _ in rows if baseline), None)
        for name, seconds, baseline, note in rows:
            ratio = "baseline" if baseline else f"{base / seconds:.2f}x" if base else ""
            write(f"  {name:48} {seconds * 1e9:16,.1f} ns {ratio:>10}  {note}".rstrip())
