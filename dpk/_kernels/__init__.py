"""The kernel classes."""

from dpk._kernels.counting_kernel import CountingKernel
from dpk._kernels.descending_path import DescendingPathKernel
from dpk._kernels.partial_tree import PartialTreeKernel
from dpk._kernels.route import RouteKernel
from dpk._kernels.spectrum import SpectrumKernel
from dpk._kernels.subset_tree import SubsetTreeKernel
from dpk._kernels.subtree import SubtreeKernel

# By their short names. The command's --kernel and its options come from these classes.
COUNTING_KERNELS: dict[str, type[CountingKernel]] = {
    "dpk": DescendingPathKernel,
    "sst": SubsetTreeKernel,
    "st": SubtreeKernel,
    "ptk": PartialTreeKernel,
    "spectrum": SpectrumKernel,
    "route": RouteKernel,
}
