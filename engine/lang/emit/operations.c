/* The spelling of types, constants and operations in C and in GLSL. */
#include "core/text.h"
#include "lang/emit/code.h"

#include <math.h>
#include <string.h>

const char *ks_code_type(const ir_code *code, ir_type type)
{
    static const char *const names[][2] = {
        {"uint8_t", "uint"},   {"int8_t", "int"},    {"uint16_t", "uint"},  {"int16_t", "int"},
        {"uint32_t", "uint"},  {"int32_t", "int"},   {"float", "float"},    {"double", "double"},
        {"uint64_t", "uvec2"}, {"int64_t", "uvec2"}, {"__int128", "uvec2"}, {"bool", "bool"},
    };
    return names[type][code->glsl];
}

const char *ks_code_cast(ir_code *code, const char *text, ir_type from, ir_type to)
{
    const char *name = ks_code_type(code, to);
    if (strcmp(ks_code_type(code, from), name) == 0)
        return text;
    if (code->glsl && (ks_type_is_wide(from) || ks_type_is_wide(to)))
        return ks_glsl_wide_cast(code, text, from, to);
    return TEXT(code, code->glsl ? "%s(%s)" : "(%s)%s", name, text);
}

static const char *real_literal(ir_code *code, double value, bool single)
{
    if (!isfinite(value)) {
        const char *name = isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "(-INFINITY)";
        return ks_code_cast(code, name, IR_F32, single ? IR_F32 : IR_F64);
    }
    char digits[40];
    ks_format(digits, sizeof digits, "%.*g", single ? 9 : 17, value);
    const char *suffix = single ? "f" : code->glsl ? "lf" : "";
    return TEXT(code, signbit(value) ? "(%s%s%s)" : "%s%s%s", digits,
                strpbrk(digits, ".e") ? "" : ".0", suffix);
}

const char *ks_code_literal(ir_code *code, const ir_expr *constant, ir_type type)
{
    const ir_integer value = constant->value.integer;
    if (ks_type_kind(type) != IR_EXACT)
        return real_literal(code, constant->kind == IR_EXACT ? (double)value : constant->value.real,
                            type == IR_F32);
    if (type == IR_TRUTH)
        return value ? "true" : "false";
    if (code->glsl && ks_type_is_wide(type))
        return TEXT(code, "uvec2(%uu, %uu)", (uint32_t)value, (uint32_t)(value >> 32));
    if (value == INT32_MIN && !ks_type_is_wide(type))
        return "(-2147483647 - 1)";
    if (!ks_type_is_wide(type))
        return TEXT(code,
                    value < 0                                                           ? "(%lld)"
                    : strcmp(ks_code_type(code, type), ks_code_type(code, IR_U32)) == 0 ? "%lldu"
                                                                                        : "%lld",
                    (long long)value);
    if (value > INT64_MIN && value <= INT64_MAX)
        return TEXT(code, "(%s)%lldLL", ks_code_type(code, type), (long long)value);
    return TEXT(code, "(%s)((__int128)%lldLL * 0x100000000 * 0x100000000 + %lluULL)",
                ks_code_type(code, type), (long long)(value >> 64), (unsigned long long)value);
}

const char *ks_code_combine(ir_code *code, ir_op op, const char *a, const char *b)
{
    if (op == IR_ADD)
        return TEXT(code, "%s + %s", a, b);
    return TEXT(code, "%s %c %s ? %s : %s", a, op == IR_MIN ? '<' : '>', b, a, b);
}

/* An operation is spelt with an infix, or else with the functions. */
typedef struct spelling {
    const char *infix, *on_truths; /* the latter in GLSL */
    const char *of_single, *of_double, *in_glsl;
    bool in_lanes; /* support/math.c.in has the function of singles, in a form that vectorises */
} spelling;

static const spelling spellings[IR_OP_COUNT] = {
    [IR_ADD] = {"+"},
    [IR_SUBTRACT] = {"-"},
    [IR_MULTIPLY] = {"*"},
    [IR_DIVIDE] = {"/"},
    [IR_AND] = {"&", "&&"},
    [IR_OR] = {"|", "||"},
    [IR_XOR] = {"^", "^^"},
    [IR_LESS] = {"<"},
    [IR_AT_MOST] = {"<="},
    [IR_EQUAL] = {"=="},
    [IR_ABS] = {.of_single = "fabsf", "fabs", "abs"},
    [IR_FLOOR] = {.of_single = "floorf", "floor", "floor"},
    [IR_SQRT] = {.of_single = "sqrtf", "sqrt", "root"},
    [IR_EXP] = {.of_single = "exp_lanes", "exp", "exp", .in_lanes = true},
    [IR_LOG] = {.of_single = "log_lanes", "log", "logarithm", .in_lanes = true},
    [IR_SIN] = {.of_single = "sinf", "sin", "sine"},
    [IR_COS] = {.of_single = "cosf", "cos", "cosine"},
    [IR_ATAN2] = {.of_single = "atan2f", "atan2", "arctangent"},
    [IR_POWER] = {.of_single = "pow_lanes", "pow", "power", .in_lanes = true},
};

bool ks_code_has_lane_function(ir_op op)
{
    return spellings[op].in_lanes;
}

const char *ks_code_infix(const ir_code *code, ir_op op, ir_type type)
{
    const bool is_logical = code->glsl && type == IR_TRUTH && spellings[op].on_truths;
    return is_logical ? spellings[op].on_truths : spellings[op].infix;
}

static const char *call(ir_code *code, const ir_expr *expr, const char *a, const char *b)
{
    const spelling *names = &spellings[expr->op];
    const char *arguments = expr->count == 2 ? TEXT(code, "%s, %s", a, b) : a;
    const bool is_double = expr->kind == IR_DOUBLE;
    if (code->glsl && is_double && (expr->op == IR_SQRT || ks_ops[expr->op].is_transcendental))
        return ks_glsl_call(code, TEXT(code, "%s_double", names->in_glsl), arguments);
    if (code->glsl)
        return ks_glsl_call(code, names->in_glsl, arguments);
    if (ks_ops[expr->op].is_transcendental)
        *code->needs |= NEEDS_MATH;
    return TEXT(code, "%s(%s)", is_double ? names->of_double : names->of_single, arguments);
}

/* (a m) >> (16 + s) is a / d for every a in the range, and in 16-bit lanes is one multiplication.
 * A compiler that knows only the type may need five operations. NULL if there is no such m. */
static const char *short_division(ir_code *code, const ir_expr *expr, const char *a)
{
    const ir_integer divisor = expr->args[1]->value.integer;
    for (int shift = 0; divisor & (divisor - 1) && (ir_integer)1 << shift < divisor; shift++) {
        const ir_integer scale = (ir_integer)1 << (16 + shift);
        const ir_integer factor = scale / divisor + 1;
        if ((factor * divisor - scale) * expr->args[0]->range.high < scale)
            return TEXT(code, "(uint16_t)((uint32_t)%s * %du >> 16) >> %d", a, (int)factor, shift);
    }
    return NULL;
}

static const char *integer_division(ir_code *code, const ir_expr *expr, ir_type type, const char *a,
                                    const char *b)
{
    const ir_range in_a_float = {-(1 << 23), 1 << 23};
    const ir_range both = ks_range_hull(expr->args[0]->range, expr->args[1]->range);
    const bool divides = expr->op == IR_DIVIDE;
    const char *text = divides && type == IR_U16 && ks_ir_is_constant(expr->args[1])
                           ? short_division(code, expr, a)
                           : NULL;
    text = text ? text : TEXT(code, "%s %c %s", a, divides ? '/' : '%', b);
    if (code->glsl && both.low < 0) {
        text = CALL(code, "quotient", "%s, %s", a, b);
        text = divides ? text : TEXT(code, "%s - %s * %s", a, b, text);
    }
    const bool may_be_zero = expr->args[1]->range.low <= 0 && expr->args[1]->range.high >= 0;
    const char *zero = ks_code_literal(code, ks_ir_integer(code->unit, 0), type);
    /* Processors divide reals in lanes, but not integers; the truncated quotient is the same. */
    if (!code->glsl && !ks_ir_is_constant(expr->args[1]) &&
        ks_range_within(both, ks_type_range(IR_I32)) && both.low > INT32_MIN) {
        const char *real = ks_range_within(both, in_a_float) ? "float" : "double";
        text = TEXT(code, "(int32_t)((%s)%s / (%s)%s)", real, a, real,
                    may_be_zero ? TEXT(code, "(%s ? %s : 1)", b, b) : b);
        text = divides ? text : TEXT(code, "%s - %s * %s", a, b, text);
    }
    if (!code->glsl && both.low == ks_type_range(type).low && both.low < 0 &&
        expr->args[1]->range.low < 0 && !divides)
        text = TEXT(code, "%s == -1 ? 0 : %s", b, text);
    return may_be_zero ? TEXT(code, "%s == %s ? %s : %s", b, zero, zero, text) : text;
}

static const char *sum_of_differences(ir_code *code, code_scope *where, ir_expr *expr)
{
    ir_text text = {0};
    *code->needs |= NEEDS_SAD;
    for (int i = 0; i < expr->count; i += 2) {
        const char *first = ks_code_use(code, where, expr->args[i], IR_I32);
        ks_text_add(code->unit, &text,
                    expr->op == IR_SAD ? "%s%sdifferences(%s, %s)" : "%s%s%s + %s",
                    i && expr->op == IR_SAD ? " + " : "", i && expr->op != IR_SAD ? ", " : "",
                    first, ks_code_use(code, where, expr->args[i + 1], IR_I32));
    }
    return expr->op == IR_SAD ? TEXT(code, "total_of(%s)", text.bytes)
                              : TEXT(code, "load_by_%d(%s)", 32 / expr->count, text.bytes);
}

static const char *in_work_type(ir_code *code, const ir_expr *expr, ir_type type, const char *a,
                                const char *b)
{
    const bool exact = expr->args[0]->kind == IR_EXACT;
    const char *zero = ks_code_literal(code, ks_ir_integer(code->unit, 0), type);
    if (code->glsl && ks_type_is_wide(type))
        return ks_glsl_wide_operation(code, expr, a, b);
    if (code->glsl && !exact && expr->op == IR_DIVIDE)
        return ks_glsl_real_division(code, expr, a, b);
    if (exact && (expr->op == IR_DIVIDE || expr->op == IR_REMAINDER))
        return integer_division(code, expr, type, a, b);
    if (expr->op == IR_MIN || expr->op == IR_MAX)
        return ks_code_combine(code, expr->op, a, b);
    if (expr->op == IR_DISTANCE)
        return TEXT(code, "(%s) - (%s)", ks_code_combine(code, IR_MAX, a, b),
                    ks_code_combine(code, IR_MIN, a, b));
    if (expr->op == IR_CLAMP && code->glsl && type == IR_I32)
        return TEXT(code, "max(min(%s, %s - 1), 0)", a, b);
    if (expr->op == IR_CLAMP)
        return TEXT(code, "%s < %s ? %s : %s < %s ? %s : %s - %s", a, zero, zero, a, b, a, b,
                    ks_code_literal(code, ks_ir_integer(code->unit, 1), type));
    if (expr->op == IR_ABS && exact)
        return TEXT(code, "%s < %s ? -%s : %s", a, zero, a, a);
    if (expr->op == IR_EQUAL && code->glsl && expr->args[0] == expr->args[1])
        return TEXT(code, "!is_nan(float(%s))", a);
    const char *infix = ks_code_infix(code, expr->op, type);
    return infix ? TEXT(code, "%s %s %s", a, infix, b) : call(code, expr, a, b);
}

/* GLSL converts nothing by itself, so there the result is cast from the type of the work. */
const char *ks_code_operation(ir_code *code, code_scope *where, ir_expr *expr)
{
    if (expr->op == IR_BYTES || expr->op == IR_SAD)
        return sum_of_differences(code, where, expr);
    const ir_type result = ks_plan_value_type(code->plan, expr);
    ir_type type = ks_plan_work_type(code->plan, expr);
    ir_expr *first = expr->args[0];
    if (expr->op == IR_CONVERT) {
        type = ks_plan_value_type(code->plan, first);
        if (ks_type_bytes(type) < 4 && ks_type_kind(result) != IR_EXACT)
            type = IR_I32; /* which is what processors convert */
        return ks_code_cast(code, ks_code_use(code, where, first, type), type, result);
    }
    if (expr->op == IR_SELECT) {
        const char *condition = ks_code_use(code, where, first, IR_TRUTH);
        const char *chosen = ks_code_use(code, where, expr->args[1], type);
        return TEXT(code, "%s ? %s : %s", condition, chosen,
                    ks_code_use(code, where, expr->args[2], type));
    }
    if (expr->op == IR_EQUAL && ks_plan_value_type(code->plan, first) == IR_TRUTH &&
        ks_ir_is(expr->args[1], 0))
        return TEXT(code, "!%s", ks_code_use(code, where, first, IR_TRUTH));
    const char *a = ks_code_use(code, where, first, type);
    const char *text = in_work_type(code, expr, type, a,
                                    ks_code_use(code, where, expr->args[expr->count - 1], type));
    return code->glsl && result != IR_TRUTH ? ks_code_cast(code, text, type, result) : text;
}

void ks_code_table(ir_code *code, const ir_placed *table, ir_text *text)
{
    enum {
        PER_LINE = 8
    };
    const ir_type type = ks_plan_stored_type(code->plan, table->stage, 0);
    const int count = (int)table->stage->extent[IR_X]->value.integer;
    ks_text_add(code->unit, text, "\nstatic const %s %s[%d] = {", ks_code_type(code, type),
                table->name, count);
    for (int i = 0; i < count; i++)
        ks_text_add(code->unit, text, "%s%s,", i % PER_LINE ? " " : "\n    ",
                    ks_code_literal(code, table->stage->table[i], type));
    ks_text_add(code->unit, text, "\n};\n");
}

const char *ks_code_support(const char *name)
{
    static const char *const files[][2] = {
#include "lang_support.inc"
    };
    int index = 0;
    while (index + 1 < KS_COUNT(files) && strcmp(files[index][0], name) != 0)
        index++;
    return files[index][1];
}
