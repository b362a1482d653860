"""The calls that users make in hot loops. They run no Python frame."""

from cpython.ref cimport PyObject

from dpk._input.coerce cimport to_tree
from dpk._scoring.measure cimport Measure, PlanMeasure, similarity
from dpk._trees.tree cimport Tree

from functools import lru_cache

from dpk._support.checks import check_weight

cdef extern from *:
    """
    /* A call through tp_call packs its arguments into a tuple; a vectorcall does not. Cython gives
       a class only the first, and a class written in Python would not inherit the second. */
    #if CYTHON_COMPILING_IN_CPYTHON && !CYTHON_COMPILING_IN_LIMITED_API
    static void dpk_allow_vectorcall(PyObject* self, PyObject* base, void* slot) {
        if (Py_TYPE(self)->tp_call == ((PyTypeObject*)base)->tp_call) {
            Py_TYPE(self)->tp_vectorcall_offset = (char*)slot - (char*)self;
            Py_TYPE(self)->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
        }
    }
    #define dpk_plain_call(self, base) (Py_TYPE(self)->tp_call == ((PyTypeObject*)base)->tp_call)
    #else
    #define dpk_allow_vectorcall(self, base, slot) ((void)0)
    #define dpk_plain_call(self, base) 1
    #endif
    """
    void allow_vectorcall "dpk_allow_vectorcall" (object instance, object base, void* slot)
    bint has_plain_call "dpk_plain_call" (object instance, object base)


@lru_cache(maxsize=64, typed=True)
def _path_measure(lam, normalize):
    return PlanMeasure("descending_path", normalize, lam=check_weight("lam", lam))


cdef Measure last_measure = _path_measure(1.0, False)


def kernel(t1, t2, *, lam=1.0, bint normalize=False):
    """Compute the descending path kernel of two trees.

    Parameters
    ----------
    t1, t2 : Tree, or anything that `as_tree` takes
        In a loop, pass the tree that stays the same first.
    lam : float
        A shared path of n edges counts ``lam ** n``.
    normalize : bool
        Divide by ``sqrt(K(t1, t1) * K(t2, t2))``, which gives a value from 0 to 1.

    Returns
    -------
    float

    Examples
    --------
    >>> dpk.kernel("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    7.0
    """
    global last_measure
    cdef Measure measure = last_measure
    cdef bint is_plain = type(lam) is float or type(lam) is int
    cdef double weight = <double>lam if is_plain else check_weight("lam", lam)
    if weight != measure.rule.lam or normalize != measure.normalize:
        measure = last_measure = _path_measure(lam if type(lam) is int else weight, normalize)
    return similarity(measure, to_tree(t1), to_tree(t2))


cdef inline object _call(PairCall kernel, object x, object y):
    cdef Measure measure = kernel._pair_measure
    if (
        measure is not None
        and (kernel._inner is None or kernel._inner._pair_measure is kernel._inner_measure)
        and (type(x) is Tree or type(x) is str) and (type(y) is Tree or type(y) is str)
    ):
        return similarity(measure, to_tree(x), to_tree(y))
    return kernel._call(x, y)


cdef object _vectorcall(PairCall kernel, PyObject** arguments, size_t flags, PyObject* names):
    cdef Py_ssize_t i, count = flags << 1 >> 1    # the top bit is not part of it
    if count == 2 and names == NULL and has_plain_call(kernel, PairCall):
        return _call(kernel, <object>arguments[0], <object>arguments[1])
    keywords = () if names == NULL else <tuple>names
    values = [<object>arguments[i] for i in range(count + len(keywords))]
    return type(kernel).__call__(kernel, *values[:count], **dict(zip(keywords, values[count:])))


cdef class PairCall:
    """The base of tree kernels, for ``k(a, b)`` on two trees."""

    cdef void* vectorcall
    cdef public Measure _pair_measure    # None to send every call to `_call`
    # A kernel that the measure was made from, and what that one's own was then.
    cdef public PairCall _inner
    cdef public Measure _inner_measure

    def __cinit__(self):
        self.vectorcall = <void*>_vectorcall
        allow_vectorcall(self, PairCall, &self.vectorcall)

    def __call__(self, x, y):
        return _call(self, x, y)


def pair_value(Measure measure not None, Tree a not None, Tree b not None):
    return similarity(measure, a, b)
