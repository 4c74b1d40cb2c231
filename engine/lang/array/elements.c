/* Operators and functions that work element by element. In plain MATLAB each result is rounded
 * and saturated into its class; in the paper's language none is. */
#include "lang/array/array.h"

#include <math.h>

enum {
    MAX_OPERANDS = 3,
    LARGEST_LOOKUP = 512, /* which holds the differences of two bytes */
};

static bool gives_truth(const char *name)
{
    return ks_word_in(name, "< <= > >= == ~= != & | && || ~ ! isnan logical");
}

static bool gives_reals(const char *name)
{
    return ks_word_in(name, "sqrt exp log log2 log10 hypot sin cos tan asin acos atan atan2 tanh "
                            "angle complex");
}

/* The class in which the operation is carried out. */
static term_class common_class(scope *s, const char *name, const term *const x[], int count)
{
    term_class class = CLASS_LOGICAL;
    for (int i = 0; i < count; i++) {
        if (!gives_truth(name))
            ks_class_require_decided(s, x[i]->class);
        if (class >= CLASS_UINT8 && x[i]->class >= CLASS_UINT8 && x[i]->class != class &&
            !gives_truth(name) && !ks_word_in(name, "bitshift"))
            ks_unit_error(s->unit, "cannot combine %s with %s: convert one to the other's class",
                          ks_class_name(class), ks_class_name(x[i]->class));
        class = class >= CLASS_UINT8 ? class : ks_max(class, x[i]->class);
    }
    if (class == CLASS_LOGICAL && ks_word_in(name, "min max bitand bitor bitxor"))
        return class;
    return class >= CLASS_UINT8 && gives_reals(name) ? CLASS_DOUBLE : ks_max(class, CLASS_DOUBLE);
}

static ir_number apply(ir_unit *unit, const char *name, const ir_number x[], int count)
{
    if (ks_word_in(name, "logical"))
        return ks_number(ks_number_truth(unit, x[0]));
    if (ks_is_name(name))
        return ks_function_call(unit, name, x);
    return count == 1 ? ks_number_prefix(unit, *name, x[0])
                      : ks_number_operator(unit, name, x[0], x[1]);
}

static ir_number apply_as_matlab(scope *s, const char *name, ir_number x[], int count,
                                 term_class class)
{
    ir_unit *unit = s->unit;
    /* An exact number has no -0, which atan2(-y, x) tells from 0. */
    if (count == 1 && *name == '-' && class == CLASS_DOUBLE && x[0].real->reads_data)
        x[0] = ks_number_real(unit, x[0]);
    /* Operations on bits take doubles that hold integers. */
    for (int i = 0; i < count && ks_word_in(name, "bitand bitor bitxor bitshift"); i++)
        if (!ks_number_is_exact(x[i]))
            x[i] = ks_number(ks_number_whole(unit, x[i], IR_NEAREST, ks_type_range(IR_I64)));
    ir_number result = apply(unit, name, x, count);
    if (ks_word_in(name, "min max") && !ks_number_is_exact(x[1]))
        result = ks_number_select(unit, ks_function_call(unit, "isnan", &x[1]).real, x[0], result);
    if (ks_word_in(name, "bitshift") && class >= CLASS_UINT8 && result.real->range.low >= 0)
        result.real = ks_ir_with(unit, IR_AND, result.real,
                                 ks_type_range((ir_type)ks_class_element(class)).high);
    return gives_truth(name) ? result : ks_class_convert(s, result, class);
}

static ir_number apply_in_class(scope *s, const char *name, const term *const x[], int count,
                                ir_number elements[], term_class class)
{
    ks_class_compute_in(s, class);
    for (int i = 0; count > 1 && i < count; i++)
        elements[i] = ks_class_operand(s, elements[i], x[i]->class);
    return apply_as_matlab(s, name, elements, count, class);
}

/* A slow function of pixels that have few values, such as im2double(I) .^ 0.45, becomes a table. */
static bool is_worth_a_table(const char *name, const ir_number elements[], int count)
{
    double exponent;
    const bool is_slow =
        ks_word_in(name, "power")
            ? ks_number_constant(elements[count - 1], &exponent) && exponent != floor(exponent)
            : ks_word_in(name, "exp log log2 log10 sin cos tan asin acos atan tanh");
    const ir_expr *pixel = elements[0].real;
    return is_slow && pixel->kind == IR_EXACT && pixel->reads_data &&
           pixel->range.high - pixel->range.low < LARGEST_LOOKUP;
}

static ir_number looked_up(scope *s, const char *name, const term *const x[], int count,
                           const ir_number elements[], term_class class)
{
    ir_expr *pixel = elements[0].real;
    const int entries = (int)(pixel->range.high - pixel->range.low) + 1;
    ir_number *table = IR_NEW(s->unit, ir_number, entries);
    for (int i = 0; i < entries; i++) {
        ir_number operands[] = {elements[0], elements[count - 1]};
        operands[0].real = ks_ir_integer(s->unit, pixel->range.low + i);
        table[i] = apply_in_class(s, name, x, count, operands, class);
    }
    return ks_number_pick(s->unit, ks_ir_with(s->unit, IR_SUBTRACT, pixel, pixel->range.low), table,
                          entries);
}

static term *at_each_place(scope *s, const char *name, const term *const x[], int count)
{
    ir_number elements[MAX_OPERANDS];
    term *result = ks_term_broadcast(s, x, count, elements);
    if (ks_class_named(name, &result->class)) {
        result->is_cast = result->class != CLASS_LOGICAL;
        ks_class_compute_in(s, result->class);
        result->element = apply(s->unit, name, elements, count);
    } else if (s->is_plain) {
        result->class = common_class(s, name, x, count);
        const bool has_table = !s->unrolled && is_worth_a_table(name, elements, count);
        result->element = has_table ? looked_up(s, name, x, count, elements, result->class)
                                    : apply_in_class(s, name, x, count, elements, result->class);
    } else {
        result->element = apply(s->unit, name, elements, count);
    }
    result->class = gives_truth(name) ? CLASS_LOGICAL : result->class;
    return result;
}

static bool is_scalar(const term *any)
{
    return any->kind == TERM_ARRAY && !any->mask && any->rank == 0;
}

/* On selections by one mask, and scalars. */
static const term *under_mask(scope *s, const char *name, const term *const x[], int count,
                              const term *mask)
{
    const term *unmasked[MAX_OPERANDS] = {0};
    bool is_block = false;
    for (int i = 0; i < count; i++) {
        if (!is_scalar(x[i]) && !ks_index_same_mask(s, x[i]->mask, mask))
            ks_unit_error(s->unit,
                          "expected A(mask) to meet a number, or B(mask) of the same mask");
        unmasked[i] = ks_term_unmasked(s, x[i]);
        is_block |= x[i]->is_block;
    }
    term *result = at_each_place(s, name, unmasked, count);
    result->mask = mask;
    result->is_block = is_block;
    return result;
}

static bool same_shape(const term *a, const term *b)
{
    bool same = a->rank == b->rank;
    for (int axis = 0; same && axis < a->rank; axis++)
        same = ks_term_extent(a, axis) == ks_term_extent(b, axis);
    return same;
}

/* f(A(:), B(:)) is also f(A, B)(:). */
static const term *on_wholes(scope *s, const char *name, const term *const x[], int count)
{
    const term *wholes[MAX_OPERANDS] = {0};
    const term *model = NULL;
    for (int i = 0; i < count; i++) {
        wholes[i] = is_scalar(x[i]) ? x[i] : x[i]->whole;
        if (!wholes[i] || (model && x[i]->whole && !same_shape(model, wholes[i])))
            return NULL;
        model = x[i]->whole ? x[i]->whole : model;
    }
    return model ? at_each_place(s, name, wholes, count) : NULL;
}

const term *ks_array_elementwise(scope *s, const char *name, const term *const x[], int count)
{
    for (int i = 0; i < count; i++)
        if (x[i]->mask)
            return under_mask(s, name, x, count, x[i]->mask);
    term *result = at_each_place(s, name, x, count);
    result->whole = on_wholes(s, name, x, count);
    return result;
}
