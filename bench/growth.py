"""One job on many trees, in a process of its own so that its peak memory is its own."""

import random
import sys

import dpk
from support import peak_megabytes
from workloads import KERNELS, recombined, seconds


def index(trees, queries):
    built, found = seconds(lambda: dpk.Index(trees, KERNELS["dpk"]))
    report = f"built in {built:.1f} s, peak {peak_megabytes():,.0f} MB"
    query = seconds(lambda: [found.search([q], n_threads=1) for q in queries])[0] / len(queries)

    def loop(query, kernel=dpk.kernel):
        return [kernel(query, tree, lam=0.4, normalize=True) for tree in trees]

    loop(queries[0])
    looped = seconds(lambda: [len(loop(q)) for q in queries])[0] / len(queries)
    return f"{report}; a query {query * 1e3:.1f} ms, {looped / query:.0f}x a loop"


def linear_svm(trees, _):
    from sklearn.svm import LinearSVC

    from dpk.sklearn import PathVectorizer

    labels, before = ["(PP" in str(tree) for tree in trees], peak_megabytes()
    made, features = seconds(lambda: PathVectorizer(lam=0.4).fit_transform(trees))
    fitted = seconds(lambda: LinearSVC(random_state=0).fit(features, labels))[0]
    return f"features {made:.2f} s, SVM {fitted:.2f} s, {peak_megabytes() - before:,.0f} MB more"


def classifier(trees, _):
    from dpk.sklearn import TreeClassifier

    labels, model = ["(PP" in str(tree) for tree in trees], TreeClassifier(KERNELS["sst"])
    return f"{seconds(lambda: model.fit(trees, labels))[0]:.1f} s, peak {peak_megabytes():,.0f} MB"


def gram(trees, _):
    before = peak_megabytes()
    # Twice, since a virtual machine is slow to hand out memory for the first time.
    runs = (seconds(lambda: KERNELS["dpk"].gram(trees, n_threads=1).nbytes) for _ in range(2))
    took, size = min(runs)
    grown = peak_megabytes() - before
    return f"{took:.3f} s, {grown:,.0f} MB for {size / 1e6:,.0f} of output"


if __name__ == "__main__":
    job, count, source = globals()[sys.argv[1]], int(sys.argv[2]), dpk.read(sys.argv[3])
    made = recombined(source, count + 20, random.Random(0))
    print(job(made[20:], made[:20]))
