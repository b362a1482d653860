import csv
import io
import re
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given

import dpk
from strategies import trees
from support import ELK, OWL, assert_close, chain, every_kernel, run_python, wide

AWKWARD = ["<b>", "&", "=1+1", "猫", "חתול", "</text><script>"]


@every_kernel
@given(trees, trees)
def test_parts_sum_to_the_score(kernel, a, b):
    explanation = dpk.explain(a, b, kernel)
    assert explanation.score == kernel(a, b)
    assert_close(sum(explanation.contributions.values()), explanation.score)
    assert_close([parts.sum() for parts in explanation.node_contributions], explanation.score)


def test_paths():
    explanation = dpk.explain("(S (N a) (N a))", "(S (N a) b)", dpk.DescendingPathKernel(lam=0.5))
    parts = {"N": 2, "S": 1, "S > N": 1, 'N > "a"': 1, 'S > N > "a"': 0.5}
    assert explanation.contributions == parts
    assert explanation.counts["S > N"] == (2, 1)
    assert (explanation.only_in_first, explanation.only_in_second) == ({}, {'S > "b"': 1})


def test_past_float64_and_empty():
    explanation = dpk.explain(wide(1100), wide(1100), dpk.SubsetTreeKernel(lam=1, normalize=True))
    assert_close(explanation.contributions["S"], 1, 1e-9)
    assert "()" in dpk.explain("()", OWL).to_svg()


def test_labels_stay_text(tmp_path):
    tree = dpk.Tree("S", [dpk.Tree(label, [label]) for label in [*AWKWARD, "\x01"]])
    explanation = dpk.explain(tree, tree)
    for name in "a.svg", "a.html", "a.csv":
        explanation.save(tmp_path / name)
    for picture in (tmp_path / "a.svg").read_bytes(), tree._repr_svg_():
        texts = {e.text for e in ElementTree.fromstring(picture).iter() if e.tag.endswith("text")}
        assert texts >= {*AWKWARD, "\\x01"}
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "S &gt; <bdi>חתול</bdi>" in page
    assert "<script>" not in page
    cells = [row[0] for row in csv.reader(io.StringIO(explanation.to_csv()))]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_only_what_is_shared_is_coloured():
    assert dpk.explain(OWL, ELK).to_svg().count("fill-opacity") == 2 * 4


def test_a_tree_too_large_to_draw():
    assert chain(100)._repr_svg_().count(">A<") == 100
    assert "too large to draw" in chain(5000)._repr_svg_()
    with pytest.raises(ValueError, match="too large to draw"):
        dpk.explain(chain(200), OWL).to_svg()


def test_a_notebook_without_the_extra_still_gets_the_table(monkeypatch):
    monkeypatch.setitem(sys.modules, "svgling.core", None)
    page = dpk.explain(OWL, ELK)._repr_html_()
    assert "[draw]" in page
    assert "NP &gt; DT" in page


@pytest.mark.parametrize(
    ("module", "call", "extra"),
    [
        ("svgling", "dpk.explain('(A b)', '(A b)').to_svg()", "draw"),
        ("sklearn", "import dpk.sklearn", "sklearn"),
        ("dask", "dpk.distributed.gram(['(A b)'])", "distributed"),
    ],
)
def test_a_missing_extra_is_named(module, call, extra):
    code = f"sys.modules[{module!r}] = None\ntry: {call}\nexcept ImportError as e: print(e)"
    assert f"[{extra}]" in run_python(code)


@every_kernel
@given(trees, trees)
def test_fragments_are_shared_heaviest_first_and_leave_the_rest(kernel, a, b):
    why = dpk.explain(a, b, kernel)
    for parts in why.fragments, why.contributions:
        assert list(parts.values()) == sorted(parts.values(), reverse=True)
    assert sum(why.fragments.values()) + why.rest == pytest.approx(why.score)


def test_real_fragments():
    why = dpk.explain(OWL, ELK, dpk.SubsetTreeKernel(lam=0.5))
    assert (why.fragments, why.rest) == (
        {"(DT a)": 0.5, "(NP DT NN)": 0.5, "(NP (DT a) NN)": 0.25},
        0,
    )
    assert "(NP DT NN)" in repr(why)
    why = dpk.explain(wide(40), wide(40), dpk.SubsetTreeKernel(lam=0.5))
    assert why.rest == pytest.approx(0.5 * (1.5**40 - 1 - 40 * 0.5 - 780 * 0.25))


@pytest.mark.memory
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_follows_the_trees_size():
    code = """
        from support import KERNEL_CLASSES, large, peak_megabytes
        a, b = (large(20000, 10, seed) for seed in (0, 1))
        for cls in KERNEL_CLASSES:
            why = dpk.explain(a, b, cls(normalize=True))
            assert why.fragments and "too large to draw" in why.to_html()
        assert why.node_contributions[0].sum() > 0
        print(peak_megabytes())
    """
    assert float(run_python(code)) < 400


def test_wide_trees_are_stacked():
    def corners(tree):
        svg = dpk.explain(tree, tree).to_svg()
        assert "darker" in svg
        return re.findall(r'<g transform="translate\((\d+) (\d+)', svg)

    (left, top), (right, same_top) = corners(OWL)
    assert (left != right, top) == (True, same_top)
    (left, top), (same_left, bottom) = corners(wide(40))
    assert (left, top != bottom) == (same_left, True)
