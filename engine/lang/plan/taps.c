#include "lang/plan/taps.h"

#include <math.h>

enum {
    MAX_TERMS = 4096
};

#define LARGEST_WEIGHT 0x1p40 /* so that weights are exact in a double */

static bool is_scaled(const ir_expr *expr)
{
    return expr->op == IR_MULTIPLY && ks_ir_is_constant(expr->args[1]);
}

bool ks_taps_flatten(ir_unit *unit, ir_expr *expr, ir_op op, double weight, ir_list *taps)
{
    if (taps->count > MAX_TERMS || !(fabs(weight) < LARGEST_WEIGHT))
        return false;
    if (op == IR_ADD && is_scaled(expr)) {
        const ir_scalar factor = expr->args[1]->value;
        return ks_taps_flatten(
            unit, expr->args[0], op,
            weight * (expr->kind == IR_EXACT ? (double)factor.integer : factor.real), taps);
    }
    if (expr->reads_data && (expr->op == op || (op == IR_ADD && expr->op == IR_SUBTRACT)))
        return ks_taps_flatten(unit, expr->args[0], op, weight, taps) &&
               ks_taps_flatten(unit, expr->args[1], op, expr->op == op ? weight : -weight, taps);
    ir_tap *added = IR_NEW(unit, ir_tap, 1);
    *added = (ir_tap){expr, weight};
    ks_list_add(unit, taps, added);
    return true;
}

static bool is_shift_of(const ir_expr *expr, const ir_expr *index)
{
    if (expr->op != IR_CLAMP || expr->args[1] != index->extent)
        return expr == index;
    const ir_expr *moved = expr->args[0];
    return moved->op == IR_ADD && moved->args[0] == index && ks_ir_is_constant(moved->args[1]) &&
           ks_range_within(moved->args[1]->range, ks_type_range(IR_I16));
}

/* Succeeds if the expression reaches each of y and x through one shift only. */
static bool find_shifts(const ir_stage *stage, ir_expr *expr, ir_expr *at[], int *budget)
{
    if (--*budget < 0 || expr->op == IR_RESULT)
        return false;
    for (int axis = 0; axis < 2; axis++) {
        if (is_shift_of(expr, stage->index[IR_Y + axis])) {
            at[axis] = at[axis] ? at[axis] : expr;
            return at[axis] == expr;
        }
    }
    for (int i = 0; expr->free_count && i < expr->count; i++)
        if (!find_shifts(stage, expr->args[i], at, budget))
            return false;
    return expr->op != IR_VARIABLE;
}

ir_expr *ks_taps_move(ir_unit *unit, ir_expr *expr, ir_expr *const from[], ir_expr *const to[])
{
    ir_rewriter rewriter = {unit};
    for (int axis = 0; axis < 2; axis++)
        ks_ir_replace(&rewriter,
                      from[axis]->op == IR_CLAMP ? from[axis]->args[0]->args[0] : from[axis],
                      to[axis]);
    for (int axis = 0; axis < 2; axis++)
        ks_ir_replace(&rewriter, from[axis], to[axis]);
    return ks_ir_rewrite(&rewriter, expr);
}

static ir_expr *scaled(ir_unit *unit, ir_expr *expr, double weight)
{
    return ks_ir_binary(unit, IR_MULTIPLY, expr,
                        expr->kind == IR_EXACT ? ks_ir_integer(unit, (ir_integer)weight)
                                               : ks_ir_real(unit, expr->kind, weight));
}

ir_expr *ks_taps_combine(ir_unit *unit, ir_op op, ir_expr *const items[], int count)
{
    if (count <= 1)
        return count ? items[0] : NULL;
    ir_expr *first = ks_taps_combine(unit, op, items, count / 2);
    return ks_ir_binary(unit, op, first,
                        ks_taps_combine(unit, op, items + count / 2, count - count / 2));
}

ir_expr *ks_taps_regroup(ir_unit *unit, ir_op op, const ir_tap taps[], int count)
{
    ir_list sides[2] = {0};
    bool *taken = IR_NEW(unit, bool, count);
    for (int i = 0; i < count; i++) {
        ir_list alike = {0};
        for (int n = i; !taken[i] && n < count; n++)
            if (taps[n].weight == taps[i].weight)
                ks_list_add(unit, &alike, taps[n].expr);
        for (int n = i; alike.count && n < count; n++)
            taken[n] |= taps[n].weight == taps[i].weight;
        if (alike.count && taps[i].weight != 0)
            ks_list_add(unit, &sides[taps[i].weight < 0],
                        scaled(unit,
                               ks_taps_combine(unit, op, (ir_expr **)alike.items, alike.count),
                               fabs(taps[i].weight)));
    }
    ir_expr *added = ks_taps_combine(unit, op, (ir_expr **)sides[0].items, sides[0].count);
    ir_expr *subtracted = ks_taps_combine(unit, op, (ir_expr **)sides[1].items, sides[1].count);
    added = added ? added : ks_ir_identity(unit, IR_ADD, taps[0].expr);
    return subtracted ? ks_ir_binary(unit, IR_SUBTRACT, added, subtracted) : added;
}

void ks_taps_centre(ir_unit *unit, ir_stage *stage, const ir_list *taps)
{
    for (int i = 0; i < taps->count; i++) {
        ir_tap *one = taps->items[i];
        int budget = 256;
        one->at[0] = stage->rank == 1 ? stage->index[IR_Y] : NULL;
        if (one->expr->reads_data && find_shifts(stage, one->expr, one->at, &budget) &&
            one->at[0] && one->at[1])
            one->centred = ks_taps_move(unit, one->expr, one->at, stage->index + IR_Y);
    }
}
