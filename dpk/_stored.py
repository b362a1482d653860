"""Every private name that a pickle may hold, so that the code behind it is free to move.

A new pickle names only ``dpk``, its public submodules and this module. Nothing may be taken out of
this file: users' stored objects depend on it.
"""

import sys
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType

from dpk._input.formats.marked import Absent
from dpk._kernels.base import blank_kernel
from dpk._kernels.corpus import Corpus
from dpk._kernels.flat_features import Features
from dpk._matching.vocabulary import Vocabulary, paths_of_format_1
from dpk._trees.tree import restore_tree
from dpk._trees.vectors import restore_vector
from dpk._uses.index import Pairs
from dpk._uses.matches import Match

__all__ = [
    "Absent",
    "Corpus",
    "Features",
    "Match",
    "Pairs",
    "Vocabulary",
    "blank_kernel",
    "restore_tree",
    "restore_vector",
]

# The modules that format 1 names, each with the names that have changed since.
_FORMAT_1_MODULES: dict[str, dict[str, object]] = {
    "_base": {"restore": blank_kernel},
    "_tree": {"restore": restore_tree},
    "_vocabulary": {"Vocabulary": paths_of_format_1},
    **{name: {} for name in ("_brackets", "_coerce", "_composite", "_corpus", "_dependencies")},
    **{name: {} for name in ("_errors", "_explain", "_features", "_kernels", "_offsets")},
    **{name: {} for name in ("_pairs", "_readers", "_search")},
}


def publish(module: str, names: Iterable[str]) -> None:
    """Have these objects pickled under the module that exports them."""
    for name in names:
        with suppress(TypeError):  # a compiled class, which names its module itself
            getattr(sys.modules[module], name).__module__ = module


def _find_moved(name: str) -> object:
    if name in __all__:
        return globals()[name]
    if name == "leaf_offsets":
        return sys.modules["dpk"].relations.leaf_offsets
    if name in getattr(sys.modules["dpk"], "__all__", ()):
        return getattr(sys.modules["dpk"], name)
    raise AttributeError(name)


publish(__name__, __all__)
for _name, _renamed in _FORMAT_1_MODULES.items():
    _module = sys.modules.setdefault(f"dpk.{_name}", ModuleType(f"dpk.{_name}"))
    vars(_module).update(_renamed, __getattr__=_find_moved)
