/* The arithmetic that GLSL lacks or does too loosely, as calls of the functions in support/. */
#include "lang/emit/code.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct definition {
    const char *name, *text;
} definition;

const char *ks_glsl_call(ir_code *code, const char *function, const char *arguments)
{
    if (ks_list_find(&code->calls, function) < 0)
        ks_list_add(code->unit, &code->calls, (void *)function);
    return TEXT(code, "%s(%s)", function, arguments);
}

/* A file is a paragraph of comment, and then functions, each with the comment above it. */
static void add_definitions(ir_code *code, const char *file, ir_list *definitions)
{
    const char *start = strstr(file, "\n\n") + 1;
    for (const char *end; (end = strstr(start, "\n}\n")); start = end + 3) {
        const char *heading = start + 1;
        while (*heading == '/')
            heading = strchr(heading, '\n') + 1;
        const char *name = strchr(heading, ' ') + 1;
        definition *added = IR_NEW(code->unit, definition, 1);
        *added = (definition){TEXT(code, "%.*s", (int)strcspn(name, "("), name),
                              TEXT(code, "%.*s", (int)(end + 3 - start), start)};
        ks_list_add(code->unit, definitions, added);
    }
}

static bool calls(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if (at[strlen(name)] == '(' &&
            (at == text || (!isalnum((unsigned char)at[-1]) && at[-1] != '_')))
            return true;
    return false;
}

/* Each function stands before its callers, so one sweep backwards finds all that are needed. */
const char *ks_glsl_definitions(ir_code *code)
{
    static const char *const files[] = {"integers.glsl", "singles.glsl", "doubles.glsl",
                                        "bins.glsl",     "math.glsl",    "double_math.glsl"};
    if (!code->calls.count)
        return "";
    const char *rough = code->plan->rough_glsl;
    ir_list definitions = {0};
    add_definitions(code, rough ? rough : ks_code_support("rough.glsl"), &definitions);
    for (int i = 0; i < KS_COUNT(files); i++)
        add_definitions(code, ks_code_support(files[i]), &definitions);
    const char *text = "";
    for (int i = definitions.count - 1; i >= 0; i--) {
        const definition *function = definitions.items[i];
        bool needed = calls(text, function->name);
        for (int n = 0; n < code->calls.count; n++)
            needed |= strcmp(code->calls.items[n], function->name) == 0;
        text = needed ? TEXT(code, "%s%s", function->text, text) : text;
    }
    return text;
}

const char *ks_glsl_wide_cast(ir_code *code, const char *text, ir_type from, ir_type to)
{
    if (to == IR_F32 || to == IR_F64)
        return ks_glsl_call(code, to == IR_F32 ? "wide_to_float" : "wide_to_double", text);
    if (from == IR_F32 || from == IR_F64)
        return ks_glsl_call(code, from == IR_F32 ? "float_to_wide" : "double_to_wide", text);
    if (ks_type_is_wide(from))
        return TEXT(code, "%s(%s.x)", ks_code_type(code, to), text);
    return !ks_type_is_signed(from) ? TEXT(code, "uvec2(%s, 0)", text)
                                    : ks_glsl_call(code, "widen", text);
}

static int bits_in(ir_range range)
{
    int bits = 0;
    while (range.high >> bits > 0 || -range.low >> bits > 0)
        bits++;
    return bits;
}

static const char *wide_division(ir_code *code, const ir_expr *expr, const char *a, const char *b)
{
    const ir_range divisor = expr->args[1]->range;
    const bool halves =
        divisor.low == divisor.high && divisor.low > 0 && !(divisor.low & (divisor.low - 1));
    const char *text =
        halves ? CALL(code, "wide_halve", "%s, %d", a, bits_in(divisor) - 1)
               : CALL(code, "wide_divide", "%s, %s, %d", a, b,
                      bits_in(ks_range_apply(IR_DIVIDE, expr->args[0]->range, divisor)));
    if (expr->op == IR_REMAINDER)
        text = CALL(code, "wide_subtract", "%s, %s", a,
                    CALL(code, "wide_multiply", "%s, %s", b, text));
    return divisor.low > 0 || divisor.high < 0
               ? text
               : TEXT(code, "(%s == uvec2(0) ? uvec2(0) : %s)", b, text);
}

const char *ks_glsl_wide_operation(ir_code *code, const ir_expr *expr, const char *a, const char *b)
{
    static const char *const functions[] = {
        [IR_ADD] = "wide_add",           [IR_SUBTRACT] = "wide_subtract",
        [IR_MULTIPLY] = "wide_multiply", [IR_DISTANCE] = "wide_distance",
        [IR_MIN] = "wide_min",           [IR_MAX] = "wide_max",
        [IR_LESS] = "wide_less",         [IR_CLAMP] = "wide_clamp",
    };
    switch (expr->op) {
    case IR_DIVIDE:
    case IR_REMAINDER:
        return wide_division(code, expr, a, b);
    case IR_AND:
    case IR_OR:
    case IR_XOR:
        return TEXT(code, "(%s %s %s)", a, ks_code_infix(code, expr->op, IR_U64), b);
    case IR_EQUAL:
        return TEXT(code, "%s == %s", a, b);
    case IR_AT_MOST:
        return TEXT(code, "!%s", CALL(code, "wide_less", "%s, %s", b, a));
    case IR_ABS:
        return ks_glsl_call(code, "wide_abs", a);
    default:
        return CALL(code, functions[expr->op], "%s, %s", a, b);
    }
}

const char *ks_glsl_real_division(ir_code *code, const ir_expr *expr, const char *a, const char *b)
{
    enum {
        LARGEST_EXPONENT = 126 /* whose reciprocal is a normal float */
    };
    const ir_expr *divisor = expr->args[1];
    int exponent;
    if (ks_ir_is_constant(divisor) && fabs(frexp(divisor->value.real, &exponent)) == 0.5 &&
        abs(exponent) < LARGEST_EXPONENT)
        return TEXT(code, "%s * %s", a,
                    ks_code_literal(code,
                                    ks_ir_real(code->unit, expr->kind, 1 / divisor->value.real),
                                    ks_plan_value_type(code->plan, expr)));
    return CALL(code, expr->kind == IR_DOUBLE ? "divide_double" : "divide", "%s, %s", a, b);
}
