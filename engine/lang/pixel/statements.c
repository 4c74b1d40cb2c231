/* Blocks, declarations and conditions. Both branches of a condition run, and each variable then
 * selects between its two values. */
#include "lang/pixel/pixel.h"

static const value **snapshot(frame *f)
{
    const value **values = IR_NEW(f->unit, const value *, MAX_VARIABLES);
    for (int i = 0; i < f->variables.count; i++)
        values[i] = ((const variable *)f->variables.items[i])->value;
    return values;
}

static bool can_merge(const value *any)
{
    return any && (any->kind == NUMBERS || any->kind == PIXEL);
}

static void merge(frame *f, const value *condition, const value *const first[],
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

/* Outside loops a condition may choose between whole pipes, so its parameters are compiled in. */
static ir_expr *truth_of(frame *f, const value *condition)
{
    ir_expr *truth = ks_number_truth(f->unit, ks_pixel_number(f, condition));
    if (!f->loops && !f->outer_loops && !truth->reads_data)
        ks_lower_fix_parameters(f->lowering, truth);
    return truth;
}

static void execute_where(frame *f, const syntax *node, ir_expr *const truths[2], bool holds)
{
    ir_expr *const outside[] = {f->guards[0], f->guards[1]};
    for (int i = 0; i < 2; i++)
        f->guards[i] =
            ks_ir_binary(f->unit, IR_AND, outside[i],
                         holds ? truths[i] : ks_ir_with(f->unit, IR_EQUAL, truths[i], 0));
    f->conditions++;
    ks_pixel_execute(f, node);
    f->conditions--;
    memcpy(f->guards, outside, sizeof outside);
}

static void branch(frame *f, const syntax *node)
{
    const value *condition = ks_pixel_evaluate(f, ks_child(node, 0));
    ir_expr *const truths[] = {truth_of(f, condition),
                               truth_of(f, ks_pixel_untruncated(condition))};
    if (ks_ir_is_constant(truths[0]) && ks_ir_is_constant(truths[1])) {
        ks_pixel_execute(f, ks_child(node, ks_ir_is(truths[0], 0) ? 2 : 1));
        return;
    }
    const value **before = snapshot(f);
    execute_where(f, ks_child(node, 1), truths, true);
    const value **first = snapshot(f);
    for (int i = 0; i < f->variables.count; i++)
        ((variable *)f->variables.items[i])->value = before[i];
    execute_where(f, ks_child(node, 2), truths, false);
    f->unit->position = node->position;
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
