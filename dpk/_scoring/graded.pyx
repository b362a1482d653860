"""The graded walk: the dynamic programme for kernels in which nodes are more or less alike.

No key can pick the few targets that match, so each walking node meets its whole family, in loops
over lanes. One tree and a tile of trees are laid out alike, so one walk serves pairs and matrices.
"""

cimport cython
from libc.math cimport INFINITY, NAN
from libc.stdint cimport UINT32_MAX
from libc.string cimport memset
from libcpp.vector cimport vector

from dpk._core cimport Partner, Workspace
from dpk._matching.layouts cimport (
    NO_FAMILY, Bucket, Family, Laid, Layout, Step, Target, lay_out, merge_layouts,
)
from dpk._matching.schedule cimport IS_OPTIONAL
from dpk._rules.rule cimport Cells, Lanes, Rule, note_cell
from dpk._scoring.blocks cimport BlockScorer, Side
from dpk._scoring.measure cimport Measure, number_of, prepared
from dpk._scoring.similarities cimport Likeness, match_families
from dpk._scoring.sinks cimport Block
from dpk._support.interrupt cimport tick
from dpk._support.numbers cimport Wide, lift, number, plus, widen
from dpk._trees.tree cimport Attachment, Tree

cdef enum:
    TILE_NODES = 24576
    TILE_TREES = 1024
    BLOCK_ROWS = 256


cdef inline void _step(void* const* functions, const Lanes* at, number* state) noexcept nogil:
    if number is double:
        (<void (*)(const Lanes*, double*) noexcept nogil>functions[0])(at, state)
    else:
        (<void (*)(const Lanes*, Wide*) noexcept nogil>functions[1])(at, state)


cdef inline void _face(Lanes* at, const Layout* targets, const Family* family) noexcept nogil:
    at.buckets = <const Bucket*>targets.buckets.data() + family.buckets.first
    at.bucket_count = family.buckets.count
    at.node_count, at.slot_count = family.nodes.count, family.slots.count


cdef inline const Family* _partner(
    const Layout* targets, const Partner* partners, size_t family
) noexcept nogil:
    if family == NO_FAMILY or partners[family].family == NO_FAMILY:
        return NULL
    return targets.families.data() + partners[family].family


cdef int _walk(
    const Rule* rule, const Layout* walkers, size_t tree, const Layout* targets, Workspace space,
    number* sums, Cells* cells,
) except -1 nogil:
    """Add K to each target tree's sum. `match_families` has filled the workspace."""
    cdef Lanes at
    at.rule, at.is_capped = rule, rule.longest < min(walkers.width, targets.width)
    at.lengths = rule.longest if at.is_capped else rule.uses_chains
    cdef size_t i, s, most = targets.most_nodes, row_size = most + at.lengths * targets.most_slots
    cdef size_t numbers = walkers.row_count * row_size + targets.slot_traits.size() + 4 * most
    cdef double* similarity = space.reserve(most + numbers * (sizeof(number) // sizeof(double)))
    cdef number* states = <number*>(similarity + most)
    cdef number* values = states + walkers.row_count * row_size
    cdef number* handed = values + targets.slot_traits.size()
    cdef number* credits = handed + most
    cdef number subtotal
    cdef const Partner* partners = space.partners.data()
    cdef const Step* node
    cdef const Family* family
    cdef const Family* parents
    cdef const Target* members
    cdef const double* row
    cdef bint is_one_tree = targets.tree_ends.size() == 1
    at.similarity, at.handed, at.credits, at.spare = similarity, handed, credits, credits + most
    for s in range(walkers.tree_ends[tree - 1] if tree else 0, walkers.tree_ends[tree]):
        node = <const Step*>walkers.steps.data() + s
        at.node = node
        family = _partner(targets, partners, node.family)
        parents = _partner(targets, partners, node.parent_family)
        if parents != NULL and node.position == 0:
            i = parents.nodes.count + at.lengths * parents.slots.count
            memset(states + node.parent_row * row_size, 0, i * sizeof(number))
            if family == NULL and not node.traits & IS_OPTIONAL:
                continue    # under every rule, that leaves the state at 0
        if parents != NULL:
            memset(values + parents.slots.first, 0, parents.slots.count * sizeof(number))
        if family != NULL:
            _face(&at, targets, family)
            members = targets.targets.data() + family.nodes.first
            row = space.similarities.data() + partners[node.family].start
            row += <size_t>node.token * family.vectors.count
            for i in range(at.node_count):
                similarity[i] = row[members[i].token] if node.vector != NULL else 1
            _step(rule.finish, &at, states + node.row * row_size)
            if is_one_tree:
                subtotal = lift(sums, 0)
                for i in range(at.node_count):
                    subtotal, values[members[i].slot] = plus(subtotal, credits[i]), handed[i]
                sums[0] = plus(sums[0], subtotal)
            else:
                for i in range(at.node_count):
                    sums[members[i].tree] = plus(sums[members[i].tree], credits[i])
                    values[members[i].slot] = handed[i]
            if number is Wide:
                for i in range(at.node_count if cells != NULL else 0):
                    note_cell(cells, members[i].origin, node.origin, credits[i])
            tick(&space.work, 4 * at.node_count)
        if parents != NULL:
            _face(&at, targets, parents)
            at.values = values + parents.slots.first
            at.slot_traits = targets.slot_traits.data() + parents.slots.first
            _step(rule.absorb, &at, states + node.parent_row * row_size)
            tick(&space.work, (at.lengths + 1) * at.slot_count)
    return 0


@cython.final
cdef class GradedMeasure(Measure):
    """`annotate` takes a tree and returns its vectors and its optional nodes, as `lay_out` wants.

    `annotation` is equal for functions that annotate alike. With no `power`, the similarity of two
    vectors is their plain dot product.
    """

    cdef object annotate
    cdef Likeness likeness

    def __cinit__(
        self, str name not None, bint normalize, annotate, annotation, power=None, threshold=None,
        **parameters,
    ):
        self.set_rule(name, normalize, parameters)
        if not self.has_graded_walk:
            raise ValueError(f"the {name} rule has no graded walk")
        self.annotate, self.sees_labels_only = annotate, power is None
        self.likeness = Likeness(
            min(power or 0, UINT32_MAX), -INFINITY if threshold is None else threshold
        )
        self.rule.may_pass_one |= threshold is not None
        self.scheme = number_of(("graded", annotation))
        self.identity = number_of((self.scheme, name, power, threshold, *parameters.items()))

    cdef Attachment* make(self, Tree tree) except NULL:
        vectors, optional = self.annotate(tree)
        return lay_out(tree.nodes(), vectors, optional)

    cdef double value(self, Attachment* a, Attachment* b, Workspace space) except? -1 nogil:
        cdef double value = 0
        if self.rule.needs_wide:
            return NAN
        _pair(self, a, b, space, &value, NULL)
        return value

    cdef int wide_value(
        self, Attachment* a, Attachment* b, Workspace space, Wide* value
    ) except -1 nogil:
        value[0] = widen(0)
        return _pair(self, a, b, space, value, NULL)

    cdef int note_cells(self, Tree a, Tree b, Cells* cells) except -1:
        cdef Attachment* first = prepared(self, a)
        cdef Attachment* second = prepared(self, b)
        cdef Workspace space = Workspace()
        cdef Wide total = widen(0)
        with nogil:
            _pair(self, first, second, space, &total, cells)
        return 0

    @property
    def fits_doubles(self):
        return not self.rule.needs_wide


cdef inline int _pair(
    GradedMeasure measure, Attachment* a, Attachment* b, Workspace space, number* value,
    Cells* cells,
) except -1 nogil:
    match_families((<Laid*>b).layout, (<Laid*>a).layout, measure.likeness, space)
    return _walk(&measure.rule, (<Laid*>b).layout, 0, (<Laid*>a).layout, space, value, cells)


@cython.final
cdef class Rows(Side):
    cdef Layout layout    # of the present block's rows


@cython.final
cdef class GradedTileScorer(BlockScorer):
    """A block is some rows against one tile, and only its similarities are held."""

    cdef vector[Layout] tiles

    def __cinit__(self, GradedMeasure measure not None, list trees not None):
        cdef size_t i, first = 0, nodes = 0, work = 0, count = len(trees)
        self.measure, self.columns, self.block_rows = measure, Side(trees), BLOCK_ROWS
        self.columns.attach(measure)
        cdef size_t most = self.nodes_a_tile(TILE_NODES)
        with nogil:
            for i in range(count):
                nodes += self.columns.flats[i].size
                if nodes >= most or i + 1 - first == TILE_TREES or i + 1 == count:
                    self.tiles.resize(self.tiles.size() + 1)
                    merge_layouts(
                        &self.tiles.back(), &self.columns.attachments[first], i + 1 - first
                    )
                    self.block_ends.push_back(i + 1)
                    tick(&work, 100 * nodes)
                    first, nodes = i + 1, 0

    cdef Side prepare(self, list trees, bint is_own, Py_ssize_t first):
        cdef Rows rows = Rows(trees)
        rows.attach(self.measure)
        return rows

    cdef int begin_rows(self, Side rows, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        return merge_layouts(&(<Rows>rows).layout, &rows.attachments[start], stop - start)

    cdef int fill(self, Side rows, size_t place, Block block, Workspace space) except -1 nogil:
        cdef const Layout* walkers = &(<Rows>rows).layout
        cdef const Layout* tile = &self.tiles[place]
        cdef double* values
        cdef Py_ssize_t i
        match_families(walkers, tile, (<GradedMeasure>self.measure).likeness, space)
        for i in range(block.rows):
            values = block.values + i * block.stride
            memset(values, 0, tile.tree_ends.size() * sizeof(double))
            _walk[double](&self.measure.rule, walkers, i, tile, space, values, NULL)
        return 0
