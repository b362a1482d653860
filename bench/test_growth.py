"""Time and memory at ten times the size, on sentences recombined from the treebank's phrases."""

import pytest

from support import ROOT, run_python

SIZES = {"index": 1_000_000, "linear_svm": 100_000, "classifier": 1_000_000, "gram": 30_000}


@pytest.mark.parametrize("share", [10, 1], ids=["a tenth", "all"])
@pytest.mark.parametrize("job", SIZES)
def test_growth(timed, treebank, tmp_path, large_only, job, share):
    (path := tmp_path / "trees").write_text("\n".join(map(str, treebank)), encoding="utf-8")
    code = f"""
        import runpy
        sys.path.append({str(ROOT / "bench")!r})
        runpy.run_module("growth", run_name="__main__")
    """
    arguments = job, SIZES[job] // share, path
    timed(
        f"{job} of {SIZES[job]:,} trees", lambda: run_python(code, *arguments), rounds=1, note=str
    )
