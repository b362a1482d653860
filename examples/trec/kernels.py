"""Every kernel on question classification: kernels.py TRAIN TEST, with constituency trees."""

import sys

from tuning import HEADER, print_row

import dpk

(train, labels), (test, answers) = (dpk.read_examples(path) for path in sys.argv[1:3])
train, test = ([row["tree0"].cleaned() for row in rows] for rows in (train, test))
grammar = dpk.optional_children(train)
DECAYS = 0.4, 0.8
KERNELS = {
    "DPK": (dpk.DescendingPathKernel, "lam", DECAYS),
    "SST": (dpk.SubsetTreeKernel, "lam", (0.2, 0.4)),
    "ST": (dpk.SubtreeKernel, "lam", DECAYS),
    "PTK": (dpk.PartialTreeKernel, "mu", DECAYS),
    "Spectrum": (dpk.SpectrumKernel, "q", (2, 3)),
    "Route": (dpk.RouteKernel, "lam", DECAYS),
    "Grammar-driven": (lambda **x: dpk.GrammarDrivenKernel(grammar, **x), "lam", (0.2, 0.4)),
}

print(HEADER)
for name, (make, parameter, values) in KERNELS.items():
    candidates = {f"{parameter} {x}": make(**{parameter: x}, normalize=True) for x in values}
    print_row(name, candidates, train, labels, test, answers)
