/* Operators and functions. They apply to each number of a list, and to each colour of a pixel. */
#include "lang/pixel/pixel.h"

#include <math.h>

enum {
    MAX_ARGUMENTS = 16
};

/* `symbol` is an operator or the name of a mathematical function. */
static ir_number apply(ir_unit *unit, const char *symbol, ir_number x[], int count)
{
    static const char *const spelled_out[][2] = {{"%", "rem"},       {"&", "bitand"},
                                                 {"|", "bitor"},     {"^", "bitxor"},
                                                 {"<<", "bitshift"}, {">>", "bitshift"}};
    if (ks_function_named(symbol))
        return ks_function_call(unit, symbol, x);
    if (count == 1 && *symbol == '~')
        return ks_function_call(unit, "bitxor", (ir_number[]){x[0], ks_number_integer(unit, -1)});
    if (count == 1)
        return ks_number_prefix(unit, *symbol, x[0]);
    if (count == 3)
        return ks_number_select(unit, ks_number_truth(unit, x[0]), x[1], x[2]);
    if (strcmp(symbol, ">>") == 0)
        x[1] = ks_number_negated(unit, x[1]);
    for (int i = 0; i < KS_COUNT(spelled_out); i++)
        if (strcmp(symbol, spelled_out[i][0]) == 0)
            return ks_function_call(unit, spelled_out[i][1], x);
    if (*symbol != '/')
        return ks_number_operator(unit, symbol, x[0], x[1]);
    if (x[0].fractional || x[1].fractional)
        return ks_number_apply(unit, IR_DIVIDE, x[0], x[1]);
    return ks_number(ks_ir_binary(unit, IR_DIVIDE, x[0].real, x[1].real));
}

static const value *apply_to_each(frame *f, const char *symbol, const value *const operands[],
                                  int count)
{
    const value *widest = ks_pixel_numbers(f, operands[0]);
    const value *lists[] = {widest, widest, widest};
    for (int i = 1; i < count; i++) {
        lists[i] = ks_pixel_numbers(f, operands[i]);
        if (widest->count > 1 && lists[i]->count > 1 && lists[i]->count != widest->count)
            ks_unit_error(f->unit, "expected lists of one length, not %d and %d", widest->count,
                          lists[i]->count);
        if (lists[i]->count > widest->count ||
            (lists[i]->count == widest->count && lists[i]->rank > widest->rank))
            widest = lists[i];
    }
    value *result = ks_pixel_list(f, widest->count);
    result->rank = widest->rank;
    memcpy(result->size, widest->size, sizeof result->size);
    for (int n = 0; n < result->count; n++) {
        ir_number x[3];
        for (int i = 0; i < KS_COUNT(x); i++)
            x[i] = lists[i]->numbers[lists[i]->count > 1 ? n : 0];
        result->numbers[n] = apply(f->unit, symbol, x, count);
    }
    return result;
}

static bool has_fraction(const value *list)
{
    bool found = false;
    for (int i = 0; i < list->count; i++)
        found |= list->numbers[i].fractional;
    return found;
}

/* The operators that are meant for integers, as in `x / 8 % 2`, take a quotient truncated. */
static const value *untruncated_for(const char *symbol, const value *operand)
{
    const value *untruncated = ks_pixel_untruncated(operand);
    const bool takes_integers =
        ks_word_in(symbol, "% & | ^ ~ << >> == != bitand bitor bitxor bitshift");
    return takes_integers && operand->untruncated && has_fraction(untruncated) ? operand
                                                                               : untruncated;
}

static bool same_numbers(const value *a, const value *b)
{
    bool same = true;
    for (int i = 0; i < a->count; i++)
        same &= a->numbers[i].real == b->numbers[i].real &&
                a->numbers[i].imaginary == b->numbers[i].imaginary &&
                a->numbers[i].denominator == b->numbers[i].denominator;
    return same;
}

const value *ks_pixel_operate(frame *f, const char *symbol, const value *const operands[],
                              int count)
{
    const bool divides = strcmp(symbol, "/") == 0;
    const value *others[3] = {operands[0]};
    bool may_differ = divides;
    for (int i = 0; i < count; i++) {
        others[i] = untruncated_for(symbol, operands[i]);
        may_differ |= others[i] != operands[i];
    }
    if (!may_differ || ks_word_in(symbol, "single double"))
        return apply_to_each(f, symbol, others, count);
    const value *result = apply_to_each(f, symbol, operands, count);
    const value *untruncated = apply_to_each(f, divides ? "rdivide" : symbol, others, count);
    return same_numbers(result, untruncated) ? result
                                             : ks_pixel_with_untruncated(f, result, untruncated);
}

const value *ks_pixel_choose(frame *f, const value *condition, const value *a, const value *b)
{
    if (a == b)
        return a;
    const value *operands[] = {condition, a, b};
    return ks_pixel_operate(f, "?", operands, 3);
}

static const value *name_of(frame *f, const syntax *node)
{
    variable *found = ks_pixel_find(f, node->text);
    if (found && !found->value)
        ks_unit_error(f->unit, "'%s' may have no value here", node->text);
    if (found && found->value->kind != ARRAY && found->value->kind != IMAGE && !found->value->rank)
        return found->value;
    if (found) {
        value *whole = ks_pixel_copy(f, found->value);
        whole->home = found->destination;
        return whole;
    }
    const int parameter = ks_find_parameter(f->lowering->info, node->text);
    if (parameter >= 0)
        return ks_pixel_scalar(f, ks_lower_parameter(f->lowering, parameter));
    if (ks_word_in(node->text, "true false"))
        return ks_pixel_scalar(f, ks_number_integer(f->unit, ks_named(node, "true")));
    if (ks_word_in(node->text, "NaN nan Inf inf"))
        return ks_pixel_scalar(
            f,
            ks_number_literal(f->unit, ks_word_in(node->text, "Inf inf") ? INFINITY : NAN, true));
    if (!ks_named(node, "pi"))
        ks_unit_error(f->unit, "expected a variable or a parameter, but '%s' is neither",
                      node->text);
    return ks_pixel_scalar(f, ks_number_literal(f->unit, M_PI, true));
}

static const value *joined(frame *f, const syntax *node, const value *const items[])
{
    value *list = ks_pixel_list(f, node->items.count);
    for (int i = 0, length = 0; i < node->items.count; i++) {
        const value *item = items[i];
        f->unit->position = ks_child(node, i)->position;
        if (i == 0 && item->rank < IR_AXES) {
            length = item->count;
            list = ks_pixel_list(f, node->items.count * length);
            list->rank = item->rank + 1;
            list->size[0] = node->items.count;
            memcpy(list->size + 1, item->size, item->rank * sizeof(int));
        }
        if (item->count != length || item->rank + 1 != list->rank)
            ks_unit_error(f->unit, "expected rows of one length, in at most three dimensions");
        memcpy(list->numbers + i * length, item->numbers, length * sizeof(ir_number));
    }
    return list;
}

/* {{1, 2}, {3, 4}} */
static const value *list_of(frame *f, const syntax *node)
{
    const value **items = IR_NEW(f->unit, const value *, node->items.count);
    const value **others = IR_NEW(f->unit, const value *, node->items.count);
    bool differ = false;
    for (int i = 0; i < node->items.count; i++) {
        items[i] = ks_pixel_numbers(f, ks_pixel_evaluate(f, ks_child(node, i)));
        others[i] = ks_pixel_untruncated(items[i]);
        differ |= others[i] != items[i];
    }
    const value *list = joined(f, node, items);
    return differ ? ks_pixel_with_untruncated(f, list, joined(f, node, others)) : list;
}

static const value *members_of(frame *f, const syntax *node)
{
    const value *object = ks_pixel_evaluate(f, ks_child(node, 0));
    f->unit->position = node->position;
    if (node->items.count == 2)
        return ks_pixel_member(f, object, ks_child(node, 1)->text);
    value *list = ks_pixel_list(f, node->items.count - 1);
    for (int i = 0; i < list->count; i++)
        list->numbers[i] =
            ks_pixel_number(f, ks_pixel_member(f, object, ks_child(node, i + 1)->text));
    return list;
}

static const value *around(frame *f, const value *const x[], int count)
{
    ir_unit *unit = f->unit;
    if (count < 2 || count > 3 || x[0]->kind != PIXEL)
        ks_unit_error(unit, "expected around(pixel, width, height)");
    value *box = ks_pixel_copy(f, x[0]);
    box->kind = BOX;
    for (int axis = 0; axis < 2; axis++) {
        box->extent[axis] = ks_lower_size(f->lowering, ks_pixel_number(f, x[axis ? 1 : count - 1]));
        box->offset[axis] = NULL;
        box->place[axis] = ks_ir_binary(unit, IR_SUBTRACT, box->place[axis],
                                        ks_ir_with(unit, IR_DIVIDE, box->extent[axis], 2));
    }
    return box;
}

static const struct statistic {
    const char *name;
    int kind;
} statistics[] = {
    {"sum", IR_ADD}, {"min", IR_MIN}, {"max", IR_MAX}, {"mean", IR_MEAN}, {"median", IR_MEDIAN},
};

static const value *aggregate(frame *f, int kind, const value *any)
{
    const ir_field field = ks_pixel_field(f, any, GREY);
    const ir_window window = {field.rank, field.index, field.element, ks_pixel_guard(f)};
    value *result = ks_pixel_scalar(f, ks_statistic(f->unit, kind, &window));
    if (any->untruncated)
        result->untruncated = aggregate(f, kind, any->untruncated);
    return result;
}

static const value *call(frame *f, const char *name, const value *x[], int count)
{
    const syntax *own = ks_find_function(f->functions, name);
    if (own)
        return ks_pixel_call(f, own, &(ir_list){(void **)x, count, count}).items[0];
    if (strcmp(name, "around") == 0)
        return around(f, x, count);
    for (int i = 0; count == 1 && i < KS_COUNT(statistics); i++)
        if (strcmp(name, statistics[i].name) == 0)
            return aggregate(f, statistics[i].kind, x[0]);
    const ir_function *function = ks_function_named(name);
    if (!function && !ks_word_in(name, "sum mean median")) {
        unknown_name unknown = {name};
        ks_offer_name(&unknown, "around");
        for (int i = 0; i < KS_COUNT(statistics); i++)
            ks_offer_name(&unknown, statistics[i].name);
        ks_report_unknown(f->unit, &unknown, f->functions, "function");
    }
    if (count > 2 && ks_word_in(name, "min max")) {
        x[1] = ks_pixel_operate(f, name, x, 2);
        return call(f, name, x + 1, count - 1);
    }
    if (!function || count != function->arity)
        ks_unit_error(f->unit, "expected %d argument(s) for %s, not %d",
                      function ? function->arity : 1, name, count);
    return ks_pixel_operate(f, name, x, count);
}

static const value *with_operands(frame *f, const syntax *node)
{
    const int count = node->items.count;
    if (count > MAX_ARGUMENTS)
        ks_unit_error(f->unit, "expected at most %d arguments", MAX_ARGUMENTS);
    const value **x = IR_NEW(f->unit, const value *, count + 1);
    for (int i = 0; i < count; i++)
        x[i] = ks_pixel_evaluate(f, ks_child(node, i));
    f->unit->position = node->position;
    if (node->kind == SYNTAX_INDEX)
        return ks_pixel_index(f, x[0], x + 1, count - 1);
    return node->kind == SYNTAX_CALL ? call(f, node->text, x, count)
                                     : ks_pixel_operate(f, node->text, x, count);
}

const value *ks_pixel_evaluate(frame *f, const syntax *node)
{
    ks_lower_enter(f->lowering, node->position);
    const value *result = NULL;
    if (node->kind == SYNTAX_NUMBER)
        result = ks_pixel_scalar(f, ks_syntax_number(f->unit, node));
    else if (node->kind == SYNTAX_NAME)
        result = name_of(f, node);
    else if (node->kind == SYNTAX_LIST)
        result = list_of(f, node);
    else if (node->kind == SYNTAX_MEMBER)
        result = members_of(f, node);
    else if (node->kind == SYNTAX_ASSIGN)
        ks_unit_error(f->unit, "expected a value: only a built-in operation has named options");
    else if (node->kind == SYNTAX_CALL && ks_named(node, "previous") && node->items.count == 1)
        result = ks_pixel_previous(f, ks_child(node, 0));
    else
        result = with_operands(f, node);
    f->lowering->depth--;
    return result;
}
