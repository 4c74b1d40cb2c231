/* What a shader binds, and what OpenGL 4.3 cannot do. */
#include "gl/shader.h"
#include "lang/emit/emit.h"

enum {
    MOST_BLOCKS = 8,
    LONGEST_INVOCATION = 60000, /* steps of its loops: drivers stop longer ones, some silently */
};

static void declare_texture(ir_code *code, const ir_placed *placed, int binding, ir_text *text)
{
    static const char *const layouts[] = {"r", "rg", "rgba", "rgba"};
    const ir_stage *stage = placed->stage;
    const ks_shape shape = ks_array_shape(stage->buffer->array.type);
    const char *prefix = shape.type == KS_F32 ? "" : shape.type % 2 ? "i" : "u";
    if (stage->kind == IR_INPUT)
        ks_text_add(code->unit, text, "layout(binding = %d) uniform %ssampler2D %s;\n", binding,
                    prefix, placed->name);
    else
        ks_text_add(code->unit, text,
                    "layout(binding = %d, %s%d%s) writeonly uniform %simage2D %s;\n", binding,
                    layouts[shape.channels - 1], 8 * (int)ks_type_size(shape.type),
                    !*prefix         ? "f"
                    : *prefix == 'i' ? "i"
                                     : "ui",
                    prefix, placed->name);
}

void ks_glsl_declare(ir_code *code, const ir_shader *shader, bool alone, ir_text *text)
{
    int bindings[2] = {0}; /* of textures, and of blocks */
    if (alone)
        ks_text_add(code->unit, text, "layout(local_size_x = %d, local_size_y = %d) in;\n",
                    shader->group[0], shader->group[1]);
    else if (shader->reads_values)
        ks_text_add(code->unit, text, "INPUT(values);\n");
    for (int i = 0; i <= shader->reads.count; i++) {
        const bool writes = i == shader->reads.count;
        const ir_placed *placed =
            writes ? shader->placed : ks_placed(code->plan, shader->reads.items[i]);
        const char *use = !writes ? "INPUT" : shader->updates ? "UPDATE" : "OUTPUT";
        if (placed->stage->kind == IR_TABLE)
            ks_code_table(code, placed, text);
        else if (!alone)
            ks_text_add(code->unit, text,
                        placed->stage->buffer ? "%s(%s);\n" : "%s_BUFFER(uint, %s);\n", use,
                        placed->name);
        else if (placed->stage->buffer)
            declare_texture(code, placed, writes ? 0 : bindings[0]++, text);
        else
            ks_text_add(code->unit, text,
                        "layout(std430, binding = %d) %s buffer %s_block { uint %s[]; };\n",
                        bindings[1]++,
                        !writes           ? "readonly"
                        : shader->updates ? "coherent"
                                          : "writeonly",
                        placed->name, placed->name);
    }
}

static const char *obstacle_in_node(ir_plan *plan, const ir_expr *node)
{
    const ir_integer exact_in_double = (ir_integer)1 << 53;
    if (node->kind == IR_EXACT && node->op != IR_FOLD &&
        !ks_range_within(node->range, (ir_range){-exact_in_double, exact_in_double}))
        return "an integer of over 53 bits";
    if (node->op >= IR_AND && node->op <= IR_XOR &&
        ks_type_bytes(ks_plan_work_type(plan, node)) > 4)
        return "an operation on the bits of an integer of over 32 bits";
    if (ks_op_is_transcendental(node->op) && node->kind == IR_DOUBLE)
        return "exp, log, a power or trigonometry in double precision";
    return NULL;
}

static const char *obstacle_in_stage(ir_plan *plan, const ir_stage *stage, int *position)
{
    *position = stage->position;
    const ir_type type = ks_plan_stored_type(plan, stage, 0);
    if (stage->buffer && (type == IR_F64 || (stage->kind == IR_INPUT && ks_type_bytes(type) > 4)))
        return ks_unit_format(plan->unit, "a texture of %s",
                              ks_element_name(stage->buffer->array.type.element));
    if (stage->kind == IR_SCATTER && ks_type_bytes(type) > 4)
        return "atomic updates of over 32 bits";
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    ir_list sources[2] = {0}; /* textures, and blocks */
    double steps = 1;
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        const char *obstacle = obstacle_in_node(plan, node);
        if (obstacle) {
            *position = node->position;
            return obstacle;
        }
        if (node->op == IR_FOLD)
            steps += ks_plan_repeats(stage, node) * (ks_ir_typical(ks_ir_loop_of(node).count) + 1);
        if (node->stage && node->stage->kind != IR_TABLE &&
            ks_list_find(&sources[!node->stage->buffer], node->stage) < 0)
            ks_list_add(plan->unit, &sources[!node->stage->buffer], node->stage);
    }
    steps *= stage->kind == IR_SCAN ? ks_ir_typical(stage->extent[stage->axis]) : 1;
    for (int depth = 2; depth < stage->loop_count; depth++)
        steps *= ks_ir_typical(stage->loops[depth]->extent) + 1;
    if (steps * ks_glsl_rows_per_invocation(stage) > LONGEST_INVOCATION)
        return ks_unit_format(plan->unit, "loops of over %d steps for one element",
                              LONGEST_INVOCATION);
    if (sources[1].count >= MOST_BLOCKS ||
        sources[0].count + sources[1].count + 2 > KS_MAX_BINDINGS)
        return "more arrays at once than a shader can bind";
    return NULL;
}

const char *ks_glsl_obstacle(ir_plan *plan)
{
    for (int i = 0; i < plan->stages.count; i++) {
        int position;
        const char *obstacle = obstacle_in_stage(plan, plan->stages.items[i], &position);
        if (obstacle)
            return ks_unit_format(plan->unit, "%s:%d needs %s, which OpenGL 4.3 lacks",
                                  plan->unit->source->path, ks_unit_line(plan->unit, position),
                                  obstacle);
    }
    return NULL;
}
