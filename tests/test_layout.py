"""Imports point one way."""

import re

import pytest

from support import ROOT

LAYERS = [
    "_support", "_trees", "_input", "_matching", "_rules", "_core", "_scoring", "_kernels",
    "_uses", "_stored", "relations", "distributed", "sklearn", "__init__", "_cli", "__main__",
]  # fmt: skip
# A tree in a notebook draws itself, and can only do so by a method of its own.
EXCEPTIONS = {("_trees/tree.pyx", "_uses")}
SOURCES = [p for p in (ROOT / "dpk").rglob("*") if p.suffix in (".py", ".pyx", ".pxd", ".pyi")]


@pytest.mark.parametrize("path", sorted(p.relative_to(ROOT / "dpk").as_posix() for p in SOURCES))
def test_a_module_imports_only_from_its_own_layer_and_earlier_ones(path):
    own = LAYERS.index(re.split(r"[/.]", path)[0])
    text = (ROOT / "dpk" / path).read_text(encoding="utf-8")
    imported = re.findall(r"^ *(?:from|c?import) dpk(?:\.| c?import )(\w+)", text, re.MULTILINE)
    later = {name for name in imported if name not in LAYERS[: own + 1] and name != "__version__"}
    assert {(path, name) for name in later} <= EXCEPTIONS
