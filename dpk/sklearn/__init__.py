"""Estimators and transformers for scikit-learn. They need the ``sklearn`` extra."""

from dpk._stored import publish
from dpk._support.errors import import_extra

import_extra("sklearn", "sklearn")

from dpk.sklearn._classifier import Prediction, TreeClassifier  # noqa: E402
from dpk.sklearn._gaussian import GaussianProcessKernel  # noqa: E402
from dpk.sklearn._transformers import KernelTransformer, Nystroem  # noqa: E402
from dpk.sklearn._vectorizers import FragmentVectorizer, PathVectorizer  # noqa: E402

__all__ = [
    "FragmentVectorizer",
    "GaussianProcessKernel",
    "KernelTransformer",
    "Nystroem",
    "PathVectorizer",
    "Prediction",
    "TreeClassifier",
]

publish(__name__, __all__)
