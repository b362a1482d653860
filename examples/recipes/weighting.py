"""The similarity that the recipes share."""

from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline

from dpk.sklearn import PathVectorizer


def weighted_paths(trees):
    """Return unit rows of paths under sublinear TF-IDF.

    Plain DPK is dominated by the short paths that every long tree has many of.
    """
    steps = PathVectorizer(normalize=False), TfidfTransformer(sublinear_tf=True)
    return make_pipeline(*steps).fit_transform(trees)
