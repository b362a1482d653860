"""Each allocation of the compiled code fails in its turn, and the next call is still right."""

import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest

from support import run_python

# Preloaded, this fails the n-th allocation that dpk's own modules ask for.
FAILING_ALLOCATOR = """
#include <cstring>
#include <dlfcn.h>
#include <new>
extern "C" { long countdown = 0; void* __libc_malloc(size_t); }
static bool fails(void* caller) {
    Dl_info info;
    return countdown && dladdr(caller, &info) && strstr(info.dli_fname, "/dpk/_") && !--countdown;
}
extern "C" void* malloc(size_t size) {
    return fails(__builtin_return_address(0)) ? nullptr : __libc_malloc(size);
}
void* operator new(size_t size) {
    if (fails(__builtin_return_address(0))) throw std::bad_alloc();
    return __libc_malloc(size);
}
"""
JOBS = """
import ast, ctypes, itertools, pickle
from xml.etree import ElementTree
from dpk.sklearn import FragmentVectorizer
from dpk._scoring import routes
from support import KERNEL_CLASSES, sentences, wide

countdown = ctypes.c_long.in_dll(ctypes.CDLL(sys.argv[1]), "countdown")
texts = [str(tree) for tree in sentences(6)] + [str(wide(40))]
table = {"nn1": [1, 2], "nn2": [2, 1]}
kernels = [cls(normalize=True) for cls in [*KERNEL_CLASSES, dpk.SpectrumKernel, dpk.RouteKernel]]
graded = [dpk.SmoothedKernel(kernels[3]), dpk.GrammarDrivenKernel({("NP", ("DT", "NN")): [0]})]
routes._FEWEST_FOR_GRADED_TILES = 1

def derived(X):
    tree = dpk.Tree("A", X * 4).cleaned().without_words().map_labels(str.lower)
    return str(pickle.loads(pickle.dumps(tree))), dpk.leaf_ancestor(X[0], X[0].without_words())

def foreign(X):
    objects = ast.parse("f(x + 1)"), ElementTree.fromstring("<a><b>c</b></a>")
    return [str(dpk.as_tree(obj)) for obj in objects]

def searched(X, **options):
    index = pickle.loads(pickle.dumps(dpk.Index(X[:5], **options)))
    index.add(X[5:])
    return index.search(X, 2)[0].tolist(), index.pairs(0.3).scores.tolist()

def features(X):
    vectorizer = pickle.loads(pickle.dumps(FragmentVectorizer(kernels[1]).fit(X)))
    return vectorizer.transform(X).data.tolist(), vectorizer.get_feature_names_out().tolist()

jobs = [derived, foreign, searched, features, lambda X: searched(X, weighting="tfidf")]
jobs += [lambda X, k=k: [k(x, X[0]) for x in X] for k in kernels]
jobs += [lambda X, k=k: k.gram([x.with_vectors(table) for x in X]).tolist() for k in graded]
jobs += [
    lambda X: searched(X, kernel=kernels[3]),
    lambda X: repr(dpk.explain(X[0], X[1], kernels[3])),
    lambda X: kernels[1].table(X[0], X[1]).tolist(),
    lambda X: dpk.DocumentKernel(kernels[0]).gram([X[:3], X[3:]]).tolist(),
    lambda X: dpk.kernel(wide(1500), wide(1500)),
]
failures = 0
for job in jobs:
    def run():
        return job([dpk.parse(text) for text in texts])
    expected = None
    for turn in itertools.count(1):
        countdown.value = turn
        try:
            run()
        except MemoryError:
            failures += 1
        was_reached, countdown.value = countdown.value == 0, 0
        found = run()
        assert found == (expected := expected or found)
        if not was_reached:
            break
print(failures)
"""


@pytest.mark.memory
@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("g++"), reason="needs GCC on Linux")
def test_the_call_after_any_failed_allocation_is_right(tmp_path):
    library = tmp_path / "failing.so"
    command = ["g++", "-shared", "-fPIC", "-x", "c++", "-", "-o", library, "-ldl"]
    subprocess.run(command, input=FAILING_ALLOCATOR, text=True, check=True)
    with mock.patch.dict(os.environ, LD_PRELOAD=str(library)):
        assert int(run_python(JOBS, library)) > 500
