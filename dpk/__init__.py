"""Fast, exact similarity of parse trees: the descending path kernel and its relatives."""

from types import ModuleType

try:
    from dpk._tree import Tree
except ModuleNotFoundError as error:
    raise ImportError(
        f"{__path__[0]} is dpk's source, not yet compiled, and it hides any installed copy; "
        "run 'pip install -e .' in the clone, or start Python in another folder"
    ) from error

from dpk._brackets import parse
from dpk._coerce import as_tree
from dpk._composite import CompositeKernel
from dpk._dependencies import from_dependencies
from dpk._errors import ParseError
from dpk._explain import Explanation, explain
from dpk._features import FeatureKernel
from dpk._kernels import (
    DescendingPathKernel,
    PartialTreeKernel,
    SubsetTreeKernel,
    SubtreeKernel,
    gram,
)
from dpk._pairs import kernel
from dpk._readers import iter_trees, read, read_conllu, read_examples
from dpk._search import Index

__version__ = "0.1.0"

__all__ = [
    "CompositeKernel",
    "DescendingPathKernel",
    "Explanation",
    "FeatureKernel",
    "Index",
    "ParseError",
    "PartialTreeKernel",
    "SubsetTreeKernel",
    "SubtreeKernel",
    "Tree",
    "as_tree",
    "explain",
    "from_dependencies",
    "gram",
    "iter_trees",
    "kernel",
    "parse",
    "read",
    "read_conllu",
    "read_examples",
]


def __getattr__(name: str) -> ModuleType:
    # The submodules load on first use, since two of them are heavy.
    if name in ("distributed", "relations", "sklearn"):
        import importlib

        return importlib.import_module(f"dpk.{name}")
    raise AttributeError(f"module 'dpk' has no attribute {name!r}")
