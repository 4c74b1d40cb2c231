/* The rules that front ends and rewrites must keep, and that the emitters rely on. Each check
 * describes what is wrong, or returns NULL. */
#include "lang/ir/ir.h"

static const char *check_operands(const ir_expr *node)
{
    const ir_op_traits *traits = &ks_ops[node->op];
    if (traits->operands != IR_VARIADIC && node->count != traits->operands)
        return "has the wrong number of operands";
    for (int i = 0; i < node->count; i++) {
        const ir_expr *operand = node->args[i];
        if ((operand->op == IR_FOLD) != (node->op == IR_RESULT))
            return "breaks the rule that results, and only they, read folds";
        if (traits->domain != IR_ON_ANY &&
            (operand->kind == IR_EXACT) != (traits->domain == IR_ON_INTEGERS))
            return "is not defined for operands of this kind";
    }
    return NULL;
}

static const char *check_arithmetic(const ir_expr *node)
{
    const ir_op_traits *traits = &ks_ops[node->op];
    ir_expr *const *args = node->args;
    if (node->op == IR_SELECT && args[0]->kind != IR_EXACT)
        return "has a real condition";
    for (int i = node->op == IR_SELECT; node->op != IR_CONVERT && i < node->count; i++)
        if (args[i]->kind != (traits->compares ? args[0]->kind : node->kind))
            return "mixes kinds";
    if (node->kind == IR_EXACT && !ks_range_within(ks_range_of(node), node->range))
        return "claims a narrower range than its operands prove";
    return NULL;
}

static const char *check_load(const ir_expr *load)
{
    const ir_stage *source = load->stage;
    if (!source)
        return "reads no stage";
    if (load->slot < 0 || load->slot >= source->slots)
        return "reads a slot that its stage lacks";
    if (load->op == IR_LOAD && load->kind != source->held[load->slot]->kind)
        return "is of another kind than its stage holds";
    /* Ranges do not see conditions, so only an index that can never be inside is provably wrong. */
    for (int axis = 0; axis < load->count; axis++) {
        const ir_range at = load->args[axis]->range;
        if (at.high < 0 || (at.low > 0 && at.low >= source->extent[axis]->range.high))
            return "lies outside its stage";
    }
    return NULL;
}

static bool uses_own_variables(const ir_expr *expr, const ir_loop *loop)
{
    bool uses = ks_ir_uses(expr, loop->index);
    for (int i = 0; i < loop->size; i++)
        uses |= ks_ir_uses(expr, loop->totals[i]);
    return uses;
}

static const char *check_fold(const ir_expr *fold)
{
    const ir_loop loop = ks_ir_loop_of(fold);
    if (loop.index->op != IR_VARIABLE || !loop.index->extent)
        return "has no index";
    bool escapes = uses_own_variables(loop.count, &loop) || uses_own_variables(loop.guard, &loop);
    for (int i = 0; i < loop.size; i++) {
        const ir_expr *total = loop.totals[i];
        if (total->op != IR_VARIABLE)
            return "has a total that is not a variable";
        if (loop.starts[i]->kind != total->kind || loop.nexts[i]->kind != total->kind)
            return "changes the kind of a total";
        escapes |= uses_own_variables(loop.starts[i], &loop);
    }
    return escapes ? "uses its own variables before its first step" : NULL;
}

static const char *check_result(const ir_expr *result)
{
    const ir_loop loop = ks_ir_loop_of(result->args[0]);
    if (result->slot < 0 || result->slot >= loop.size)
        return "names a total that its fold lacks";
    return result->kind == loop.totals[result->slot]->kind ? NULL : "is not of its total's kind";
}

static const char *check_node(const ir_expr *node)
{
    const char *fault = check_operands(node);
    if (fault)
        return fault;
    if (node->range.low > node->range.high)
        return "has an empty range";
    switch (node->op) {
    case IR_LOAD:
    case IR_ROW:
        return check_load(node);
    case IR_FOLD:
        return check_fold(node);
    case IR_RESULT:
        return check_result(node);
    default:
        return ks_ops[node->op].is_arithmetic ? check_arithmetic(node) : NULL;
    }
}

static bool binds(const ir_stage *stage, const ir_expr *variable)
{
    bool bound = false;
    for (int axis = 0; axis < IR_AXES; axis++)
        bound |= stage->index[axis] == variable;
    for (int i = 0; i < stage->loop_count; i++)
        bound |= stage->loops[i] == variable;
    for (int slot = 0; stage->kind == IR_SCAN && slot < stage->slots; slot++)
        bound |= stage->totals[slot] == variable;
    return bound;
}

static const char *check_stage(ir_unit *unit, const ir_stage *stage)
{
    for (int axis = 0; axis < IR_AXES; axis++) {
        const ir_expr *extent = stage->extent[axis];
        if (stage->index[axis]->extent != extent)
            return "an index does not run over the extent of its axis";
        if (extent->free_count || (axis < IR_AXES - stage->rank && !ks_ir_is(extent, 1)))
            return "an extent depends on a variable, or lies beyond the rank";
    }
    for (int slot = 0; ks_ir_is_computed(stage) && slot < stage->slots; slot++)
        if (stage->values[slot]->kind != stage->held[slot]->kind)
            return "a value is of another kind than the stage holds";
    const ir_list roots = ks_ir_roots(unit, stage);
    for (int i = 0; i < roots.count; i++) {
        const ir_expr *root = roots.items[i];
        for (int n = 0; n < root->free_count; n++)
            if (!binds(stage, root->free[n]))
                return "a value uses a variable that nothing binds";
    }
    return NULL;
}

/* `checked` maps a stage to itself when it is done, and to the map while it is being checked. */
const char *ks_ir_verify(ir_unit *unit, const ir_stage *stage, ir_map *checked)
{
    const char *fault = check_stage(unit, stage);
    if (fault)
        return ks_unit_format(unit, "in '%s', %s", stage->name, fault);
    ks_map_put(unit, checked, stage, checked);
    const ir_list nodes = ks_ir_body(unit, stage);
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        const void *state = node->stage ? ks_map_get(checked, node->stage) : NULL;
        fault = state == checked ? "closes a cycle of stages" : check_node(node);
        if (fault)
            return ks_unit_format(unit, "in '%s', a node '%s' %s", stage->name,
                                  ks_ops[node->op].name, fault);
        fault = node->stage && !state ? ks_ir_verify(unit, node->stage, checked) : NULL;
        if (fault)
            return fault;
    }
    ks_map_put(unit, checked, stage, (void *)stage);
    return NULL;
}
