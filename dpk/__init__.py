"""Fast, exact similarity of parse trees: the descending path kernel and its relatives."""

import sys
from types import ModuleType

try:
    from dpk._trees.tree import Tree
except ModuleNotFoundError as error:
    raise ImportError(
        f"{__path__[0]} is dpk's source, not yet compiled, and it hides any installed copy; "
        "run 'pip install -e .' in the clone, or start Python in another folder"
    ) from error

from dpk import _stored
from dpk._input.brackets import parse
from dpk._input.coerce import as_tree
from dpk._input.dependencies import from_dependencies
from dpk._input.objects import from_object
from dpk._input.reading import iter_trees, read, read_conllu, read_examples
from dpk._kernels.composite import CompositeKernel
from dpk._kernels.descending_path import DescendingPathKernel, gram
from dpk._kernels.documents import DocumentKernel
from dpk._kernels.flat_features import FeatureKernel
from dpk._kernels.grammar_driven import GrammarDrivenKernel
from dpk._kernels.partial_tree import PartialTreeKernel
from dpk._kernels.preference import PreferenceKernel
from dpk._kernels.rbf import RBFKernel
from dpk._kernels.route import RouteKernel
from dpk._kernels.smoothed import SmoothedKernel
from dpk._kernels.spectrum import SpectrumKernel
from dpk._kernels.subset_tree import SubsetTreeKernel
from dpk._kernels.subtree import SubtreeKernel
from dpk._scoring.one_pair import kernel
from dpk._support.errors import ParseError
from dpk._uses.explain import Explanation, explain
from dpk._uses.grammar import optional_children
from dpk._uses.index import Index
from dpk._uses.leaf_ancestor import leaf_ancestor

# Labels and keys live in tables that only the GIL guards. Importing the core turns it on, unless
# the user has forbidden that.
if not getattr(sys, "_is_gil_enabled", lambda: True)():
    raise ImportError("dpk needs the GIL; run Python without PYTHON_GIL=0 or -X gil=0")

__version__ = "0.2.0"

__all__ = [
    "CompositeKernel",
    "DescendingPathKernel",
    "DocumentKernel",
    "Explanation",
    "FeatureKernel",
    "GrammarDrivenKernel",
    "Index",
    "ParseError",
    "PartialTreeKernel",
    "PreferenceKernel",
    "RBFKernel",
    "RouteKernel",
    "SmoothedKernel",
    "SpectrumKernel",
    "SubsetTreeKernel",
    "SubtreeKernel",
    "Tree",
    "as_tree",
    "explain",
    "from_dependencies",
    "from_object",
    "gram",
    "iter_trees",
    "kernel",
    "leaf_ancestor",
    "optional_children",
    "parse",
    "read",
    "read_conllu",
    "read_examples",
]

_stored.publish("dpk", __all__)


def __getattr__(name: str) -> ModuleType:
    # The submodules load on first use, since two of them are heavy.
    if name in ("distributed", "relations", "sklearn"):
        import importlib

        return importlib.import_module(f"dpk.{name}")
    raise AttributeError(f"module 'dpk' has no attribute {name!r}")
