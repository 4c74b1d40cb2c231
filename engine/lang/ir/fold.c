/* Folds: the ranges of their totals, and the plain form of a sum, a minimum or a maximum. */
#include "lang/ir/ir.h"

#include <math.h>

enum {
    HEAD = 3,            /* count, guard and index come before the totals, starts and nexts */
    DEEPEST_SEARCH = 12, /* through selects, which branch */
    MAX_ROUNDS = 160,    /* of following a recurrence until its range settles */
};

ir_loop ks_ir_loop_of(const ir_expr *fold)
{
    ir_expr **args = fold->args;
    const int size = (fold->count - HEAD) / 3;
    return (ir_loop){
        args[0], args[1], args[2], size, args + HEAD, args + HEAD + size, args + HEAD + 2 * size};
}

/* One step takes a total to somewhere in total + step, or in fixed. */
typedef struct growth {
    ir_range step, fixed;
} growth;

static growth growth_of(const ir_expr *expr, const ir_expr *total, ir_range start, int branches)
{
    if (expr == total)
        return (growth){{0, 0}, start};
    const growth unrelated = {{0, 0}, expr->range};
    if (ks_range_is_bounded(expr->range) || !ks_ir_uses(expr, total) || expr->count < 2 ||
        branches > DEEPEST_SEARCH)
        return unrelated;
    const ir_expr *a = expr->args[expr->count - 2];
    const ir_expr *b = expr->args[expr->count - 1];
    if (expr->op == IR_SELECT || expr->op == IR_MIN || expr->op == IR_MAX) {
        branches += ks_ir_uses(a, total) && ks_ir_uses(b, total);
        const growth first = growth_of(a, total, start, branches);
        const growth second = growth_of(b, total, start, branches);
        return (growth){ks_range_hull(first.step, second.step),
                        ks_range_hull(first.fixed, second.fixed)};
    }
    if (expr->op != IR_ADD && expr->op != IR_SUBTRACT)
        return unrelated;
    const bool swapped = expr->op == IR_ADD && ks_range_is_bounded(a->range);
    const ir_range term = (swapped ? a : b)->range;
    const growth inner = growth_of(swapped ? b : a, total, start, branches);
    const bool only_steps = ks_range_within(inner.fixed, start); /* the steps then cover it */
    return (growth){ks_range_apply(expr->op, inner.step, term),
                    only_steps ? start : ks_range_apply(expr->op, inner.fixed, term)};
}

static bool is_open(const ir_expr *total)
{
    return total->kind == IR_EXACT && !ks_range_is_bounded(total->range);
}

/* The same loop with these ranges for its open totals. */
static ir_loop with_ranges(ir_unit *unit, const ir_loop *loop, const ir_range ranges[])
{
    ir_loop bounded = *loop;
    ir_rewriter rewriter = {unit};
    bounded.totals = IR_NEW(unit, ir_expr *, loop->size);
    for (int i = 0; i < loop->size; i++) {
        bounded.totals[i] = loop->totals[i];
        if (is_open(loop->totals[i]) && ks_range_is_bounded(ranges[i])) {
            bounded.totals[i] = ks_ir_variable(unit, IR_EXACT, ranges[i]);
            ks_ir_replace(&rewriter, loop->totals[i], bounded.totals[i]);
        }
    }
    bounded.nexts = ks_ir_rewrite_all(&rewriter, loop->nexts, loop->size);
    return bounded;
}

/* Totals that move by a bounded step. Bounding one may bound the step of another. */
static bool bound_by_growth(ir_unit *unit, ir_loop *loop, ir_range ranges[])
{
    const ir_range steps = {0, loop->index->range.high + 1};
    bool progress = false;
    for (int i = 0; i < loop->size; i++) {
        if (!is_open(loop->totals[i]))
            continue;
        const ir_range start = loop->starts[i]->range;
        const growth found = growth_of(loop->nexts[i], loop->totals[i], start, 0);
        ranges[i] = ks_range_apply(IR_ADD, ks_range_hull(start, found.fixed),
                                   ks_range_apply(IR_MULTIPLY, found.step, steps));
        progress |= ks_range_is_bounded(ranges[i]);
    }
    if (progress)
        *loop = with_ranges(unit, loop, ranges);
    return progress;
}

/* Any other recurrence is followed until its ranges stop growing, or the loop ends. */
static void bound_by_iteration(ir_unit *unit, ir_loop *loop, ir_range ranges[])
{
    for (int i = 0; i < loop->size; i++)
        ranges[i] = loop->starts[i]->range;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        const ir_loop trial = with_ranges(unit, loop, ranges);
        bool settled = true;
        for (int i = 0; i < loop->size; i++) {
            if (!is_open(loop->totals[i]))
                continue;
            settled &= ks_range_within(trial.nexts[i]->range, ranges[i]);
            ranges[i] = ks_range_hull(ranges[i], trial.nexts[i]->range);
        }
        if (settled || round == loop->index->range.high) {
            *loop = settled ? trial : with_ranges(unit, loop, ranges);
            return;
        }
    }
}

void ks_ir_bound_totals(ir_unit *unit, ir_loop *loop)
{
    ir_range *ranges = IR_NEW(unit, ir_range, loop->size);
    while (bound_by_growth(unit, loop, ranges))
        continue;
    for (int i = 0; i < loop->size; i++) {
        if (is_open(loop->totals[i])) {
            bound_by_iteration(unit, loop, ranges);
            return;
        }
    }
}

ir_expr *ks_ir_identity(ir_unit *unit, ir_op op, const ir_expr *term)
{
    if (term->kind != IR_EXACT)
        return ks_ir_real(unit, term->kind, op == IR_ADD ? 0 : op == IR_MIN ? INFINITY : -INFINITY);
    return ks_ir_integer(unit, op == IR_ADD   ? 0
                               : op == IR_MIN ? term->range.high
                                              : term->range.low);
}

static bool uses_totals(const ir_expr *expr, const ir_loop *loop)
{
    for (int i = 0; i < loop->size; i++)
        if (ks_ir_uses(expr, loop->totals[i]))
            return true;
    return false;
}

static ir_expr *term_of(ir_unit *unit, ir_expr *expr, ir_expr *total, ir_op op, int branches)
{
    if (expr->count < 2 || !ks_ir_uses(expr, total) || branches > DEEPEST_SEARCH)
        return NULL;
    ir_expr *a = expr->args[expr->count - 2];
    ir_expr *b = expr->args[expr->count - 1];
    if (expr->op == IR_SELECT) {
        ir_expr *first = term_of(unit, a, total, op, branches + 1);
        ir_expr *second = term_of(unit, b, total, op, branches + 1);
        if ((!first && a != total) || (!second && b != total) || (!first && !second))
            return NULL;
        ir_expr *nothing = ks_ir_identity(unit, op, first ? first : second);
        if (op != IR_ADD && total->kind == IR_EXACT)
            return NULL; /* the end of a term's range is no identity for the total */
        return ks_ir_select(unit, expr->args[0], first ? first : nothing,
                            second ? second : nothing);
    }
    const bool subtracts = op == IR_ADD && expr->op == IR_SUBTRACT;
    if (expr->op != op && !subtracts)
        return NULL;
    const bool swapped = !subtracts && !ks_ir_uses(a, total);
    ir_expr *inner = swapped ? b : a;
    ir_expr *outer = swapped ? a : b;
    if (inner == total)
        return subtracts ? ks_ir_with(unit, IR_MULTIPLY, outer, -1) : outer;
    ir_expr *term = term_of(unit, inner, total, op, branches);
    return term ? ks_ir_binary(unit, expr->op, term, outer) : NULL;
}

ir_expr *ks_ir_reduced_term(ir_unit *unit, const ir_loop *loop, int slot, ir_op *op)
{
    static const ir_op candidates[] = {IR_ADD, IR_MIN, IR_MAX};
    for (int i = 0; i < loop->size; i++)
        if (i != slot && ks_ir_uses(loop->nexts[i], loop->totals[slot]))
            return NULL;
    for (int i = 0; i < KS_COUNT(candidates); i++) {
        *op = candidates[i];
        ir_expr *term = term_of(unit, loop->nexts[slot], loop->totals[slot], *op, 0);
        if (term && !uses_totals(term, loop))
            return term;
    }
    return NULL;
}

static ir_expr **build(ir_unit *unit, const ir_loop *loop)
{
    ir_expr shape = {IR_FOLD, .count = HEAD + 3 * loop->size};
    shape.args = IR_NEW(unit, ir_expr *, shape.count);
    shape.args[0] = loop->count;
    shape.args[1] = loop->guard;
    shape.args[2] = loop->index;
    const ir_loop parts = ks_ir_loop_of(&shape);
    for (int i = 0; i < loop->size; i++) {
        parts.totals[i] = loop->totals[i];
        parts.starts[i] = loop->starts[i];
        parts.nexts[i] = loop->nexts[i];
    }
    ir_expr *fold = ks_ir_intern(unit, &shape);
    ir_expr **results = IR_NEW(unit, ir_expr *, loop->size);
    for (int i = 0; i < loop->size; i++) {
        const ir_expr *total = loop->totals[i];
        const ir_expr result = {IR_RESULT, total->kind, total->range,
                                .slot = i, .count = 1,  .args = &fold};
        results[i] = loop->nexts[i] == total ? loop->starts[i] : ks_ir_intern(unit, &result);
    }
    return results;
}

/* A reduction starts from its identity, and meets its real start afterwards. Nested loops over one
 * total are then independent, and the inner ones can run in parallel. */
ir_expr **ks_ir_fold(ir_unit *unit, ir_loop loop)
{
    if (loop.count->range.high <= 0 || ks_ir_is(loop.guard, 0))
        return loop.starts;
    ir_loop plain = loop;
    plain.starts = IR_NEW(unit, ir_expr *, loop.size);
    plain.nexts = IR_NEW(unit, ir_expr *, loop.size);
    ir_op *ops = IR_NEW(unit, ir_op, loop.size);
    for (int i = 0; i < loop.size; i++) {
        ir_expr *total = loop.totals[i];
        const bool may_change = total->kind != IR_EXACT || is_open(total);
        ir_expr *term = may_change ? ks_ir_reduced_term(unit, &loop, i, &ops[i]) : NULL;
        if (term && ops[i] != IR_ADD && (is_open(term) || loop.count->range.low < 1))
            term = NULL;
        plain.starts[i] = term ? ks_ir_identity(unit, ops[i], term) : loop.starts[i];
        plain.nexts[i] = term ? ks_ir_binary(unit, ops[i], term, total) : loop.nexts[i];
    }
    ks_ir_bound_totals(unit, &plain);
    ir_expr **results = build(unit, &plain);
    for (int i = 0; i < loop.size; i++)
        if (plain.starts[i] != loop.starts[i])
            results[i] = ks_ir_binary(unit, ops[i], results[i], loop.starts[i]);
    return results;
}
