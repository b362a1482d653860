"""A rule with its parameters, and one pair of trees to a finite and perhaps normalised float."""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport UINT32_MAX

from dpk._core cimport describe_rule, pair_value, wide_pair_value
from dpk._matching.plans cimport Draft, Plan, begin_plan
from dpk._support.numbers cimport forgiving, inverse_root, narrow, snap_to_one, times, widen
from dpk._support.processor cimport prefetch_lines
from dpk._trees.tree cimport are_equal

from dpk._support.errors import overflow_error

cdef enum:
    # Up to this many pairs of nodes the GIL is kept: beside a busy thread, winning it back would
    # cost more than the pair.
    SMALL_PAIR = 1 << 19
    KEPT_DOUBLES = 1 << 22
    KEPT_WORKSPACES = 8
    KEPT_DESCRIPTIONS = 4096
    LINES_AHEAD = 20

cdef Workspace idle_workspace = None
cdef list spare_workspaces = []
cdef dict numbers = {}
cdef uint64_t numbers_given = 0


cdef uint64_t number_of(object description) except 0:
    """Return a number that only an equal description gets."""
    global numbers_given
    if len(numbers) > KEPT_DESCRIPTIONS:
        numbers.clear()
    numbers_given += 1
    return numbers.setdefault(description, numbers_given)


cdef Workspace borrow_workspace():
    return spare_workspaces.pop() if spare_workspaces else Workspace()


cdef int return_workspace(Workspace space) except -1:
    """Keep a workspace for reuse. One whose walk failed is dropped instead."""
    if (
        space.cells.size() + space.scratch_size + space.similarities.size() < KEPT_DOUBLES
        and len(spare_workspaces) < KEPT_WORKSPACES
    ):
        spare_workspaces.append(space)
    return 0


cdef class Measure:
    """A tree kernel in the form that compiled code reads. It never changes.

    A subclass says what is attached to a tree, and how two attachments give a raw value.
    """

    cdef int set_rule(self, str name, bint normalize, dict parameters) except -1:
        cdef Rule* rule = &self.rule
        rule.lam, rule.mu = parameters.get("lam", 1), parameters.get("mu", 1)
        rule.terminal_factor = parameters.get("terminal_factor", 1)
        rule.optional_decay = parameters.get("optional_decay", 0)
        longest, rule.option = parameters.get("longest"), parameters.get("option", False)
        rule.longest = UINT32_MAX if longest is None else min(longest, UINT32_MAX - 1)
        self.normalize, self.ordinary = normalize, 1 - 1e-7 if normalize else DBL_MAX
        return describe_rule(rule, name)

    @property
    def has_graded_walk(self):
        return self.rule.absorb[0] != NULL

    cdef Attachment* make(self, Tree tree) except NULL:
        raise NotImplementedError

    cdef double value(self, Attachment* a, Attachment* b, Workspace space) except? -1 nogil:
        """Return K in doubles: infinity or NaN if they do not hold it."""
        raise NotImplementedError

    cdef int wide_value(
        self, Attachment* a, Attachment* b, Workspace space, Wide* value
    ) except -1 nogil:
        raise NotImplementedError

    cdef int note_cells(self, Tree a, Tree b, Cells* cells) except -1:
        raise NotImplementedError

    def fill_cells(
        self, Tree a not None, Tree b not None, bint normalize, double[:, ::1] table=None,
        double[::1] first=None, double[::1] second=None,
    ):
        """Write C(n1, n2) into a table of zeros, or add up its rows and its columns.

        If normalised, the values are parts of that score.
        """
        cdef Cells cells = Cells(NULL, b.flat.size, NULL, NULL, widen(1))
        if not a.flat.size or not b.flat.size:
            return
        shape = (len(first), len(second)) if table is None else (table.shape[0], table.shape[1])
        if shape != (a.flat.size, b.flat.size):
            raise ValueError("the arrays do not have the trees' sizes")
        if table is None:
            cells.by_target, cells.by_walker = &first[0], &second[0]
        else:
            cells.table = &table[0, 0]
        if normalize:
            cells.scale = pair_scale(self, a, b)
        self.note_cells(a, b, &cells)


@cython.final
cdef class PlanMeasure(Measure):
    """A kernel in which nodes match exactly or not at all. The parameters are already checked."""

    def __cinit__(self, str name not None, bint normalize, **parameters):
        self.set_rule(name, normalize, parameters)
        self.rule.needs_wide |= self.rule.is_complete
        self.scheme = number_of((name, self.rule.variant, self.rule.is_complete))
        self.identity = number_of((name, *parameters.items()))
        self.sees_labels_only = True

    @property
    def walks(self):
        return self.rule.find_keys != NULL

    @property
    def fragments_suffice(self):
        return self.rule.fragments_suffice

    @property
    def pairs_for_tiles(self):
        return self.rule.pairs_for_tiles

    @property
    def fits_doubles(self):
        return not self.rule.needs_wide

    cdef Attachment* _make_plan(self, Tree tree, bint is_complete) except NULL:
        cdef const Flat* flat = tree.nodes()
        cdef Draft draft = begin_plan(flat)
        if self.rule.find_keys == NULL:
            self.rule.list_fragments(&self.rule, flat, &draft.census, UINT32_MAX)
        else:
            self.rule.find_keys(&self.rule, flat, &draft.census, draft.visited.data(), is_complete)
        cdef Attachment* plan = <Attachment*>draft.finish(flat)
        plan.tree, plan.size = flat, flat.size
        return plan

    cdef Attachment* make(self, Tree tree) except NULL:
        return self._make_plan(tree, self.rule.is_complete)

    cdef double value(self, Attachment* a, Attachment* b, Workspace space) except? -1 nogil:
        if self.rule.needs_wide:
            return NAN
        return pair_value(&self.rule, <Plan*>a, <Plan*>b, space)

    cdef int wide_value(
        self, Attachment* a, Attachment* b, Workspace space, Wide* value
    ) except -1 nogil:
        cdef Cells none = Cells(NULL, 0, NULL, NULL, widen(1))
        return wide_pair_value(
            &self.rule, <Plan*>a, <Plan*>b, space, &none if self.rule.is_complete else NULL, value
        )

    cdef int note_cells(self, Tree a, Tree b, Cells* cells) except -1:
        cdef Workspace space = Workspace()
        cdef Attachment* first = self._make_plan(a, True)
        cdef Attachment* second = NULL
        cdef Wide total
        try:
            second = self._make_plan(b, True)
            with nogil:
                wide_pair_value(&self.rule, <Plan*>first, <Plan*>second, space, cells, &total)
        finally:
            first.discard(first)
            if second != NULL:
                second.discard(second)
        return 0


cdef Attachment* make_attachment(Measure measure, Tree tree) except NULL:
    """Return an attachment that the caller must discard."""
    cdef Attachment* block = measure.make(tree)
    block.scheme, block.scale_owner = measure.scheme, 0
    return block


cdef Attachment* attach(Measure measure, Tree tree) except NULL:
    """Return the tree's attachment for this measure, made if need be, and put it first."""
    cdef Attachment** link = &tree.attachments
    while link[0] != NULL and link[0].scheme != measure.scheme:
        link = &link[0].next
    cdef Attachment* block = link[0]
    if block == NULL:
        block = make_attachment(measure, tree)
    else:
        link[0] = block.next
    block.next, tree.attachments = tree.attachments, block
    return block


cdef inline double _raw(Measure measure, Attachment* a, Attachment* b) except? -1:
    global idle_workspace
    cdef double raw, cost = <double>a.size * b.size
    if measure.rule.uses_chains and measure.rule.longest != UINT32_MAX:
        cost *= min(a.width, b.width) + 1
    if cost > SMALL_PAIR:
        return _raw_without_gil(measure, a, b)
    cdef Workspace space = idle_workspace if idle_workspace is not None else Workspace()
    idle_workspace = None
    raw = measure.value(a, b, space)
    idle_workspace = space
    return raw


cdef double _raw_without_gil(Measure measure, Attachment* a, Attachment* b) except? -1:
    cdef Workspace space = borrow_workspace()
    cdef double raw
    with nogil:
        raw = measure.value(a, b, space)
    return_workspace(space)
    return raw


cdef Wide _widened(Measure measure, Attachment* a, Attachment* b, double raw) except *:
    """Return the raw value with a wide exponent, redoing the pair if doubles did not hold it."""
    if fabs(raw) <= DBL_MAX:
        return widen(raw)
    cdef Workspace space = borrow_workspace()
    cdef Wide value
    with nogil:
        measure.wide_value(a, b, space, &value)
    return_workspace(space)
    return value


cdef double as_factor(Wide scale) noexcept nogil:
    """Return a normalising factor as a double, or NaN if the product of two might not fit."""
    cdef double factor = narrow(scale)
    return factor if scale.fraction == 0 or 1e-150 < factor < 1e150 else NAN


cdef double scale_of(Measure measure, Attachment* tree) except? -1:
    """Return 1 / sqrt(K(tree, tree)), or NaN if a pair with this tree needs `settle`."""
    cdef Wide scale
    if tree.scale_owner != measure.identity:
        scale = inverse_root(_widened(measure, tree, tree, _raw(measure, tree, tree)))
        tree.scale_owner, tree.wide_scale, tree.scale = measure.identity, scale, as_factor(scale)
    return tree.scale


cdef Wide pair_scale(Measure measure, Tree a, Tree b) except *:
    cdef Attachment* first = prepared(measure, a)
    cdef Attachment* second = prepared(measure, b)
    scale_of(measure, first)
    cdef Wide scale = first.wide_scale    # before another thread can replace it
    scale_of(measure, second)
    return times(scale, second.wide_scale)


cdef double near_one(Measure measure, const Flat* a, const Flat* b, double value) noexcept nogil:
    """Finish a normalised value. Equal trees score 1, however long the sums that rounded it."""
    if value > measure.ordinary and (a == b or (measure.sees_labels_only and are_equal(a, b))):
        return 1
    return snap_to_one(value, 2 - forgiving(1) if measure.rule.may_pass_one else INFINITY)


cdef double settle(Measure measure, Tree a, Tree b, double raw) except? -1:
    """Finish a pair that doubles could not. Only a raw value can come back infinite."""
    cdef Wide value = _widened(measure, prepared(measure, a), prepared(measure, b), raw)
    if not measure.normalize:
        return narrow(value)
    return near_one(measure, &a.flat, &b.flat, narrow(times(value, pair_scale(measure, a, b))))


cdef inline double _scale(Measure measure, Attachment* tree) except? -1:
    return tree.scale if tree.scale_owner == measure.identity else scale_of(measure, tree)


cdef double similarity(Measure measure, Tree a, Tree b) except? -1:
    cdef Attachment* first = prepared(measure, a)
    cdef Attachment* second = prepared(measure, b)
    cdef double scale = 1
    prefetch_lines(second, LINES_AHEAD)
    if measure.normalize:
        scale = _scale(measure, first) * _scale(measure, second)
    cdef double raw = _raw(measure, first, second), value = raw * scale
    if fabs(value) <= measure.ordinary:
        return value
    if fabs(value) <= DBL_MAX:
        return near_one(measure, &a.flat, &b.flat, value)
    value = settle(measure, a, b, raw)
    if fabs(value) > DBL_MAX:
        raise overflow_error(repr(a), repr(b))
    return value
