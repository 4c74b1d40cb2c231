/* The mathematical functions of both languages. */
#include "lang/values/number.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_PRODUCT = 64, /* a higher power takes exp and log */
    MAX_SHIFT = 63,
};

static ir_number call(ir_unit *unit, const char *name, ir_number x)
{
    return ks_function_call(unit, name, &x);
}

static ir_number times(ir_unit *unit, ir_number a, ir_number b)
{
    return ks_number_apply(unit, IR_MULTIPLY, a, b);
}

static ir_number binary(ir_unit *unit, const ir_number x[], int op)
{
    return ks_number_apply(unit, (ir_op)op, x[0], x[1]);
}

/* Of a NaN and a number, IR_MIN and IR_MAX give the second; a constant goes there, as in MATLAB. */
static ir_number extreme(ir_unit *unit, const ir_number x[], int op)
{
    const bool swapped = ks_ir_is_constant(x[0].real) && !ks_ir_is_constant(x[1].real);
    return ks_number_apply(unit, (ir_op)op, x[swapped], x[!swapped]);
}

static ir_number real_part(ir_unit *unit, const ir_number x[], int imaginary)
{
    if (!x->imaginary)
        return imaginary ? ks_number_integer(unit, 0) : x[0];
    return ks_number(imaginary ? x->imaginary : x->real);
}

static ir_number complex_of(ir_unit *unit, const ir_number x[], int conjugate)
{
    if (!conjugate)
        return ks_number_complex(unit, x[0], x[1]);
    return x->imaginary ? ks_number_complex(unit, ks_number(x->real),
                                            ks_number_negated(unit, ks_number(x->imaginary)))
                        : x[0];
}

static ir_number polar(ir_unit *unit, ir_number radius, ir_number angle)
{
    const ir_number real = times(unit, radius, call(unit, "cos", angle));
    return ks_number_complex(unit, real, times(unit, radius, call(unit, "sin", angle)));
}

static ir_number elementary(ir_unit *unit, const ir_number x[], int op)
{
    double constant;
    if (ks_number_constant(x[0], &constant))
        return ks_number(ks_ir_unary(unit, (ir_op)op, ks_ir_real(unit, IR_DOUBLE, constant)));
    if (!x->imaginary)
        return ks_number(ks_ir_unary(unit, (ir_op)op, ks_number_real(unit, x[0]).real));
    if (op == IR_EXP)
        return polar(unit, call(unit, "exp", ks_number(x->real)), ks_number(x->imaginary));
    const ir_number radius = call(unit, "abs", x[0]);
    const ir_number angle = call(unit, "angle", x[0]);
    if (op == IR_LOG)
        return ks_number_complex(unit, call(unit, "log", radius), angle);
    if (op != IR_SQRT)
        ks_unit_error(unit, "expected a real angle");
    return polar(unit, call(unit, "sqrt", radius),
                 times(unit, angle, ks_number_literal(unit, 0.5, true)));
}

static ir_number hypotenuse(ir_unit *unit, const ir_number x[], int unused)
{
    (void)unused;
    const ir_number first = times(unit, x[0], x[0]);
    return call(unit, "sqrt", ks_number_apply(unit, IR_ADD, first, times(unit, x[1], x[1])));
}

static ir_number absolute(ir_unit *unit, const ir_number x[], int angle)
{
    const ir_number parts[] = {real_part(unit, x, true), real_part(unit, x, false)};
    if (angle)
        return binary(unit, parts, IR_ATAN2);
    if (x->imaginary)
        return hypotenuse(unit, parts, 0);
    ir_number result = x[0];
    result.real = ks_ir_unary(unit, IR_ABS, result.real);
    return result;
}

static ir_number logarithm(ir_unit *unit, const ir_number x[], int base)
{
    return times(unit, call(unit, "log", x[0]), ks_number_literal(unit, 1 / log(base), true));
}

static ir_number tangent(ir_unit *unit, const ir_number x[], int inverse)
{
    if (inverse)
        return ks_number_apply(unit, IR_ATAN2, x[0], ks_number_integer(unit, 1));
    const ir_number sine = call(unit, "sin", x[0]);
    return ks_number_apply(unit, IR_DIVIDE, sine, call(unit, "cos", x[0]));
}

static ir_number arc(ir_unit *unit, const ir_number x[], int of_cosine)
{
    const ir_number one = ks_number_integer(unit, 1);
    const ir_number below = ks_number_apply(unit, IR_SUBTRACT, one, x[0]);
    const ir_number other =
        call(unit, "sqrt", times(unit, below, ks_number_apply(unit, IR_ADD, one, x[0])));
    return ks_number_apply(unit, IR_ATAN2, of_cosine ? other : x[0], of_cosine ? x[0] : other);
}

static ir_number hyperbolic_tangent(ir_unit *unit, const ir_number x[], int unused)
{
    (void)unused;
    const ir_number one = ks_number_integer(unit, 1);
    const ir_number two = ks_number_integer(unit, 2);
    const ir_number sum =
        ks_number_apply(unit, IR_ADD, call(unit, "exp", times(unit, x[0], two)), one);
    return ks_number_apply(unit, IR_SUBTRACT, one, ks_number_apply(unit, IR_DIVIDE, two, sum));
}

static ir_number rounded(ir_unit *unit, const ir_number x[], int rounding)
{
    return ks_number_rounded(unit, x[0], (ir_rounding)rounding);
}

static ir_number modulo(ir_unit *unit, const ir_number x[], int rounding)
{
    return ks_number_modulo(unit, x[0], x[1], (ir_rounding)rounding);
}

static ir_number sign(ir_unit *unit, const ir_number x[], int unused)
{
    (void)unused;
    const ir_number zero = ks_number_integer(unit, 0);
    const ir_number positive = ks_number_apply(unit, IR_LESS, zero, x[0]);
    return ks_number_apply(unit, IR_SUBTRACT, positive, ks_number_apply(unit, IR_LESS, x[0], zero));
}

static ir_number clamped(ir_unit *unit, const ir_number x[], int unused)
{
    (void)unused;
    return ks_number_apply(unit, IR_MIN, binary(unit, x, IR_MAX), x[2]);
}

static ir_number whole_power(ir_unit *unit, ir_number base, int exponent)
{
    const ir_number one = ks_number_integer(unit, 1);
    if (exponent < 0)
        return ks_number_apply(unit, IR_DIVIDE, one, whole_power(unit, base, -exponent));
    if (exponent == 0)
        return one;
    const ir_number root = whole_power(unit, base, exponent / 2);
    return times(unit, times(unit, root, root), exponent % 2 ? base : one);
}

static ir_number power(ir_unit *unit, const ir_number x[], int unused)
{
    (void)unused;
    double exponent = NAN;
    if (ks_number_constant(x[1], &exponent) && exponent == floor(exponent) &&
        fabs(exponent) <= LONGEST_PRODUCT)
        return whole_power(unit, x[0], (int)exponent);
    if (exponent == 0.5)
        return call(unit, "sqrt", x[0]);
    if (x[0].imaginary || x[1].imaginary)
        return call(unit, "exp", times(unit, x[1], call(unit, "log", x[0])));
    const ir_range range = x[1].real->range;
    if (!ks_number_is_exact(x[0]) || !ks_ir_is_constant(x[0].real) || x[1].fractional ||
        !ks_range_within(range, (ir_range){0, LONGEST_PRODUCT}))
        return binary(unit, x, IR_POWER);
    ir_number powers[LONGEST_PRODUCT + 1];
    for (int i = 0; i <= range.high; i++)
        powers[i] = whole_power(unit, x[0], i);
    return ks_number_pick(unit, x[1].real, powers, (int)range.high + 1);
}

static ir_expr *bits_of(ir_unit *unit, ir_number a)
{
    if (!ks_number_is_exact(a) || a.denominator > 1)
        ks_unit_error(unit, "expected integers for an operation on bits");
    return a.real;
}

static ir_number bitwise(ir_unit *unit, const ir_number x[], int op)
{
    ir_expr *first = bits_of(unit, x[0]);
    return ks_number(ks_ir_binary(unit, (ir_op)op, first, bits_of(unit, x[1])));
}

/* 2 to the power of `shift`, or 1 where that is negative. */
static ir_expr *shift_factor(ir_unit *unit, ir_number shift)
{
    const ir_range range = {0, MAX_SHIFT};
    const ir_number x[] = {ks_number_integer(unit, 2),
                           ks_number(ks_number_whole(unit, shift, IR_DOWN, range))};
    return power(unit, x, 0).real;
}

/* To the left, or to the right by a negative count. */
static ir_number shifted(ir_unit *unit, const ir_number x[], int unused)
{
    (void)unused;
    ir_expr *value = bits_of(unit, x[0]);
    const ir_number count = ks_number(bits_of(unit, x[1]));
    value = ks_ir_binary(unit, IR_MULTIPLY, value, shift_factor(unit, count));
    ir_expr *divisor = shift_factor(unit, ks_number_negated(unit, count));
    if (ks_ir_is_constant(divisor) && divisor->value.integer <= INT32_MAX)
        return ks_number_rounded(unit, (ir_number){value, NULL, (int64_t)divisor->value.integer},
                                 IR_DOWN);
    ir_expr *rest = ks_ir_binary(unit, IR_REMAINDER, value, divisor);
    return ks_number(ks_ir_binary(unit, IR_SUBTRACT, ks_ir_binary(unit, IR_DIVIDE, value, divisor),
                                  ks_ir_with(unit, IR_LESS, rest, 0)));
}

static ir_number cast(ir_unit *unit, const ir_number x[], int element)
{
    ir_number result = x[0];
    result.fractional = true;
    /* An exact number is as good as a double, and faster. */
    return element == KS_FLOAT64 ? result : ks_number_stored(unit, x[0], (ks_element)element);
}

static ir_number truncated(ir_unit *unit, const ir_number x[], int unused)
{
    (void)unused;
    if (ks_number_is_exact(x[0]))
        return ks_number_rounded(unit, x[0], IR_TO_ZERO);
    return ks_number(ks_number_whole(unit, x[0], IR_TO_ZERO, ks_type_range(IR_I32)));
}

static ir_number is_nan(ir_unit *unit, const ir_number x[], int unused)
{
    (void)unused;
    return ks_number_operator(unit, "!=", x[0], x[0]);
}

static const ir_function functions[] = {
    {"abs", 1, absolute},
    {"angle", 1, absolute, true},
    {"real", 1, real_part},
    {"imag", 1, real_part, true},
    {"complex", 2, complex_of},
    {"conj", 1, complex_of, true},
    {"min", 2, extreme, IR_MIN},
    {"max", 2, extreme, IR_MAX},
    {"plus", 2, binary, IR_ADD},
    {"minus", 2, binary, IR_SUBTRACT},
    {"times", 2, binary, IR_MULTIPLY},
    {"rdivide", 2, binary, IR_DIVIDE},
    {"clamp", 3, clamped},
    {"sign", 1, sign},
    {"isnan", 1, is_nan},
    {"sqrt", 1, elementary, IR_SQRT},
    {"exp", 1, elementary, IR_EXP},
    {"log", 1, elementary, IR_LOG},
    {"log2", 1, logarithm, 2},
    {"log10", 1, logarithm, 10},
    {"pow", 2, power},
    {"power", 2, power},
    {"hypot", 2, hypotenuse},
    {"sin", 1, elementary, IR_SIN},
    {"cos", 1, elementary, IR_COS},
    {"tan", 1, tangent},
    {"asin", 1, arc},
    {"acos", 1, arc, true},
    {"atan", 1, tangent, true},
    {"atan2", 2, binary, IR_ATAN2},
    {"tanh", 1, hyperbolic_tangent},
    {"floor", 1, rounded, IR_DOWN},
    {"ceil", 1, rounded, IR_UP},
    {"round", 1, rounded, IR_NEAREST},
    {"fix", 1, rounded, IR_TO_ZERO},
    {"int", 1, truncated},
    {"mod", 2, modulo, IR_DOWN},
    {"rem", 2, modulo, IR_TO_ZERO},
    {"bitand", 2, bitwise, IR_AND},
    {"bitor", 2, bitwise, IR_OR},
    {"bitxor", 2, bitwise, IR_XOR},
    {"bitshift", 2, shifted},
    {"uint8", 1, cast, KS_UINT8},
    {"int8", 1, cast, KS_INT8},
    {"uint16", 1, cast, KS_UINT16},
    {"int16", 1, cast, KS_INT16},
    {"uint32", 1, cast, KS_UINT32},
    {"int32", 1, cast, KS_INT32},
    {"uint64", 1, cast, KS_UINT64},
    {"int64", 1, cast, KS_INT64},
    {"single", 1, cast, KS_FLOAT32},
    {"double", 1, cast, KS_FLOAT64},
};

const ir_function *ks_function_named(const char *name)
{
    for (int i = 0; i < KS_COUNT(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return &functions[i];
    return NULL;
}

const char *ks_function_name(int number)
{
    return number < KS_COUNT(functions) ? functions[number].name : NULL;
}

ir_number ks_function_call(ir_unit *unit, const char *name, const ir_number x[])
{
    const ir_function *function = ks_function_named(name);
    return function->call(unit, x, function->variant);
}
