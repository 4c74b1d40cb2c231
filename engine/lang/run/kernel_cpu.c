/* A module on the CPU: compiled C, or the interpreter. */
#include "cpu_ref/image/narrow.h"
#include "lang/run/program.h"

#include <dlfcn.h>

static void plan_for_cpu(void *argument)
{
    ir_module *module = argument;
    ir_unit *unit = &module->instance->unit;
    ks_isa isa;
    ks_unit_check(unit, ks_context_isa(unit->context, &isa));
    module->cpu_plan = ks_module_plan(module, IR_FOR_C, isa);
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

void ks_module_run_on_cpu(ks_job *job)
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
