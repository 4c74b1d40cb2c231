/* Interval arithmetic on integers. An end that passes IR_UNBOUNDED stays there. */
#include "lang/ir/ir.h"

static ir_integer least(ir_integer a, ir_integer b)
{
    return a < b ? a : b;
}

static ir_integer greatest(ir_integer a, ir_integer b)
{
    return a > b ? a : b;
}

static ir_integer magnitude(ir_range range)
{
    return greatest(-range.low, range.high);
}

ir_range ks_range_hull(ir_range a, ir_range b)
{
    return (ir_range){least(a.low, b.low), greatest(a.high, b.high)};
}

bool ks_range_within(ir_range inner, ir_range outer)
{
    return inner.low >= outer.low && inner.high <= outer.high;
}

bool ks_range_is_bounded(ir_range range)
{
    return magnitude(range) < IR_UNBOUNDED;
}

static ir_range checked(ir_range range)
{
    return ks_range_is_bounded(range) ? range : IR_ANY_RANGE;
}

static ir_range product(ir_range a, ir_range b)
{
    ir_range range = {IR_UNBOUNDED, -IR_UNBOUNDED};
    for (int corner = 0; corner < 4; corner++) {
        ir_integer value;
        if (__builtin_mul_overflow(corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low,
                                   &value))
            return IR_ANY_RANGE;
        range = ks_range_hull(range, (ir_range){value, value});
    }
    return checked(range);
}

static ir_range quotient(ir_range a, ir_range b)
{
    if (b.low > 0)
        return (ir_range){least(a.low / b.low, a.low / b.high),
                          greatest(a.high / b.low, a.high / b.high)};
    if (b.low == 0)
        return ks_range_hull(a, (ir_range){0, 0});
    return (ir_range){-magnitude(a), magnitude(a)};
}

static ir_range bitwise(ir_op op, ir_range a, ir_range b)
{
    if (op == IR_AND && (a.low >= 0 || b.low >= 0))
        return (ir_range){0, least(a.low >= 0 ? a.high : b.high, b.low >= 0 ? b.high : a.high)};
    const ir_range both = ks_range_hull(a, b);
    ir_integer ones = 0;
    while (ones < both.high || -ones - 1 > both.low)
        ones = 2 * ones + 1;
    return checked((ir_range){both.low < 0 ? -ones - 1 : 0, ones});
}

ir_range ks_range_apply(ir_op op, ir_range a, ir_range b)
{
    const bool bounded = ks_range_is_bounded(a) && ks_range_is_bounded(b);
    const ir_integer below_divisor =
        ks_range_is_bounded(b) ? greatest(magnitude(b) - 1, 0) : IR_UNBOUNDED;
    switch (op) {
    case IR_ADD:
        return bounded ? checked((ir_range){a.low + b.low, a.high + b.high}) : IR_ANY_RANGE;
    case IR_SUBTRACT:
        return bounded ? checked((ir_range){a.low - b.high, a.high - b.low}) : IR_ANY_RANGE;
    case IR_MULTIPLY:
        return bounded ? product(a, b) : IR_ANY_RANGE;
    case IR_DIVIDE:
        return bounded ? quotient(a, b) : (ir_range){-magnitude(a), magnitude(a)};
    case IR_REMAINDER:
        return (ir_range){greatest(least(a.low, 0), -below_divisor),
                          least(greatest(a.high, 0), below_divisor)};
    case IR_DISTANCE:
        return ks_range_apply(IR_ABS, ks_range_apply(IR_SUBTRACT, a, b), b);
    case IR_MIN:
        return (ir_range){least(a.low, b.low), least(a.high, b.high)};
    case IR_MAX:
        return (ir_range){greatest(a.low, b.low), greatest(a.high, b.high)};
    case IR_LESS:
        return (ir_range){a.high < b.low, a.low < b.high};
    case IR_AT_MOST:
        return (ir_range){a.high <= b.low, a.low <= b.high};
    case IR_EQUAL:
        return (ir_range){0, a.low <= b.high && b.low <= a.high};
    case IR_CLAMP:
        return (ir_range){greatest(least(a.low, b.low - 1), 0),
                          greatest(least(a.high, b.high - 1), 0)};
    case IR_ABS:
        return (ir_range){greatest(greatest(a.low, -a.high), 0), magnitude(a)};
    default:
        return bitwise(op, a, b);
    }
}

ir_range ks_range_of(const ir_expr *expr)
{
    if (expr->kind != IR_EXACT)
        return IR_ANY_RANGE;
    if (expr->op == IR_SELECT)
        return ks_range_hull(expr->args[1]->range, expr->args[2]->range);
    if (expr->op == IR_CONVERT)
        return expr->range;
    const ir_expr *a = expr->args[0];
    const ir_expr *b = expr->args[expr->count - 1];
    ir_range range = ks_range_apply(expr->op, a->range, b->range);
    if (expr->op == IR_MULTIPLY && a == b && ks_range_is_bounded(range))
        range.low = greatest(range.low, 0);
    return range;
}

int ks_type_bytes(ir_type type)
{
    static const int bytes[] = {1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 16, 1};
    return bytes[type];
}

ir_kind ks_type_kind(ir_type type)
{
    return type == IR_F32 ? IR_SINGLE : type == IR_F64 ? IR_DOUBLE : IR_EXACT;
}

ir_range ks_type_range(ir_type type)
{
    if (type == IR_I128 || ks_type_kind(type) != IR_EXACT)
        return IR_ANY_RANGE;
    const ir_integer values = (ir_integer)1 << 8 * ks_type_bytes(type);
    return ks_type_is_signed(type) ? (ir_range){-values / 2, values / 2 - 1}
                                   : (ir_range){0, values - 1};
}

ir_type ks_type_holding(ir_kind kind, ir_range range)
{
    /* From 32 bits on, signed types convert to and from reals more cheaply. */
    static const ir_type by_cost[] = {IR_U8, IR_I8, IR_U16, IR_I16, IR_I32, IR_U32, IR_I64, IR_U64};
    if (kind != IR_EXACT)
        return kind == IR_SINGLE ? IR_F32 : IR_F64;
    for (int i = 0; i < KS_COUNT(by_cost); i++)
        if (ks_range_within(range, ks_type_range(by_cost[i])))
            return by_cost[i];
    return IR_I128;
}
