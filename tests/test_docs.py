"""Every sample in the docstrings and the manual runs."""

import doctest
import importlib
import inspect
import os
import pkgutil
import re
import shlex
import shutil

import pytest

import dpk
from dpk._cli import main
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def test_docstrings():
    names = ["dpk", *(module.name for module in pkgutil.walk_packages(dpk.__path__, "dpk."))]
    results = [
        doctest.testmod(importlib.import_module(name), globs={"dpk": dpk}, optionflags=OPTIONS)
        for name in names
    ]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 50


def spacy_model(name):
    """The model may be an installed package, or lie in the folder that DPK_SPACY_MODEL names."""
    if importlib.util.find_spec(name):
        return name
    return os.environ.get("DPK_SPACY_MODEL") or pytest.skip(f"needs spaCy's model {name}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "examples/tempeval")
    if page.name == "getting-started.md":
        spacy = pytest.importorskip("spacy")
        monkeypatch.setattr(spacy, "load", lambda name, load=spacy.load: load(spacy_model(name)))
    text, names = page.read_text(encoding="utf-8"), {"__name__": "sample"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert (
                not doctest.DocTestRunner(optionflags=OPTIONS).run(test, clear_globs=False).failed
            )
            names = test.globs
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for command in re.findall(r"(?:^|&& )dpk (.*)", code, re.MULTILINE):
                assert main(shlex.split(command, comments=True)) == 0
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert os.path.exists(page.parent / link), link


def test_every_public_name_has_a_docstring():
    """The API reference is built from them, and leaves out what has none."""
    modules = dpk, dpk.sklearn, dpk.relations, dpk.distributed
    public = [getattr(module, name) for module in modules for name in module.__all__]
    for cls in filter(inspect.isclass, list(public)):
        bases = [base for base in cls.__mro__ if base.__module__.startswith("dpk")]
        names = {name for base in bases for name in vars(base) if not name.startswith("_")}
        public += filter(callable, (getattr(cls, name) for name in names))
    assert [obj for obj in public if not inspect.getdoc(obj)] == []
