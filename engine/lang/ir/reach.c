/* How far from an element a program looks, found on stages whose width and height are parameters.
 *
 * Think of the program as run on a tile. At the image's own border the tile ends where the image
 * does, so clamps and tests of the edge agree there. At a cut they go wrong, and a node's reach is
 * the distance from a cut within which it may. A position or a size may therefore be shifted,
 * clamped, compared and used as an index along its own axis, and anything else is an error. */
#include "lang/ir/reach.h"
#include "lang/values/lowering.h"

enum {
    FARTHEST = 1 << 16
};

typedef enum role {
    VALUE,    /* the same in the tile as in the image */
    POSITION, /* the stage's index along `axis`, plus `offset` */
    SIZE,     /* the extent along `axis`, plus `offset` */
} role;

typedef struct fact {
    role role;
    int axis;        /* IR_Y or IR_X */
    ir_range offset; /* or the range of a value */
    ir_integer reach[IR_AXES];
} fact;

typedef struct analysis {
    ir_unit *unit;
    ir_map nodes, stages; /* their facts */
} analysis;

static ir_integer larger(ir_integer a, ir_integer b)
{
    return a > b ? a : b;
}

static ir_integer magnitude(ir_range range)
{
    return larger(-range.low, range.high);
}

static void widen(fact *known, int axis, ir_integer reach)
{
    known->reach[axis] = larger(known->reach[axis], reach);
}

static void inherit(fact *known, const fact *from)
{
    for (int axis = 0; axis < IR_AXES; axis++)
        widen(known, axis, from->reach[axis]);
}

static void expect_value(const analysis *job, const fact *known)
{
    if (known->role != VALUE)
        ks_unit_error(job->unit, known->role == SIZE ? "uses the image's size"
                                                     : "uses a position in the image");
}

static const fact *fact_of(analysis *job, ir_expr *node);

/* Bounds `position` from below by a value, or from above by a size. That pulls it inwards. */
static void bound(fact *known, const fact *position, const fact *limit)
{
    const ir_range hull = ks_range_hull(position->offset, limit->offset);
    known->role = POSITION;
    known->axis = position->axis;
    known->offset = position->offset;
    if (limit->role == SIZE)
        known->offset.low = hull.low;
    else
        known->offset.high = hull.high;
    widen(known, known->axis, magnitude(position->offset) + magnitude(limit->offset));
}

/* Of a position or a size `a`, and `b`, which is a value or lies along the same axis. */
static bool combine(fact *known, ir_op op, const fact *a, const fact *b)
{
    const bool compares = ks_ops[op].compares;
    if ((op == IR_ADD || op == IR_SUBTRACT) && b->role == VALUE) {
        known->role = a->role;
        known->axis = a->axis;
        known->offset = ks_range_apply(op, a->offset, b->offset);
    } else if (op == IR_SUBTRACT && a->role == b->role) {
        known->offset = ks_range_apply(op, a->offset, b->offset);
    } else if (compares && a->role != b->role && a->role == POSITION) {
        widen(known, a->axis, magnitude(ks_range_apply(IR_SUBTRACT, a->offset, b->offset)) + 1);
    } else if (op == IR_CLAMP && a->role == POSITION && b->role == SIZE) {
        bound(known, a, b);
        known->offset.high = larger(known->offset.high, 0);
    } else if (a->role == POSITION && b->role != POSITION &&
               op == (b->role == SIZE ? IR_MIN : IR_MAX)) {
        bound(known, a, b);
    } else if (op == IR_MAX && a->role == SIZE && b->role == VALUE) {
        *known = *a; /* in a tile that is at least this large */
        inherit(known, b);
        widen(known, a->axis, magnitude(a->offset) + magnitude(b->offset));
    } else {
        return compares && a->role == b->role;
    }
    return true;
}

static bool follow_arithmetic(analysis *job, const ir_expr *node, fact *known)
{
    if (node->count != 2 || node->args[0]->kind != IR_EXACT)
        return false;
    const fact *a = fact_of(job, node->args[0]);
    const fact *b = fact_of(job, node->args[1]);
    const bool in_any_order = node->op != IR_SUBTRACT && node->op != IR_CLAMP;
    if (in_any_order && (a->role == VALUE || (a->role == SIZE && b->role == POSITION))) {
        const fact *first = b;
        b = a;
        a = first;
    }
    return a->role != VALUE && (b->role == VALUE || b->axis == a->axis) &&
           combine(known, node->op, a, b);
}

static void follow_load(analysis *job, const ir_expr *load, fact *known)
{
    const fact *stored = ks_map_get(&job->stages, load->stage);
    inherit(known, stored);
    for (int axis = 0; axis < IR_AXES; axis++) {
        const fact *extent = fact_of(job, load->stage->extent[axis]);
        const fact *at = fact_of(job, load->args[axis]);
        job->unit->position = load->position;
        if (extent->role == VALUE)
            expect_value(job, at);
        else if (at->role != POSITION || at->axis != extent->axis)
            ks_unit_error(job->unit, "reads a place that is no neighbour of the pixel");
        else
            widen(known, at->axis, stored->reach[at->axis] + magnitude(at->offset));
    }
}

static void follow(analysis *job, const ir_expr *node, fact *known)
{
    job->unit->position = node->position;
    if (node->op == IR_FOLD && fact_of(job, node->args[0])->role != VALUE)
        ks_unit_error(job->unit, "loops over the image");
    bool all_values = true;
    for (int i = 0; i < node->count; i++) {
        const fact *operand = fact_of(job, node->args[i]);
        inherit(known, operand);
        all_values &= operand->role == VALUE;
    }
    job->unit->position = node->position;
    if (node->op == IR_PARAMETER && node->slot >= IR_SIZE_SLOT)
        *known = (fact){SIZE, node->slot - IR_SIZE_SLOT};
    else if (node->op == IR_LOAD)
        follow_load(job, node, known);
    else if (!all_values && !follow_arithmetic(job, node, known))
        for (int i = 0; i < node->count; i++)
            expect_value(job, fact_of(job, node->args[i]));
}

static const fact *fact_of(analysis *job, ir_expr *node)
{
    fact *known = ks_map_get(&job->nodes, node);
    if (known)
        return known;
    known = IR_NEW(job->unit, fact, 1);
    known->offset = node->range;
    follow(job, node, known);
    if (larger(known->reach[IR_X], known->reach[IR_Y]) > FARTHEST)
        ks_unit_error(job->unit, "may look over %d pixels away", FARTHEST);
    ks_map_put(job->unit, &job->nodes, node, known);
    return known;
}

/* An index belongs to its stage, and elsewhere may be a loop's, so each stage starts afresh. */
static void place_indices(analysis *job, const ir_stage *stage, fact *whole)
{
    bool taken[IR_AXES] = {0};
    job->nodes = (ir_map){0};
    for (int axis = 0; axis < IR_AXES; axis++) {
        const fact *extent = fact_of(job, stage->extent[axis]);
        job->unit->position = stage->position;
        if (extent->role == VALUE)
            continue;
        if (stage->kind == IR_SCATTER)
            ks_unit_error(job->unit, "writes to computed places");
        if (stage->kind == IR_SCAN && stage->axis == axis)
            ks_unit_error(job->unit, "keeps a running total along the image");
        if (taken[extent->axis] || extent->offset.high > 0)
            expect_value(job, extent);
        taken[extent->axis] = true;
        fact *index = IR_NEW(job->unit, fact, 1);
        *index = (fact){POSITION, extent->axis};
        ks_map_put(job->unit, &job->nodes, stage->index[axis], index);
        inherit(whole, extent);
    }
}

static void follow_stage(analysis *job, const ir_stage *stage)
{
    ir_unit *unit = job->unit;
    fact *whole = IR_NEW(unit, fact, 1);
    place_indices(job, stage, whole);
    for (int i = 0; i < stage->loop_count; i++) {
        const role count = fact_of(job, stage->loops[i]->extent)->role;
        unit->position = stage->position;
        if (count != VALUE)
            ks_unit_error(unit, "writes to computed places");
    }
    const ir_list roots = ks_ir_roots(unit, stage);
    for (int i = 0; i < roots.count; i++) {
        const fact *root = fact_of(job, roots.items[i]);
        expect_value(job, root);
        inherit(whole, root);
    }
    ks_map_put(unit, &job->stages, stage, whole);
}

static bool is_size(const ir_expr *extent, int axis)
{
    return extent->op == IR_PARAMETER && extent->slot == IR_SIZE_SLOT + axis;
}

void ks_ir_reach(ir_unit *unit, const ir_list *outputs, int reach[2])
{
    analysis job = {unit};
    const ir_list stages = ks_ir_order(unit, outputs);
    for (int i = 0; i < stages.count; i++)
        follow_stage(&job, stages.items[i]);
    fact all = {VALUE};
    for (int i = 0; i < outputs->count; i++) {
        const ir_stage *output = outputs->items[i];
        unit->position = output->position;
        if (output->rank != 2 || !is_size(output->extent[IR_Y], IR_Y) ||
            !is_size(output->extent[IR_X], IR_X))
            ks_unit_error(unit, "gives '%s' another size than the image's", output->name);
        inherit(&all, ks_map_get(&job.stages, output));
    }
    reach[0] = (int)all.reach[IR_X];
    reach[1] = (int)all.reach[IR_Y];
}
