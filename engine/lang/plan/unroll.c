/* Windows become shifted loads: the MExtract2Extract transformation of Segawa et al., "A
 * Programming System Combining a Data-parallel DSL Suitable for Code Generation with MATLAB".
 * Unrolling a fold turns its window's weights into constants and its loads into fixed offsets. */
#include "lang/plan/plan.h"

enum {
    DEFAULT_BUDGET = 640,
    TRIAL_BUDGET = 24000, /* for a window that separation may shrink again */
    LONGEST = 128,
    TRANSCENDENTAL_SIZE = 24,
};

typedef struct unrolling {
    int budget;
    bool keeps_guards;
    int unrolled;
} unrolling;

static ir_expr **unroll_loop(ir_rewriter *outer, ir_loop *loop);

/* The operations that each step repeats; -1 if a loop that must stay is among them. */
static int step_size(ir_unit *unit, const ir_loop *loop)
{
    const ir_list nodes = ks_ir_nodes(unit, loop->nexts, loop->size);
    int size = 0;
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        bool repeated = ks_ir_uses(node, loop->index);
        for (int n = 0; n < loop->size && !repeated; n++)
            repeated = ks_ir_uses(node, loop->totals[n]);
        if (repeated && node->op == IR_FOLD && ks_ir_is_constant(ks_ir_loop_of(node).count))
            return -1;
        /* A choice by position, as in a local array, is gone once the position is constant. */
        const bool vanishes = node->op == IR_SELECT && !node->args[0]->reads_data;
        if (repeated && node->reads_data && node->count && !vanishes)
            size += ks_ops[node->op].is_transcendental ? TRANSCENDENTAL_SIZE : 1;
    }
    return size;
}

/* Skips what does not depend on the loop, which a hook would otherwise have the rewriter visit. */
static ir_expr *keep_invariant(ir_rewriter *rewriter, ir_expr *expr)
{
    for (int i = 0; i < expr->free_count; i++) {
        const ir_expr *replacement = ks_map_get(&rewriter->done, expr->free[i]);
        if (replacement && replacement != expr->free[i])
            return NULL;
    }
    return expr;
}

static ir_expr **unroll_loop(ir_rewriter *outer, ir_loop *loop)
{
    ir_unit *unit = outer->unit;
    unrolling *state = outer->user;
    if (!ks_ir_is_constant(loop->count) || loop->count->value.integer > LONGEST ||
        (state->keeps_guards && !ks_ir_is(loop->guard, 1)))
        return NULL;
    const int count = (int)loop->count->value.integer;
    const int size = step_size(unit, loop);
    int depth = 0;
    for (int i = 0; i < loop->size; i++)
        depth = ks_max(depth, loop->nexts[i]->depth);
    if (size < 0 || size * count > state->budget ||
        (loop->size > 1 && ks_min(depth, size) * count > IR_MAX_DEPTH / 2))
        return NULL;
    ir_expr **totals = loop->starts;
    for (int index = 0; index < count; index++) {
        ir_rewriter step = {unit, .before = keep_invariant, .loop = unroll_loop, .user = state};
        ks_ir_replace(&step, loop->index, ks_ir_integer(unit, index));
        for (int i = 0; i < loop->size; i++)
            ks_ir_replace(&step, loop->totals[i], totals[i]);
        totals = ks_ir_rewrite_all(&step, loop->nexts, loop->size);
    }
    state->unrolled++;
    return totals;
}

typedef struct node_counts {
    int loads, operations, sads; /* that read data */
} node_counts;

static node_counts count_nodes(ir_plan *plan, const ir_stage *stage)
{
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    node_counts counts = {0};
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        if (!node->reads_data)
            continue;
        counts.loads += node->op == IR_LOAD;
        counts.operations += node->count > 0;
        counts.sads += node->op == IR_SAD;
    }
    return counts;
}

/* Only sums, minima and maxima can separate, and only cheap ones are worth the trial. */
static bool may_separate(ir_plan *plan, const ir_stage *stage)
{
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    bool has_window = false;
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        if (node->op != IR_FOLD)
            continue;
        const ir_loop loop = ks_ir_loop_of(node);
        ir_op op;
        for (int slot = 0; slot < loop.size; slot++)
            if (!ks_ir_reduced_term(plan->unit, &loop, slot, &op))
                return false;
        has_window = true;
    }
    return has_window && stage->kind == IR_GENERATE && stage->rank == 2 &&
           ks_plan_cost(plan, stage, false) <= TRIAL_BUDGET;
}

void ks_plan_unroll(ir_plan *plan, ir_stage *stage)
{
    const int budget = plan->schedule.unroll == KS_AUTO ? DEFAULT_BUDGET : plan->schedule.unroll;
    unrolling state = {budget, count_nodes(plan, stage).sads > 0};
    if (plan->options.separate && !state.keeps_guards && may_separate(plan, stage)) {
        ir_stage trial = *stage;
        const size_t explained = plan->explanation.length;
        unrolling fully = {TRIAL_BUDGET};
        ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .loop = unroll_loop, .user = &fully},
                            &trial);
        if (ks_plan_separate(plan, &trial) &&
            count_nodes(plan, &trial).operations <= ks_max(budget, DEFAULT_BUDGET)) {
            *stage = trial;
            return;
        }
        plan->explanation.length = explained;
        ks_text_add(plan->unit, &plan->explanation, "%s", "");
    }
    ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .loop = unroll_loop, .user = &state}, stage);
    if (state.unrolled)
        ks_plan_explain(plan, stage,
                        "windows unrolled into %d shifted loads, as they take under %d operations",
                        count_nodes(plan, stage).loads, budget);
    if (plan->options.separate && stage->kind == IR_GENERATE)
        ks_plan_separate(plan, stage);
}
