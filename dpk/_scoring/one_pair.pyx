"""One pair of trees, from Python objects to a finite and perhaps normalised float."""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN
from libc.string cimport memcmp

from dpk._input.coerce cimport to_tree
from dpk._core cimport (
    DESCENDING_PATH, PARTIAL_TREE, POWER_COUNT, SUBSET_TREE, SUBTREE, Family, fill_table,
    pair_value, wide_pair_value,
)
from dpk._support.numbers cimport Wide, inverse_root, narrow, snap_to_one, times, widen
from dpk._matching.plans cimport (
    BY_EDGE, BY_LABEL, BY_LABEL_AND_KIND, BY_PRODUCTION, BY_PRODUCTION_OR_WORD, BY_SUBTREE,
    BY_TWO_EDGES, Scheme, Weights, discard, make_plan, plan_of, prefetch_plan,
)
from dpk._trees.symbols cimport KEYS
from dpk._trees.tree cimport Attachment

from dpk._support.checks import check_weight
from dpk._support.errors import overflow_error

cdef enum:
    # Up to here a pair keeps the GIL: beside a busy thread, winning it back costs more than the
    # pair. Such a pair also ends before its first check for Ctrl-C, so it is never re-entered.
    SMALL_PAIR = 1 << 19
    KEPT_DOUBLES = 1 << 21
    KEPT_WORKSPACES = 8

cdef Workspace small_pairs = Workspace()
cdef list spare_workspaces = []


cdef Workspace borrow_workspace():
    return spare_workspaces.pop() if spare_workspaces else Workspace()


cdef int return_workspace(Workspace space) except -1:
    """Keep a workspace for reuse. One whose walk failed is dropped instead."""
    if (
        space.cells.size() + space.chain_capacity < KEPT_DOUBLES
        and len(spare_workspaces) < KEPT_WORKSPACES
    ):
        spare_workspaces.append(space)
    return 0


cdef inline bint _is_extreme(double weight) noexcept:
    return weight != 0 and not 1e-50 < weight < 1e50


cdef void _tabulate(Powers* powers, double lam) noexcept:
    cdef Wide base = widen(lam), power
    cdef int digit, i
    for digit in range(3):
        power = widen(1)
        for i in range(POWER_COUNT):
            powers.wide[digit][i], powers.narrow[digit][i] = power, narrow(power)
            power = times(power, base)
        base = power


@cython.final
cdef class Measure:
    """A tree kernel with its parameters, already checked, in the form the core reads."""

    def __cinit__(
        self, Family family, double lam, bint normalize, *, double mu=1, double terminal_factor=1,
        size_t max_subsequence=0, bint count_leaves=False,
    ):
        cdef Scheme scheme = BY_TWO_EDGES
        if family == SUBSET_TREE:
            scheme = BY_PRODUCTION_OR_WORD if count_leaves else BY_PRODUCTION
        elif family != DESCENDING_PATH:
            scheme = BY_SUBTREE if family == SUBTREE else BY_EDGE
            self.powers.resize(1)
            _tabulate(self.powers.data(), lam)
        self.settings = Settings(
            Rule(
                family, scheme, Weights(lam, mu, terminal_factor, max_subsequence),
                self.powers.data(),
            ),
            normalize,
            family != DESCENDING_PATH
            and (_is_extreme(lam) or _is_extreme(mu) or _is_extreme(terminal_factor)),
            # Above 1 the factor does not make a true kernel, and clamping would hide that.
            1 + 2e-13 if terminal_factor > 1 else INFINITY,
        )

    def fill_table(self, Tree a not None, Tree b not None, double[:, ::1] table, bint normalize):
        """Write C(n1, n2) into a table of zeros; if normalised, as parts of that score."""
        cdef Wide scale = widen(1)
        cdef const Rule* rule = &self.settings.rule
        cdef Scheme scheme = rule.scheme
        cdef Plan* first = NULL
        cdef Plan* second = NULL
        cdef Workspace space = Workspace()
        cdef size_t key_count
        if table.shape[0] != a.flat.size or table.shape[1] != b.flat.size:
            raise ValueError("the table does not have the trees' shape")
        if not a.flat.size or not b.flat.size:
            return
        if normalize:
            scale = _wide_scale(&self.settings, plan_of(a, scheme), plan_of(b, scheme))
        if rule.family == DESCENDING_PATH or rule.family == PARTIAL_TREE:
            scheme = BY_LABEL if rule.family == PARTIAL_TREE else BY_LABEL_AND_KIND
        try:
            first = make_plan(a, scheme)
            second = make_plan(b, scheme)
            key_count = KEYS.symbols.size()
            with nogil:
                fill_table(rule, first, second, space, key_count, &table[0, 0], scale)
        finally:
            discard(<Attachment*>first)
            discard(<Attachment*>second)


cdef inline double _raw(const Settings* settings, const Plan* a, const Plan* b) except? -1:
    cdef double cost = <double>a.size * b.size
    if settings.always_wide:
        return NAN
    if settings.rule.weights.max_subsequence:
        cost *= min(a.width, b.width) + 1
    if cost > SMALL_PAIR:
        return _raw_without_gil(&settings.rule, a, b)
    small_pairs.work = 0
    return pair_value(&settings.rule, a, b, small_pairs, KEYS.symbols.size())


cdef double _raw_without_gil(const Rule* rule, const Plan* a, const Plan* b) except? -1:
    cdef Workspace space = borrow_workspace()
    cdef size_t key_count = KEYS.symbols.size()
    cdef double raw
    with nogil:
        raw = pair_value(rule, a, b, space, key_count)
    return_workspace(space)
    return raw


cdef Wide _widened(const Settings* settings, const Plan* a, const Plan* b, double raw) except *:
    """Return the raw value with a wide exponent, redoing the pair if doubles did not hold it."""
    if raw <= DBL_MAX and not settings.always_wide:
        return widen(raw)
    cdef Workspace space = borrow_workspace()
    cdef size_t key_count = KEYS.symbols.size()
    cdef Wide value
    with nogil:
        wide_pair_value(&settings.rule, a, b, space, key_count, &value)
    return_workspace(space)
    return value


cdef inline bint _knows_scale(const Settings* settings, const Plan* plan) noexcept:
    return memcmp(&plan.scale_weights, &settings.rule.weights, sizeof(Weights)) == 0


cdef double scale_of(const Settings* settings, Plan* plan) except? -1:
    """Return 1 / sqrt(K(tree, tree)), or NaN if a pair with this tree needs `settle`."""
    cdef Wide scale
    if not _knows_scale(settings, plan):
        scale = inverse_root(_widened(settings, plan, plan, _raw(settings, plan, plan)))
        plan.scale_weights, plan.wide_scale = settings.rule.weights, scale
        plan.scale = narrow(scale)
        if scale.fraction != 0 and not 1e-150 < plan.scale < 1e150:
            plan.scale = NAN
    return plan.scale


cdef Wide _wide_scale(const Settings* settings, Plan* a, Plan* b) except *:
    scale_of(settings, a)
    cdef Wide scale = a.wide_scale    # before another thread can replace it
    scale_of(settings, b)
    return times(scale, b.wide_scale)


cdef double settle(const Settings* settings, Plan* a, Plan* b, double raw) except -1:
    """Finish a pair that doubles could not. Only a raw value can come back infinite."""
    cdef Wide value = _widened(settings, a, b, raw)
    if not settings.normalize:
        return narrow(value)
    return snap_to_one(narrow(times(value, _wide_scale(settings, a, b))), settings.ceiling)


cdef inline double _scale(const Settings* settings, Plan* plan) except? -1:
    return plan.scale if _knows_scale(settings, plan) else scale_of(settings, plan)


cdef double similarity(const Settings* settings, Tree a, Tree b) except -1:
    cdef Plan* first = plan_of(a, settings.rule.scheme)
    cdef Plan* second = plan_of(b, settings.rule.scheme)
    cdef double scale = 1
    prefetch_plan(first)
    prefetch_plan(second)
    if settings.normalize:
        scale = _scale(settings, first) * _scale(settings, second)
    cdef double raw = _raw(settings, first, second), value = raw * scale
    if value <= DBL_MAX:
        return snap_to_one(value, settings.ceiling) if settings.normalize else value
    value = settle(settings, first, second, raw)
    if value > DBL_MAX:
        raise overflow_error(repr(a), repr(b))
    return value


def kernel(t1, t2, *, lam=1.0, bint normalize=False):
    """Compute the descending path kernel of two trees.

    Parameters
    ----------
    t1, t2 : Tree, or anything that `as_tree` takes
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
    cdef double weight = <double>lam if type(lam) is float else -1
    if not 0 <= weight <= DBL_MAX:
        weight = check_weight("lam", lam)
    cdef Settings settings = Settings(
        Rule(DESCENDING_PATH, BY_TWO_EDGES, Weights(weight, 1, 1, 0), NULL),
        normalize, False, INFINITY,
    )
    return similarity(&settings, to_tree(t1), to_tree(t2))


cdef class PairCall:
    """The base of tree kernels, so that ``k(a, b)`` on two trees runs no Python frame."""

    cdef public Measure _measure

    def __call__(self, x, y):
        cdef Measure measure = self._measure
        if (
            measure is not None
            and (type(x) is Tree or type(x) is str) and (type(y) is Tree or type(y) is str)
        ):
            return similarity(&measure.settings, to_tree(x), to_tree(y))
        return self._call(x, y)
