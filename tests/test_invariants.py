"""What must hold of a whole process: interruption, forking, threads and memory."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import dpk
from dpk._matching.plans import live_keys
from dpk._trees.symbols import live_labels
from support import KERNEL_CLASSES, every_class, large, python_command, run_python, sentences

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "dpk.explain(huge, huge).node_contributions",
        "dpk.PartialTreeKernel()(huge, huge)",
        "dpk.PartialTreeKernel(max_subsequence=1500)(*[wide(3000)] * 2)",
        "dpk.PartialTreeKernel().gram([huge] * 8, n_threads=2)",
        "dpk.PartialTreeKernel().paired([huge] * 8, [huge] * 8, n_threads=1)",
        "dpk.Index(many * 3000).search(n_threads=1)",
        "dpk.GrammarDrivenKernel({})(huge, huge)",
        "SVC.fit = lambda *_: time.sleep(300); TreeClassifier().fit(many, [0, 1] * 50)",
    ],
)
def test_ctrl_c(call):
    """Each call would run for minutes."""
    code = f"""
        import signal, time
        from sklearn.svm import SVC
        from dpk.sklearn import TreeClassifier
        from support import sentences, wide
        signal.signal(signal.SIGINT, signal.default_int_handler)
        huge, many = wide(400000), sentences(100)
        before = dpk.PartialTreeKernel().gram(many)
        try:
            print(flush=True)
            {call}
        except KeyboardInterrupt:
            print("stopped", (before == dpk.PartialTreeKernel().gram(many)).all())
    """
    with subprocess.Popen(python_command(code), stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[0] == "stopped True\n"
        finally:
            child.kill()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_child_processes(method):
    X, kernel = sentences(400), dpk.PartialTreeKernel(normalize=True)
    expected = kernel.gram(X, n_threads=2)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert (pool.apply_async(kernel.gram, (X,), {"n_threads": 2}).get(60) == expected).all()


def test_threads_share_trees_while_others_parse_and_free():
    kernels = [cls(lam=lam, normalize=True) for cls in KERNEL_CLASSES for lam in (0.3, 0.6)]
    texts, done = [str(t) for t in [*sentences(60), large(1500, 4)]], threading.Event()

    def compute(kernel, X):
        return [kernel.gram(X, n_threads=2).tolist(), [kernel(X[-1], x) for x in X]]

    def churn(name):
        number = 0
        while not done.is_set():
            trees = [dpk.parse(f"(A{number + i} (B {name}{number + i}))") for i in range(3000)]
            assert dpk.kernel(trees[0], trees[-1]) == 1
            assert dpk.gram(trees[:1], trees).sum() == 3004
            number += 3000

    expected = [compute(kernel, texts) for kernel in kernels]
    shared = [dpk.parse(text) for text in texts]
    with ThreadPoolExecutor(10) as pool:
        churners = [pool.submit(churn, name) for name in "xy"]
        try:
            results = list(pool.map(lambda k: [compute(k, shared) for _ in range(3)], kernels))
        finally:
            done.set()
    assert results == [[value] * 3 for value in expected]
    assert [churner.result() for churner in churners] == [None, None]


@every_class
def test_every_id_is_released(kernel_class):
    def work():
        kernel = kernel_class(normalize=True)
        X = [tree.map_labels("unique-{}".format) for tree in sentences(40)]
        dpk.Index(X, kernel).search(X)
        kernel.table(X[0].without_words(), X[1].cleaned().children[0])
        for bad in "(unique1 (unique2 x)", "(unique3 () x)":
            with pytest.raises(dpk.ParseError):
                dpk.parse(bad)

    gc.collect()
    before = live_labels(), live_keys()
    work()
    gc.collect()
    assert (live_labels(), live_keys()) == before


@linux_only
@pytest.mark.memory
@pytest.mark.parametrize("prepare", ["dpk.parse", "str"])
def test_a_million_fresh_words_take_no_memory(prepare):
    code = f"""
from support import peak_megabytes
def stream(numbers):
    for i in numbers:
        tree = {prepare}(f"(S (A a{{i}}) (B b{{i}}) (C a-word-stored-apart-{{i}}) (D d{{i}}))")
        dpk.kernel(tree, tree)
    return peak_megabytes()
first = stream(range(50000))
print(stream(range(50000, 300000)) - first)
"""
    assert float(run_python(code)) < 4


@linux_only
@pytest.mark.memory
def test_large_trees_need_little_memory():
    code = """
from support import KERNEL_CLASSES, chain, large, peak_megabytes
for X in [large(100000, 500, seed) for seed in (0, 1)], [chain(10000), chain(9999)]:
    for kernel_class in KERNEL_CLASSES[::3]:
        assert 0 <= dpk.Index(X[:1], kernel_class(normalize=True)).search(X[1:])[0] <= 1
print(peak_megabytes())
"""
    assert float(run_python(code)) < 1000


@linux_only
@pytest.mark.memory
def test_the_call_after_a_memory_error_is_right():
    """Each job runs under ever more memory, so that each of its allocations gets to fail."""
    code = """
import resource
import psutil
from support import KERNEL_CLASSES, large, sentences
small, text = [str(tree) for tree in sentences(50)], str(large(40000, 20))
kernels = [cls(normalize=True) for cls in KERNEL_CLASSES]
kernels.append(dpk.SubsetTreeKernel(count_leaves=True))
def answers():
    return [k.gram(list(map(dpk.parse, small)), n_threads=1).tolist() for k in kernels]
expected, failures = answers(), 0
jobs = [lambda t, k=k: k(t, small[0]) for k in kernels]
jobs += [lambda t: dpk.Index([t] * 3), lambda t: dpk.Tree("A", [t, t]).cleaned().to_arrays()]
for job in jobs:
    for room in range(0, 12_000_000, 400_000):
        tree = dpk.parse(text.replace("(NN ", f"(NN{room} "))
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + room, -1))
        try:
            job(tree)
        except MemoryError:
            failures += 1
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        assert answers() == expected
print(failures)
"""
    environment = {"MALLOC_MMAP_THRESHOLD_": "16384", "MALLOC_TRIM_THRESHOLD_": "0"}
    with mock.patch.dict(os.environ, environment):
        assert int(run_python(code)) > 20


def test_python_without_the_gil_is_refused():
    code = "import sys; sys._is_gil_enabled = lambda: False; import dpk"
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert "dpk needs the GIL" in done.stderr
