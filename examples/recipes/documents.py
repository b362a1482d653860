"""Two documents, by their best-matching sentences: documents.py FILE FILE"""

import sys

import dpk

first, second = ([tree.cleaned() for tree in dpk.read(path)] for path in sys.argv[1:3])

kernel = dpk.DocumentKernel(dpk.DescendingPathKernel(normalize=True), combine="match")
print(f"similarity: {kernel(first, second):.3f}")

scores, indices = dpk.Index(second, weighting="tfidf").search(first, k=1)
for i in (-scores[:, 0]).argsort()[:3]:
    sentences = (" ".join(tree.leaves()) for tree in (first[i], second[indices[i, 0]]))
    print(f"{scores[i, 0]:.2f}  {'  |  '.join(sentences)}")
