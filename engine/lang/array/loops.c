/* `for` loops. A short one is unrolled. A long one is a sweep: its body runs once, on a symbolic
 * iteration k. The iterations are independent if each uses only its own slice of every array that
 * the loop assigns to. An element of such an array then is what the body leaves there for the k
 * that owns the element. An array that the iterations share may still be scratch space, which each
 * of them fills before it reads it. */
#include "lang/array/array.h"

enum {
    LONGEST_LOOP = 1024,         /* that is unrolled */
    LONGEST_NEST = 2000,         /* the same, with the loops around it */
    LONGEST_ASSIGNING_LOOP = 32, /* the same, if it assigns to elements */
    LARGEST_SCRATCH = 256,       /* that is filled element by element */
    SHORTEST_SWEEP = KS_MAX_CHANNELS + 1,
};

/* Iteration k uses the positions origin + slope * k + offsets along an axis. */
typedef struct slice {
    bool is_shared; /* with other iterations, or not of this form */
    ir_integer slope;
    ir_expr *origin; /* from the enclosing sweeps */
    ir_range offsets;
} slice;

typedef struct swept_array {
    const char *name;
    int index_count; /* 0 until it is used */
    slice slices[IR_AXES];
    int conflict;      /* the position in the source where iterations first met in it, or 0 */
    ir_expr *leftover; /* of scratch space: stands for what an earlier iteration left there */
} swept_array;

typedef struct sweep {
    struct sweep *outer;
    ir_expr *iteration;
    ir_list arrays;
} sweep;

/* The names that a loop assigns to. */
typedef struct targets {
    ir_list wholes, parts;
} targets;

static bool is_listed(const ir_list *names, const char *name)
{
    for (int i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return true;
    return false;
}

static void find_targets(ir_unit *unit, const syntax *node, targets *found)
{
    ks_unit_step(unit);
    const int count =
        node->kind == SYNTAX_ASSIGN ? ks_child(node, 0)->items.count : node->kind == SYNTAX_LOOP;
    for (int i = 0; i < count; i++) {
        const syntax *target = ks_child(node->kind == SYNTAX_LOOP ? node : ks_child(node, 0), i);
        ir_list *names = target->kind == SYNTAX_CALL ? &found->parts : &found->wholes;
        if (!is_listed(names, target->text))
            ks_list_add(unit, names, (void *)target->text);
    }
    for (int i = 0; node->kind != SYNTAX_ASSIGN && i < node->items.count; i++)
        find_targets(unit, ks_child(node, i), found);
}

static slice slice_of(scope *s, const sweep *loop, const term *index)
{
    ir_unit *unit = s->unit;
    slice used = {.is_shared = true, .origin = ks_ir_integer(unit, 0)};
    if (ks_index_is_colon(index) || index->class == CLASS_LOGICAL || index->mask)
        return used;
    ir_expr *position =
        ks_ir_with(unit, IR_ADD, ks_number_index(unit, ks_term_plain(s, index)->element), -1);
    ir_rewriter at_first = {unit};
    for (const sweep *each = loop; each; each = each->outer) {
        ir_integer slope;
        if (!ks_ir_slope(position, each->iteration, &slope))
            return used;
        if (each == loop)
            used.slope = slope;
        else
            used.origin = ks_ir_binary(unit, IR_ADD, used.origin,
                                       ks_ir_with(unit, IR_MULTIPLY, each->iteration, slope));
        ks_ir_replace(&at_first, each->iteration, ks_ir_integer(unit, 0));
    }
    used.offsets = ks_ir_rewrite(&at_first, position)->range;
    used.is_shared = false;
    return used;
}

static ir_integer stride_of(const slice *used)
{
    return used->slope < 0 ? -used->slope : used->slope;
}

/* An axis along which the iterations keep apart, or -1. */
static int owned_axis(const swept_array *array)
{
    int axis = array->index_count - 1;
    while (axis >= 0 && array->slices[axis].is_shared)
        axis--;
    return axis;
}

static _Noreturn void report_conflict(scope *s, const swept_array *array)
{
    s->unit->position = array->conflict;
    ks_unit_error(s->unit,
                  "the iterations of a long loop must be independent, but several of them may "
                  "use the same element of '%s', which the loop assigns to",
                  array->name);
}

static void note_in(scope *s, const sweep *loop, swept_array *array, const term *const indices[],
                    int count)
{
    const bool is_first = !array->index_count;
    const bool is_alike = count && count <= IR_AXES && (is_first || count == array->index_count);
    for (int axis = 0; is_alike && axis < count; axis++) {
        const slice used = slice_of(s, loop, indices[axis]);
        slice *all = &array->slices[axis];
        *all = is_first ? used : *all;
        all->offsets = ks_range_hull(all->offsets, used.offsets);
        all->is_shared |= used.is_shared || used.slope != all->slope ||
                          used.origin != all->origin ||
                          all->offsets.high - all->offsets.low >= stride_of(all);
    }
    array->index_count = count;
    if (!is_alike || owned_axis(array) < 0) {
        array->conflict = s->unit->position;
        report_conflict(s, array);
    }
}

static swept_array *array_in(const sweep *loop, const char *name)
{
    for (int i = 0; i < loop->arrays.count; i++)
        if (strcmp(((swept_array *)loop->arrays.items[i])->name, name) == 0)
            return loop->arrays.items[i];
    return NULL;
}

void ks_array_note_use(scope *s, const char *name, const term *const indices[], int count)
{
    for (const sweep *loop = s->sweep; loop; loop = loop->outer) {
        swept_array *array = array_in(loop, name);
        if (array && !array->leftover)
            note_in(s, loop, array, indices, count);
    }
}

/* Scratch space whose every element has been assigned no longer holds anything left over. */
const term *ks_array_note_assignment(scope *s, const char *name, const term *array)
{
    const swept_array *scratch = NULL;
    for (const sweep *loop = s->sweep; loop && !(scratch && scratch->leftover); loop = loop->outer)
        scratch = array_in(loop, name);
    int count;
    const ir_number *items =
        scratch && scratch->leftover ? ks_term_elements(s, array, LARGEST_SCRATCH, &count) : NULL;
    if (!items)
        return array;
    for (int i = 0; i < count; i++)
        if (ks_ir_uses(items[i].real, scratch->leftover))
            return array;
    return ks_term_listed(s, array, items, count);
}

static const term *at_iteration(scope *s, const term *value, const sweep *loop, ir_expr *iteration)
{
    ir_rewriter rewriter = {s->unit};
    ks_ir_replace(&rewriter, loop->iteration,
                  ks_ir_binary(s->unit, IR_CLAMP, iteration, loop->iteration->extent));
    term *result = ks_term_copy(s, value);
    result->element = ks_number_rewrite(&rewriter, value->element);
    return result;
}

/* An element that no iteration owns takes the nearest one, which leaves it as it was. */
static const term *gathered(scope *s, const term *value, const sweep *loop,
                            const swept_array *array)
{
    ir_unit *unit = s->unit;
    const int axis = owned_axis(array);
    const slice *used = &array->slices[axis];
    const term *shaped =
        array->index_count > 1 ? ks_term_with_rank(s, value, array->index_count) : value;
    ir_expr *place = array->index_count > 1 ? shaped->index[axis] : ks_index_linear(s, shaped);
    ir_expr *start = ks_ir_with(unit, IR_ADD, used->origin,
                                used->slope > 0 ? used->offsets.low : used->offsets.high);
    ir_expr *distance = used->slope > 0 ? ks_ir_binary(unit, IR_SUBTRACT, place, start)
                                        : ks_ir_binary(unit, IR_SUBTRACT, start, place);
    const term *result =
        at_iteration(s, shaped, loop, ks_ir_with(unit, IR_DIVIDE, distance, stride_of(used)));
    return ks_term_stored(s, array->name, ks_term_with_rank(s, result, value->rank));
}

typedef struct looping {
    scope *s;
    const syntax *node;
    const term *values; /* a row */
    const term *mask;   /* of the values that are taken, or NULL for all */
    targets assigned;
    ir_list arrays;
} looping;

static void bind_iteration(scope *s, const looping *job, ir_expr *iteration)
{
    ks_array_bind(s, ks_child(job->node, 0)->text, ks_term_element(s, job->values, 1, &iteration));
}

/* Binds scratch space to a variable, so that a result that depends on it shows. */
static void forget_contents(scope *s, swept_array *array)
{
    const term *before = ks_array_variable(s, array->name);
    if (!before || before->kind != TERM_ARRAY || before->mask || before->element.imaginary)
        report_conflict(s, array);
    term *unknown = ks_term_copy(s, before);
    array->leftover = ks_ir_variable(s->unit, before->element.real->kind, IR_ANY_RANGE);
    unknown->element.real = array->leftover;
    ks_array_bind(s, array->name, unknown);
}

/* Scratch space of which the value holds something left over, or NULL. */
static const swept_array *leaking_into(const sweep *loop, const term *value)
{
    for (int i = 0; i < loop->arrays.count; i++) {
        const swept_array *array = loop->arrays.items[i];
        ir_expr *imaginary = value->element.imaginary;
        if (array->leftover && (ks_ir_uses(value->element.real, array->leftover) ||
                                (imaginary && ks_ir_uses(imaginary, array->leftover))))
            return array;
    }
    return NULL;
}

/* Binds in the loop's scope what the body has left in `inside`. */
static void finish_sweep(const looping *job, scope *inside, const sweep *loop)
{
    scope *s = job->s;
    ir_expr *last = ks_ir_with(s->unit, IR_ADD, loop->iteration->extent, -1);
    for (int i = 0; i < loop->arrays.count; i++) {
        const swept_array *array = loop->arrays.items[i];
        if (!array->index_count && !array->leftover)
            continue;
        const term *value = ks_array_variable(inside, array->name);
        if (leaking_into(loop, value))
            report_conflict(s, leaking_into(loop, value));
        ks_array_bind(s, array->name,
                      array->leftover ? at_iteration(s, value, loop, last)
                                      : gathered(s, value, loop, array));
    }
    for (int i = 0; i < job->assigned.wholes.count; i++) {
        const binding *left = ks_array_binding(s, &inside->bindings, job->assigned.wholes.items[i]);
        const term *value = left->value;
        const bool is_known =
            value && value->kind == TERM_ARRAY && !value->mask && !leaking_into(loop, value);
        if (!left->is_carried)
            ks_array_bind(s, left->name, is_known ? at_iteration(s, value, loop, last) : NULL)
                ->is_carried = !is_known;
    }
}

static void run_sweep(void *argument)
{
    const looping *job = argument;
    scope *s = job->s;
    const ir_list *wholes = &job->assigned.wholes;
    sweep loop = {s->sweep, ks_ir_index(s->unit, ks_term_extent(job->values, 0)), job->arrays};
    scope inside = *s;
    inside.bindings.capacity = inside.bindings.count; /* so that it grows into a copy */
    inside.sweep = &loop;
    for (int i = 0; i < loop.arrays.count; i++) {
        swept_array *array = loop.arrays.items[i];
        array->index_count = 0;
        if (array->conflict)
            forget_contents(&inside, array);
    }
    for (int i = 0; i < wholes->count; i++)
        ks_array_bind(&inside, wholes->items[i], NULL)->is_carried = true;
    bind_iteration(&inside, job, loop.iteration);
    ks_array_execute(&inside, ks_child(job->node, 2));
    s->unit->position = job->node->position;
    finish_sweep(job, &inside, &loop);
}

static int count_conflicts(const looping *job)
{
    int count = 0;
    for (int i = 0; i < job->arrays.count; i++)
        count += ((const swept_array *)job->arrays.items[i])->conflict != 0;
    return count;
}

/* Each time that iterations meet in an array, it is tried as scratch space. If the loop cannot be
 * a sweep, that is an error, or with `may_fail` false. */
static bool try_sweep(looping *job, bool may_fail)
{
    scope *s = job->s;
    const scope before = *s;
    const int depth = s->lowering->depth;
    for (int i = 0; i < job->assigned.parts.count; i++) {
        swept_array *array = IR_NEW(s->unit, swept_array, 1);
        array->name = job->assigned.parts.items[i];
        if (!is_listed(&job->assigned.wholes, array->name))
            ks_list_add(s->unit, &job->arrays, array);
    }
    for (;;) {
        const int conflicts = count_conflicts(job);
        const ks_status status = ks_unit_attempt(s->unit, run_sweep, job);
        const bool is_final = count_conflicts(job) == conflicts;
        if (status != KS_ERROR_FORMAT || (is_final && !may_fail)) {
            ks_unit_check(s->unit, status);
            return true;
        }
        *s = before;
        s->lowering->depth = depth;
        ks_unit_clear_error(s->unit);
        if (is_final)
            return false;
    }
}

static void unroll(const looping *job, int count)
{
    scope *s = job->s;
    const int outside = s->unrolled;
    s->unrolled = ks_max(outside, 1) * count;
    for (int i = 0; i < count; i++) {
        ir_expr *iteration = ks_ir_integer(s->unit, i);
        bind_iteration(s, job, iteration);
        ks_array_choose(
            s, job->mask ? ks_term_at(s, job->mask, &iteration).real : ks_ir_integer(s->unit, 1),
            ks_child(job->node, 2), &(syntax){SYNTAX_LIST, job->node->position});
    }
    s->unrolled = outside;
    if (job->mask)
        ks_array_bind(s, ks_child(job->node, 0)->text, NULL);
}

void ks_array_loop(scope *s, const syntax *node)
{
    const term *values = ks_array_evaluate(s, ks_child(node, 1));
    if (values->kind == TERM_EMPTY)
        return;
    const term *mask = values->rank == 1 ? values->mask : NULL;
    const term *all = ks_term_plain(s, mask ? ks_term_unmasked(s, values) : values);
    looping job = {s, node, ks_term_with_rank(s, all, 1), mask};
    if (!job.values ||
        (s->is_plain && values->rank == 2 && !ks_ir_is(ks_term_extent(values, 0), 1)))
        ks_unit_error(s->unit, "expected a row of values to loop over, not an array of %s",
                      ks_term_size(s, values));
    find_targets(s->unit, node, &job.assigned);
    const bool assigns_parts = job.assigned.parts.count > 0;
    const ir_expr *extent = ks_term_extent(job.values, 0);
    const int longest = ks_min(assigns_parts ? LONGEST_ASSIGNING_LOOP : LONGEST_LOOP,
                               LONGEST_NEST / ks_max(s->unrolled, 1));
    const bool is_short = ks_ir_is_constant(extent) && extent->value.integer <= longest;
    if (!is_short)
        ks_term_plain(s, values);
    const bool prefers_sweep =
        !is_short || (assigns_parts && !mask && extent->value.integer >= SHORTEST_SWEEP);
    if (!prefers_sweep || !try_sweep(&job, is_short))
        unroll(&job, (int)extent->value.integer);
}
