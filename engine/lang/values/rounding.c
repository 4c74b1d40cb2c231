/* From numbers to integers, and to the types that arrays store. */
#include "lang/values/number.h"

#include <math.h>
#include <string.h>

static void require_real(ir_unit *unit, ir_number a)
{
    if (a.imaginary)
        ks_unit_error(unit, "expected a real number: take abs() or real() of a complex one");
}

static ir_expr *negated(ir_unit *unit, ir_expr *a)
{
    return ks_number_negated(unit, ks_number(a)).real;
}

static ir_expr *divided_down(ir_unit *unit, ir_expr *a, ir_integer divisor)
{
    if (!ks_range_is_bounded(a->range)) {
        ir_expr *rest = ks_ir_with(unit, IR_REMAINDER, a, divisor);
        return ks_ir_binary(unit, IR_SUBTRACT, ks_ir_with(unit, IR_DIVIDE, a, divisor),
                            ks_ir_with(unit, IR_LESS, rest, 0));
    }
    const ir_integer bias = a->range.low < 0 ? (divisor - 1 - a->range.low) / divisor : 0;
    ir_expr *positive = ks_ir_with(unit, IR_ADD, a, bias * divisor);
    return ks_ir_with(unit, IR_SUBTRACT, ks_ir_with(unit, IR_DIVIDE, positive, divisor), bias);
}

/* `half` with the sign of `a`. */
static ir_expr *away_from_zero(ir_unit *unit, ir_expr *a, ir_expr *half)
{
    ir_expr *negative = ks_ir_with(unit, IR_LESS, a, 0);
    return ks_ir_select(
        unit, negative,
        ks_ir_binary(unit, IR_MULTIPLY, half,
                     a->kind == IR_EXACT ? ks_ir_integer(unit, -1) : ks_ir_real(unit, a->kind, -1)),
        half);
}

static ir_expr *rounded_quotient(ir_unit *unit, ir_expr *a, ir_integer divisor,
                                 ir_rounding rounding)
{
    if (divisor == 1)
        return a;
    if (rounding == IR_DOWN || rounding == IR_UP)
        return divided_down(unit, ks_ir_with(unit, IR_ADD, a, rounding == IR_UP ? divisor - 1 : 0),
                            divisor);
    if (rounding == IR_NEAREST)
        a = ks_ir_binary(unit, IR_ADD, a,
                         away_from_zero(unit, a, ks_ir_integer(unit, divisor / 2)));
    return ks_ir_with(unit, IR_DIVIDE, a, divisor);
}

/* Adding this and truncating rounds every value rightly; adding 0.5 would not. */
static ir_expr *nearly_half(ir_unit *unit, ir_kind kind)
{
    return ks_ir_real(unit, kind, kind == IR_SINGLE ? nextafterf(0.5F, 0) : nextafter(0.5, 0));
}

ir_number ks_number_rounded(ir_unit *unit, ir_number a, ir_rounding rounding)
{
    require_real(unit, a);
    if (ks_number_is_exact(a))
        return ks_number(rounded_quotient(unit, a.real, a.denominator, rounding));
    ir_expr *x = a.real;
    if (rounding == IR_DOWN) {
        x = ks_ir_unary(unit, IR_FLOOR, x);
    } else if (rounding == IR_UP) {
        x = negated(unit, ks_ir_unary(unit, IR_FLOOR, negated(unit, x)));
    } else {
        ir_expr *size = ks_ir_unary(unit, IR_ABS, x);
        if (rounding == IR_NEAREST)
            size = ks_ir_binary(unit, IR_ADD, size, nearly_half(unit, x->kind));
        x = away_from_zero(unit, x, ks_ir_unary(unit, IR_FLOOR, size));
    }
    return ks_ir_is_constant(x) ? ks_number_literal(unit, x->value.real, false) : ks_number(x);
}

static ir_expr *real_to_whole(ir_unit *unit, ir_expr *x, ir_range range)
{
    ir_expr *top = ks_ir_real(unit, x->kind, (double)range.high);
    const bool top_is_too_high = (ir_integer)top->value.real > range.high;
    const double below = x->kind == IR_SINGLE ? nextafterf((float)top->value.real, 0)
                                              : nextafter(top->value.real, 0);
    ir_expr *inside = ks_ir_with(unit, IR_MAX, x, range.low);
    inside = ks_ir_binary(unit, IR_MIN, inside,
                          top_is_too_high ? ks_ir_real(unit, x->kind, below) : top);
    if (range.low)
        inside = ks_ir_select(unit, ks_ir_binary(unit, IR_EQUAL, x, x), inside,
                              ks_ir_real(unit, x->kind, 0));
    ir_expr *whole = ks_ir_convert(unit, inside, IR_EXACT, range);
    if (!top_is_too_high)
        return whole;
    return ks_ir_select(unit, ks_ir_binary(unit, IR_AT_MOST, top, x),
                        ks_ir_integer(unit, range.high), whole);
}

/* Saturates. NaN becomes 0. */
ir_expr *ks_number_whole(ir_unit *unit, ir_number a, ir_rounding rounding, ir_range range)
{
    require_real(unit, a);
    if (ks_number_is_exact(a)) {
        ir_expr *above = ks_ir_with(unit, IR_MAX, a.real, range.low * a.denominator);
        return ks_ir_with(unit, IR_MIN, rounded_quotient(unit, above, a.denominator, rounding),
                          range.high);
    }
    ir_expr *x = a.real;
    if (rounding == IR_NEAREST) {
        ir_expr *half = nearly_half(unit, x->kind);
        x = ks_ir_binary(unit, IR_ADD, x, range.low ? away_from_zero(unit, x, half) : half);
    } else if (rounding != IR_TO_ZERO) {
        x = ks_number_real(unit, ks_number_rounded(unit, a, rounding)).real;
    }
    return real_to_whole(unit, x, range);
}

ir_expr *ks_number_index(ir_unit *unit, ir_number a)
{
    const ir_range far = {-2 * (ir_integer)IR_MAX_SIDE, 2 * (ir_integer)IR_MAX_SIDE};
    if (ks_number_is_exact(a) || ks_ir_is_constant(a.real))
        a = ks_number_rounded(unit, a, IR_DOWN);
    return ks_number_is_exact(a) ? a.real : ks_number_whole(unit, a, IR_DOWN, far);
}

ir_type ks_element_part(ks_element element)
{
    return element == KS_COMPLEX64 ? IR_F32 : element == KS_COMPLEX128 ? IR_F64 : (ir_type)element;
}

ir_number ks_number_stored(ir_unit *unit, ir_number a, ks_element element)
{
    const ir_type type = ks_element_part(element);
    const ir_kind kind = ks_type_kind(type);
    if (kind == IR_EXACT)
        return ks_number(ks_number_whole(unit, a, IR_NEAREST, ks_type_range(type)));
    a = ks_number_real(unit, a);
    ir_number stored = ks_number(ks_ir_convert(unit, a.real, kind, IR_ANY_RANGE));
    if (a.imaginary)
        stored.imaginary = ks_ir_convert(unit, a.imaginary, kind, IR_ANY_RANGE);
    else if (element >= KS_COMPLEX64)
        stored.imaginary = ks_ir_real(unit, kind, 0);
    return stored;
}

/* a - b * round(a / b): the remainder when rounding to zero, the modulus when rounding down. */
ir_number ks_number_modulo(ir_unit *unit, ir_number a, ir_number b, ir_rounding rounding)
{
    ir_number pair[] = {a, b};
    ks_number_unify(unit, pair, 2);
    ir_number result = pair[0];
    ir_expr *divisor = pair[1].real;
    if (!ks_number_is_exact(result)) {
        const ir_number times =
            ks_number_rounded(unit, ks_number_apply(unit, IR_DIVIDE, a, b), rounding);
        result =
            ks_number_apply(unit, IR_SUBTRACT, a, ks_number_apply(unit, IR_MULTIPLY, b, times));
    } else {
        result.real = ks_ir_binary(unit, IR_REMAINDER, result.real, divisor);
        if (rounding == IR_DOWN && (result.real->range.low < 0 || divisor->range.low < 0))
            result.real = ks_ir_binary(unit, IR_REMAINDER,
                                       ks_ir_binary(unit, IR_ADD, result.real, divisor), divisor);
    }
    if (rounding != IR_DOWN)
        return result;
    return ks_number_select(unit, ks_number_truth(unit, b), result, a);
}

bool ks_element_named(const char *name, ks_element *element)
{
    static const char *const aliases[KS_COMPLEX128 + 1] = {
        [KS_FLOAT32] = "single",
        [KS_FLOAT64] = "double",
        [KS_COMPLEX64] = "complex single",
        [KS_COMPLEX128] = "complex double",
    };
    name = strcmp(name, "complex") == 0 ? aliases[KS_COMPLEX64] : name;
    for (ks_element candidate = KS_UINT8; candidate <= KS_COMPLEX128; candidate++) {
        if (strcmp(name, ks_element_name(candidate)) == 0 ||
            (aliases[candidate] && strcmp(name, aliases[candidate]) == 0)) {
            *element = candidate;
            return true;
        }
    }
    return false;
}

ks_element ks_element_holding(ir_unit *unit, ir_number a)
{
    static const ks_element integers[] = {KS_INT32, KS_UINT32, KS_INT64, KS_UINT64};
    if (a.imaginary)
        return unit->declares_double ? KS_COMPLEX128 : KS_COMPLEX64;
    if (a.fractional)
        return unit->declares_double ? KS_FLOAT64 : KS_FLOAT32;
    for (int i = 0; i < KS_COUNT(integers); i++)
        if (ks_range_within(a.real->range, ks_type_range(ks_element_part(integers[i]))))
            return integers[i];
    return KS_FLOAT64;
}
