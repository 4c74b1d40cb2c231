/* Arithmetic on exact, real and complex numbers. */
#include "lang/values/number.h"

#include <math.h>
#include <string.h>

#define LARGEST_DENOMINATOR ((int64_t)1 << 30)

ir_number ks_number_integer(ir_unit *unit, ir_integer value)
{
    return ks_number(ks_ir_integer(unit, value));
}

/* A real constant keeps double precision until it meets a variable. */
ir_number ks_number_literal(ir_unit *unit, double value, bool fractional)
{
    enum {
        FINEST_FRACTION = 1 << 16
    };
    for (int64_t parts = 1; fabs(value) < 0x1p64 && parts <= FINEST_FRACTION; parts *= 2) {
        const double scaled = value * (double)parts;
        if (scaled == floor(scaled))
            return (ir_number){ks_ir_integer(unit, (ir_integer)scaled), NULL, parts,
                               fractional || parts > 1};
    }
    return ks_number(ks_ir_real(unit, IR_DOUBLE, value));
}

bool ks_number_constant(ir_number a, double *value)
{
    if (a.imaginary || !ks_ir_is_constant(a.real))
        return false;
    *value = ks_number_is_exact(a) ? (double)a.real->value.integer / (double)a.denominator
                                   : a.real->value.real;
    return true;
}

static ir_number real_of_kind(ir_unit *unit, ir_number a, ir_kind kind)
{
    double constant;
    if (ks_number_constant(a, &constant))
        return ks_number(ks_ir_real(unit, kind, constant));
    ir_number result = ks_number(ks_ir_convert(unit, a.real, kind, IR_ANY_RANGE));
    if (a.imaginary)
        result.imaginary = ks_ir_convert(unit, a.imaginary, kind, IR_ANY_RANGE);
    if (a.denominator & (a.denominator - 1))
        result.real = ks_ir_with(unit, IR_DIVIDE, result.real, a.denominator);
    else
        result.real = ks_ir_binary(unit, IR_MULTIPLY, result.real,
                                   ks_ir_real(unit, kind, 1 / (double)a.denominator));
    return result;
}

ir_number ks_number_real(ir_unit *unit, ir_number a)
{
    return real_of_kind(unit, a, unit->declares_double ? IR_DOUBLE : IR_SINGLE);
}

ir_number ks_number_complex(ir_unit *unit, ir_number real, ir_number imaginary)
{
    return (ir_number){ks_number_real(unit, real).real, ks_number_real(unit, imaginary).real, 1,
                       true};
}

static ir_integer common_factor(ir_integer a, ir_integer b)
{
    return b ? common_factor(b, a % b) : a < 0 ? -a : a;
}

void ks_number_unify(ir_unit *unit, ir_number numbers[], int count)
{
    bool exact = true;
    bool complex = false;
    bool fractional = false;
    int64_t denominator = 1;
    for (const ir_number *a = numbers; a < numbers + count; a++) {
        if (exact && a->denominator > 1)
            denominator *= a->denominator / (int64_t)common_factor(denominator, a->denominator);
        exact &= ks_number_is_exact(*a) && denominator <= LARGEST_DENOMINATOR;
        complex |= a->imaginary != NULL;
        fractional |= a->fractional;
    }
    for (ir_number *a = numbers; a < numbers + count; a++) {
        if (exact)
            *a = (ir_number){ks_ir_with(unit, IR_MULTIPLY, a->real, denominator / a->denominator),
                             NULL, denominator, fractional};
        else
            *a = ks_number_real(unit, *a);
        if (complex && !a->imaginary)
            a->imaginary = ks_ir_real(unit, a->real->kind, 0);
    }
}

/* Cancels a constant factor against the denominator. */
static ir_number in_lowest_terms(ir_unit *unit, ir_number a)
{
    ir_expr *factor = a.real->op == IR_MULTIPLY ? a.real->args[1] : a.real;
    if (!ks_ir_is_constant(factor) || a.denominator == 1)
        return a;
    const ir_integer common = common_factor(factor->value.integer, a.denominator);
    ir_expr *rest = factor == a.real ? ks_ir_integer(unit, 1) : a.real->args[0];
    a.real = ks_ir_with(unit, IR_MULTIPLY, rest, factor->value.integer / common);
    a.denominator /= (int64_t)common;
    return a;
}

/* Halves and quarters stay exact at any size; other fractions while 32 bits hold them. */
static bool is_worth_keeping(const ir_unit *unit, ir_number result, ir_number a, ir_number b)
{
    const ir_range range = result.real->range;
    if (!ks_range_is_bounded(a.real->range) || !ks_range_is_bounded(b.real->range))
        return true; /* a total whose range is still to be inferred */
    if (result.denominator & (result.denominator - 1))
        return ks_range_within(range, ks_type_range(IR_I32));
    return ks_range_is_bounded(range) || !unit->overflows_to_double;
}

static bool apply_exactly(ir_unit *unit, ir_op op, ir_number a, ir_number b, ir_number *result)
{
    if (op == IR_DIVIDE) {
        const ir_integer divisor = b.real->value.integer;
        const ir_integer size = divisor < 0 ? -divisor : divisor;
        if (!ks_ir_is_constant(b.real) || !size || size > LARGEST_DENOMINATOR)
            return false;
        ir_expr *numerator = ks_ir_integer(unit, divisor < 0 ? -b.denominator : b.denominator);
        return apply_exactly(unit, IR_MULTIPLY, a,
                             (ir_number){numerator, NULL, (int64_t)size, true}, result);
    }
    ir_number pair[] = {a, b};
    int64_t denominator = a.denominator * b.denominator;
    if (op != IR_MULTIPLY) {
        ks_number_unify(unit, pair, 2);
        denominator = pair[0].denominator;
    }
    if (!ks_number_is_exact(pair[0]) || denominator > LARGEST_DENOMINATOR)
        return false;
    ir_expr *value = ks_ir_binary(unit, op, pair[0].real, pair[1].real);
    if (ks_ops[op].compares)
        *result = ks_number(value);
    else
        *result = in_lowest_terms(
            unit, (ir_number){value, NULL, denominator, a.fractional || b.fractional});
    return is_worth_keeping(unit, *result, a, b);
}

/* a * b + c * d, or the difference. */
static ir_expr *two_products(ir_unit *unit, ir_op op, ir_expr *a, ir_expr *b, ir_expr *c,
                             ir_expr *d)
{
    ir_expr *first = ks_ir_binary(unit, IR_MULTIPLY, a, b);
    return ks_ir_binary(unit, op, first, ks_ir_binary(unit, IR_MULTIPLY, c, d));
}

static ir_number apply_to_complex(ir_unit *unit, ir_op op, ir_number left, ir_number right)
{
    ir_number pair[] = {left, right};
    ks_number_unify(unit, pair, 2);
    ir_expr *a = pair[0].real;
    ir_expr *b = pair[0].imaginary;
    ir_expr *c = pair[1].real;
    ir_expr *d = pair[1].imaginary;
    const bool scales = (op == IR_MULTIPLY || op == IR_DIVIDE) && !right.imaginary;
    if (op == IR_ADD || op == IR_SUBTRACT || scales)
        return (ir_number){ks_ir_binary(unit, op, a, c), ks_ir_binary(unit, op, b, scales ? c : d),
                           1, true};
    if (op == IR_EQUAL)
        return ks_number(
            ks_ir_binary(unit, IR_AND, ks_ir_binary(unit, op, a, c), ks_ir_binary(unit, op, b, d)));
    if (op == IR_MULTIPLY)
        return (ir_number){two_products(unit, IR_SUBTRACT, a, c, b, d),
                           two_products(unit, IR_ADD, a, d, b, c), 1, true};
    if (op != IR_DIVIDE)
        ks_unit_error(unit, "expected real numbers: take abs() or real() of a complex one");
    const ir_number numerator = {two_products(unit, IR_ADD, a, c, b, d),
                                 two_products(unit, IR_SUBTRACT, b, c, a, d), 1, true};
    return apply_to_complex(unit, op, numerator, ks_number(two_products(unit, IR_ADD, c, c, d, d)));
}

ir_number ks_number_apply(ir_unit *unit, ir_op op, ir_number a, ir_number b)
{
    if (a.imaginary || b.imaginary)
        return apply_to_complex(unit, op, a, b);
    ir_number result;
    if (ks_number_is_exact(a) && ks_number_is_exact(b) && ks_ops[op].domain != IR_ON_REALS &&
        apply_exactly(unit, op, a, b, &result))
        return result;
    const bool constant = ks_ir_is_constant(a.real) && ks_ir_is_constant(b.real);
    const ir_kind kind = constant || unit->declares_double ? IR_DOUBLE : IR_SINGLE;
    ir_expr *left = real_of_kind(unit, a, kind).real;
    return ks_number(ks_ir_binary(unit, op, left, real_of_kind(unit, b, kind).real));
}

ir_number ks_number_negated(ir_unit *unit, ir_number a)
{
    if (ks_number_is_exact(a))
        return ks_number_apply(unit, IR_SUBTRACT, ks_number_integer(unit, 0), a);
    return ks_number_apply(unit, IR_MULTIPLY, a, ks_number_integer(unit, -1));
}

ir_expr *ks_number_truth(ir_unit *unit, ir_number a)
{
    if (ks_ir_is_truth(a.real))
        return a.real;
    ir_expr *zero = ks_number_apply(unit, IR_EQUAL, a, ks_number_integer(unit, 0)).real;
    return ks_ir_with(unit, IR_EQUAL, zero, 0);
}

ir_number ks_number_select(ir_unit *unit, ir_expr *condition, ir_number a, ir_number b)
{
    if (ks_ir_is_constant(condition))
        return ks_ir_is(condition, 0) ? b : a;
    if (a.real == b.real && a.imaginary == b.imaginary && a.denominator == b.denominator)
        return a.fractional ? a : b;
    ir_number pair[] = {a, b};
    ks_number_unify(unit, pair, 2);
    pair[0].real = ks_ir_select(unit, condition, pair[0].real, pair[1].real);
    if (pair[0].imaginary)
        pair[0].imaginary = ks_ir_select(unit, condition, pair[0].imaginary, pair[1].imaginary);
    return pair[0];
}

ir_number ks_number_pick(ir_unit *unit, ir_expr *index, const ir_number items[], int count)
{
    ir_expr *place = ks_ir_binary(unit, IR_CLAMP, index, ks_ir_integer(unit, count));
    if (ks_ir_is_constant(place))
        return items[place->value.integer];
    ir_number *alike = memcpy(IR_NEW(unit, ir_number, count), items, count * sizeof *items);
    ks_number_unify(unit, alike, count);
    ir_expr **reals = IR_NEW(unit, ir_expr *, count);
    ir_expr **imaginaries = IR_NEW(unit, ir_expr *, count);
    for (int i = 0; i < count; i++) {
        reals[i] = alike[i].real;
        imaginaries[i] = alike[i].imaginary;
    }
    ir_number picked = alike[0];
    picked.real = ks_ir_pick(unit, place, reals, count);
    if (picked.imaginary)
        picked.imaginary = ks_ir_pick(unit, place, imaginaries, count);
    return picked;
}

ir_number ks_number_rewrite(ir_rewriter *rewriter, ir_number a)
{
    a.real = ks_ir_rewrite(rewriter, a.real);
    if (a.imaginary)
        a.imaginary = ks_ir_rewrite(rewriter, a.imaginary);
    return ks_number_is_exact(a) ? in_lowest_terms(rewriter->unit, a) : a;
}

void ks_number_store(ir_unit *unit, const char *name, ir_number numbers[], int count)
{
    ir_expr **parts = IR_NEW(unit, ir_expr *, 2 * count);
    for (int i = 0; i < count; i++) {
        parts[i] = numbers[i].real;
        parts[count + i] = numbers[i].imaginary ? numbers[i].imaginary : numbers[i].real;
    }
    ks_ir_store(unit, name, parts, 2 * count);
    for (int i = 0; i < count; i++) {
        numbers[i].real = parts[i];
        numbers[i].imaginary = numbers[i].imaginary ? parts[count + i] : NULL;
    }
}

ir_number ks_number_operator(ir_unit *unit, const char *symbol, ir_number a, ir_number b)
{
    static const struct {
        const char *symbol;
        ir_op op;
        bool swapped, negated;
    } operators[] = {
        {"+", IR_ADD},
        {"-", IR_SUBTRACT},
        {"*", IR_MULTIPLY},
        {"<", IR_LESS},
        {"<=", IR_AT_MOST},
        {">", IR_LESS, true},
        {"==", IR_EQUAL},
        {">=", IR_AT_MOST, true},
        {"!=", IR_EQUAL, false, true},
        {"~=", IR_EQUAL, false, true},
    };
    for (int i = 0; i < KS_COUNT(operators); i++) {
        if (strcmp(symbol, operators[i].symbol) != 0)
            continue;
        const bool swapped = operators[i].swapped;
        const ir_number result =
            ks_number_apply(unit, operators[i].op, swapped ? b : a, swapped ? a : b);
        return operators[i].negated ? ks_number(ks_ir_with(unit, IR_EQUAL, result.real, 0))
                                    : result;
    }
    ir_expr *first = ks_number_truth(unit, a);
    return ks_number(
        ks_ir_binary(unit, *symbol == '&' ? IR_AND : IR_OR, first, ks_number_truth(unit, b)));
}

ir_number ks_number_prefix(ir_unit *unit, char symbol, ir_number a)
{
    if (symbol == '+' || symbol == '-')
        return symbol == '-' ? ks_number_negated(unit, a) : a;
    return ks_number(ks_ir_with(unit, IR_EQUAL, ks_number_truth(unit, a), 0));
}
