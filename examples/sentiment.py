"""Sentiment from 98,000 phrases, with no matrix: sentiment.py TRAIN TEST

The files are those of the Stanford Sentiment Treebank (Socher et al. 2013), in which every phrase
is labelled with a score from 0 to 4. Neutral phrases are left out.
"""

import sys
import time

import dpk
from dpk.sklearn import TreeClassifier


def labelled(trees):
    """The labels are the answers, so each becomes X."""
    polar = [tree for tree in trees if tree.size > 1 and tree.label != "2"]
    hidden = [tree.map_labels(lambda _: "X", words=False) for tree in polar]
    return hidden, ["good" if int(tree.label) > 2 else "bad" for tree in polar]


train = labelled(phrase for tree in dpk.read(sys.argv[1]) for phrase in tree.subtrees())
test = labelled(dpk.read(sys.argv[2]))

started = time.perf_counter()
model = TreeClassifier(dpk.SubsetTreeKernel(normalize=True)).fit(*train)
seconds = time.perf_counter() - started
print(f"accuracy: {model.score(*test):.1%}")
print(f"trained on {len(train[0]):,} phrases in {seconds:.1f} s, by the {model.solver_} solver")
for fragment, weight in model.fragment_weights(5)["good"].items():
    print(f"{weight:+.2f}  {fragment}")
