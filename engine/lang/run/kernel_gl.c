/* A module on OpenGL: one dispatch for each of its shaders. */
#include "graph/gl_pass.h"
#include "lang/emit/glsl.h"
#include "lang/run/program.h"

#include <string.h>

static ks_resource resource_of(ks_gl_pass *pass, ir_plan *plan, const ir_stage *stage,
                               ir_map *scratch)
{
    static const char name[] = "stages of a program";
    if (stage->buffer)
        return stage->buffer->array.resource;
    ks_resource *resource = ks_map_get(scratch, stage);
    if (resource)
        return *resource;
    resource = IR_NEW(plan->unit, ks_resource, 1);
    ks_map_put(plan->unit, scratch, stage, resource);
    const ir_layout layout = ks_glsl_layout(plan, stage);
    const size_t elements = (size_t)ks_ir_elements(stage);
    if (layout.home == IR_IN_BLOCK)
        return *resource = ks_gl_buffer(pass, name, elements * layout.words * sizeof(uint32_t));
    const int width = (int)stage->extent[IR_X]->value.integer;
    return *resource = ks_gl_texture(
               pass, name, (ks_shape){width, (int)(elements / width), 1, layout.texel.type});
}

static void copy_constants(const ks_image *table, const void *words)
{
    memcpy(table->data, words, ks_shape_bytes(table->shape));
}

static ks_resource constants_of(ks_gl_pass *pass, const ir_shader *shader)
{
    const ks_shape shape = {shader->constant_count, 1, 1, KS_U32};
    return ks_gl_table(pass, &(ks_table){"constants of a program", shape, true, copy_constants,
                                         shader->constants, ks_shape_bytes(shape)});
}

/* Drivers are at their weakest in doubles, so such a shader has a name and a check of its own. */
static const char *file_for(ir_plan *plan, const ir_shader *shader)
{
    const ir_list *members = &shader->placed->group->members;
    for (int i = 0; i < members->count; i++) {
        const ir_list nodes = ks_ir_body(plan->unit, ((const ir_placed *)members->items[i])->stage);
        for (int n = 0; n < nodes.count; n++)
            if (((const ir_expr *)nodes.items[n])->kind == IR_DOUBLE)
                return "program_in_doubles.comp";
    }
    return "program.comp";
}

struct ir_dispatches {
    const ir_module *module;
    ir_plan plan;
    ir_list shaders;
    ir_map scratch; /* the resource of each stage that is no port */
};

static void add_dispatch(ks_gl_pass *pass, ir_dispatches *dispatches, const ir_shader *shader)
{
    ir_plan *plan = &dispatches->plan;
    ir_map *scratch = &dispatches->scratch;
    ks_step step = {shader->name, .compute = file_for(plan, shader), .text = shader->text,
                    .cpu_nanoseconds = shader->cpu_nanoseconds};
    ks_binding *binding = step.bindings;
    for (int i = 0; i < shader->reads.count; i++) {
        const ir_stage *stage = shader->reads.items[i];
        *binding++ = (ks_binding){ks_placed(plan, stage)->name,
                                  resource_of(pass, plan, stage, scratch), KS_READ};
    }
    *binding++ =
        (ks_binding){shader->placed->name, resource_of(pass, plan, shader->placed->stage, scratch),
                     shader->updates ? KS_UPDATE : KS_WRITE};
    if (shader->reads_values)
        *binding++ = (ks_binding){"values", dispatches->module->values, KS_READ};
    if (shader->binds_constants)
        *binding = (ks_binding){"constants", constants_of(pass, shader), KS_READ};
    for (int axis = 0; axis < 3; axis++) {
        step.group[axis] = shader->group[axis];
        step.invocations[axis] = (int)shader->invocations[axis]->value.integer;
    }
    ks_gl_add_step(pass, &step);
}

ir_dispatches *ks_module_dispatches(ir_module *module)
{
    ir_unit *unit = &module->instance->unit;
    ir_dispatches *made = IR_NEW(unit, ir_dispatches, 1);
    *made = (ir_dispatches){module, ks_module_plan(module, IR_FOR_GL, 0)};
    const char *obstacle = ks_glsl_obstacle(&made->plan);
    if (obstacle)
        ks_unit_check(
            unit, ks_fail(unit->context, KS_ERROR_UNSUPPORTED, "%s: use the cpu device", obstacle));
    made->shaders = ks_emit_glsl(&made->plan, false);
    ks_text_add(unit, &module->instance->explanation, "%s", made->plan.explanation.bytes);
    return made;
}

int ks_dispatches_add(ir_dispatches *dispatches, ks_gl_pass *pass)
{
    for (int i = 0; i < dispatches->shaders.count; i++)
        add_dispatch(pass, dispatches, dispatches->shaders.items[i]);
    return dispatches->shaders.count;
}

static void compile_for_gl(void *argument)
{
    ks_gl_pass *pass = argument;
    ks_dispatches_add(ks_module_dispatches(*(ir_module *const *)pass->params), pass);
}

void ks_module_run_on_gl(ks_gl_pass *pass)
{
    const ir_module *module = *(ir_module *const *)pass->params;
    ks_graph_check(pass->graph, ks_unit_attempt(&module->instance->unit, compile_for_gl, pass));
}
