"""Each route through a matrix, beside the one that `gram` chooses, over a grid of shapes."""

import numpy as np
import pytest

import dpk
from dpk._scoring import routes
from support import chain, large, sentences
from workloads import KERNELS, best_seconds, each_kernel, library_modules

SHAPES = {
    "sentences 1 x 5000": ("sentences", 1, 5000),
    "sentences 10 x 5000": ("sentences", 10, 5000),
    "sentences 100 x 5000": ("sentences", 100, 5000),
    "sentences 30": ("sentences", 30, None),
    "sentences 300": ("sentences", 300, None),
    "sentences 1500": ("sentences", 1500, None),
    "tiny 2000": ("tiny", 2000, None),
    "paragraphs 200": ("paragraphs", 200, None),
    "deep 60": ("deep", 60, None),
    "files 2 x 30": ("files", 2, 30),
    "files 30": ("files", 30, None),
}
MAKERS = {
    "sentences": sentences,
    "tiny": lambda n: [dpk.parse(f"(N{i % 7} w{i % 500})") for i in range(n)],
    "paragraphs": lambda n: [large(500, 2, seed) for seed in range(n)],
    "deep": lambda n: [chain(300 + i, "{}").map_labels(lambda x: x[-1]) for i in range(n)],
    "files": lambda n: [dpk.as_tree(module) for module in library_modules()[:n]],
}


@each_kernel
@pytest.mark.parametrize("shape", SHAPES)
def test_chosen_route(timed, scaled, monkeypatch, shape, name):
    (kind, rows, columns), kernel = SHAPES[shape], KERNELS[name]
    trees = MAKERS[kind](scaled(rows) + scaled(columns or 1))
    X, Y = trees[: scaled(rows)], columns and trees[scaled(rows) :]
    measure, seconds = kernel._measure, {}
    for route in ["pair"] + ["tile"] * measure.walks + ["features"] * measure.fragments_suffice:
        with monkeypatch.context() as patch:
            patch.setattr("dpk._kernels.counting_kernel.choose_route", lambda *_, r=route: r)
            kernel.gram(X, Y, n_threads=1)  # to prepare the trees
            seconds[route] = best_seconds(lambda: kernel.gram(X, Y, n_threads=1))
    chosen, best = routes.choose_route(measure, Y or X, X), min(seconds, key=seconds.get)
    note = f"{chosen} takes {seconds[chosen] / seconds[best]:.2f} times the best, {best}"
    K = timed("routes", lambda: kernel.gram(X, Y, n_threads=1), rounds=1, note=lambda _: note)
    assert np.isfinite(K).all()
