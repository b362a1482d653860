"""Compute Table 1 of Lin et al. (2014)."""

import dpk

PAIRS = {
    "a": ("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))"),
    "b": ("(NP (DT a) (NN cat))", "(NP (DT a) (JJ fat) (NN cat))"),
    "c": (
        "(S (ADVP (RB here)) (NP (PRP she)) (VP (VBZ comes)))",
        "(S (NP (PRP she)) (VP (VBZ comes) (ADVP (RB here))))",
    ),
}
KERNELS = {
    "SST": dpk.SubsetTreeKernel(lam=1),
    "DPK": dpk.DescendingPathKernel(lam=1),
    "PTK": dpk.PartialTreeKernel(lam=1, mu=1),
}

print("Kernel ID #Frag Sim N(Sim)")
for name, kernel in KERNELS.items():
    for pair, (a, b) in PAIRS.items():
        fragments = len(kernel.fragments(a) | kernel.fragments(b))
        raw, normalized = (kernel.set_params(normalize=flag)(a, b) for flag in (False, True))
        print(f"{name:6} {pair:2} {fragments:5} {raw:3.0f} {normalized:6.2f}")
