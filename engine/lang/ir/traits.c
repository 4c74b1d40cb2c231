/* What the compiler needs to know of each operation, apart from its value, range and spelling. */
#include "lang/ir/ir.h"

#define ARITHMETIC .is_arithmetic = true
#define TRANSCENDENTAL IR_ON_REALS, ARITHMETIC, .is_transcendental = true
#define BITWISE IR_ON_INTEGERS, ARITHMETIC, .commutes = true, .is_bitwise = true

const ir_op_traits ks_ops[IR_OP_COUNT] = {
    [IR_CONSTANT] = {"constant", 0},
    [IR_VARIABLE] = {"variable", 0},
    [IR_PARAMETER] = {"parameter", 0},
    [IR_LOAD] = {"load", IR_AXES, IR_ON_INTEGERS},
    [IR_FOLD] = {"fold", IR_VARIADIC},
    [IR_RESULT] = {"result", 1},

    [IR_ADD] = {"add", 2, ARITHMETIC, .commutes = true, .is_linear = true},
    [IR_SUBTRACT] = {"subtract", 2, ARITHMETIC, .is_linear = true},
    [IR_MULTIPLY] = {"multiply", 2, ARITHMETIC, .commutes = true, .is_linear = true},
    [IR_DIVIDE] = {"divide", 2, ARITHMETIC},
    [IR_REMAINDER] = {"remainder", 2, IR_ON_INTEGERS, ARITHMETIC},
    [IR_DISTANCE] = {"distance", 2, IR_ON_INTEGERS, ARITHMETIC},
    [IR_MIN] = {"min", 2, ARITHMETIC},
    [IR_MAX] = {"max", 2, ARITHMETIC},
    [IR_AND] = {"and", 2, BITWISE},
    [IR_OR] = {"or", 2, BITWISE},
    [IR_XOR] = {"xor", 2, BITWISE},
    [IR_LESS] = {"less", 2, ARITHMETIC, .compares = true},
    [IR_AT_MOST] = {"at most", 2, ARITHMETIC, .compares = true},
    [IR_EQUAL] = {"equal", 2, ARITHMETIC, .commutes = true, .compares = true},
    [IR_SELECT] = {"select", 3, ARITHMETIC, .mixes_kinds = true},
    [IR_CLAMP] = {"clamp", 2, IR_ON_INTEGERS, ARITHMETIC},
    [IR_CONVERT] = {"convert", 1, ARITHMETIC, .mixes_kinds = true},
    [IR_ABS] = {"abs", 1, ARITHMETIC},
    [IR_FLOOR] = {"floor", 1, IR_ON_REALS, ARITHMETIC},
    [IR_SQRT] = {"sqrt", 1, IR_ON_REALS, ARITHMETIC},
    [IR_EXP] = {"exp", 1, TRANSCENDENTAL},
    [IR_LOG] = {"log", 1, TRANSCENDENTAL},
    [IR_SIN] = {"sin", 1, TRANSCENDENTAL},
    [IR_COS] = {"cos", 1, TRANSCENDENTAL},
    [IR_ATAN2] = {"atan2", 2, TRANSCENDENTAL},
    [IR_POWER] = {"power", 2, TRANSCENDENTAL},

    [IR_ROW] = {"row", 2, IR_ON_INTEGERS, .is_cpu_only = true},
    [IR_BYTES] = {"bytes", IR_VARIADIC, .is_cpu_only = true},
    [IR_SAD] = {"sad", IR_VARIADIC, .is_cpu_only = true},
};
