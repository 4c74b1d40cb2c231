/* A program as kernels of a graph. Each side is compiled only once the graph has chosen that
 * device. */
#include "lang/run/program.h"

#include <dlfcn.h>
#include <string.h>

ir_plan ks_module_plan(const ir_module *module, ir_target target, ks_isa isa)
{
    ir_instance *instance = module->instance;
    ks_program *program = instance->program;
    bool tuned;
    ir_plan plan = {
        &instance->unit,
        target,
        program->options,
        ks_schedule_for(program, target == IR_FOR_GL ? KS_DEVICE_GL : KS_DEVICE_CPU, &tuned),
        target == IR_FOR_GL ? 32 : ks_isas[isa].vector_bytes,
        .transposes_narrow =
            target == IR_FOR_C && program->options.simd && module->may_transpose &&
            ks_plan_should_transpose(&instance->unit, &module->ports, &module->stages),
        .rough_glsl = program->rough_glsl};
    ks_text_add(plan.unit, &plan.explanation, "%s for %s, with the schedule %s\n",
                program->info.name, target == IR_FOR_GL ? "OpenGL" : ks_isas[isa].name,
                tuned ? "that tuning found" : "of the cost model");
    if (plan.transposes_narrow)
        ks_text_add(plan.unit, &plan.explanation, "narrow images are transposed\n");
    ks_plan_make(&plan, &module->ports);
    return plan;
}

ir_module *ks_module_create(ir_instance *instance, const ir_list *outputs)
{
    ir_unit *unit = &instance->unit;
    ir_module *module = IR_NEW(unit, ir_module, 1);
    *module = (ir_module){instance, .stages = ks_ir_order(unit, outputs)};
    ks_list_add(unit, &instance->modules, module);
    ks_program_check_widths(instance->program, unit, &module->stages);
    for (int i = 0; i < module->stages.count; i++) {
        ir_stage *stage = module->stages.items[i];
        if (stage->kind == IR_INPUT)
            ks_list_add(unit, &module->ports, stage);
    }
    module->input_count = module->ports.count;
    for (int i = 0; i < outputs->count; i++)
        ks_list_add(unit, &module->ports, outputs->items[i]);
    if (module->input_count > KS_MAX_PORTS || outputs->count > KS_MAX_PORTS)
        ks_unit_error(unit, "a pass may read %d images and write %d at most", KS_MAX_PORTS,
                      KS_MAX_PORTS);
    return module;
}

static void add_port(ir_module *module, ks_pass *pass, int index)
{
    ir_stage *stage = module->ports.items[index];
    const bool reads = index < module->input_count;
    const int port = index - (reads ? 0 : module->input_count);
    ks_graph_array *array = &stage->buffer->array;
    if (!array->resource.id) {
        array->resource =
            ks_graph_image(module->instance->graph, stage->name, ks_array_shape(array->type));
        stage->buffer->rows_abreast = ks_array_rows_abreast(array->type);
    }
    (reads ? module->kernel.inputs : module->kernel.outputs)[port] =
        (ks_port){stage->name, KS_ANY_TYPE};
    (reads ? pass->inputs : pass->outputs)[port] = array->resource;
}

/* Parameters that may change travel as an input, so that each run sees their latest values. */
void ks_module_add_values(ir_module *module, ks_kernel *kernel, ks_pass *pass, int port)
{
    ks_program *program = module->instance->program;
    bool may_change = false;
    for (int i = 0; i < program->info.parameter_count; i++)
        may_change |= !program->info.parameters[i].fixed;
    if (!may_change)
        return;
    if (port == KS_MAX_PORTS)
        ks_unit_error(&module->instance->unit,
                      "a program with parameters may read %d images at most", KS_MAX_PORTS - 1);
    const ks_image values =
        ks_image_wrap(program->bits, (ks_shape){KS_PROGRAM_MAX_PARAMETERS, 1, 1, KS_I32});
    kernel->inputs[port] = (ks_port){"values", KS_ANY_TYPE};
    pass->inputs[port] = module->values =
        ks_graph_input(module->instance->graph, "parameters", &values);
}

void ks_module_add_pass(ir_lowering *lowering, const ir_list *outputs)
{
    ir_instance *instance = lowering->user;
    ir_module *module = ks_module_create(instance, outputs);
    module->may_transpose = true;
    module->kernel = (ks_kernel){instance->program->info.name, .params_size = sizeof(ir_module *),
                                 .gl = ks_module_run_on_gl};
    for (int isa = 0; isa < KS_ISA_COUNT; isa++)
        module->kernel.cpu[isa] = ks_module_run_on_cpu;

    ks_pass pass = {&module->kernel, .params = &module};
    for (int i = 0; i < module->ports.count; i++)
        add_port(module, &pass, i);
    ks_module_add_values(module, &module->kernel, &pass, module->input_count);
    pass.cpu_nanoseconds = ks_module_nanoseconds(module);
    ks_graph_add_pass(instance->graph, &pass);
    ks_unit_check(lowering->unit, ks_graph_status(instance->graph));
}

ir_instance *ks_instance_create(ks_program *program, ks_graph *graph)
{
    ir_instance *instance = ks_alloc(program->unit.context, 1, sizeof *instance);
    if (!instance)
        return NULL;
    *instance = (ir_instance){ks_program_unit(program), program, graph, .next = program->instances};
    return program->instances = instance;
}

void ks_instance_destroy(ir_instance *instance)
{
    for (int i = 0; i < instance->modules.count; i++) {
        const ir_module *module = instance->modules.items[i];
        if (module->library)
            dlclose(module->library);
    }
    ks_unit_free(&instance->unit);
    ks_free(instance);
}

typedef struct addition {
    ir_instance *instance;
    const ks_graph_array *inputs;
    ks_graph_array *outputs;
} addition;

static void add_program(void *argument)
{
    const addition *job = argument;
    ir_instance *instance = job->instance;
    ir_unit *unit = &instance->unit;
    const ks_program_info *info = &instance->program->info;
    for (int i = 0; i < info->input_count; i++)
        if (!job->inputs[i].resource.id ||
            !ks_shape_equal(job->inputs[i].resource.shape, ks_array_shape(job->inputs[i].type)))
            ks_unit_check(
                unit, ks_fail(unit->context, KS_ERROR_ARGUMENT,
                              "the input '%s' is missing, or does not have the shape of its type",
                              info->inputs[i]));
    ir_lowering lowering = {unit, .given = job->inputs, .graph = instance->graph,
                            .add_pass = ks_module_add_pass, .user = instance};
    ks_program_lower(instance->program, &lowering);
    for (int i = 0; i < lowering.states.count; i++)
        ks_list_add(unit, &lowering.outputs, lowering.states.items[i]);
    ks_module_add_pass(&lowering, &lowering.outputs);
    for (int i = 0; i < info->output_count; i++)
        job->outputs[i] = ((const ir_stage *)lowering.outputs.items[i])->buffer->array;
}

void ks_graph_program_arrays(ks_graph *graph, ks_program *program, const ks_graph_array inputs[],
                             ks_graph_array outputs[])
{
    const ks_graph_array none = {0};
    memset(outputs, 0, program->info.output_count * sizeof *outputs);
    if (!ks_graph_accepts(graph, &ks_program_option_table, &program->options))
        return;
    if (ks_graph_context(graph) != program->unit.context) {
        ks_graph_fail(graph, KS_ERROR_ARGUMENT,
                      "the program was loaded in another context than the graph's");
        return;
    }
    addition job = {ks_instance_create(program, graph), inputs ? inputs : &none, outputs};
    ks_graph_check(graph, job.instance ? ks_unit_attempt(&job.instance->unit, add_program, &job)
                                       : KS_ERROR_MEMORY);
}

ks_resource ks_graph_program(ks_graph *graph, ks_program *program, const ks_resource inputs[])
{
    ks_graph_array arrays[KS_PROGRAM_MAX_PORTS] = {0};
    ks_graph_array outputs[KS_PROGRAM_MAX_PORTS] = {0};
    for (int i = 0; i < program->info.input_count; i++)
        arrays[i] = (ks_graph_array){ks_array_type_of(inputs[i].shape), inputs[i]};
    ks_graph_program_arrays(graph, program, arrays, outputs);
    return outputs[0].resource;
}
