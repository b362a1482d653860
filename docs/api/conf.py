"""Sphinx's settings for the API reference, which it builds from the docstrings."""

import dpk

project, release, author = "dpk", dpk.__version__, "The dpk developers"
html_show_copyright = False
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "py:obj"
# scikit-learn adds the last to each classifier, with links into its own manual.
autodoc_default_options = {"members": True, "exclude-members": "set_score_request"}
autodoc_typehints = "none"
