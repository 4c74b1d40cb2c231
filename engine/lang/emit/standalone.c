/* Code that runs without the engine: C with a header, a MEX file's source, or one file of GLSL. */
#include "core/text.h"
#include "lang/emit/emit.h"
#include "lang/emit/glsl.h"

#include <string.h>

static const char *const size_names[] = {"depth", "height", "width"};

unsigned ks_open_sizes(const ir_plan *plan)
{
    unsigned open = 0;
    for (int i = 0; i < plan->ports.count; i++) {
        const ir_stage *stage = plan->ports.items[i];
        for (int axis = 0; stage->kind == IR_INPUT && axis < IR_AXES; axis++)
            if (stage->extent[axis]->op == IR_PARAMETER)
                open |= 1u << (stage->extent[axis]->slot - IR_SIZE_SLOT);
    }
    return open;
}

/* An extent as a formula of the sizes, in C and GLSL alike. */
const char *ks_emit_formula(ir_unit *unit, const ir_expr *expr)
{
    static const char *const forms[IR_OP_COUNT] = {
        [IR_ADD] = "(%s + %s)",        [IR_SUBTRACT] = "(%s - %s)",   [IR_MULTIPLY] = "(%s * %s)",
        [IR_DIVIDE] = "(%s / %s)",     [IR_REMAINDER] = "(%s %% %s)", [IR_MIN] = "least(%s, %s)",
        [IR_MAX] = "greatest(%s, %s)",
    };
    if (ks_ir_is_constant(expr) && expr->kind == IR_EXACT)
        return ks_unit_format(unit, "%lld", (long long)expr->value.integer);
    if (expr->op == IR_PARAMETER)
        return size_names[expr->slot - IR_SIZE_SLOT];
    unit->position = expr->position;
    if (expr->kind != IR_EXACT || !forms[expr->op])
        ks_unit_error(
            unit, "this size is too involved to leave open: name a sample input after the program");
    return ks_unit_format(unit, forms[expr->op], ks_emit_formula(unit, expr->args[0]),
                          ks_emit_formula(unit, expr->args[1]));
}

static const char *describe(ir_plan *plan, const ir_stage *stage)
{
    ir_text text = {0};
    const ks_array_type type = stage->buffer->array.type;
    for (int axis = IR_AXES - stage->rank; axis < IR_AXES; axis++)
        ks_text_add(plan->unit, &text, "[%s]", ks_emit_formula(plan->unit, stage->extent[axis]));
    if (type.rank > stage->rank)
        ks_text_add(plan->unit, &text, "[%d]", stage->slots);
    return ks_unit_format(plan->unit, "%s%s%s", ks_element_name(type.element), ks_text_of(&text),
                          type.element >= KS_COMPLEX64 ? ", each a real and an imaginary part"
                                                       : "");
}

static const char *number(ir_unit *unit, double value)
{
    char digits[32];
    ks_format(digits, sizeof digits, "%.9g", value);
    return ks_unit_format(unit, "%s", digits);
}

/* The parts of the C function, each with something for every argument. */
typedef struct c_function {
    ir_text manual, arguments, checks, values, ports, strides;
} c_function;

static void add_argument(ir_unit *unit, c_function *parts, const char *type, const char *name,
                         const char *manual)
{
    ks_text_add(unit, &parts->arguments, "%s%s%s", parts->arguments.length ? ", " : "", type, name);
    ks_text_add(unit, &parts->manual, " *   %s: %s\n", name, manual);
}

static void add_scalar(ir_unit *unit, c_function *parts, const ks_parameter *scalar, int slot)
{
    const char *low = number(unit, scalar->minimum);
    const char *high = number(unit, scalar->maximum);
    add_argument(unit, parts, scalar->integer ? "int " : "double ", scalar->name,
                 ks_unit_format(unit, slot < IR_SIZE_SLOT ? "%s to %s, usually %s" : "%s to %s",
                                low, high, number(unit, scalar->value)));
    ks_text_add(unit, &parts->checks, "    if (!(%s >= %s && %s <= %s))\n        return -1;\n",
                scalar->name, low, scalar->name, high);
    ks_text_add(unit, &parts->values, "    values[%d] = %s;\n", slot, scalar->name);
}

static c_function describe_function(ir_plan *plan, const ks_program_info *info)
{
    ir_unit *unit = plan->unit;
    const ir_code code = {plan, unit};
    c_function parts = {0};
    for (int i = 0; i < plan->ports.count; i++) {
        const ir_stage *stage = plan->ports.items[i];
        const bool reads = stage->kind == IR_INPUT;
        const char *type = ks_code_type(&code, stage->buffer->sample);
        const char *name = ks_unit_format(unit, "%s_%s", reads ? "input" : "output", stage->name);
        add_argument(unit, &parts, ks_unit_format(unit, "%s%s *", reads ? "const " : "", type),
                     name, describe(plan, stage));
        ks_text_add(unit, &parts.ports, "%s(void *)%s", i ? ", " : "", name);
        ks_text_add(unit, &parts.strides, "%s(ptrdiff_t)sizeof(%s) * %d * %s", i ? ", " : "", type,
                    stage->slots, ks_emit_formula(unit, stage->extent[IR_X]));
    }
    for (int axis = IR_X; axis >= 0; axis--)
        if (ks_open_sizes(plan) & 1u << axis)
            add_scalar(unit, &parts,
                       &(ks_parameter){size_names[axis], 0, 0, 1, IR_MAX_UNKNOWN_SIDE, true},
                       IR_SIZE_SLOT + axis);
    for (int i = 0; i < info->parameter_count; i++) {
        ks_parameter scalar = info->parameters[i];
        scalar.name = ks_unit_format(unit, "parameter_%s", scalar.name);
        if (!scalar.fixed)
            add_scalar(unit, &parts, &scalar, i);
    }
    return parts;
}

static const char *banner(ir_plan *plan, const ir_product *product, const char *advice)
{
    return ks_unit_format(plan->unit, "/* %s, as compiled by Kasane " KS_VERSION ". %s */\n",
                          product->info->name, advice);
}

static void write_c(ir_plan *plan, ir_product *product)
{
    ir_unit *unit = plan->unit;
    const c_function parts = describe_function(plan, product->info);
    const char *name = product->function;
    product->emitted.header =
        ks_unit_format(unit,
                       "%s#ifndef KASANE_%s_H\n#define KASANE_%s_H\n\n#include "
                       "<stdint.h>\n\n#ifdef __cplusplus\nextern \"C\"\n#endif\n"
                       "/* Arrays are packed, in row-major order, and may not overlap.\n%s"
                       " * Returns 0, or -1 if an argument is out of range or memory runs out. "
                       "*/\nint %s(%s);\n\n#endif\n",
                       banner(plan, product, "It keeps no state, and any thread may call it."),
                       name, name, parts.manual.bytes, name, parts.arguments.bytes);
    product->emitted.text =
        ks_unit_format(unit,
                       "%s%s%s\n#include \"%s.h\"\n\nint %s(%s)\n{\n%s    double values[%d] = "
                       "{0};\n%s    void *const ports[] = {%s};\n"
                       "    const ptrdiff_t strides[] = {%s};\n    return run_with_scratch(ports, "
                       "strides, values);\n}\n",
                       banner(plan, product, "Build with: cc -O2 -march=native -fopenmp ... -lm"),
                       ks_emit_c(plan, "static "), ks_code_support("alone.c"), product->header_name,
                       name, parts.arguments.bytes, ks_text_of(&parts.checks), IR_VALUE_SLOTS,
                       ks_text_of(&parts.values), parts.ports.bytes, parts.strides.bytes);
}

static void describe_storage(ir_plan *plan, ir_text *text)
{
    for (int i = 0; i < plan->stages.count; i++) {
        const ir_stage *stage = plan->stages.items[i];
        const char *name = ks_placed(plan, stage)->name;
        const ir_layout layout = ks_glsl_layout(plan, stage);
        const char *sides[IR_AXES] = {0};
        for (int axis = 0; layout.home <= IR_IN_BLOCK && axis < IR_AXES; axis++)
            sides[axis] = ks_emit_formula(plan->unit, stage->extent[axis]);
        if (layout.home == IR_IN_PORT)
            ks_text_add(plan->unit, text, "//   %s: %s texture of %s\n", name,
                        stage->kind == IR_INPUT ? "an input" : "an output", describe(plan, stage));
        else if (layout.home == IR_IN_TEXTURE)
            ks_text_add(plan->unit, text, "//   %s: a texture of %s[%s * %s][%s]\n", name,
                        ks_type_name(layout.texel.type), sides[IR_Z], sides[IR_Y], sides[IR_X]);
        else if (layout.home == IR_IN_BLOCK)
            ks_text_add(plan->unit, text, "//   %s: a storage block of %d * %s * %s * %s bytes\n",
                        name, 4 * layout.words, sides[IR_Z], sides[IR_Y], sides[IR_X]);
    }
}

static void write_glsl(ir_plan *plan, ir_product *product)
{
    ir_unit *unit = plan->unit;
    const char *obstacle = ks_glsl_obstacle(plan);
    if (obstacle)
        ks_unit_check(unit, ks_fail(unit->context, KS_ERROR_UNSUPPORTED, "%s%s", obstacle,
                                    ks_open_sizes(plan)
                                        ? "; a sample input after the program would bound its sizes"
                                        : ""));
    const ir_list shaders = ks_emit_glsl(plan, true);
    ir_text text = {0};
    ks_text_add(unit, &text,
                "#version 430 core\n%s// Compile it once for each PASS from 0 to %d, and dispatch "
                "them in order with memory barriers between.\n",
                banner(plan, product, "A compute shader."), shaders.count - 1);
    describe_storage(plan, &text);
    ks_text_add(unit, &text, "#ifndef PASS\n#define PASS 0\n#endif\n%s\n",
                ks_code_support("head.glsl"));
    if (ks_open_sizes(plan))
        ks_text_add(unit, &text, "uniform ivec3 size; // of the inputs: width, height, depth\n");
    for (int i = 0; i < product->info->parameter_count; i++) {
        const ks_parameter *scalar = &product->info->parameters[i];
        if (!scalar->fixed)
            ks_text_add(unit, &text, "uniform %s parameter_%d = %s; // %s\n",
                        scalar->integer ? "int" : "float", i, number(unit, scalar->value),
                        scalar->name);
    }
    for (int i = 0; i < shaders.count; i++) {
        const ir_shader *shader = shaders.items[i];
        ks_text_add(unit, &text, "\n#if PASS == %d\n// %s: %s by %s by %s invocations.\n%s#endif\n",
                    i, shader->name, ks_emit_formula(unit, shader->invocations[0]),
                    ks_emit_formula(unit, shader->invocations[1]),
                    ks_emit_formula(unit, shader->invocations[2]), shader->text);
    }
    product->emitted.text = text.bytes;
}

void ks_emit_standalone(ir_plan *plan, ir_product *product)
{
    if (plan->target == IR_FOR_C)
        write_c(plan, product);
    else if (plan->target == IR_FOR_GL)
        write_glsl(plan, product);
    else
        product->emitted.text = ks_unit_format(
            plan->unit, "%s%s%s%s%s",
            banner(plan, product, "Build with: mkoctfile --mex FILE.c -march=native"),
            ks_emit_c(plan, "static "), ks_code_support("alone.c"), ks_code_support("mex.c"),
            ks_emit_gateway(plan, product));
}
