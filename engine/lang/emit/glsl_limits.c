/* What a shader binds, and what OpenGL 4.3 cannot do. */
#include "gl/shader.h"
#include "lang/emit/glsl.h"

enum {
    MAX_BLOCKS = 8
};

static void declare_texture(ir_code *code, const ir_placed *placed, bool writes, int binding,
                            ir_text *text)
{
    static const char *const layouts[] = {"r", "rg", "rgba", "rgba"};
    const ks_shape shape = ks_glsl_layout(code->plan, placed->stage).texel;
    const char *prefix = shape.type == KS_F32                     ? ""
                         : ks_type_is_signed((ir_type)shape.type) ? "i"
                                                                  : "u";
    if (!writes)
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

static bool is_block(const ir_plan *plan, const ir_stage *stage)
{
    return ks_glsl_layout(plan, stage).home == IR_IN_BLOCK;
}

/* Whether a shader can bind what it writes, what it reads, the parameters, and `more` blocks. */
static bool can_bind(const ir_plan *plan, const ir_stage *written, const ir_list *reads, int more)
{
    int blocks = more + is_block(plan, written);
    int bindings = more + 2;
    for (int i = 0; i < reads->count; i++) {
        blocks += is_block(plan, reads->items[i]);
        bindings += ks_glsl_layout(plan, reads->items[i]).home <= IR_IN_BLOCK;
    }
    return blocks <= MAX_BLOCKS && bindings <= KS_MAX_BINDINGS;
}

/* An array that is indexed at run time is slow, so it serves only where a block cannot. */
static void declare_constants(ir_code *code, ir_shader *shader, ir_text *text)
{
    enum {
        PER_LINE = 8
    };
    shader->binds_constants =
        !shader->alone && can_bind(code->plan, shader->placed->stage, &shader->reads, 1);
    if (shader->binds_constants) {
        ks_text_add(code->unit, text, "INPUT_BUFFER(uint, constants);\n");
        return;
    }
    ks_text_add(code->unit, text, "const uint constants[%d] = {", shader->constant_count);
    for (int i = 0; i < shader->constant_count; i++)
        ks_text_add(code->unit, text, "%s0x%xu,", i % PER_LINE ? " " : "\n    ",
                    shader->constants[i]);
    ks_text_add(code->unit, text, "\n};\n");
}

void ks_glsl_declare(ir_code *code, ir_shader *shader, ir_text *text)
{
    int bindings[2] = {0}; /* of textures, and of blocks */
    if (shader->alone)
        ks_text_add(code->unit, text, "layout(local_size_x = %d, local_size_y = %d) in;\n",
                    shader->group[0], shader->group[1]);
    else if (shader->reads_values)
        ks_text_add(code->unit, text, "INPUT(values);\n");
    for (int i = 0; i <= shader->reads.count; i++) {
        const bool writes = i == shader->reads.count;
        const ir_placed *placed =
            writes ? shader->placed : ks_placed(code->plan, shader->reads.items[i]);
        const bool block = is_block(code->plan, placed->stage);
        const char *use = !writes ? "INPUT" : shader->updates ? "UPDATE" : "OUTPUT";
        if (!shader->alone)
            ks_text_add(code->unit, text, block ? "%s_BUFFER(uint, %s);\n" : "%s(%s);\n", use,
                        placed->name);
        else if (!block)
            declare_texture(code, placed, writes, writes ? 0 : bindings[0]++, text);
        else
            ks_text_add(code->unit, text,
                        "layout(std430, binding = %d) %s buffer %s_block { uint %s[]; };\n",
                        bindings[1]++,
                        !writes           ? "readonly"
                        : shader->updates ? "coherent"
                                          : "writeonly",
                        placed->name, placed->name);
    }
    if (shader->constant_count)
        declare_constants(code, shader, text);
}

double ks_glsl_loop_steps(ir_plan *plan, const ir_stage *stage)
{
    double steps = 1 + ks_plan_work(plan, stage).loop_steps;
    steps *= stage->kind == IR_SCAN ? ks_ir_typical(stage->extent[stage->axis]) : 1;
    for (int depth = 2; depth < stage->loop_count; depth++)
        steps *= ks_ir_typical(stage->loops[depth]->extent) + 1;
    return steps;
}

static const char *obstacle_in_node(const ir_expr *node)
{
    if (node->kind == IR_EXACT && node->op != IR_FOLD &&
        !ks_range_within(node->range, ks_type_range(IR_I64)))
        return "an integer beyond int64";
    return NULL;
}

static const char *obstacle_in_stage(ir_plan *plan, const ir_stage *stage, int *position)
{
    *position = stage->position;
    const ir_type type = ks_plan_stored_type(plan, stage, 0);
    /* The graph keeps float64 in textures of float32, which only a choice of OpenGL accepts. */
    const bool may_round = stage->buffer && stage->buffer->array.resource.id &&
                           plan->unit->context->options.device == KS_DEVICE_GL;
    if (stage->buffer &&
        (type == IR_F64 ? !may_round : stage->kind == IR_INPUT && ks_type_bytes(type) > 4))
        return ks_unit_format(plan->unit, "a texture of %s",
                              ks_element_name(stage->buffer->array.type.element));
    if (stage->kind == IR_SCATTER && ks_type_bytes(type) > 4 &&
        (type != IR_I64 || stage->combine != IR_ADD))
        return "atomic updates of over 32 bits";
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        const char *obstacle = obstacle_in_node(node);
        if (obstacle) {
            *position = node->position;
            return obstacle;
        }
    }
    if (ks_glsl_loop_steps(plan, stage) > IR_LONGEST_INVOCATION)
        return ks_unit_format(plan->unit, "loops of over %d steps for one element",
                              IR_LONGEST_INVOCATION);
    const ir_group *group = ks_placed(plan, stage)->group;
    if (group && !can_bind(plan, stage, &group->reads, 0))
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
