/* Makes nodes, each only once. */
#include "lang/ir/ir.h"

#include <string.h>

enum {
    TABLE_SIZE = 1 << 14
};

static size_t hash_of(const ir_expr *expr)
{
    uint64_t hash =
        expr->op + 64 * (uint64_t)expr->slot + (expr->stage ? expr->stage->id << 16 : 0);
    hash += (uint64_t)expr->value.integer + ((uint64_t)expr->value.integer >> 32);
    for (int i = 0; i < expr->count; i++)
        hash = hash * 1000003 + (uint64_t)expr->args[i]->id;
    return (size_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 40) % TABLE_SIZE;
}

static bool same(const ir_expr *a, const ir_expr *b)
{
    bool equal = a->op == b->op && a->kind == b->kind && a->value.integer == b->value.integer &&
                 a->stage == b->stage && a->slot == b->slot && a->count == b->count &&
                 a->range.low == b->range.low && a->range.high == b->range.high;
    for (int i = 0; equal && i < a->count; i++)
        equal = a->args[i] == b->args[i];
    return equal;
}

static bool binds(const ir_expr *expr, const ir_expr *variable)
{
    if (expr->op != IR_FOLD)
        return false;
    const ir_loop loop = ks_ir_loop_of(expr);
    for (int i = 0; i < loop.size; i++)
        if (loop.totals[i] == variable)
            return true;
    return variable == loop.index;
}

static void add_free_variables(ir_unit *unit, ir_expr *expr, const ir_expr *operand)
{
    if (!operand->free_count || operand->free == expr->free)
        return;
    if (!expr->free_count && expr->op != IR_FOLD) {
        expr->free = operand->free;
        expr->free_count = operand->free_count;
        return;
    }
    ir_expr **merged = IR_NEW(unit, ir_expr *, expr->free_count + operand->free_count);
    int count = 0;
    int own = 0;
    for (int i = 0; i < operand->free_count; i++) {
        ir_expr *variable = operand->free[i];
        while (own < expr->free_count && expr->free[own]->id <= variable->id)
            merged[count++] = expr->free[own++];
        if ((!count || merged[count - 1] != variable) && !binds(expr, variable))
            merged[count++] = variable;
    }
    while (own < expr->free_count)
        merged[count++] = expr->free[own++];
    expr->free = merged;
    expr->free_count = count;
}

static ir_expr *create(ir_unit *unit, const ir_expr *shape)
{
    ir_expr *expr = IR_NEW(unit, ir_expr, 1);
    *expr = (ir_expr){shape->op,    shape->kind, shape->range, shape->value,
                      shape->stage, shape->slot, shape->count};
    expr->args = IR_NEW(unit, ir_expr *, shape->count);
    expr->id = ++unit->node_count;
    expr->position = unit->position;
    expr->reads_data = shape->op == IR_FOLD || (shape->stage && shape->stage->kind != IR_TABLE);
    for (int i = 0; i < shape->count; i++) {
        const ir_expr *operand = expr->args[i] = shape->args[i];
        expr->depth = ks_max(expr->depth, operand->depth + 1);
        expr->reads_data |= operand->reads_data;
    }
    for (int i = 0; i < shape->count; i++)
        add_free_variables(unit, expr, expr->args[i]);
    if (expr->depth > IR_MAX_DEPTH)
        ks_unit_error(unit, "a value needs a chain of over %d operations", IR_MAX_DEPTH);
    return expr;
}

ir_expr *ks_ir_intern(ir_unit *unit, const ir_expr *shape)
{
    ks_unit_step(unit);
    if (!unit->nodes)
        unit->nodes = IR_NEW(unit, ir_expr *, TABLE_SIZE);
    ir_expr **chain = &unit->nodes[hash_of(shape)];
    for (ir_expr *known = *chain; known; known = known->next_in_table)
        if (same(known, shape))
            return known;
    ir_expr *expr = create(unit, shape);
    expr->next_in_table = *chain;
    return *chain = expr;
}

ir_expr *ks_ir_integer(ir_unit *unit, ir_integer value)
{
    return ks_ir_intern(unit, &(ir_expr){IR_CONSTANT, IR_EXACT, {value, value}, {value}});
}

ir_expr *ks_ir_real(ir_unit *unit, ir_kind kind, double value)
{
    ir_expr shape = {IR_CONSTANT, kind, IR_ANY_RANGE};
    const double rounded = kind == IR_SINGLE ? (float)value : value;
    memcpy(&shape.value, &rounded, sizeof rounded); /* the rest stays zero, for same() */
    return ks_ir_intern(unit, &shape);
}

ir_expr *ks_ir_constant(ir_unit *unit, ir_kind kind, ir_scalar value)
{
    return kind == IR_EXACT ? ks_ir_integer(unit, value.integer)
                            : ks_ir_real(unit, kind, value.real);
}

ir_expr *ks_ir_variable(ir_unit *unit, ir_kind kind, ir_range range)
{
    ir_expr *variable = create(unit, &(ir_expr){IR_VARIABLE, kind, range});
    variable->free = IR_NEW(unit, ir_expr *, 1);
    variable->free[variable->free_count++] = variable;
    variable->reads_data = true;
    return variable;
}

ir_expr *ks_ir_index(ir_unit *unit, ir_expr *extent)
{
    const ir_integer last = extent->range.high > 0 ? extent->range.high - 1 : 0;
    ir_expr *index = ks_ir_variable(unit, IR_EXACT, (ir_range){0, last});
    index->extent = extent;
    index->reads_data = false;
    return index;
}

ir_expr *ks_ir_parameter(ir_unit *unit, int slot, ir_kind kind, ir_range range)
{
    return ks_ir_intern(unit, &(ir_expr){IR_PARAMETER, kind, range, .slot = slot});
}

bool ks_ir_uses(const ir_expr *expr, const ir_expr *variable)
{
    for (int i = 0; i < expr->free_count; i++)
        if (expr->free[i] == variable)
            return true;
    return false;
}
