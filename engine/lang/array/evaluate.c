/* Expressions. */
#include "lang/array/array.h"

binding *ks_array_bind(scope *s, const char *name, const term *value)
{
    binding *added = IR_NEW(s->unit, binding, 1);
    *added = (binding){name, value};
    ks_list_add(s->unit, &s->bindings, added);
    return added;
}

const binding *ks_array_binding(scope *s, const ir_list *bindings, const char *name)
{
    for (int i = bindings->count - 1; i >= 0; i--) {
        const binding *candidate = bindings->items[i];
        ks_unit_step(s->unit);
        if (strcmp(candidate->name, name) == 0)
            return candidate;
    }
    return NULL;
}

const term *ks_array_variable(scope *s, const char *name)
{
    const binding *found = ks_array_binding(s, &s->bindings, name);
    if (!found)
        return s->is_entry ? ks_array_input(s, name, NULL) : NULL;
    if (found->is_carried)
        ks_unit_error(s->unit,
                      "the iterations of a long loop must be independent, but '%s' carries a "
                      "value from one to the next",
                      name);
    if (found->is_omitted)
        ks_unit_error(s->unit, "expected more arguments for %s: '%s' has no value",
                      s->function->text, name);
    if (!found->value)
        ks_unit_error(s->unit, "'%s' may have no value here", name);
    return found->value;
}

const term *ks_array_apply(scope *s, const term *function, const term *const x[], int count)
{
    if (function->kind != TERM_FUNCTION)
        ks_unit_error(s->unit, "expected a function, such as @name");
    scope inside = *s;
    inside.functions = function->functions;
    if (function->source->text)
        return ks_array_call_named(&inside, function->source->text, x, count, 1).items[0];
    const syntax *names = ks_child(function->source, 0);
    if (names->items.count != count)
        ks_unit_error(s->unit, "expected %d argument(s) for this function, not %d",
                      names->items.count, count);
    const int position = s->unit->position;
    inside.bindings = function->items;
    inside.bindings.capacity = inside.bindings.count; /* so that it grows into a copy */
    inside.is_entry = function->sees_inputs;
    for (int i = 0; i < count; i++)
        ks_array_bind(&inside, ks_child(names, i)->text, x[i]);
    const term *result = ks_array_evaluate(&inside, ks_child(function->source, 1));
    s->unit->position = position;
    return result;
}

const term **ks_array_arguments(scope *s, const syntax *call)
{
    /* The size of an array is no use of its elements. */
    const bool measures =
        call->kind == SYNTAX_CALL && ks_word_in(call->text, "size numel length ndims class");
    const term **x = IR_NEW(s->unit, const term *, call->items.count + 1);
    for (int i = 0; i < call->items.count; i++) {
        const syntax *argument = ks_child(call, i);
        if (measures && i == 0 && argument->kind == SYNTAX_NAME)
            x[i] = ks_array_variable(s, argument->text);
        x[i] = x[i] ? x[i] : ks_array_evaluate(s, argument);
    }
    s->unit->position = call->position;
    return x;
}

const term **ks_array_indices(scope *s, const term *array, const syntax *node)
{
    const int count = node->items.count;
    ir_expr *outside = s->end;
    const term **x = IR_NEW(s->unit, const term *, count + 1);
    const term *shaped =
        array && count > 1 && count <= IR_AXES ? ks_term_with_rank(s, array, count) : NULL;
    for (int i = 0; i < count; i++) {
        s->end = shaped  ? ks_term_extent(shaped, i)
                 : array ? ks_term_count(s, array)
                         : ks_ir_integer(s->unit, 0);
        x[i] = ks_array_evaluate(s, ks_child(node, i));
    }
    s->end = outside;
    s->unit->position = node->position;
    ks_array_note_use(s, node->text, x, count);
    return x;
}

static const term *named(scope *s, const syntax *node)
{
    const int count = node->items.count;
    if (s->end && ks_named(node, "end"))
        return ks_term_scalar(s, ks_number(s->end));
    const term *variable = ks_array_variable(s, node->text);
    if (!variable)
        return ks_array_call_named(s, node->text, ks_array_arguments(s, node), count, 1).items[0];
    if (node->kind == SYNTAX_CALL && variable->kind == TERM_FUNCTION)
        return ks_array_apply(s, variable, ks_array_arguments(s, node), count);
    if (count) {
        const term *shape = ks_term_plain(s, ks_term_unmasked(s, variable));
        const term **indices = ks_array_indices(s, shape, node);
        return ks_array_index(s, variable, indices, count);
    }
    ks_array_note_use(s, node->text, NULL, 0);
    return variable;
}

/* a && b, or a || b. Where a constant `a` decides, `b` need not make sense. */
static const term *short_circuit(scope *s, const syntax *node)
{
    const term *x[] = {ks_array_evaluate(s, ks_child(node, 0)), NULL};
    const bool decides = x[0]->kind == TERM_ARRAY && x[0]->rank == 0 &&
                         ks_ir_is(ks_number_truth(s->unit, x[0]->element), ks_named(node, "||"));
    x[1] = decides ? x[0] : ks_array_evaluate(s, ks_child(node, 1));
    s->unit->position = node->position;
    return ks_array_operator(s, node->text, x, 2);
}

static const term *operation(scope *s, const syntax *node)
{
    const syntax *left = ks_child(node, 0);
    if (ks_word_in(node->text, "&& ||"))
        return short_circuit(s, node);
    if (!ks_named(node, ":"))
        return ks_array_operator(s, node->text, ks_array_arguments(s, node), node->items.count);
    if (left->kind != SYNTAX_OPERATOR || !ks_named(left, ":"))
        return ks_array_range(s, ks_array_arguments(s, node), 2);
    const term **x = ks_array_arguments(s, left);
    x[2] = ks_array_evaluate(s, ks_child(node, 1));
    return ks_array_range(s, x, 3);
}

static const term *matrix(scope *s, const syntax *node)
{
    const int count = node->items.count;
    const term **rows = IR_NEW(s->unit, const term *, count + 1);
    for (int i = 0; i < count; i++) {
        const syntax *row = ks_child(node, i);
        rows[i] = ks_array_join(s, ks_array_arguments(s, row), row->items.count, 1);
    }
    s->unit->position = node->position;
    return ks_array_join(s, rows, count, 0);
}

static const term *literal(scope *s, const syntax *node)
{
    if (node->kind == SYNTAX_NUMBER) {
        ir_number number = ks_syntax_number(s->unit, node);
        number.fractional = !ks_number_is_exact(number) || number.denominator > 1;
        return ks_term_scalar(s, number);
    }
    term *result = ks_term_copy(s, &(term){TERM_TEXT, .source = node});
    if (node->kind == SYNTAX_LIST) {
        result->kind = TERM_CELL;
        result->items = (ir_list){(void **)ks_array_arguments(s, node), node->items.count};
    } else if (node->kind == SYNTAX_HANDLE) {
        result->kind = TERM_FUNCTION;
        result->sees_inputs = s->is_entry;
        result->functions = s->functions;
        for (int i = 0; !node->text && i < s->bindings.count; i++)
            ks_list_add(s->unit, &result->items, s->bindings.items[i]);
    }
    return result;
}

const term *ks_array_evaluate(scope *s, const syntax *node)
{
    ks_lower_enter(s->lowering, node->position);
    const term *result = node->kind == SYNTAX_NAME || node->kind == SYNTAX_CALL ? named(s, node)
                         : node->kind == SYNTAX_OPERATOR                        ? operation(s, node)
                         : node->kind == SYNTAX_MATRIX                          ? matrix(s, node)
                                                                                : literal(s, node);
    s->lowering->depth--;
    return result;
}
