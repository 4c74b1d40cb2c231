/* Blocks, declarations and conditions. Both branches of a condition run, and each variable then
 * selects between its two values. */
#include "lang/pixel/pixel.h"

static const value **snapshot(frame *f)
{
    const value **values = IR_NEW(f->unit, const value *, MOST_VARIABLES);
    for (int i = 0; i < f->variables.count; i++)
        values[i] = ((const variable *)f->variables.items[i])->value;
    return values;
}

static bool can_merge(const value *any)
{
    return any && (any->kind == NUMBERS || any->kind == PIXEL);
}

static void merge(frame *f, ir_expr *condition, const value *const first[],
                  const value *const before[])
{
    for (int i = 0; i < f->variables.count; i++) {
        variable *changed = f->variables.items[i];
        if (changed->value == first[i])
            continue;
        if (can_merge(first[i]) && can_merge(changed->value))
            changed->value = ks_pixel_choose(f, condition, first[i], changed->value);
        else if (!before[i])
            changed->value = NULL;
        else
            ks_unit_error(f->unit,
                          "only numbers can be replaced under a condition, and '%s' is not",
                          changed->name);
    }
}

static void branch(frame *f, const syntax *node)
{
    ir_unit *unit = f->unit;
    ir_expr *condition =
        ks_number_truth(unit, ks_pixel_number(f, ks_pixel_evaluate(f, ks_child(node, 0))));
    if (!f->loops && !f->outer_loops && !condition->reads_data)
        ks_lower_fix_parameters(f->lowering, condition); /* it may choose between whole pipes */
    if (ks_ir_is_constant(condition)) {
        ks_pixel_execute(f, ks_child(node, ks_ir_is(condition, 0) ? 2 : 1));
        return;
    }
    ir_expr *outside = f->guard;
    const value **before = snapshot(f);
    f->conditions++;
    f->guard = ks_ir_binary(unit, IR_AND, outside, condition);
    ks_pixel_execute(f, ks_child(node, 1));
    const value **first = snapshot(f);
    for (int i = 0; i < f->variables.count; i++)
        ((variable *)f->variables.items[i])->value = before[i];
    f->guard = ks_ir_binary(unit, IR_AND, outside, ks_ir_with(unit, IR_EQUAL, condition, 0));
    ks_pixel_execute(f, ks_child(node, 2));
    f->guard = outside;
    f->conditions--;
    unit->position = node->position;
    merge(f, condition, first, before);
    ks_pixel_commit(f);
}

static void declare(frame *f, const syntax *node)
{
    const value *initial = node->items.count > 2 ? ks_pixel_evaluate(f, ks_child(node, 2)) : NULL;
    f->unit->position = node->position;
    initial = initial ? ks_pixel_conform(f, node, initial) : ks_pixel_blank(f, node, false);
    ks_pixel_define(f, node->text, initial)->declaration = node;
}

void ks_pixel_execute(frame *f, const syntax *node)
{
    ks_lower_enter(f->lowering, node->position);
    switch (node->kind) {
    case SYNTAX_DECLARATION:
        declare(f, node);
        break;
    case SYNTAX_ASSIGN:
        ks_pixel_assign(f, node);
        break;
    case SYNTAX_IF:
        branch(f, node);
        break;
    case SYNTAX_LOOP:
        ks_pixel_loop(f, node);
        break;
    case SYNTAX_PIPE:
        ks_pixel_pipe(f, node);
        break;
    default:
        for (int i = 0; i < node->items.count; i++)
            ks_pixel_execute(f, ks_child(node, i));
    }
    f->lowering->depth--;
}
