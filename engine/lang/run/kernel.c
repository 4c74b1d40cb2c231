/* A program as kernels of a graph. Each side is compiled only once the graph has chosen that
 * device. */
#include "cpu_ref/image/narrow.h"
#include "graph/gl_pass.h"
#include "lang/emit/glsl.h"
#include "lang/run/program.h"

#include <dlfcn.h>
#include <string.h>

static ir_plan make_plan(const ir_module *module, ir_target target, ks_isa isa)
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

static void plan_for_cpu(void *argument)
{
    ir_module *module = argument;
    ir_unit *unit = &module->instance->unit;
    ks_isa isa;
    ks_unit_check(unit, ks_context_isa(unit->context, &isa));
    module->cpu_plan = make_plan(module, IR_FOR_C, isa);
}

/* By the CPU's plan, since separating a window or using SAD changes the time tenfold. A program
 * that has no such plan may yet run elsewhere, so its error waits for compile_for_cpu(). */
double ks_module_nanoseconds(ir_module *module)
{
    ir_unit *unit = &module->instance->unit;
    const long steps = unit->steps;
    const bool planned = ks_unit_attempt(unit, plan_for_cpu, module) == KS_OK;
    unit->steps = steps;
    ks_unit_clear_error(unit);
    double nanoseconds = 0;
    for (int i = 0; planned && i < module->cpu_plan.stages.count; i++)
        nanoseconds += ks_plan_nanoseconds(&module->cpu_plan, module->cpu_plan.stages.items[i]);
    return nanoseconds;
}

static void compile_for_cpu(void *argument)
{
    ir_module *module = argument;
    ir_instance *instance = module->instance;
    ir_unit *unit = &instance->unit;
    ks_isa isa;
    ks_unit_check(unit, ks_context_isa(unit->context, &isa));
    if (!module->cpu_plan.unit)
        plan_for_cpu(module);
    ir_plan *plan = &module->cpu_plan;
    if (instance->is_tile) { /* one that cannot fit is not worth compiling */
        const size_t scratch = ks_c_least_scratch(plan);
        ks_unit_check(unit, ks_memory_charge(unit->context, scratch));
        ks_memory_refund(unit->context, scratch);
    }
    bool cached;
    ks_unit_check(
        unit, ks_build_library(unit->context, ks_emit_c(plan, ""), isa, &module->library, &cached));
    *(void **)&module->entry = dlsym(module->library, "run_program");
    if (!module->entry)
        ks_unit_check(unit, ks_fail(unit->context, KS_ERROR_UNSUPPORTED,
                                    "the C compiler left out the program's entry"));
    ks_text_add(unit, &instance->explanation, "%s%s\n", plan->explanation.bytes,
                cached ? "loaded from the cache" : "compiled");
}

static bool is_interrupted(const void *job)
{
    return ks_job_interrupted(job);
}

static void run_team(int size, ir_team_member *member, void *work)
{
#pragma omp parallel num_threads(size)
    member(work, omp_get_thread_num(), omp_get_num_threads());
}

size_t ks_module_call(const ir_module *module, const ks_job *job, char *scratch)
{
    const ir_instance *instance = module->instance;
    ks_image images[2 * KS_MAX_PORTS];
    void *ports[2 * KS_MAX_PORTS];
    ptrdiff_t strides[2 * KS_MAX_PORTS];
    for (int i = 0; i < module->ports.count; i++) {
        images[i] =
            i < module->input_count ? job->inputs[i] : job->outputs[i - module->input_count];
        ports[i] = images[i].data;
        strides[i] = images[i].stride;
    }
    const ir_host host = {job->threads, run_team, is_interrupted, job};
    if (module->entry)
        return module->entry(ports, strides, instance->program->values, &host, scratch);
    const ir_interpretation plainly = {&module->stages,
                                       &module->ports,
                                       instance->unit.node_count,
                                       instance->unit.stage_count,
                                       instance->program->values,
                                       images,
                                       is_interrupted,
                                       job};
    return ks_ir_interpret(&plainly, scratch);
}

static void call_with_scratch(ks_job *job)
{
    const ir_module *module = *(ir_module *const *)job->params;
    char *scratch = ks_scratch(job, ks_module_call(module, job, NULL));
    if (!job->planning)
        ks_module_call(module, job, scratch);
}

bool ks_module_compile(ir_module *module)
{
    ir_instance *instance = module->instance;
    return module->entry || instance->program->options.interpret ||
           ks_graph_check(instance->graph,
                          ks_unit_attempt(&instance->unit, compile_for_cpu, module));
}

static void run_on_cpu(ks_job *job)
{
    static ks_cpu_function *const transposed[KS_ISA_COUNT] = KS_CPU_VARIANTS(transposed);
    ir_module *module = *(ir_module *const *)job->params;
    ir_instance *instance = module->instance;
    if (job->planning && !ks_module_compile(module))
        return;
    if (module->entry && module->cpu_plan.transposes_narrow) {
        job->params = &(ks_transposed_params){call_with_scratch, job->params};
        transposed[instance->unit.context->isa](job);
    } else {
        call_with_scratch(job);
    }
}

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
    *made = (ir_dispatches){module, make_plan(module, IR_FOR_GL, 0)};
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

static void run_on_gl(ks_gl_pass *pass)
{
    const ir_module *module = *(ir_module *const *)pass->params;
    ks_graph_check(pass->graph, ks_unit_attempt(&module->instance->unit, compile_for_gl, pass));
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
                                 .gl = run_on_gl};
    for (int isa = 0; isa < KS_ISA_COUNT; isa++)
        module->kernel.cpu[isa] = run_on_cpu;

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
