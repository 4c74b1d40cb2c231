/* `for` loops. A short one is unrolled. A long one is a sweep: its body runs once, on a symbolic
 * iteration k. The iterations are independent if each uses only its own slice of every array that
 * the loop assigns to. An element of such an array then is what the body leaves there for the k
 * that owns the element. */
#include "lang/array/array.h"

enum {
    LONGEST_LOOP = 1024,         /* that is unrolled */
    LONGEST_NEST = 2000,         /* the same, with the loops around it */
    LONGEST_ASSIGNING_LOOP = 32, /* the same, if it assigns to elements */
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
    if (ks_index_is_colon(index) || index->class == CLASS_LOGICAL)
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
    if (!is_alike || owned_axis(array) < 0)
        ks_unit_error(s->unit,
                      "the iterations of a long loop must be independent, but several of them may "
                      "use the same element of '%s', which the loop assigns to",
                      array->name);
}

void ks_array_note_use(scope *s, const char *name, const term *const indices[], int count)
{
    for (const sweep *loop = s->sweep; loop; loop = loop->outer)
        for (int i = 0; i < loop->arrays.count; i++)
            if (strcmp(((swept_array *)loop->arrays.items[i])->name, name) == 0)
                note_in(s, loop, loop->arrays.items[i], indices, count);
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
    targets assigned;
} looping;

static void bind_iteration(scope *s, const looping *job, ir_expr *iteration)
{
    ks_array_bind(s, ks_child(job->node, 0)->text, ks_term_element(s, job->values, 1, &iteration));
}

/* The scope changes only once nothing can fail for a dependence. */
static void run_sweep(void *argument)
{
    const looping *job = argument;
    scope *s = job->s;
    const ir_list *wholes = &job->assigned.wholes;
    sweep loop = {s->sweep, ks_ir_index(s->unit, ks_term_extent(job->values, 0))};
    for (int i = 0; i < job->assigned.parts.count; i++) {
        swept_array *array = IR_NEW(s->unit, swept_array, 1);
        array->name = job->assigned.parts.items[i];
        if (!is_listed(wholes, array->name))
            ks_list_add(s->unit, &loop.arrays, array);
    }
    scope inside = *s;
    inside.bindings.capacity = inside.bindings.count; /* so that it grows into a copy */
    inside.sweep = &loop;
    for (int i = 0; i < wholes->count; i++)
        ks_array_bind(&inside, wholes->items[i], NULL)->is_carried = true;
    bind_iteration(&inside, job, loop.iteration);
    ks_array_execute(&inside, ks_child(job->node, 2));

    s->unit->position = job->node->position;
    for (int i = 0; i < loop.arrays.count; i++) {
        const swept_array *array = loop.arrays.items[i];
        if (array->index_count)
            ks_array_bind(s, array->name,
                          gathered(s, ks_array_variable(&inside, array->name), &loop, array));
    }
    ir_expr *last = ks_ir_with(s->unit, IR_ADD, loop.iteration->extent, -1);
    for (int i = 0; i < wholes->count; i++) {
        const binding *left = ks_array_binding(s, &inside.bindings, wholes->items[i]);
        const bool is_known = left->value && left->value->kind == TERM_ARRAY && !left->value->mask;
        if (!left->is_carried)
            ks_array_bind(s, left->name,
                          is_known ? at_iteration(s, left->value, &loop, last) : NULL)
                ->is_carried = !is_known;
    }
}

/* False if the body cannot run on a symbolic iteration. */
static bool try_sweep(looping *job)
{
    scope *s = job->s;
    const scope before = *s;
    const int depth = s->lowering->depth;
    const ks_status status = ks_unit_attempt(s->unit, run_sweep, job);
    if (status != KS_ERROR_FORMAT) {
        ks_unit_check(s->unit, status);
        return true;
    }
    *s = before;
    s->lowering->depth = depth;
    s->unit->source->diagnostic.line = 0;
    s->unit->status = KS_OK;
    return false;
}

static void unroll(const looping *job, int count)
{
    scope *s = job->s;
    const int outside = s->unrolled;
    s->unrolled = ks_max(outside, 1) * count;
    for (int i = 0; i < count; i++) {
        bind_iteration(s, job, ks_ir_integer(s->unit, i));
        ks_array_execute(s, ks_child(job->node, 2));
    }
    s->unrolled = outside;
}

void ks_array_loop(scope *s, const syntax *node)
{
    const term *values = ks_array_evaluate(s, ks_child(node, 1));
    if (values->kind == TERM_EMPTY)
        return;
    looping job = {s, node, ks_term_with_rank(s, ks_term_plain(s, values), 1)};
    if (!job.values ||
        (s->is_plain && values->rank == 2 && !ks_ir_is(ks_term_extent(values, 0), 1)))
        ks_unit_error(s->unit, "expected a row of values to loop over, not an array of %s",
                      ks_term_size(s, values));
    find_targets(s->unit, node, &job.assigned);
    const bool assigns_parts = job.assigned.parts.count > 0;
    const ir_expr *extent = ks_term_extent(job.values, 0);
    const int longest = ks_min(assigns_parts ? LONGEST_ASSIGNING_LOOP : LONGEST_LOOP,
                               LONGEST_NEST / ks_max(s->unrolled, 1));
    if (!ks_ir_is_constant(extent) || extent->value.integer > longest)
        run_sweep(&job);
    else if (!assigns_parts || extent->value.integer < SHORTEST_SWEEP || !try_sweep(&job))
        unroll(&job, (int)extent->value.integer);
}
