"""Every sample in the docstrings and the manual runs."""

import doctest
import importlib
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "examples/tempeval")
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


def test_the_api_page_names_everything():
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    public = [*dpk.__all__, *dpk.sklearn.__all__, *dpk.relations.__all__]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", text)] == []
