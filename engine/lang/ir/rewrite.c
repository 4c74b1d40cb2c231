/* Substitution, and walks over expressions. A rewritten fold gets new variables, so every
 * variable has one binder and nothing is ever captured. */
#include "lang/ir/ir.h"

void ks_ir_replace(ir_rewriter *rewriter, ir_expr *old, ir_expr *replacement)
{
    ks_map_put(rewriter->unit, &rewriter->done, old, replacement);
}

static bool is_affected(const ir_rewriter *rewriter, const ir_expr *expr)
{
    if (rewriter->before || rewriter->after || rewriter->loop)
        return true;
    for (int i = 0; i < expr->free_count; i++)
        if (ks_map_get(&rewriter->done, expr->free[i]))
            return true;
    return false;
}

ir_expr **ks_ir_rewrite_all(ir_rewriter *rewriter, ir_expr *const exprs[], int count)
{
    ir_expr **results = IR_NEW(rewriter->unit, ir_expr *, count);
    for (int i = 0; i < count; i++)
        results[i] = ks_ir_rewrite(rewriter, exprs[i]);
    return results;
}

/* The map holds a fold's results as an array. */
static ir_expr **rewrite_fold(ir_rewriter *rewriter, ir_expr *fold)
{
    ir_unit *unit = rewriter->unit;
    ir_expr **results = ks_map_get(&rewriter->done, fold);
    if (results)
        return results;
    const ir_loop old = ks_ir_loop_of(fold);
    ir_loop loop = {.size = old.size};
    loop.count = ks_ir_rewrite(rewriter, old.count);
    loop.guard = ks_ir_rewrite(rewriter, old.guard);
    loop.starts = ks_ir_rewrite_all(rewriter, old.starts, old.size);
    loop.index = ks_ir_index(unit, loop.count);
    ks_ir_replace(rewriter, old.index, loop.index);
    loop.totals = IR_NEW(unit, ir_expr *, old.size);
    for (int i = 0; i < old.size; i++) {
        loop.totals[i] = ks_ir_variable(unit, old.totals[i]->kind, old.totals[i]->range);
        ks_ir_replace(rewriter, old.totals[i], loop.totals[i]);
    }
    loop.nexts = ks_ir_rewrite_all(rewriter, old.nexts, old.size);
    unit->position = fold->position;
    results = rewriter->loop ? rewriter->loop(rewriter, &loop) : NULL;
    if (!results)
        results = ks_ir_fold(unit, loop);
    ks_map_put(unit, &rewriter->done, fold, results);
    return results;
}

static ir_expr *rebuild(ir_rewriter *rewriter, ir_expr *expr)
{
    if (expr->op == IR_RESULT)
        return rewrite_fold(rewriter, expr->args[0])[expr->slot];
    if (!expr->count)
        return expr;
    ir_expr **args = ks_ir_rewrite_all(rewriter, expr->args, expr->count);
    rewriter->unit->position = expr->position;
    return ks_ir_remake(rewriter->unit, expr, args);
}

ir_expr *ks_ir_rewrite(ir_rewriter *rewriter, ir_expr *expr)
{
    ir_expr *result = ks_map_get(&rewriter->done, expr);
    if (result || !is_affected(rewriter, expr))
        return result ? result : expr;
    const int position = rewriter->unit->position;
    result = rewriter->before ? rewriter->before(rewriter, expr) : NULL;
    if (!result) {
        result = rebuild(rewriter, expr);
        ir_expr *better = rewriter->after ? rewriter->after(rewriter, result) : NULL;
        result = better ? better : result;
    }
    rewriter->unit->position = position;
    ks_ir_replace(rewriter, expr, result);
    return result;
}

ir_expr *ks_ir_substitute(ir_unit *unit, ir_expr *expr, ir_expr *variable, ir_expr *replacement)
{
    ir_rewriter rewriter = {unit};
    ks_ir_replace(&rewriter, variable, replacement);
    return ks_ir_rewrite(&rewriter, expr);
}

static void collect(ir_unit *unit, ir_expr *expr, ir_map *seen, ir_list *nodes)
{
    if (ks_map_get(seen, expr))
        return;
    ks_map_put(unit, seen, expr, expr);
    for (int i = 0; i < expr->count; i++)
        collect(unit, expr->args[i], seen, nodes);
    ks_list_add(unit, nodes, expr);
}

ir_list ks_ir_nodes(ir_unit *unit, ir_expr *const roots[], int count)
{
    ir_map seen = {0};
    ir_list nodes = {0};
    for (int i = 0; i < count; i++)
        collect(unit, roots[i], &seen, &nodes);
    return nodes;
}

bool ks_ir_slope(const ir_expr *expr, const ir_expr *variable, ir_integer *slope)
{
    enum {
        DEEPEST = 12 /* shared operands would make a deeper search exponential */
    };
    *slope = expr == variable;
    if (expr == variable || !ks_ir_uses(expr, variable))
        return true;
    ir_integer a;
    ir_integer b;
    if (expr->count != 2 || expr->depth > DEEPEST || !ks_ir_slope(expr->args[0], variable, &a) ||
        !ks_ir_slope(expr->args[1], variable, &b))
        return false;
    if (expr->op == IR_MULTIPLY && ks_ir_is_constant(expr->args[1]))
        return !__builtin_mul_overflow(a, expr->args[1]->value.integer, slope) &&
               ks_range_within((ir_range){*slope, *slope}, ks_type_range(IR_I32));
    *slope = expr->op == IR_ADD ? a + b : a - b;
    return expr->op == IR_ADD || expr->op == IR_SUBTRACT;
}
