/* The meaning of each arithmetic operation, for the interpreter and for folding constants. */
#include "lang/ir/ir.h"

#include <math.h>

static ir_integer on_integers(ir_op op, ir_integer a, ir_integer b)
{
    switch (op) {
    case IR_ADD:
        return a + b;
    case IR_SUBTRACT:
        return a - b;
    case IR_MULTIPLY:
        return a * b;
    case IR_DIVIDE:
        return b ? a / b : 0;
    case IR_REMAINDER:
        return b ? a % b : 0;
    case IR_DISTANCE:
        return a < b ? b - a : a - b;
    case IR_MIN:
        return a < b ? a : b;
    case IR_MAX:
        return a > b ? a : b;
    case IR_AND:
        return a & b;
    case IR_OR:
        return a | b;
    case IR_XOR:
        return a ^ b;
    case IR_LESS:
        return a < b;
    case IR_AT_MOST:
        return a <= b;
    case IR_EQUAL:
        return a == b;
    case IR_CLAMP:
        return a < 0 ? 0 : a < b ? a : b - 1;
    default:
        return a < 0 ? -a : a;
    }
}

static double on_reals(ir_op op, double a, double b)
{
    switch (op) {
    case IR_ADD:
        return a + b;
    case IR_SUBTRACT:
        return a - b;
    case IR_MULTIPLY:
        return a * b;
    case IR_DIVIDE:
        return a / b;
    case IR_MIN:
        return a < b ? a : b;
    case IR_MAX:
        return a > b ? a : b;
    case IR_LESS:
        return a < b;
    case IR_AT_MOST:
        return a <= b;
    case IR_EQUAL:
        return a == b;
    case IR_ABS:
        return fabs(a);
    case IR_FLOOR:
        return floor(a);
    case IR_SQRT:
        return sqrt(a);
    case IR_EXP:
        return exp(a);
    case IR_LOG:
        return log(a);
    case IR_SIN:
        return sin(a);
    case IR_COS:
        return cos(a);
    case IR_ATAN2:
        return atan2(a, b);
    case IR_POWER:
        return pow(a, b);
    default:
        return a;
    }
}

ir_scalar ks_ir_apply(const ir_expr *expr, const ir_scalar operands[])
{
    if (expr->op == IR_SELECT)
        return operands[operands[0].integer ? 1 : 2];
    const ir_scalar a = operands[0];
    const ir_scalar b = operands[expr->count - 1];
    if (expr->args[0]->kind == IR_EXACT && expr->op == IR_CONVERT)
        return (ir_scalar){.real = expr->kind == IR_SINGLE ? (float)a.integer : (double)a.integer};
    if (expr->args[0]->kind == IR_EXACT)
        return (ir_scalar){on_integers(expr->op, a.integer, b.integer)};
    const double real = on_reals(expr->op, a.real, b.real);
    if (expr->kind == IR_EXACT)
        return (ir_scalar){(ir_integer)real};
    return (ir_scalar){.real = expr->kind == IR_SINGLE ? (float)real : real};
}
