/* Statements and calls. Both branches of an `if` run, and each variable then selects between its
 * two values. Every call is expanded in place. */
#include "lang/array/array.h"

static void assign_to(scope *s, const syntax *target, const term *value)
{
    if (target->kind == SYNTAX_CALL) {
        s->unit->position = target->position;
        const term *array = ks_array_variable(s, target->text);
        array = array && array->kind != TERM_EMPTY ? ks_term_plain(s, array) : NULL;
        const term **indices = ks_array_indices(s, array, target);
        value = ks_array_assigned(s, array, indices, target->items.count, value);
        value = ks_array_note_assignment(s, target->text, value);
    }
    ks_array_bind(s, target->text, ks_term_stored(s, target->text, value));
}

static void assign(scope *s, const syntax *node)
{
    const syntax *targets = ks_child(node, 0);
    const syntax *source = ks_child(node, 1);
    const int wanted = targets->items.count;
    if (wanted == 1) {
        assign_to(s, ks_child(targets, 0), ks_array_evaluate(s, source));
        return;
    }
    if (source->kind != SYNTAX_CALL || ks_array_variable(s, source->text))
        ks_unit_error(s->unit, "expected a function with %d outputs", wanted);
    const ir_list results = ks_array_call_named(s, source->text, ks_array_arguments(s, source),
                                                source->items.count, wanted);
    for (int i = 0; i < wanted; i++)
        assign_to(s, ks_child(targets, i), results.items[i]);
}

/* Runs a branch, and returns all the bindings that it ends with. */
static ir_list run_branch(scope *s, const syntax *block, ir_expr *condition)
{
    scope inside = *s;
    inside.bindings.capacity = inside.bindings.count; /* so that it grows into a copy */
    inside.guard = ks_ir_binary(s->unit, IR_AND, s->guard, condition);
    ks_array_execute(&inside, block);
    return inside.bindings;
}

static const term *merged(scope *s, const char *name, ir_expr *condition, const ir_list branches[])
{
    const term *both[2];
    for (int i = 0; i < 2; i++) {
        const binding *found = ks_array_binding(s, &branches[i], name);
        both[i] = found ? found->value : s->is_entry ? ks_array_input(s, name, NULL) : NULL;
        if (!both[i] || both[i]->kind != TERM_ARRAY || both[i]->levels || both[i]->mask)
            return NULL;
    }
    ir_number elements[2];
    term *result = ks_term_broadcast(s, both, 2, elements);
    const bool alike = both[0]->class == both[1]->class;
    result->class = ks_max(both[0]->class, both[1]->class);
    if (!alike && result->class >= CLASS_UINT8)
        result->class = s->is_plain ? CLASS_UNDECIDED : CLASS_DOUBLE;
    result->is_cast = alike && both[0]->is_cast && both[1]->is_cast;
    ks_class_compute_in(s, result->class);
    result->element = ks_number_select(s->unit, condition, elements[0], elements[1]);
    return result;
}

void ks_array_choose(scope *s, ir_expr *condition, const syntax *yes, const syntax *no)
{
    ir_unit *unit = s->unit;
    const int position = unit->position;
    if (ks_ir_is_constant(condition)) {
        ks_array_execute(s, ks_ir_is(condition, 0) ? no : yes);
        return;
    }
    if (s->sweep && condition->reads_data)
        ks_ir_store(unit, "condition", &condition, 1);
    const int outside = s->bindings.count;
    ir_list branches[2];
    branches[0] = run_branch(s, yes, condition);
    branches[1] = run_branch(s, no, ks_ir_with(unit, IR_EQUAL, condition, 0));
    unit->position = position;
    for (int side = 0; side < 2; side++) {
        for (int i = outside; i < branches[side].count; i++) {
            const char *name = ((const binding *)branches[side].items[i])->name;
            const ir_list done = {s->bindings.items + outside, s->bindings.count - outside};
            if (!ks_array_binding(s, &done, name))
                ks_array_bind(s, name, merged(s, name, condition, branches));
        }
    }
}

static void branch(scope *s, const syntax *node)
{
    const ir_number test = ks_term_number(s, ks_array_evaluate(s, ks_child(node, 0)));
    s->unit->position = node->position;
    ks_array_choose(s, ks_number_truth(s->unit, test), ks_child(node, 1), ks_child(node, 2));
}

void ks_array_execute(scope *s, const syntax *node)
{
    ks_lower_enter(s->lowering, node->position);
    if (node->kind == SYNTAX_ASSIGN)
        assign(s, node);
    else if (node->kind == SYNTAX_IF)
        branch(s, node);
    else if (node->kind == SYNTAX_LOOP)
        ks_array_loop(s, node);
    else if (node->kind == SYNTAX_CALL && ks_named(node, "Type"))
        ks_array_declare(s, node);
    else if (node->kind == SYNTAX_CALL)
        ks_array_evaluate(s, node);
    else if (node->kind == SYNTAX_NAME)
        ks_unit_error(s->unit, "'%s' cannot be used %s a loop", node->text,
                      ks_named(node, "return") ? "inside" : "outside");
    for (int i = 0; node->kind == SYNTAX_LIST && i < node->items.count; i++)
        ks_array_execute(s, ks_child(node, i));
    s->lowering->depth--;
}

ir_list ks_array_run_body(scope *s)
{
    const syntax *outputs = ks_child(s->function, 1);
    ks_array_execute(s, ks_child(s->function, 2));
    ir_list results = {0};
    for (int i = 0; i < s->results; i++) {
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

static void bind_arguments(scope *s, const term *const x[], int count)
{
    const syntax *inputs = ks_child(s->function, 0);
    const int last = inputs->items.count - 1;
    const bool takes_more = last >= 0 && ks_named(ks_child(inputs, last), "varargin");
    const int named = inputs->items.count - takes_more;
    if (count > named && !takes_more)
        ks_unit_error(s->unit, "expected %d argument(s) for %s, not %d", named, s->function->text,
                      count);
    for (int i = 0; i < named; i++)
        ks_array_bind(s, ks_child(inputs, i)->text, i < count ? x[i] : NULL)->is_omitted =
            i >= count;
    if (!takes_more)
        return;
    term *rest = ks_term_copy(s, &(term){TERM_CELL, .source = inputs});
    for (int i = named; i < count; i++)
        ks_list_add(s->unit, &rest->items, (void *)x[i]);
    ks_array_bind(s, "varargin", rest);
}

ir_list ks_array_call(scope *caller, const syntax *function, const term *const x[], int count,
                      int results)
{
    ir_unit *unit = caller->unit;
    const int position = unit->position;
    if (results > ks_child(function, 1)->items.count)
        ks_unit_error(unit, "expected a function with %d outputs", results);
    if (caller->calls == IR_MAX_NESTING)
        ks_unit_error(unit, "calls may nest at most %d deep", IR_MAX_NESTING);
    scope callee = {.lowering = caller->lowering,
                    .unit = unit,
                    .functions = caller->functions,
                    .function = function,
                    .is_plain = caller->is_plain,
                    .program = caller->program,
                    .arguments = count,
                    .results = results,
                    .calls = caller->calls + 1,
                    .guard = caller->guard,
                    .unrolled = caller->unrolled};
    bind_arguments(&callee, x, count);
    const ir_list given = ks_array_run_body(&callee);
    unit->position = position;
    return given;
}
