from dpk._core cimport Workspace
from dpk._matching.layouts cimport Layout


cdef struct Likeness:
    # How the dot product of two vectors becomes their similarity.
    unsigned int power    # 0 to take it as it is; else the vectors have length 1
    double threshold      # of the cosine


cdef int match_families(
    const Layout* walkers, const Layout* targets, Likeness likeness, Workspace space
) except -1 nogil
