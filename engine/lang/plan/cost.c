/* The cost model, and the types that value ranges allow. */
#include "lang/plan/plan.h"

enum {
    FEWEST_LANES = 8,
    WIDEST_STRIDE = 4, /* between the elements that neighbouring lanes load */
};

static ir_type type_for(const ir_plan *plan, const ir_expr *expr, ir_range range)
{
    const ir_type type = ks_type_holding(expr->kind, range);
    const bool narrow = plan->options.narrow && plan->target != IR_FOR_GL && expr->reads_data;
    return narrow || ks_type_bytes(type) >= 4 ? type : IR_I32;
}

ir_type ks_plan_value_type(const ir_plan *plan, const ir_expr *expr)
{
    const bool logical = expr->op >= IR_AND && expr->op <= IR_XOR &&
                         ks_ir_is_truth(expr->args[0]) && ks_ir_is_truth(expr->args[1]);
    if (logical || (expr->op >= IR_LESS && expr->op <= IR_EQUAL))
        return IR_TRUTH;
    return type_for(plan, expr, expr->range);
}

ir_type ks_plan_work_type(const ir_plan *plan, const ir_expr *expr)
{
    if (expr->op < IR_ADD || expr->op == IR_SELECT || expr->op == IR_CONVERT || expr->op >= IR_ROW)
        return type_for(plan, expr, expr->range);
    if (expr->op <= IR_XOR && ks_plan_value_type(plan, expr) == IR_TRUTH)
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

/* Whether neighbouring elements load from far apart, as the blocks of a block search do. */
static bool strides_far(const ir_expr *load, const ir_expr *x)
{
    for (int axis = 0; axis < IR_AXES; axis++) {
        const ir_expr *at = load->args[axis];
        while (at->op == IR_CLAMP)
            at = at->args[0];
        ir_integer slope;
        if (ks_ir_slope(at, x, &slope) && slope > (axis == IR_X ? WIDEST_STRIDE : 0))
            return true;
    }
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
    if (!plan->options.simd || stage->kind == IR_SCATTER || x->range.high + 1 < FEWEST_LANES ||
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
    if (ks_op_is_transcendental(node->op))
        return 16;
    if (node->op == IR_SQRT || node->op == IR_DIVIDE || node->op == IR_REMAINDER)
        return ks_ir_is_constant(node->args[node->count - 1]) ? 2 : 6;
    return node->op == IR_LOAD || node->op >= IR_ADD;
}

double ks_plan_cost(ir_plan *plan, const ir_stage *stage, bool in_lanes)
{
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    double cost = 0;
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        const bool is_address = !node->reads_data && node->kind == IR_EXACT && node->op != IR_LOAD;
        if (!is_address)
            cost += weight_of(node) * ks_plan_repeats(stage, node) *
                    (in_lanes ? ks_type_bytes(ks_plan_work_type(plan, node)) : 1);
    }
    return cost;
}
