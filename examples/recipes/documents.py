"""Two documents, by their best-matching sentences: documents.py FILE FILE"""

import sys

from weighting import weighted_paths

import dpk

first, second = ([tree.cleaned() for tree in dpk.read(path)] for path in sys.argv[1:3])
rows = weighted_paths(first + second)
scores = (rows[: len(first)] @ rows[len(first) :].T).toarray()

# Each sentence counts its best match in the other document, in both directions.
print(f"similarity: {(scores.max(axis=1).mean() + scores.max(axis=0).mean()) / 2:.3f}")
for i in scores.max(axis=1).argsort()[::-1][:3]:
    j = scores[i].argmax()
    print(f"{scores[i, j]:.2f}  {' '.join(first[i].leaves())}  |  {' '.join(second[j].leaves())}")
