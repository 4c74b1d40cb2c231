/* Builds arithmetic nodes in their simplest form. No rule changes a value. Each rule function
 * returns NULL where it has nothing to offer. */
#include "lang/ir/ir.h"

static bool commutes(const ir_expr *expr)
{
    const ir_op op = expr->op;
    if (op == IR_MIN || op == IR_MAX)
        return expr->kind == IR_EXACT; /* of reals, the order decides what becomes of a NaN */
    return ks_ops[op].commutes;
}

static bool has_constant(const ir_expr *expr, ir_op op)
{
    return expr->op == op && ks_ir_is_constant(expr->args[1]);
}

/* Index arithmetic keeps its constant outermost, where a shifted load shows it. */
static ir_expr *simplify_sum(ir_unit *unit, ir_op op, ir_expr *a, ir_expr *b)
{
    if (op == IR_SUBTRACT && a == b)
        return ks_ir_integer(unit, 0);
    if (op == IR_SUBTRACT && ks_ir_is_constant(b))
        return ks_ir_with(unit, IR_ADD, a, -b->value.integer);
    if (op == IR_SUBTRACT && a->op == IR_ADD && (a->args[0] == b || a->args[1] == b))
        return a->args[a->args[0] == b];
    if (has_constant(a, IR_ADD) && ks_ir_is_constant(b))
        return ks_ir_binary(unit, IR_ADD, a->args[0], ks_ir_binary(unit, IR_ADD, a->args[1], b));
    if (a->reads_data || b->reads_data)
        return NULL;
    if (has_constant(a, IR_ADD))
        return ks_ir_binary(unit, IR_ADD, ks_ir_binary(unit, op, a->args[0], b), a->args[1]);
    if (has_constant(b, IR_ADD))
        return ks_ir_binary(unit, op, ks_ir_binary(unit, op, a, b->args[0]), b->args[1]);
    return NULL;
}

static ir_expr *simplify_exact(ir_unit *unit, ir_op op, ir_expr *a, ir_expr *b)
{
    switch (op) {
    case IR_ADD:
    case IR_SUBTRACT:
        return simplify_sum(unit, op, a, b);
    case IR_MULTIPLY:
        if (has_constant(a, IR_MULTIPLY) && ks_ir_is_constant(b))
            return ks_ir_binary(unit, op, a->args[0], ks_ir_binary(unit, op, a->args[1], b));
        return ks_ir_is(b, 0) ? b : NULL;
    case IR_MIN:
        return a == b || a->range.high <= b->range.low ? a
               : b->range.high <= a->range.low         ? b
                                                       : NULL;
    case IR_MAX:
        return a == b || a->range.low >= b->range.high ? a
               : b->range.low >= a->range.high         ? b
                                                       : NULL;
    case IR_AND:
        return a == b || (ks_ir_is_truth(a) && ks_ir_is(b, 1)) ? a : NULL;
    case IR_OR:
        return a == b || ks_ir_is(b, 0) ? a : ks_ir_is_truth(a) && ks_ir_is(b, 1) ? b : NULL;
    case IR_LESS:
    case IR_AT_MOST:
        return a == b ? ks_ir_integer(unit, op == IR_AT_MOST) : NULL;
    case IR_EQUAL:
        if (a->op == IR_EQUAL && ks_ir_is(b, 0) && ks_ir_is(a->args[1], 0) &&
            ks_ir_is_truth(a->args[0]))
            return a->args[0];
        return a == b ? ks_ir_integer(unit, 1) : NULL;
    case IR_CLAMP:
        if (a->extent == b || (a->op == IR_CLAMP && a->args[1] == b))
            return a;
        return a->range.low >= 0 && a->range.high < b->range.low ? a : NULL;
    case IR_ABS:
        if (a->range.low < 0 && a->op == IR_SUBTRACT)
            return ks_ir_binary(unit, IR_DISTANCE, a->args[0], a->args[1]);
        return a->range.low >= 0 ? a : NULL;
    default:
        return NULL;
    }
}

static ir_expr *simplify_select(ir_unit *unit, ir_expr *condition, ir_expr *a, ir_expr *b)
{
    if (ks_ir_is_constant(condition) || a == b)
        return ks_ir_is(condition, 0) ? b : a;
    if (condition->op == IR_EQUAL && ks_ir_is(condition->args[1], 0) &&
        ks_ir_is_truth(condition->args[0]))
        return ks_ir_select(unit, condition->args[0], b, a);
    if (a->op == IR_SELECT && a->args[0] == condition)
        return ks_ir_select(unit, condition, a->args[1], b);
    if (b->op == IR_SELECT && b->args[0] == condition)
        return ks_ir_select(unit, condition, a, b->args[2]);
    if (condition->op == IR_LESS || (condition->op == IR_AT_MOST && a->kind == IR_EXACT)) {
        if (condition->args[0] == a && condition->args[1] == b)
            return ks_ir_binary(unit, IR_MIN, a, b);
        if (condition->args[0] == b && condition->args[1] == a)
            return ks_ir_binary(unit, IR_MAX, a, b);
    }
    return NULL;
}

static ir_expr *simplify(ir_unit *unit, const ir_expr *expr)
{
    ir_expr *a = expr->args[0];
    ir_expr *b = expr->args[expr->count - 1];
    if (expr->op == IR_SELECT)
        return simplify_select(unit, a, expr->args[1], b);
    if (expr->op == IR_CONVERT)
        return NULL;
    if ((expr->op == IR_ADD || expr->op == IR_SUBTRACT) && ks_ir_is(b, 0))
        return a;
    if ((expr->op == IR_MULTIPLY || expr->op == IR_DIVIDE) && ks_ir_is(b, 1))
        return a;
    return a->kind == IR_EXACT ? simplify_exact(unit, expr->op, a, b) : NULL;
}

static ir_expr *make(ir_unit *unit, ir_expr expr)
{
    ir_expr **args = expr.args;
    if (commutes(&expr) && !ks_ir_is_constant(args[1]) &&
        (ks_ir_is_constant(args[0]) || args[0]->id > args[1]->id)) {
        ir_expr *first = args[0];
        args[0] = args[1];
        args[1] = first;
    }
    if (expr.op == IR_CONVERT && args[0]->kind == expr.kind)
        return args[0];
    expr.range = ks_range_of(&expr);
    const bool overflows = expr.kind == IR_EXACT && !ks_range_is_bounded(expr.range);
    if (!overflows && expr.range.low == expr.range.high)
        return ks_ir_integer(unit, expr.range.low);

    ir_scalar operands[3] = {0};
    bool constant = true;
    for (int i = 0; i < expr.count; i++) {
        constant &= ks_ir_is_constant(args[i]);
        operands[i] = args[i]->value;
    }
    if (constant && overflows)
        return ks_ir_intern(unit, &expr);
    if (constant)
        return ks_ir_constant(unit, expr.kind, ks_ir_apply(&expr, operands));
    ir_expr *simpler = simplify(unit, &expr);
    return simpler ? simpler : ks_ir_intern(unit, &expr);
}

ir_expr *ks_ir_unary(ir_unit *unit, ir_op op, ir_expr *a)
{
    return make(unit, (ir_expr){op, a->kind, .count = 1, .args = &a});
}

ir_expr *ks_ir_binary(ir_unit *unit, ir_op op, ir_expr *a, ir_expr *b)
{
    const ir_kind kind = ks_ops[op].compares ? IR_EXACT : a->kind;
    return make(unit, (ir_expr){op, kind, .count = 2, .args = (ir_expr *[]){a, b}});
}

ir_expr *ks_ir_with(ir_unit *unit, ir_op op, ir_expr *a, ir_integer b)
{
    return ks_ir_binary(unit, op, a,
                        a->kind == IR_EXACT ? ks_ir_integer(unit, b)
                                            : ks_ir_real(unit, a->kind, (double)b));
}

ir_expr *ks_ir_select(ir_unit *unit, ir_expr *condition, ir_expr *a, ir_expr *b)
{
    ir_expr *args[] = {condition, a, b};
    return make(unit, (ir_expr){IR_SELECT, a->kind, .count = 3, .args = args});
}

ir_expr *ks_ir_convert(ir_unit *unit, ir_expr *a, ir_kind kind, ir_range range)
{
    return make(unit, (ir_expr){IR_CONVERT, kind, range, .count = 1, .args = &a});
}

ir_expr *ks_ir_load(ir_unit *unit, ir_stage *stage, int slot, ir_expr *const at[IR_AXES])
{
    const ir_expr *held = stage->held[slot];
    if (stage->kind == IR_TABLE && ks_ir_is_constant(at[IR_X]))
        return stage->table[ks_clamp((int)at[IR_X]->value.integer, 0,
                                     (int)stage->extent[IR_X]->value.integer - 1)];
    if (ks_ir_is_constant(held))
        return stage->held[slot];
    ir_expr *args[IR_AXES];
    for (int axis = 0; axis < IR_AXES; axis++)
        args[axis] = ks_ir_is(stage->extent[axis], 1) ? ks_ir_integer(unit, 0) : at[axis];
    return ks_ir_intern(unit, &(ir_expr){IR_LOAD, held->kind, held->range, .stage = stage,
                                         .slot = slot, .count = IR_AXES, .args = args});
}

ir_expr *ks_ir_row(ir_unit *unit, ir_stage *stage, int slot, ir_expr *at[])
{
    return ks_ir_intern(unit,
                        &(ir_expr){IR_ROW, .stage = stage, .slot = slot, .count = 2, .args = at});
}

ir_expr *ks_ir_remake(ir_unit *unit, const ir_expr *like, ir_expr *args[])
{
    if (like->op == IR_LOAD)
        return ks_ir_load(unit, like->stage, like->slot, args);
    const ir_expr expr = {
        like->op,           like->kind,           like->range, .stage = like->stage,
        .slot = like->slot, .count = like->count, .args = args};
    return ks_ops[like->op].is_cpu_only ? ks_ir_intern(unit, &expr) : make(unit, expr);
}
