/* Statements and calls. Both branches of an `if` run, and each variable then selects between its
 * two values. A `for` loop and every call are expanded in place. */
#include "lang/array/array.h"

enum {
    LONGEST_LOOP = 1024
};

static void execute(scope *s, const syntax *node);

static void assign(scope *s, const syntax *node)
{
    const syntax *names = ks_child(node, 0);
    const syntax *source = ks_child(node, 1);
    if (names->items.count == 1) {
        const char *name = ks_child(names, 0)->text;
        ks_array_bind(s, name, ks_term_stored(s, name, ks_array_evaluate(s, source)));
        return;
    }
    const syntax *function =
        source->kind == SYNTAX_CALL ? ks_find_function(s->functions, source->text) : NULL;
    if (!function || ks_child(function, 1)->items.count < names->items.count)
        ks_unit_error(s->unit, "expected a function of this file with %d outputs",
                      names->items.count);
    const term **x = IR_NEW(s->unit, const term *, source->items.count);
    for (int i = 0; i < source->items.count; i++)
        x[i] = ks_array_evaluate(s, ks_child(source, i));
    const ir_list results = ks_array_call(s, function, x, source->items.count);
    for (int i = 0; i < names->items.count && i < results.count; i++)
        ks_array_bind(s, ks_child(names, i)->text, results.items[i]);
}

/* Runs a branch, and returns all the bindings that it ends with. */
static ir_list run_branch(scope *s, const syntax *block, ir_expr *condition)
{
    scope inside = *s;
    inside.bindings.capacity = inside.bindings.count; /* so that it grows into a copy */
    inside.guard = ks_ir_binary(s->unit, IR_AND, s->guard, condition);
    execute(&inside, block);
    return inside.bindings;
}

static const binding *latest(const ir_list *bindings, const char *name)
{
    for (int i = bindings->count - 1; i >= 0; i--)
        if (strcmp(((const binding *)bindings->items[i])->name, name) == 0)
            return bindings->items[i];
    return NULL;
}

static const term *merged(scope *s, const char *name, ir_expr *condition, const ir_list branches[])
{
    const term *both[2];
    for (int i = 0; i < 2; i++) {
        const binding *found = latest(&branches[i], name);
        both[i] = found ? found->value : s->is_entry ? ks_array_input(s, name, NULL) : NULL;
        if (!both[i] || both[i]->kind != TERM_ARRAY || both[i]->levels)
            return NULL;
    }
    ir_number elements[2];
    term *result = ks_term_broadcast(s, both, 2, elements);
    result->element = ks_number_select(s->unit, condition, elements[0], elements[1]);
    result->is_cast = both[0]->is_cast && both[1]->is_cast && both[0]->cast == both[1]->cast;
    result->cast = both[0]->cast;
    return result;
}

static void branch(scope *s, const syntax *node)
{
    ir_unit *unit = s->unit;
    ir_expr *condition =
        ks_number_truth(unit, ks_term_number(s, ks_array_evaluate(s, ks_child(node, 0))));
    if (ks_ir_is_constant(condition)) {
        execute(s, ks_child(node, ks_ir_is(condition, 0) ? 2 : 1));
        return;
    }
    const int outside = s->bindings.count;
    ir_list branches[2];
    branches[0] = run_branch(s, ks_child(node, 1), condition);
    branches[1] = run_branch(s, ks_child(node, 2), ks_ir_with(unit, IR_EQUAL, condition, 0));
    unit->position = node->position;
    for (int side = 0; side < 2; side++) {
        for (int i = outside; i < branches[side].count; i++) {
            const char *name = ((const binding *)branches[side].items[i])->name;
            const ir_list done = {s->bindings.items + outside, s->bindings.count - outside};
            if (!latest(&done, name))
                ks_array_bind(s, name, merged(s, name, condition, branches));
        }
    }
}

static void loop(scope *s, const syntax *node)
{
    const term *values = ks_array_evaluate(s, ks_child(node, 1));
    ir_number *numbers = IR_NEW(s->unit, ir_number, LONGEST_LOOP);
    const int count = ks_term_numbers(s, values, numbers, LONGEST_LOOP);
    for (int i = 0; i < count; i++) {
        ks_array_bind(s, ks_child(node, 0)->text, ks_term_scalar(s, numbers[i]));
        execute(s, ks_child(node, 2));
    }
}

static void execute(scope *s, const syntax *node)
{
    ks_lower_enter(s->lowering, node->position);
    if (node->kind == SYNTAX_ASSIGN)
        assign(s, node);
    else if (node->kind == SYNTAX_IF)
        branch(s, node);
    else if (node->kind == SYNTAX_LOOP)
        loop(s, node);
    else if (node->kind == SYNTAX_CALL)
        ks_array_declare(s, node);
    for (int i = 0; node->kind == SYNTAX_LIST && i < node->items.count; i++)
        execute(s, ks_child(node, i));
    s->lowering->depth--;
}

ir_list ks_array_run_body(scope *s)
{
    const syntax *outputs = ks_child(s->function, 1);
    execute(s, ks_child(s->function, 2));
    ir_list results = {0};
    for (int i = 0; i < outputs->items.count; i++) {
        const syntax *output = ks_child(outputs, i);
        s->unit->position = output->position;
        const term *result = ks_array_variable(s, output->text);
        if (!result)
            ks_unit_error(s->unit, "expected %s to give '%s' a value", s->function->text,
                          output->text);
        if (i < s->declared.count)
            result = ks_array_conform(s, s->declared.items[i], result);
        ks_list_add(s->unit, &results, (void *)result);
    }
    return results;
}

ir_list ks_array_call(scope *caller, const syntax *function, const term *const x[], int count)
{
    ir_unit *unit = caller->unit;
    const int position = unit->position;
    const syntax *inputs = ks_child(function, 0);
    if (count != inputs->items.count)
        ks_unit_error(unit, "expected %d argument(s) for %s, not %d", inputs->items.count,
                      function->text, count);
    if (caller->calls == IR_MAX_NESTING)
        ks_unit_error(unit, "calls may nest at most %d deep", IR_MAX_NESTING);
    scope callee = {caller->lowering,           unit,
                    caller->functions,          function,
                    .calls = caller->calls + 1, .guard = caller->guard};
    for (int i = 0; i < count; i++)
        ks_array_bind(&callee, ks_child(inputs, i)->text, x[i]);
    const ir_list results = ks_array_run_body(&callee);
    unit->position = position;
    return results;
}
