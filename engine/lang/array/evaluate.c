/* Expressions. */
#include "lang/array/array.h"

void ks_array_bind(scope *s, const char *name, const term *value)
{
    binding *added = IR_NEW(s->unit, binding, 1);
    *added = (binding){name, value};
    ks_list_add(s->unit, &s->bindings, added);
}

const term *ks_array_variable(scope *s, const char *name)
{
    for (int i = s->bindings.count - 1; i >= 0; i--) {
        const binding *candidate = s->bindings.items[i];
        ks_unit_step(s->unit);
        if (strcmp(candidate->name, name) != 0)
            continue;
        if (!candidate->value)
            ks_unit_error(s->unit, "'%s' may have no value here", name);
        return candidate->value;
    }
    return s->is_entry ? ks_array_input(s, name, NULL) : NULL;
}

static const term *call_named(scope *s, const char *name, const term *const x[], int count)
{
    const syntax *function = ks_find_function(s->functions, name);
    return function ? ks_array_call(s, function, x, count).items[0]
                    : ks_array_builtin(s, name, x, count);
}

const term *ks_array_apply(scope *s, const term *function, const term *const x[], int count)
{
    if (function->kind != TERM_FUNCTION)
        ks_unit_error(s->unit, "expected a function, such as @name");
    if (function->source->text)
        return call_named(s, function->source->text, x, count);
    const syntax *names = ks_child(function->source, 0);
    if (names->items.count != count)
        ks_unit_error(s->unit, "expected %d argument(s) for this function, not %d",
                      names->items.count, count);
    const int position = s->unit->position;
    scope inside = *s;
    inside.bindings = function->items;
    inside.bindings.capacity = inside.bindings.count; /* so that it grows into a copy */
    inside.is_entry = function->sees_inputs;
    for (int i = 0; i < count; i++)
        ks_array_bind(&inside, ks_child(names, i)->text, x[i]);
    const term *result = ks_array_evaluate(&inside, ks_child(function->source, 1));
    s->unit->position = position;
    return result;
}

static const term **evaluate_all(scope *s, const syntax *node)
{
    const term **x = IR_NEW(s->unit, const term *, node->items.count + 1);
    for (int i = 0; i < node->items.count; i++)
        x[i] = ks_array_evaluate(s, ks_child(node, i));
    s->unit->position = node->position;
    return x;
}

static const term *indexed(scope *s, const term *array, const syntax *node)
{
    const int count = node->items.count;
    ir_expr *outside = s->end;
    const term **x = IR_NEW(s->unit, const term *, count + 1);
    const term *shaped =
        count <= IR_AXES ? ks_term_with_rank(s, ks_term_plain(s, array), count) : NULL;
    for (int i = 0; i < count; i++) {
        s->end = shaped ? shaped->index[i]->extent
                        : ks_array_builtin(s, "numel", &array, 1)->element.real;
        x[i] = ks_array_evaluate(s, ks_child(node, i));
    }
    s->end = outside;
    s->unit->position = node->position;
    return count ? ks_array_index(s, array, x, count) : array;
}

static const term *named(scope *s, const syntax *node)
{
    if (s->end && ks_named(node, "end"))
        return ks_term_scalar(s, ks_number(s->end));
    const term *variable = ks_array_variable(s, node->text);
    if (variable && node->kind == SYNTAX_NAME)
        return variable;
    if (variable && variable->kind != TERM_FUNCTION)
        return indexed(s, variable, node);
    const term **x = evaluate_all(s, node);
    return variable ? ks_array_apply(s, variable, x, node->items.count)
                    : call_named(s, node->text, x, node->items.count);
}

static const term *operation(scope *s, const syntax *node)
{
    const syntax *left = ks_child(node, 0);
    if (!ks_named(node, ":"))
        return ks_array_operator(s, node->text, evaluate_all(s, node), node->items.count);
    if (left->kind != SYNTAX_OPERATOR || !ks_named(left, ":"))
        return ks_array_range(s, evaluate_all(s, node), 2);
    const term **x = evaluate_all(s, left);
    x[2] = ks_array_evaluate(s, ks_child(node, 1));
    return ks_array_range(s, x, 3);
}

static const term *matrix(scope *s, const syntax *node)
{
    const int count = node->items.count;
    if (!count)
        ks_unit_error(s->unit, "expected at least one element");
    const term **rows = IR_NEW(s->unit, const term *, count);
    for (int i = 0; i < count; i++) {
        const syntax *row = ks_child(node, i);
        rows[i] = ks_array_join(s, evaluate_all(s, row), row->items.count, false);
    }
    s->unit->position = node->position;
    return ks_array_join(s, rows, count, true);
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
        result->items = (ir_list){(void **)evaluate_all(s, node), node->items.count};
    } else if (node->kind == SYNTAX_HANDLE) {
        result->kind = TERM_FUNCTION;
        result->sees_inputs = s->is_entry;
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
