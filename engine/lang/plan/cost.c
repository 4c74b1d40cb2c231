/* The cost model, and the types that value ranges allow. */
#include "lang/plan/plan.h"

#include <math.h>

enum {
    MIN_LANES = 8,
    WIDEST_STRIDE = 4, /* between the elements that neighbouring lanes load */
};

#define SELDOM (1.0 / 16) /* the share of elements that is taken to pass a selective guard */

static ir_type type_for(const ir_plan *plan, const ir_expr *expr, ir_range range)
{
    const ir_type type = ks_type_holding(expr->kind, range);
    const bool narrow = plan->options.narrow && plan->target != IR_FOR_GL && expr->reads_data;
    return narrow || ks_type_bytes(type) >= 4 ? type : IR_I32;
}

ir_type ks_plan_value_type(const ir_plan *plan, const ir_expr *expr)
{
    const bool logical = ks_ops[expr->op].is_bitwise && ks_ir_is_truth(expr->args[0]) &&
                         ks_ir_is_truth(expr->args[1]);
    if (logical || ks_ops[expr->op].compares)
        return IR_TRUTH;
    return type_for(plan, expr, expr->range);
}

ir_type ks_plan_work_type(const ir_plan *plan, const ir_expr *expr)
{
    const ir_op_traits *traits = &ks_ops[expr->op];
    if (!traits->is_arithmetic || traits->mixes_kinds)
        return type_for(plan, expr, expr->range);
    if (traits->is_bitwise && ks_plan_value_type(plan, expr) == IR_TRUTH)
        return IR_TRUTH;
    const ir_expr *last = expr->args[expr->count - 1];
    const ir_expr operands = {.kind = last->kind, .reads_data = expr->reads_data};
    return type_for(plan, &operands,
                    ks_range_hull(expr->range, ks_range_hull(expr->args[0]->range, last->range)));
}

ir_type ks_plan_stored_type(const ir_plan *plan, const ir_stage *stage, int slot)
{
    const ir_expr stored = {.kind = stage->held[slot]->kind, .reads_data = true};
    return stage->buffer ? stage->buffer->sample
                         : type_for(plan, &stored, stage->held[slot]->range);
}

ir_integer ks_slope_through_clamps(const ir_expr *index, const ir_expr *variable)
{
    ir_integer slope;
    while (index->op == IR_CLAMP)
        index = index->args[0];
    return ks_ir_slope(index, variable, &slope) ? slope : 0;
}

/* Whether neighbouring elements load from far apart, as the blocks of a block search do. */
static bool strides_far(const ir_expr *load, const ir_expr *x)
{
    for (int axis = 0; axis < IR_AXES; axis++)
        if (ks_slope_through_clamps(load->args[axis], x) > (axis == IR_X ? WIDEST_STRIDE : 0))
            return true;
    return false;
}

ir_expr *ks_plan_summed_term(ir_plan *plan, const ir_stage *stage)
{
    if (!plan->options.simd || stage->kind != IR_SCAN || stage->axis != IR_X || stage->slots > 1)
        return NULL;
    const ir_type type = ks_plan_stored_type(plan, stage, 0);
    const ir_loop loop = {.size = 1, .totals = stage->totals, .nexts = stage->values};
    ir_op op;
    ir_expr *term = ks_ir_reduced_term(plan->unit, &loop, 0, &op);
    return op == IR_ADD && (type == IR_I32 || type == IR_U32) ? term : NULL;
}

bool ks_plan_suits_lanes(ir_plan *plan, const ir_stage *stage)
{
    const ir_expr *x = stage->index[IR_X];
    if (!plan->options.simd || stage->kind == IR_SCATTER || x->range.high + 1 < MIN_LANES ||
        (stage->kind == IR_SCAN && stage->axis == IR_X && !ks_plan_summed_term(plan, stage)))
        return false;
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        const ir_expr *count = node->op == IR_FOLD ? ks_ir_loop_of(node).count : NULL;
        if (node->op == IR_SAD || (count && (count->reads_data || ks_ir_uses(count, x))))
            return false;
        if (node->op == IR_LOAD && ks_plan_repeats(stage, node) > 1 && strides_far(node, x))
            return false;
    }
    return true;
}

static bool sweeps(const ir_stage *stage, const ir_expr *variable)
{
    for (int i = 0; i < stage->loop_count; i++)
        if (stage->loops[i] == variable)
            return true;
    return stage->index[IR_Z] == variable || stage->index[IR_Y] == variable ||
           stage->index[IR_X] == variable;
}

double ks_plan_repeats(const ir_stage *stage, const ir_expr *expr)
{
    double repeats = 1;
    for (int i = 0; i < expr->free_count; i++)
        if (expr->free[i]->extent && !sweeps(stage, expr->free[i]))
            repeats *= ks_ir_typical(expr->free[i]->extent);
    return repeats;
}

double ks_plan_evaluations(const ir_stage *stage)
{
    double evaluations = stage->kind == IR_SCATTER ? 1 : ks_ir_elements(stage);
    for (int i = 0; i < stage->loop_count; i++)
        evaluations *= ks_ir_typical(stage->loops[i]->extent);
    return evaluations;
}

static double weight_of(const ir_expr *node)
{
    const bool is_address = !node->reads_data && node->kind == IR_EXACT && node->op != IR_LOAD;
    if (is_address)
        return 0;
    if (ks_ops[node->op].is_transcendental)
        return 16;
    if (node->op == IR_SQRT || node->op == IR_DIVIDE || node->op == IR_REMAINDER)
        return ks_ir_is_constant(node->args[node->count - 1]) ? 2 : 6;
    return node->op == IR_LOAD || ks_ops[node->op].is_arithmetic || ks_ops[node->op].is_cpu_only;
}

double ks_plan_cost(ir_plan *plan, const ir_stage *stage, bool in_lanes)
{
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    double cost = 0;
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        cost += weight_of(node) * ks_plan_repeats(stage, node) *
                (in_lanes ? ks_type_bytes(ks_plan_work_type(plan, node)) : 1);
    }
    return cost;
}

/* A guarded fold beside a SAD instruction stands in for it at the edges. */
static double share_that_runs(const ir_list *nodes, const ir_loop *loop)
{
    for (int i = 0; !ks_ir_is(loop->guard, 1) && i < nodes->count; i++)
        if (((const ir_expr *)nodes->items[i])->op == IR_SAD)
            return SELDOM;
    return 1;
}

/* As in a Hough transform, where only the edges go on to a loop over the angles. */
static bool skips_inner_loop(const ir_stage *stage)
{
    return stage->loop_count > 2 && stage->guard->reads_data &&
           !ks_ir_uses(stage->guard, stage->loops[stage->loop_count - 1]);
}

/* A node runs as often as the innermost of the folds whose variables it uses. */
ir_work ks_plan_work(ir_plan *plan, const ir_stage *stage)
{
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    ir_map steps_by_variable = {0};
    ir_work work = {0};
    for (int i = nodes.count - 1; i >= 0; i--) {
        const ir_expr *node = nodes.items[i];
        double repeats = 1;
        for (int n = 0; n < node->free_count; n++) {
            const double *steps = ks_map_get(&steps_by_variable, node->free[n]);
            repeats = steps ? fmax(repeats, *steps) : repeats;
        }
        const double operations = weight_of(node) * repeats;
        work.operations += operations;
        work.operand_bytes += operations * ks_type_bytes(ks_plan_work_type(plan, node));
        if (node->op != IR_FOLD)
            continue;
        const ir_loop loop = ks_ir_loop_of(node);
        double *steps = IR_NEW(plan->unit, double, 1);
        *steps = repeats * ks_ir_typical(loop.count) * share_that_runs(&nodes, &loop);
        work.loop_steps += *steps + repeats;
        for (int n = 0; n <= loop.size; n++)
            ks_map_put(plan->unit, &steps_by_variable, n < loop.size ? loop.totals[n] : loop.index,
                       steps);
    }
    return work;
}

double ks_plan_nanoseconds(ir_plan *plan, const ir_stage *stage)
{
    if (stage->kind == IR_TABLE)
        return 0;
    const ir_placed *placed = ks_placed(plan, stage);
    const ir_work work = ks_plan_work(plan, stage);
    const double instructions = stage->kind == IR_INPUT ? 0
                                : ks_plan_suits_lanes(plan, stage)
                                    ? work.operand_bytes / plan->vector_bytes
                                    : work.operations + 2;
    double bytes = 0;
    for (int slot = 0; !placed->ring_rows && !placed->tile[0] && slot < stage->slots; slot++)
        bytes += 2 * ks_type_bytes(ks_plan_stored_type(plan, stage, slot));
    const double evaluations = ks_plan_evaluations(stage) * (skips_inner_loop(stage) ? SELDOM : 1);
    return IR_NANOSECONDS_PER_OPERATION * instructions * evaluations +
           IR_NANOSECONDS_PER_BYTE * bytes * ks_ir_elements(stage);
}
