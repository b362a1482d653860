"""An SVM-Light-TK experiment, flag by flag: svmlight_tk.py TRAIN TEST

svm_learn -t 5 -F 1 -L 0.4 -C + -T 1 -S 1 -d 3 -s 1 -r 1 -N 3 -W S -V S -c 1 -j 1 TRAIN model
"""

import sys

from sklearn.svm import SVC

import dpk

(train, labels), (test, answers) = (dpk.read_examples(path) for path in sys.argv[1:3])

trees = dpk.SubsetTreeKernel(lam=0.4, normalize=True)  # -F 1 -L 0.4, -N 3
vectors = dpk.FeatureKernel(degree=3, gamma=1, coef0=1, normalize=True)  # -S 1 -d 3 -s 1 -r 1, -N 3
# -W S -V S: each tree and each vector is compared with the one in the same position.
views = {name: trees if "tree" in name else vectors for name in train[0] if name != "qid"}
kernel = dpk.CompositeKernel(views, tau=1, combine="sum")  # -t 5 -T 1 -C +

model = SVC(kernel=kernel, C=1, class_weight={1: 1, -1: 1}).fit(train, labels)  # -c 1 -j 1
print(f"accuracy: {model.score(test, answers):.2%}")
